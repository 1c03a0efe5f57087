"""The registry of real data, and what of it is missing before a run."""

from functools import cache
from pathlib import Path

import yaml
from pydantic import TypeAdapter

from adaptrace.config.document import Download
from adaptrace.config.project import Project
from adaptrace.config.validation import Problems
from adaptrace.errors import suggestion
from adaptrace.formats.downloads import find_by_checksum
from adaptrace.settings import Section
from adaptrace.shipped import RESOURCES


class Dataset(Section):
    """Either `files` to download, or a `path` at which the user puts what `source` describes."""

    citation: str
    licence: str = "See its source"
    files: dict[str, str] = {}  # from address to checksum
    path: Path | None = None
    source: str = ""

    @property
    def downloads(self) -> list[Download]:
        return [Download(url=url, sha256=sha256) for url, sha256 in self.files.items()]


@cache
def registry() -> dict[str, Dataset]:
    entries = yaml.safe_load((RESOURCES / "datasets.yaml").read_bytes())
    return TypeAdapter(dict[str, Dataset]).validate_python(entries)


def dataset_named(name: str) -> Dataset:
    if name not in registry():
        raise ValueError(f"there is no data set '{name}'. {suggestion(name, registry())}")
    return registry()[name]


def check_files_at_hand(project: Project, problems: Problems) -> None:
    """List all that the user has to fetch, each once."""
    for path, name in project.not_at_hand.items():
        dataset = registry()[name]
        problems.add(str(path), f"missing. It is from {dataset.citation}. {dataset.source}")
    if not (project.mirror and project.mirror.is_dir()):
        return
    wanted = {path: source for path, source in project.downloads.items() if not path.exists()}
    names = {source.sha256: path.name for path, source in wanted.items()}
    found = find_by_checksum(project.mirror, names) if names else {}
    for source in wanted.values():
        if source.sha256 not in found:
            problems.add(
                "mirror",
                f"no file in {project.mirror} has the checksum of {source.url} "
                f"({source.sha256}). Put that file there",
            )
