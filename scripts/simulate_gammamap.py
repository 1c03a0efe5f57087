from typing import TYPE_CHECKING

from adaptrace.gamma.experiments import write_flies
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step = snakemake.params.step
    settings = step["settings"]
    write_flies(
        settings["loci"], settings["scenario"], step["seed"], dict(snakemake.output.items())
    )
