for step in steps.named("plan_orthologs"):

    rule:
        """Find each gene's CDS and counts, and share the groups among batches."""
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
            "../../scripts/plan_orthologs.py"


for step in steps.named("align_orthologs"):

    rule:
        """Choose among paralogs, align and mask one batch's groups."""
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
            "../../scripts/align_orthologs.py"


for step in steps.named("gather_orthologs"):

    rule:
        """Pack the alignments, and join the counts by orthogroup."""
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
            "../../scripts/gather_orthologs.py"


for step in steps.named("plot_orthologs"):

    rule:
        """Draw what became of each species' genes."""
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
            "../../scripts/plot_orthologs.py"
