from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.jobs import job
from adaptrace.orthologs.pipeline import plan_batches
from adaptrace.orthologs.settings import Inputs, Settings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step, output = snakemake.params.step, snakemake.output
    inputs, settings = Inputs(**step["inputs"]), Settings(**step["settings"])
    plan_batches(inputs, settings, Path(output.plan), Path(output.spool), output.chunks)
