from typing import TYPE_CHECKING

import pandas as pd

from adaptrace.codon.experiments import results
from adaptrace.formats.tables import read_result, write_results
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    replicates = pd.concat(map(read_result, snakemake.input.batch_replicates))
    write_results(results(replicates), snakemake.output)
