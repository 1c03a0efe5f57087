import sys
import time
from pathlib import Path

from adaptrace.config.loading import load
from adaptrace.config.steps import Steps
from adaptrace.errors import UserError
from adaptrace.features.settings import SITE_SOURCES
from adaptrace.jobs import logged_errors
from adaptrace.report.guide import guide_of

ENVIRONMENT = "../../envs/environment.yaml"


def configuration_file():
    """The file whose folder paths start at. A module gets values, not a file."""
    is_module = Path(workflow.basedir) != Path(str(workflow.current_basedir)).parent
    files = [] if is_module else workflow.overwrite_configfiles
    return Path(files[-1]) if files else None


def stamping():
    if not workflow.is_main_process:
        return "leave"
    return "preview" if workflow.output_settings.dryrun else "write"


def memory(base_mb, step=None, per_input_mb=0):
    """More for larger inputs, and more again on each retry."""
    needed = base_mb + int(per_input_mb * step.input_mb if step else 0)
    return lambda wildcards, attempt: needed * attempt


def regression_mb(step):
    """Features of sites give the regression a row per site in place of one per gene."""
    sources = step.params["step"]["inputs"]["features"].values()
    return 8000 if any(source[key] for source in sources for key in SITE_SOURCES) else 1000


def genomes_mb(step):
    """The alignments with outgroups are held whole."""
    inputs = step.params["step"]["inputs"]
    return 6000 if inputs["maf"] or inputs["outgroup_genomes"] else 2500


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
except UserError as error:
    raise WorkflowError(str(error)) from None


wildcard_constraints:
    batch=r"\d+",
