from typing import TYPE_CHECKING

from adaptrace.evidence.plots import codons_figure, genes_figure, links_figure
from adaptrace.formats.tables import read_result
from adaptrace.jobs import job
from adaptrace.plotting import save_as

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    output = snakemake.output
    links, shown, codons = (read_result(snakemake.input[k]) for k in ("links", "shown", "codons"))
    save_as("links", links_figure(links), output)
    save_as("genes", genes_figure(links, shown), output)
    save_as("codons", codons_figure(codons), output)
