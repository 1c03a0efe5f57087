from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.batching import read_work
from adaptrace.expression.gather import gather, shown
from adaptrace.formats.tables import write_results
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    files, gene_sets = snakemake.input, snakemake.params.step["inputs"]["gene_sets"]
    plan, *batches = map(read_work, (files.plan, *files.batch_fits))
    done = {key: result for batch in batches for key, result in batch.items()}
    tables = gather(plan, done, gene_sets and Path(gene_sets), Path(snakemake.params.cache))
    write_results(tables | {"shown": shown(plan, tables["genes"])}, snakemake.output)
