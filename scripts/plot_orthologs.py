from typing import TYPE_CHECKING

from adaptrace.formats.tables import read_result
from adaptrace.jobs import job
from adaptrace.orthologs.plots import overview
from adaptrace.plotting import save_as

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    files, output = snakemake.input, snakemake.output
    figure = overview(read_result(files.groups), read_result(files.species))
    save_as("overview", figure, output)
