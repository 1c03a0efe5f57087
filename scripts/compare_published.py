from typing import TYPE_CHECKING

from adaptrace.comparison import plots
from adaptrace.comparison.settings import Inputs, Settings
from adaptrace.comparison.table import compare
from adaptrace.formats.tables import read_result, write_results
from adaptrace.jobs import job
from adaptrace.plotting import save_as

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step, output = snakemake.params.step, snakemake.output
    write_results(compare(Inputs(**step["inputs"]), Settings(**step["settings"])), output)
    save_as("comparison", plots.comparison(read_result(output.comparison)), output)
