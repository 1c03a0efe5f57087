from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.jobs import job
from adaptrace.orthologs.pipeline import align_batch
from adaptrace.orthologs.settings import Settings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    files, settings = snakemake.input, Settings(**snakemake.params.step["settings"])
    align_batch(Path(files.chunks), Path(files.spool), settings, snakemake.output.batch_groups)
