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
        priority: 1  # a long job that starts last leaves the other cores idle
        localrule: step.cost().is_local
        conda:
            ENVIRONMENT
        threads: step.cost().threads
        resources:
            **resources(step),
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
        localrule: step.cost().is_local
        conda:
            ENVIRONMENT
        threads: step.cost().threads
        resources:
            **resources(step),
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
        localrule: step.cost().is_local
        conda:
            ENVIRONMENT
        threads: step.cost().threads
        resources:
            **resources(step),
        params:
            **step.params,
        script:
            "../../scripts/compare_gammamap.py"
