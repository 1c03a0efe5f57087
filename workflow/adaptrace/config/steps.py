"""The steps of a project, with the paths and parameters that the rules read."""

import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Literal

from adaptrace.config import stamps
from adaptrace.config.claims import claim
from adaptrace.config.costs import Cost, Costs, of_project
from adaptrace.config.document import WORK, StepDeclaration, defaults
from adaptrace.config.project import Analysis, Project
from adaptrace.errors import UserError
from adaptrace.formats.files import remove_partial
from adaptrace.locks import check_ticket, held, issue_ticket, lock_run, locked

Paths = dict[str, str | list[str]]
_BATCH = "{batch}"
_relative = cache(os.path.relpath)


@dataclass
class Step:
    analysis: str
    rule: str
    inputs: Paths
    outputs: Paths
    log: str
    params: dict[str, Any]
    cost: Callable[[], Cost]  # asked again at submission, when the inputs exist

    def __post_init__(self) -> None:
        # Snakemake matches paths as text, and users name targets from where they stand.
        self.inputs, self.outputs = _from_here(self.inputs), _from_here(self.outputs)


def _from_here(paths: Paths) -> Paths:
    here = f"{Path.cwd()}{os.sep}"
    return {
        key: path.removeprefix(here)
        if isinstance(path, str)
        else [p.removeprefix(here) for p in path]
        for key, path in paths.items()
    }


@dataclass
class Steps:
    """`stamping` says what happens to a stamp that is out of date.

    A real run writes it anew. A preview must leave the results as they are, so it points the step
    at a fresh stamp elsewhere. A job on a cluster, which reads the workflow again, stops.
    """

    project: Project
    stamping: Literal["write", "preview", "verify"]

    def __post_init__(self) -> None:
        self._costs = Costs(self.project)
        if self.stamping == "verify":
            check_ticket()
        if self.stamping == "write":
            self._take_over()

    def _take_over(self) -> None:
        """Become the only writer of the results, and clear what a killed run left."""
        project = self.project
        lock_run(project.work)
        issue_ticket(project.work)
        for log in held(self.logs()):
            print(f"Waiting for a job of an earlier run to end: {log}", file=sys.stderr)
            with locked(log):
                pass
        outputs = [path for a in project.analyses.values() for path in a.outputs.values()]
        remove_partial(
            {project.results, project.work, project.results / defaults().cache}
            | {path.parent for path in [*outputs, *project.downloads]}
        )
        for analysis in project.analyses.values():
            claim(analysis.folder, analysis.method, analysis.results.values())

    def named(self, name: str) -> list[Step]:
        """This step of each analysis that has it."""
        analyses = self.project.analyses.values()
        return [
            self._step(analysis, name, analysis.steps[name])
            for analysis in analyses
            if name in analysis.steps
        ]

    @cached_property
    def report(self) -> Step:
        project = self.project
        sections = [
            {
                "name": name,
                "method": analysis.method,
                "files": {k: str(path) for k, path in analysis.results.items()},
            }
            for name, analysis in project.analyses.items()
        ]
        inputs: Paths = {
            "results": [
                str(path)
                for analysis in project.analyses.values()
                for path in analysis.results.values()
            ],
            "stamp": self._stamp(project.work, "report", self._portable(sections)),
        }
        log = str(project.work / "logs" / "report.log")
        return Step(
            "report",
            "report",
            inputs,
            {"report": str(project.report)},
            log,
            {"sections": sections},
            partial(of_project, "report"),
        )

    def downloads(self) -> list[Step]:
        logs = self.project.work / "logs"
        return [
            Step(
                "download",
                f"download_{number}",
                {},
                {"file": str(path)},
                str(logs / f"download_{number}.log"),
                {"url": source.url, "sha256": source.sha256},
                partial(of_project, "download"),
            )
            for number, (path, source) in enumerate(self.project.downloads.items(), 1)
        ]

    def logs(self) -> list[Path]:
        folders = [
            self.project.work,
            *(a.folder for a in self.project.analyses.values()),
        ]
        return [log for folder in folders for log in sorted(folder.glob("logs/*.log"))]

    def closing_words(self) -> str:
        """What each analysis found, and where the report is."""
        found = [
            f"== {name} ({analysis.folder})\n{analysis.outputs['summary'].read_text('utf-8')}"
            for name, analysis in self.project.analyses.items()
            if analysis.outputs["summary"].exists()
        ]
        if self.project.report.exists():
            found.append(f"Report: {self.project.report}")
        return "\n".join(["", *found])

    def _step(self, analysis: Analysis, name: str, declared: StepDeclaration) -> Step:
        files = analysis.files(declared.inputs) if declared.inputs else []
        own, n_batches = self.project.versions, self._costs.batches[analysis.name]

        def located(key: str) -> str | list[str]:
            path = str(analysis.outputs[key])
            if declared.per_batch or _BATCH not in path:
                return path
            return [path.replace(_BATCH, str(batch)) for batch in range(n_batches)]

        params: dict[str, Any] = {"analysis": analysis.name, "method": analysis.method}
        if declared.inputs:
            params["inputs"] = analysis.inputs.model_dump(mode="json", include=set(declared.inputs))
        available = {
            "settings": analysis.settings.model_dump(mode="json"),
            "seed": self.project.seed,
        }
        params |= {key: available[key] for key in declared.uses}
        if name == "record" and analysis.credits:
            params["datasets"] = analysis.credits
        inputs: Paths = {key: located(key) for key in declared.needs}
        outputs: Paths = {key: located(key) for key in declared.outputs}
        # A file can be replaced by an older one, which a comparison of times would miss.
        versions = [own[path] for path in files if path in own]
        recipe = self._portable([params, inputs, outputs, versions])
        inputs |= {
            # Only those that the run makes. The stamp stands for the others, which can be many.
            "user_files": [str(path) for path in files if path not in own],
            "stamp": self._stamp(analysis.folder / WORK, name, recipe),
        }
        log = analysis.folder / "logs" / f"{name}{f'_{_BATCH}' * declared.per_batch}.log"
        beside: dict[str, Any] = {"files": list(map(str, files))} if name == "record" else {}
        if declared.caches:
            beside = {"n_batches": n_batches, "cache": str(self.project.results / defaults().cache)}
        return Step(
            analysis.name,
            f"{analysis.name}_{name}",
            inputs,
            outputs,
            str(log),
            {"step": params, **beside},
            partial(self._costs.of, analysis, name),
        )

    def _portable(self, value: object) -> object:
        """Paths relative to the results, so that moving a project whole reruns nothing."""
        if isinstance(value, dict):
            return {key: self._portable(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._portable(item) for item in value]
        if isinstance(value, str) and value.startswith("/"):
            folder, name = value.rsplit("/", 1)
            return f"{_relative(folder or '/', self.project.results)}/{name}"
        return value

    @cached_property
    def _scratch(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory()

    def _stamp(self, folder: Path, step: str, recipe: object) -> str:
        stamp, recipe = folder / f"{step}.stamp", [stamps.code_digest(step), recipe]
        if not stamps.is_current(stamp, recipe):
            if self.stamping == "verify":
                raise UserError(
                    f"The configuration, an input or the code changed during the run ({stamp} is "
                    "out of date).\nRun the same command again."
                )
            if self.stamping == "preview":
                stamp = Path(self._scratch.name, folder.parent.name, stamp.name)
            stamps.write_stamp(stamp, recipe)
        return str(stamp)
