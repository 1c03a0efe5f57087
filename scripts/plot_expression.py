from typing import TYPE_CHECKING

from adaptrace.expression import gene_plots, modes_plots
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
        modes_plots.calls(tables["genes"], tables["left_out"], tables["power"]),
        [output.calls_figure, output.calls_pdf],
    )
    save(gene_plots.genes(tables["shown"]), [output.genes_figure, output.genes_pdf])
    save(modes_plots.overlaps(tables["overlaps"]), [output.overlaps_figure, output.overlaps_pdf])
    save(
        modes_plots.profiles(tables["clusters"], tables["pca"]),
        [output.profiles_figure, output.profiles_pdf],
    )
    save(
        modes_plots.divergence(tables["divergence"], tables["divergence_fits"]),
        [output.divergence_figure, output.divergence_pdf],
    )
