from typing import TYPE_CHECKING

from adaptrace.codon import plots
from adaptrace.formats.tables import read_result
from adaptrace.jobs import job
from adaptrace.plotting import save

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    output = snakemake.output
    tests, other_tests, branches, sites = (
        read_result(snakemake.input[key])
        for key in ("tests", "other_tests", "branches", "top_sites")
    )
    save(plots.tree(branches), [output.tree_figure, output.tree_pdf])
    save(plots.p_values(tests, other_tests), [output.p_values_figure, output.p_values_pdf])
    save(plots.top_genes(tests, sites), [output.top_genes_figure, output.top_genes_pdf])
