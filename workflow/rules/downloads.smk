for step in steps.downloads():

    rule:
        """Fetch an input and verify its checksum."""
        name:
            step.rule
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
            # Snakemake does not compare values made from outputs: where a file came from is no change.
            mirror=lambda wildcards, output: steps.project.mirror,
        script:
            "../../scripts/download.py"
