"""Check a whole configuration, and resolve its paths."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from adaptrace.config.datasets import check_files_at_hand, dataset_named
from adaptrace.config.document import (
    Document,
    Download,
    Entry,
    FromAnalysis,
    FromDataset,
    StepDeclaration,
    as_typed,
    defaults,
    read_config,
)
from adaptrace.config.guards import check_ownership, check_paths
from adaptrace.config.includes import with_includes
from adaptrace.config.methods import METHODS
from adaptrace.config.project import Analysis, Project
from adaptrace.config.validation import Problems
from adaptrace.errors import suggestion
from adaptrace.settings import existing_files
from adaptrace.shipped import DEMO, is_shipped

# The output that `{from: ANALYSIS}` means, where it is not the one named like the input.
_USUAL_OUTPUTS = {
    "counts": ("genes",),
    "table": ("gene_table", "tests", "genes"),
    "protein_rates": ("fits",),
    "populations": ("codons",),
}


def load(values: Mapping[str, Any], file: Path | None = None) -> Project:
    """Check a configuration as a whole. Without `analyses`, it is the demo.

    Paths start at the folder of `file`, or at the current one. The results of a shipped
    configuration go to the current folder too.
    """
    project, problems = examine(values, file)
    problems.raise_any(file or "The configuration")
    return project


def examine(values: Mapping[str, Any], file: Path | None) -> tuple[Project, Problems]:
    """As much of the project as is sound. An analysis whose inputs are at fault has none."""
    values = as_typed(values, file) if file else values
    folder = file.absolute().parent if file else Path.cwd()
    start = {"results": defaults().results, "seed": defaults().seed}
    values = with_includes(values)
    if "analyses" not in values:
        start["analyses"] = read_config(DEMO)["analyses"]
    problems = Problems()
    document = problems.validate(Document, start | dict(values), "")
    problems.raise_any(file or "The configuration")
    assert document is not None
    home = Path.cwd() if file and is_shipped(file) else folder
    results = _absolute(home, document.results).resolve()
    project = Project(
        results, document.seed, _absolute(folder, document.mirror) if document.mirror else None
    )
    if file:
        project.user_files.add(_absolute(folder, file.absolute()))
    if project.mirror and not project.mirror.is_dir():
        problems.add("mirror", f"there is no folder at {project.mirror}. Check the path")
    if any(path.is_file() for path in (results, *results.parents)):
        problems.add("results", f"a file is in the way of the folder {results}. Choose another")
    for name, entry in document.analyses.items():
        if analysis := _declare(name, entry, project, problems):
            project.analyses[name] = analysis
    for name, entry in document.analyses.items():
        locate = _Locator(project, name, folder, home, list(document.analyses))
        _resolve_inputs(name, entry, project, locate, problems)
    check_files_at_hand(project, problems)
    _check_order(project, problems)
    _drop_unrequested(project, document)
    check_paths(project, problems)
    check_ownership(project, problems)
    return project, problems


def _absolute(folder: Path, path: Path | str) -> Path:
    """Links are followed as the shell would, except the last, whose name the user chose."""
    joined = folder / Path(path).expanduser()
    return joined.resolve() if joined.name in ("", "..") else joined.parent.resolve() / joined.name


def _in_real_folders(files: list[Path]) -> list[Path]:
    """As `_absolute`, but quick for the many files of one folder."""
    resolved = cache(Path.resolve)
    return [resolved(file.parent) / file.name for file in files]


def _declare(name: str, entry: Entry, project: Project, problems: Problems) -> Analysis | None:
    """An analysis's settings, steps and outputs, which others' inputs may refer to."""
    settings = problems.validate(
        METHODS[entry.method].settings, entry.settings, f"analyses.{name}.settings"
    )
    if settings is None:
        return None
    given = {key for key, value in (entry.inputs or {}).items() if value}
    steps = {
        key: step
        for key, step in defaults().steps[entry.method].items()
        if step.design in (None, getattr(settings, "design", None))
        and (not step.given or given.intersection(step.given))
    }
    steps["record"] = StepDeclaration(
        inputs=list(METHODS[entry.method].inputs.model_fields),
        needs=[key for step in steps.values() for key in step.results],
        outputs={"provenance": defaults().provenance},
        uses=sorted({use for step in steps.values() for use in step.uses}),
    )
    folder = (project.results / name).resolve()
    outputs = {key: folder / path for step in steps.values() for key, path in step.outputs.items()}
    analysis = Analysis(name, entry.method, folder, settings, steps, outputs)
    for key, path in (entry.outputs or {}).items():
        place = f"analyses.{name}.outputs.{key}"
        if key not in analysis.results:
            problems.add(place, f"there is no such output. {suggestion(key, analysis.results)}")
        elif outputs[key].suffix in (".png", ".pdf") and Path(path).suffix != outputs[key].suffix:
            problems.add(place, f"this figure's name must end in {outputs[key].suffix}")
        else:
            outputs[key] = _absolute(folder, path)
    return analysis


@dataclass
class _Locator:
    """Turns what the user wrote for an input into files."""

    project: Project
    name: str
    folder: Path
    home: Path  # where the paths of data sets start
    names: list[str]

    def __call__(self, value: object, key: str) -> list[Path]:
        if not isinstance(value, dict):
            return self._own_files(value, self.folder, key)
        problems = Problems()
        model = Download if {"url", "sha256"} & set(value) else FromAnalysis
        source = problems.validate(FromDataset if "dataset" in value else model, value, "")
        if isinstance(source, Download):
            return [self._download(source)]
        if isinstance(source, FromDataset):
            return self._dataset(source.dataset, key)
        if isinstance(source, FromAnalysis):
            return [self._output(source, key)]
        raise ValueError(" ".join(problems.found))

    def method_of(self, name: str) -> str:
        self._require(name)
        if name not in self.project.analyses:
            raise ValueError(f"the settings of '{name}' have a fault. Correct that first")
        return self.project.analyses[name].method

    def _require(self, name: str) -> None:
        if name not in self.names:
            raise ValueError(f"there is no analysis '{name}'. {suggestion(name, self.names)}")

    def _own_files(self, value: object, folder: Path, key: str) -> list[Path]:
        files = _in_real_folders(existing_files(value, folder, key))
        self.project.user_files.update(files)
        return files

    def _download(self, source: Download) -> Path:
        name = PurePosixPath(unquote(urlsplit(source.url).path)).name.strip(".") or "download"
        path = self.project.results / defaults().downloads / source.sha256[:16] / name
        self.project.downloads[path] = source
        return path

    def _dataset(self, name: str, key: str) -> list[Path]:
        dataset = dataset_named(name)
        if analysis := self.project.analyses.get(self.name):
            analysis.credits[name] = {"citation": dataset.citation, "licence": dataset.licence}
        if dataset.path is None:
            return [self._download(source) for source in dataset.downloads]
        try:
            return self._own_files(dataset.path, self.home, key)
        except ValueError:
            self.project.not_at_hand[self.home / dataset.path] = name
            return [self.home / dataset.path]

    def _output(self, source: FromAnalysis, key: str) -> Path:
        self._require(source.analysis)
        if source.analysis not in self.project.analyses:
            return self.folder  # its own fault is reported, and stops the run
        results = self.project.analyses[source.analysis].results
        usual = (key, *_USUAL_OUTPUTS.get(key, ()))
        output = source.output or next((own for own in usual if own in results), usual[-1])
        if output not in results:
            raise ValueError(
                f"'{source.analysis}' has no output '{output}'. Name one with `output:`. "
                f"{suggestion(output, results)}"
            )
        if self.name in self.project.analyses:
            self.project.analyses[self.name].sources.add(source.analysis)
        return results[output]


def _resolve_inputs(
    name: str, entry: Entry, project: Project, locate: _Locator, problems: Problems
) -> None:
    method = METHODS[entry.method]
    inputs = problems.validate(method.inputs, entry.inputs, f"analyses.{name}.inputs", locate)
    if inputs is None or name not in project.analyses:
        return
    project.analyses[name].inputs = inputs
    try:
        method.check(inputs, project.analyses[name].settings)
    except ValueError as error:
        problems.add(f"analyses.{name}", error)


def _drop_unrequested(project: Project, document: Document) -> None:
    """An output is requested by reading it, or by giving it a path."""
    analyses = [analysis for analysis in project.analyses.values() if hasattr(analysis, "inputs")]
    read = {path for analysis in analyses for path in analysis.files()}
    for analysis in analyses:
        placed = document.analyses[analysis.name].outputs or {}
        for name, step in list(analysis.steps.items()):
            is_wanted = any(key in placed or analysis.outputs[key] in read for key in step.outputs)
            if step.on_request and not is_wanted:
                del analysis.steps[name]
                record = analysis.steps["record"]
                needs = [key for key in record.needs if key not in step.outputs]
                analysis.steps["record"] = record.model_copy(update={"needs": needs})
                for key in step.outputs:
                    del analysis.outputs[key]


def _check_order(project: Project, problems: Problems) -> None:
    try:
        TopologicalSorter(
            {name: analysis.sources for name, analysis in project.analyses.items()}
        ).prepare()
    except CycleError as error:
        problems.add(
            "analyses", f"these read from one another in a circle: {' -> '.join(error.args[1])}"
        )
