import sys
import time
from pathlib import Path

from adaptrace.config.loading import load
from adaptrace.config.steps import Steps
from adaptrace.errors import UserError
from adaptrace.jobs import logged_errors
from adaptrace.locks import TICKET
from adaptrace.report.guide import guide_of

ENVIRONMENT = "../../envs/jobs.yaml"


def configuration_file():
    """The file whose folder paths start at. A module gets values, not a file."""
    is_module = Path(workflow.basedir) != Path(str(workflow.current_basedir)).parent
    files = [] if is_module else workflow.overwrite_configfiles
    return Path(files[-1]) if files else None


def stamping():
    if not workflow.is_main_process:
        return "verify"
    return "preview" if workflow.output_settings.dryrun else "write"


def resources(step):
    """From config/costs.yaml: more for larger inputs, and more again on each retry."""
    return {
        "mem_mb": lambda wildcards, attempt: step.cost().requested_mb(attempt),
        "runtime": lambda wildcards, attempt: step.cost().requested_minutes(attempt),
    }


def shown(step):
    """A step's outputs, with its figures marked for `snakemake --report`."""
    guide, outputs = guide_of(step.params["step"]["method"]), dict(step.outputs)
    for key in filter(lambda key: key.endswith("_figure"), outputs):
        labels = dict(zip(("figure", "shows"), guide.caption(key)))
        outputs[key] = report(outputs[key], category=step.analysis, labels=labels)
    return outputs


started = time.time()
try:
    steps = Steps(load(config, configuration_file()), stamping())
except (UserError, OSError) as error:
    raise WorkflowError(str(error)) from None

if stamping() == "write":

    envvars:
        TICKET,


wildcard_constraints:
    batch=r"\d+",
