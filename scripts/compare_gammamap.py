from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.formats.tables import read_result, write_table
from adaptrace.gamma import plots
from adaptrace.gamma.recovery import recovery
from adaptrace.jobs import job
from adaptrace.plotting import save_as

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    output, truth = snakemake.output, Path(snakemake.params.step["inputs"]["truth"])
    table = recovery(read_result(snakemake.input.parameters), truth)
    write_table(table, output.recovery)
    save_as("recovery", plots.recovery(table), output)
