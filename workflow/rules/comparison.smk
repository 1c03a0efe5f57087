for step in steps.named("compare_published"):

    rule:
        """Set a paper's published values beside ours, and judge each."""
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
            mem_mb=memory(1000),
        params:
            **step.params,
        script:
            "../../scripts/compare_published.py"
