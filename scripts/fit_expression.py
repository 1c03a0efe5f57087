from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.batching import read_work
from adaptrace.expression.modes import run_batch
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    run_batch(
        read_work(snakemake.input.plan),
        int(snakemake.wildcards.batch),
        snakemake.params.n_batches,
        Path(snakemake.params.cache),
        Path(snakemake.output.batch_fits),
    )
