from typing import TYPE_CHECKING

from adaptrace.demo.bird import write_bird
from adaptrace.demo.settings import Settings
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step = snakemake.params.step
    write_bird(Settings(**step["settings"]), step["seed"], dict(snakemake.output.items()))
