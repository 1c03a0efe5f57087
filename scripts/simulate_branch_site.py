from typing import TYPE_CHECKING

from adaptrace.codon.experiments import run_experiment
from adaptrace.formats.tables import write_table
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step = snakemake.params.step
    replicates = run_experiment(
        int(snakemake.wildcards.batch), step["settings"]["replicates"], step["seed"]
    )
    write_table(replicates, snakemake.output.batch_replicates)
