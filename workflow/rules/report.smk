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
        localrule: step.cost().is_local
        conda:
            ENVIRONMENT
        threads: step.cost().threads
        resources:
            **resources(step),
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
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **resources(steps.report),
    params:
        **steps.report.params,
    script:
        "../../scripts/report.py"
