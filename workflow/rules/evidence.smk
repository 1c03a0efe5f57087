for step in steps.named("join_evidence"):

    rule:
        """Join the analyses by gene and lineage, and test the links between them."""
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
            "../../scripts/join_evidence.py"


for step in steps.named("plot_evidence"):

    rule:
        """Draw the links, their genes, and the codons of two methods."""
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
            "../../scripts/plot_evidence.py"
