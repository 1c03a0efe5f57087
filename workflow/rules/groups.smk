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
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(1000, step, per_input_mb=4),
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
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(500),
        params:
            **step.params,
        script:
            "../../scripts/plot_groups.py"
