from typing import TYPE_CHECKING

from adaptrace.expression import gene_plots, modes_plots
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
    save_as(
        "calls", modes_plots.calls(tables["genes"], tables["left_out"], tables["power"]), output
    )
    save_as("genes", gene_plots.genes(tables["shown"]), output)
    save_as("overlaps", modes_plots.overlaps(tables["overlaps"]), output)
    save_as("profiles", modes_plots.profiles(tables["clusters"], tables["pca"]), output)
    save_as(
        "divergence",
        modes_plots.divergence(tables["divergence"], tables["divergence_fits"]),
        output,
    )
