"""The steps of a project, with the paths and parameters that the rules read."""

import os
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from adaptrace.config import stamps
from adaptrace.config.claims import claim
from adaptrace.config.document import WORK, StepDeclaration, defaults
from adaptrace.config.methods import METHODS
from adaptrace.config.project import Analysis, Project

Paths = dict[str, str | list[str]]
_BATCH = "{batch}"


@dataclass
class Step:
    analysis: str
    rule: str
    inputs: Paths
    outputs: Paths
    log: str
    params: dict[str, Any]
    input_mb: float  # of the user's own files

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
    at a fresh stamp elsewhere. A job on a cluster, which reads the workflow again, leaves it alone.
    """

    project: Project
    stamping: Literal["write", "preview", "leave"]

    def __post_init__(self) -> None:
        for analysis in self.project.analyses.values() if self.stamping == "write" else ():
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
            "stamp": self._stamp(project.results / f".{WORK}", "report", self._portable(sections)),
        }
        log = str(project.results / f".{WORK}" / "logs" / "report.log")
        return Step(
            "report",
            "report",
            inputs,
            {"report": str(project.report)},
            log,
            {"sections": sections},
            0,
        )

    def downloads(self) -> list[Step]:
        logs = self.project.results / f".{WORK}" / "logs"
        return [
            Step(
                "download",
                f"download_{number}",
                {},
                {"file": str(path)},
                str(logs / f"download_{number}.log"),
                {"url": source.url, "sha256": source.sha256},
                0,
            )
            for number, (path, source) in enumerate(self.project.downloads.items(), 1)
        ]

    def logs(self) -> list[Path]:
        folders = [
            self.project.results / f".{WORK}",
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

    @cached_property
    def _own_files(self) -> dict[str, tuple[dict[Path, os.stat_result], dict[Path, int]]]:
        """Of each analysis: the user's own files, and each input's size.

        A file that another analysis makes has the size that its method expects, or else 0.
        """
        found = {}
        for name, analysis in self.project.analyses.items():
            files = analysis.files()
            own = {path: path.stat() for path in files if path in self.project.user_files}
            found[name] = own, {path: own[path].st_size if path in own else 0 for path in files}
        expected = {
            analysis.outputs[key]: size
            for name, analysis in self.project.analyses.items()
            for key, size in METHODS[analysis.method].sizes(analysis.inputs, found[name][1]).items()
        }
        for _, sizes in found.values():
            sizes.update({path: size for path, size in expected.items() if path in sizes})
        return found

    def _step(self, analysis: Analysis, name: str, declared: StepDeclaration) -> Step:
        files = analysis.files(declared.inputs) if declared.inputs else []
        own, sizes = self._own_files[analysis.name]
        n_batches = METHODS[analysis.method].batches(analysis.settings, sizes)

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
        versions = [(own[path].st_size, own[path].st_mtime_ns) for path in files if path in own]
        recipe = self._portable([params, inputs, outputs, versions])
        inputs |= {
            "user_files": list(map(str, files)),
            "stamp": self._stamp(analysis.folder / WORK, name, recipe),
        }
        log = analysis.folder / "logs" / f"{name}{f'_{_BATCH}' * declared.per_batch}.log"
        return Step(
            analysis.name,
            f"{analysis.name}_{name}",
            inputs,
            outputs,
            str(log),
            {
                "step": params,
                "n_batches": n_batches,
                "cache": str(self.project.results / defaults().cache),
            }
            if declared.caches
            else {"step": params},
            sum(sizes.values()) / 1e6,
        )

    def _portable(self, value: object) -> object:
        """Paths relative to the results, so that moving a project whole reruns nothing."""
        if isinstance(value, dict):
            return {key: self._portable(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._portable(item) for item in value]
        if isinstance(value, str) and value.startswith("/"):
            return os.path.relpath(value, self.project.results)
        return value

    @cached_property
    def _scratch(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory()

    def _stamp(self, folder: Path, step: str, recipe: object) -> str:
        stamp, recipe = folder / f"{step}.stamp", [stamps.code_digest(step), recipe]
        if self.stamping != "leave" and not stamps.is_current(stamp, recipe):
            if self.stamping == "preview":
                stamp = Path(self._scratch.name, folder.parent.name, stamp.name)
            stamps.write_stamp(stamp, recipe)
        return str(stamp)
