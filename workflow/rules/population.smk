for step in steps.named("plan_sites"):

    rule:
        """Check the inputs against each other, index the VCFs and cut the genes into batches."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            plan=temp(step.outputs["plan"]),
            indexes=temp(directory(step.outputs["indexes"])),
            chunks=temp(step.outputs["chunks"]),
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
            "../../scripts/plan_sites.py"


for step in steps.named("count_sites"):

    rule:
        """Read one batch's genotypes and classify its sites."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            batch_sites=temp(step.outputs["batch_sites"]),
            batch_counts=temp(step.outputs["batch_counts"]),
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
            "../../scripts/count_sites.py"


for step in steps.named("gather_sites"):

    rule:
        """Join the batches into the tables of sites, genes, spectra and filters."""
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
            "../../scripts/gather_sites.py"


for step in steps.named("plot_sites"):

    rule:
        """Draw the filters' losses and the frequency spectra."""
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
            "../../scripts/plot_sites.py"


for step in steps.named("count_codons"):

    rule:
        """Count whole codons along each gene, for gammaMap."""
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
            "../../scripts/count_codons.py"
