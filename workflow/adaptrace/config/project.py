"""A checked configuration, with every input and output resolved to a path."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from adaptrace.config.document import (
    WORK,
    Download,
    StepDeclaration,
    defaults,
)
from adaptrace.settings import Section


@dataclass
class Analysis:
    name: str
    method: str
    folder: Path
    settings: Section
    steps: dict[str, StepDeclaration]
    outputs: dict[str, Path]
    inputs: Section = field(init=False)
    sources: set[str] = field(default_factory=set)  # the analyses that it reads from
    credits: dict[str, dict[str, str]] = field(default_factory=dict)  # of its data sets

    @property
    def results(self) -> dict[str, Path]:
        """The outputs that are meant for the user."""
        return {key: self.outputs[key] for step in self.steps.values() for key in step.results}

    def files(self, keys: list[str] | None = None) -> list[Path]:
        """The files behind some of the inputs, or behind all."""
        inputs = self.inputs.model_dump(include=None if keys is None else set(keys))
        return list(dict.fromkeys(_paths_in(inputs)))


def _paths_in(value: object) -> list[Path]:
    if isinstance(value, dict | list):
        return [
            path
            for item in (value.values() if isinstance(value, dict) else value)
            for path in _paths_in(item)
        ]
    return [value] if isinstance(value, Path) else []


@dataclass
class Project:
    results: Path
    seed: int
    mirror: Path | None
    analyses: dict[str, Analysis] = field(default_factory=dict)
    downloads: dict[Path, Download] = field(default_factory=dict)
    not_at_hand: dict[Path, str] = field(default_factory=dict)  # the data set that belongs there
    user_files: set[Path] = field(default_factory=set)

    @cached_property
    def versions(self) -> dict[Path, tuple[int, int]]:
        """The size and time of each input that is a file of the user's."""
        inputs = {path for analysis in self.analyses.values() for path in analysis.files()}
        found = ((path, path.stat()) for path in inputs & self.user_files)
        return {path: (stat.st_size, stat.st_mtime_ns) for path, stat in found}

    @property
    def work(self) -> Path:
        """The folder of the lock, and of what belongs to no one analysis."""
        return self.results / f".{WORK}"

    @property
    def report(self) -> Path:
        return self.results / defaults().report
