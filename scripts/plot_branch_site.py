from typing import TYPE_CHECKING

from adaptrace.codon import plots
from adaptrace.formats.tables import read_result
from adaptrace.jobs import job
from adaptrace.plotting import save_as

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    output = snakemake.output
    tests, other_tests, branches, sites = (
        read_result(snakemake.input[key])
        for key in ("tests", "other_tests", "branches", "top_sites")
    )
    save_as("tree", plots.tree(branches), output)
    save_as("p_values", plots.p_values(tests, other_tests), output)
    save_as("top_genes", plots.top_genes(tests, sites), output)
