for step in steps.named("compare_groups"):

    rule:
        """Form the groups of genes, resample them and test their differences."""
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
            "../../scripts/compare_groups.py"


for step in steps.named("plot_groups"):

    rule:
        """Draw the contrasts, their balance and enrichment, and the other estimators."""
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
            "../../scripts/plot_groups.py"
