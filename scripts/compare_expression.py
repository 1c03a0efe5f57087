from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from adaptrace.formats.tables import read_result, write_table
from adaptrace.formats.truth import with_truth
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    truth = Path(snakemake.params.step["inputs"]["truth"])
    genes = with_truth(read_result(snakemake.input.genes), truth)
    counts = pd.crosstab([genes["condition"], genes["selection"]], genes["mode"]).reindex(
        columns=["neutral", "constrained", "adaptive"], fill_value=0
    )
    write_table(counts.reset_index(), snakemake.output.recovery)
