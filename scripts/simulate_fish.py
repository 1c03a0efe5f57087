from typing import TYPE_CHECKING

from adaptrace.demo.fish import write_fish
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step = snakemake.params.step
    write_fish(step["settings"]["orthogroups"], step["seed"], dict(snakemake.output.items()))
