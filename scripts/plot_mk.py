from typing import TYPE_CHECKING

from adaptrace.formats.tables import read_result
from adaptrace.jobs import job
from adaptrace.mk import plots
from adaptrace.plotting import save_as

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    output = snakemake.output
    tables = (
        read_result(snakemake.input[key]) for key in ("coefficients", "features", "correlations")
    )
    save_as("regression", plots.regression(*tables), output)
    save_as("pooled", plots.pooled(read_result(snakemake.input.pooled)), output)
