from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.expression.landscape import run
from adaptrace.expression.settings import LandscapeInputs, LandscapeSettings
from adaptrace.formats.tables import write_results
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step = snakemake.params.step
    inputs, settings = LandscapeInputs(**step["inputs"]), LandscapeSettings(**step["settings"])
    write_results(
        run(inputs, settings, step["seed"], Path(snakemake.params.cache)), snakemake.output
    )
