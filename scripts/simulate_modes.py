from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.expression import modes_plots
from adaptrace.expression.experiments import precision_and_recall
from adaptrace.formats.tables import write_results
from adaptrace.jobs import job
from adaptrace.plotting import save_as

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step, output = snakemake.params.step, snakemake.output
    tree = step["inputs"]["tree"]
    found = precision_and_recall(tree and Path(tree), step["settings"]["replicates"], step["seed"])
    write_results(found, output)
    save_as("accuracy", modes_plots.accuracy(found["accuracy"]), output)
