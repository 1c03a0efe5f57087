from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.codon.recovery import recovery
from adaptrace.formats.tables import read_result, write_table
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    truth = Path(snakemake.params.step["inputs"]["truth"])
    write_table(recovery(read_result(snakemake.input.tests), truth), snakemake.output.recovery)
