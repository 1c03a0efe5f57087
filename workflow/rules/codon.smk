for step in steps.named("plan_branch_site"):

    rule:
        """Read the trees, unpack the alignments and share the genes among batches."""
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
            "../../scripts/plan_branch_site.py"


for step in steps.named("fit_branch_site"):

    rule:
        """Fit and test one batch's genes."""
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
            "../../scripts/fit_branch_site.py"


for step in steps.named("gather_branch_site"):

    rule:
        """Join the batches, and control the false discovery rate over all of them."""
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
            "../../scripts/gather_branch_site.py"


for step in steps.named("plot_branch_site"):

    rule:
        """Draw the tree, the p-values and the top genes."""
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
            "../../scripts/plot_branch_site.py"


for step in steps.named("compare_branch_site"):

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
            "../../scripts/compare_branch_site.py"
