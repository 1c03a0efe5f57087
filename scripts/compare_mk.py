from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.formats.tables import read_result, write_table
from adaptrace.jobs import job
from adaptrace.mk import plots
from adaptrace.mk.recovery import compare
from adaptrace.plotting import save_as

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    output = snakemake.output
    tables = (read_result(snakemake.input[key]) for key in ("coefficients", "features"))
    recovery = compare(Path(snakemake.params.step["inputs"]["truth"]), *tables)
    write_table(recovery, output.recovery)
    save_as("recovery", plots.recovery(recovery), output)
