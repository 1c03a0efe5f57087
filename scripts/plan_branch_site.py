from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.codon.genes import plan_batches
from adaptrace.codon.settings import Inputs, Settings
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step, output = snakemake.params.step, snakemake.output
    plan_batches(
        Inputs(**step["inputs"]), Settings(**step["settings"]), Path(output.spool), output.chunks
    )
