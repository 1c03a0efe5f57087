from typing import TYPE_CHECKING

from adaptrace.codon import experiment_plots
from adaptrace.formats.tables import read_result
from adaptrace.jobs import job
from adaptrace.plotting import save

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    output = snakemake.output
    replicates, rates, site_calls = (
        read_result(snakemake.input[key]) for key in ("replicates", "rates", "site_calls")
    )
    save(experiment_plots.tests(replicates, rates), [output.tests_figure, output.tests_pdf])
    save(experiment_plots.site_calls(site_calls), [output.site_calls_figure, output.site_calls_pdf])
