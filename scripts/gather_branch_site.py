from typing import TYPE_CHECKING

from adaptrace.codon.gather import gather_batches
from adaptrace.codon.settings import Settings
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    files, settings = snakemake.input, Settings(**snakemake.params.step["settings"])
    gather_batches(files.batch_outcomes, files.batch_sites, settings, snakemake.output)
