from typing import TYPE_CHECKING

from adaptrace.codon import experiment_plots
from adaptrace.formats.tables import read_result
from adaptrace.jobs import job
from adaptrace.plotting import save_as

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    output = snakemake.output
    replicates, rates, site_calls = (
        read_result(snakemake.input[key]) for key in ("replicates", "rates", "site_calls")
    )
    save_as("tests", experiment_plots.tests(replicates, rates), output)
    save_as("site_calls", experiment_plots.site_calls(site_calls), output)
