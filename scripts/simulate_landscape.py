from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.expression import landscape_plots
from adaptrace.expression.experiments import landscape_simulations
from adaptrace.formats.tables import write_results
from adaptrace.jobs import job
from adaptrace.plotting import save_as

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step, output = snakemake.params.step, snakemake.output
    tree = step["inputs"]["tree"]
    found = landscape_simulations(tree and Path(tree), step["settings"]["replicates"], step["seed"])
    write_results(found, output)
    save_as("paths", landscape_plots.paths(found["paths"]), output)
    save_as(
        "simulations", landscape_plots.simulations(found["equilibrium"], found["recovery"]), output
    )
