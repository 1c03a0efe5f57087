from typing import TYPE_CHECKING

from adaptrace.formats.tables import read_result
from adaptrace.jobs import job
from adaptrace.mk.groups.figures import TABLES, draw_all
from adaptrace.plotting import save_as

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    output = snakemake.output
    for name, figure in draw_all({key: read_result(snakemake.input[key]) for key in TABLES}):
        save_as(name, figure, output)
