from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.formats.tables import write_results
from adaptrace.gamma.analysis import read_study
from adaptrace.gamma.packing import Problem
from adaptrace.gamma.sampler import sample
from adaptrace.gamma.settings import Inputs, Settings
from adaptrace.gamma.tables import result_tables
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step, output = snakemake.params.step, snakemake.output
    settings, seed = Settings(**step["settings"]), step["seed"]
    study = read_study(Inputs(**step["inputs"]), settings, seed)
    checkpoint = Path(output.traces).with_name("chains.checkpoint")
    draws = sample(Problem.of(study, settings, seed), snakemake.threads, checkpoint)
    write_results(result_tables(draws), output)
    draws.write(output.draws)
    if draws.is_converged:
        checkpoint.unlink()
