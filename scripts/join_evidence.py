from typing import TYPE_CHECKING

from adaptrace.evidence.analysis import run
from adaptrace.evidence.settings import Inputs, Settings
from adaptrace.formats.tables import write_results
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step = snakemake.params.step
    result = run(Inputs(**step["inputs"]), Settings(**step["settings"]))
    write_results(vars(result), snakemake.output)
