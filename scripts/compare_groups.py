from typing import TYPE_CHECKING

from adaptrace.formats.tables import write_results
from adaptrace.jobs import job
from adaptrace.mk.groups.analysis import run
from adaptrace.mk.groups.settings import Inputs, Settings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step = snakemake.params.step
    result = run(Inputs(**step["inputs"]), Settings(**step["settings"]), step["seed"])
    write_results(vars(result), snakemake.output)
