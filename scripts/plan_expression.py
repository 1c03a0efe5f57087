from typing import TYPE_CHECKING

from adaptrace.batching import write_work
from adaptrace.expression.modes import Plan
from adaptrace.expression.settings import ModesInputs, ModesSettings
from adaptrace.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    step = snakemake.params.step
    plan = Plan.of(ModesInputs(**step["inputs"]), ModesSettings(**step["settings"]), step["seed"])
    write_work(plan, snakemake.output.plan)
