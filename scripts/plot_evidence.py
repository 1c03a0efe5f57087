from typing import TYPE_CHECKING

from adaptrace.evidence.plots import codons_figure, genes_figure, links_figure
from adaptrace.formats.tables import read_result
from adaptrace.jobs import job
from adaptrace.plotting import save

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    output = snakemake.output
    links, shown, codons = (read_result(snakemake.input[k]) for k in ("links", "shown", "codons"))
    save(links_figure(links), [output.links_figure, output.links_pdf])
    save(genes_figure(links, shown), [output.genes_figure, output.genes_pdf])
    save(codons_figure(codons), [output.codons_figure, output.codons_pdf])
