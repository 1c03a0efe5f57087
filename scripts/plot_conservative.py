from typing import TYPE_CHECKING

from adaptrace.formats.tables import read_result
from adaptrace.jobs import job
from adaptrace.mk.conservative_plots import both_kinds
from adaptrace.plotting import save

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    save(both_kinds(read_result(snakemake.input.gc_conservative)), snakemake.output)
