for step in steps.named("simulate_mk"):

    rule:
        """Run the replicates of one of the MK regression paper's experiments."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **step.outputs,
        log:
            step.log,
        localrule: step.cost().is_local
        conda:
            ENVIRONMENT
        threads: step.cost().threads
        resources:
            **resources(step),
        params:
            **step.params,
        script:
            "../../scripts/simulate_mk.py"


for step in steps.named("gather_mk_simulations"):

    rule:
        """Join the experiments and average their replicates."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **step.outputs,
        log:
            step.log,
        localrule: step.cost().is_local
        conda:
            ENVIRONMENT
        threads: step.cost().threads
        resources:
            **resources(step),
        params:
            **step.params,
        script:
            "../../scripts/gather_mk_simulations.py"


for step in steps.named("plot_mk_simulations"):

    rule:
        """Draw the paper's figure 2."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **shown(step),
        log:
            step.log,
        localrule: step.cost().is_local
        conda:
            ENVIRONMENT
        threads: step.cost().threads
        resources:
            **resources(step),
        params:
            **step.params,
        script:
            "../../scripts/plot_mk_simulations.py"


for step in steps.named("simulate_branch_site"):

    rule:
        """Run the replicates of one of the branch-site paper's experiments."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **step.outputs,
        log:
            step.log,
        localrule: step.cost().is_local
        conda:
            ENVIRONMENT
        threads: step.cost().threads
        resources:
            **resources(step),
        params:
            **step.params,
        script:
            "../../scripts/simulate_branch_site.py"


for step in steps.named("gather_branch_site_simulations"):

    rule:
        """Join the experiments into rates of rejection and of site calls."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **step.outputs,
        log:
            step.log,
        localrule: step.cost().is_local
        conda:
            ENVIRONMENT
        threads: step.cost().threads
        resources:
            **resources(step),
        params:
            **step.params,
        script:
            "../../scripts/gather_branch_site_simulations.py"


for step in steps.named("plot_branch_site_simulations"):

    rule:
        """Draw the tests' null distributions and rates, and the paper's figure 2."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **shown(step),
        log:
            step.log,
        localrule: step.cost().is_local
        conda:
            ENVIRONMENT
        threads: step.cost().threads
        resources:
            **resources(step),
        params:
            **step.params,
        script:
            "../../scripts/plot_branch_site_simulations.py"


for step in steps.named("simulate_gammamap"):

    rule:
        """Write loci simulated at the gammaMap paper's estimates."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **step.outputs,
        log:
            step.log,
        localrule: step.cost().is_local
        conda:
            ENVIRONMENT
        threads: step.cost().threads
        resources:
            **resources(step),
        params:
            **step.params,
        script:
            "../../scripts/simulate_gammamap.py"


for step in steps.named("simulate_modes"):

    rule:
        """Measure the precision and recall of the tests of constraint."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **shown(step),
        log:
            step.log,
        localrule: step.cost().is_local
        conda:
            ENVIRONMENT
        threads: step.cost().threads
        resources:
            **resources(step),
        params:
            **step.params,
        script:
            "../../scripts/simulate_modes.py"


for step in steps.named("simulate_landscape"):

    rule:
        """Run and draw Bedford and Hartl's simulations."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **shown(step),
        log:
            step.log,
        localrule: step.cost().is_local
        conda:
            ENVIRONMENT
        threads: step.cost().threads
        resources:
            **resources(step),
        params:
            **step.params,
        script:
            "../../scripts/simulate_landscape.py"
