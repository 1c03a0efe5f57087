from typing import TYPE_CHECKING

from adaptrace.jobs import job
from adaptrace.population.codon_samples import write_codons
from adaptrace.population.settings import Inputs, Settings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step = snakemake.params.step
    write_codons(Inputs(**step["inputs"]), Settings(**step["settings"]), snakemake.output.codons)
