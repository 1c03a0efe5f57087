from typing import TYPE_CHECKING

from adaptrace.expression import gene_plots, landscape_plots
from adaptrace.formats.tables import read_result
from adaptrace.jobs import job
from adaptrace.plotting import save_as

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    output = snakemake.output
    tables = {
        key: read_result(path)
        for key, path in snakemake.input.items()
        if key not in ("stamp", "user_files")
    }
    save_as("divergence", landscape_plots.divergence(tables["pairs"], tables["parameters"]), output)
    save_as("fitness", landscape_plots.fitness(tables["parameters"]), output)
    save_as("windows", landscape_plots.windows(tables["windows"]), output)
    save_as("genes", gene_plots.genes(tables["shown"]), output)
