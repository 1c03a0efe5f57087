for step in steps.named("record"):

    rule:
        """Write down the settings, versions and input checksums, and clear outdated results."""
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
            mem_mb=memory(500),
        params:
            **step.params,
        script:
            "../../scripts/record.py"


rule report:
    """Put the findings, figures, tables and methods of all analyses on one page."""
    input:
        **steps.report.inputs,
    output:
        **steps.report.outputs,
    log:
        steps.report.log,
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(2000),
    params:
        **steps.report.params,
    script:
        "../../scripts/report.py"
