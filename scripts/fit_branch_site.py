from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.codon.scan import scan_batch
from adaptrace.codon.settings import Settings
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step, files, output = snakemake.params.step, snakemake.input, snakemake.output
    scan_batch(
        Path(files.chunks),
        Path(files.spool),
        Settings(**step["settings"]),
        step["seed"],
        Path(output.batch_outcomes),
        Path(output.batch_sites),
    )
