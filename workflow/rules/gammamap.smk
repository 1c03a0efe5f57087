for step in steps.named("sample_gammamap"):

    rule:
        """Run the chains until they converge. Their checkpoint is no output, so a failure keeps it."""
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
        priority: 1  # a long job that starts last leaves the other cores idle
        threads: step.params["step"]["settings"]["threads"] or step.params["step"]["settings"]["chains"]
        resources:
            mem_mb=memory(2500, step, per_input_mb=60),
        params:
            **step.params,
        script:
            "../../scripts/sample_gammamap.py"


for step in steps.named("plot_gammamap"):

    rule:
        """Draw the DFE, the genes, their codons, the correlations and the traces."""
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
            mem_mb=memory(1500),
        params:
            **step.params,
        script:
            "../../scripts/plot_gammamap.py"


for step in steps.named("compare_gammamap"):

    rule:
        """Set the intervals beside the true values."""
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
            "../../scripts/compare_gammamap.py"
