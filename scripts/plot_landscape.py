from typing import TYPE_CHECKING

from adaptrace.expression import gene_plots, landscape_plots
from adaptrace.formats.tables import read_result
from adaptrace.jobs import job
from adaptrace.plotting import save

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    output = snakemake.output
    tables = {
        key: read_result(path)
        for key, path in snakemake.input.items()
        if key not in ("stamp", "user_files")
    }
    save(
        landscape_plots.divergence(tables["pairs"], tables["parameters"]),
        [output.divergence_figure, output.divergence_pdf],
    )
    save(landscape_plots.fitness(tables["parameters"]), [output.fitness_figure, output.fitness_pdf])
    save(landscape_plots.windows(tables["windows"]), [output.windows_figure, output.windows_pdf])
    save(gene_plots.genes(tables["shown"]), [output.genes_figure, output.genes_pdf])
