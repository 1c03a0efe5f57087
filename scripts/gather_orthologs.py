from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.jobs import job
from adaptrace.orthologs.pipeline import gather_batches
from adaptrace.orthologs.settings import Settings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    files, settings = snakemake.input, Settings(**snakemake.params.step["settings"])
    gather_batches(Path(files.plan), files.batch_groups, settings, dict(snakemake.output.items()))
