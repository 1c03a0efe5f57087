for step in steps.named("plan_expression"):

    rule:
        """Read the tables, the tree and the regimes."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **{key: temp(path) for key, path in step.outputs.items()},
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
            "../../scripts/plan_expression.py"


for step in steps.named("fit_expression"):

    rule:
        """Fit some of the genes, and simulate some of the nulls."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **{key: temp(path) for key, path in step.outputs.items()},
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
            "../../scripts/fit_expression.py"


for step in steps.named("gather_expression"):

    rule:
        """Make the calls, and compare the tissues and sexes."""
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
            "../../scripts/gather_expression.py"


for step in steps.named("plot_expression"):

    rule:
        """Draw the calls, the top genes and the comparisons."""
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
            "../../scripts/plot_expression.py"


for step in steps.named("compare_expression"):

    rule:
        """Set the calls beside the selection that a simulation planted."""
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
            "../../scripts/compare_expression.py"


for step in steps.named("fit_landscape"):

    rule:
        """Fit the curve of pairwise variance, and test each gene's variance."""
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
            "../../scripts/fit_landscape.py"


for step in steps.named("plot_landscape"):

    rule:
        """Draw the paper's figures 2 to 4, and the top genes."""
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
            "../../scripts/plot_landscape.py"
