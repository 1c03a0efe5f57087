"""What the check of one analysis finds, and how it reads no more than it needs."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from adaptrace.config.project import Project
from adaptrace.errors import MismatchError, UserError
from adaptrace.formats.files import open_bytes

WHOLE_BYTES = 20_000_000  # on disk. Of a longer list of positions, only the opening is read.
OPENING_BYTES = 4_000_000


@dataclass
class Names:
    """What an analysis's outputs will hold, as far as its inputs tell."""

    source: Path | None = None  # of the contigs or the species
    contigs: dict[str, int] = field(default_factory=dict)
    species: list[str] = field(default_factory=list)
    genes: list[str] = field(default_factory=list)
    has_all_genes: bool = False


@dataclass
class Findings:
    project: Project
    scratch: Path
    foreseen: dict[Path, Names]  # for the outputs of the analyses that are checked already
    names: Names = field(default_factory=Names)
    facts: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    absent: set[Path] = field(default_factory=set)
    openings: dict[Path, Path] = field(default_factory=dict)

    def has(self, *paths: Path | None) -> bool:
        """Whether these can be read now. Another analysis's output may be out of date."""
        project = self.project
        absent = {
            path
            for path in filter(None, paths)
            if path not in project.user_files and not (path in project.downloads and path.exists())
        }
        self.absent |= absent
        return any(paths) and not absent

    @contextmanager
    def step(self, *, is_whole: bool = True) -> Iterator[None]:
        """Note a fault and go on. Unless all names were seen, a mismatch is only a suspicion."""
        try:
            yield
        except (UserError, OSError) as error:
            if isinstance(error, MismatchError) and not is_whole:
                self.cautions.append(f"Judging by first lines only: {error}")
            else:
                self.problems.append(str(error))

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def opening(self, path: Path) -> Path:
        """A short file itself; for a long one, a copy of its header and first lines."""
        if is_short(path):
            return path
        if path not in self.openings:
            with open_bytes(path) as stream:
                lines = [stream.read(OPENING_BYTES) + stream.readline()]
                while not lines[1:] or lines[-1].startswith(b"#"):
                    lines.append(stream.readline())
            self.openings[path] = self.folder() / path.name
            self.openings[path].write_bytes(b"".join(lines))
        return self.openings[path]

    def worded(self, messages: list[str]) -> list[str]:
        """Each once, and with the user's files in place of the copies."""
        for path, copy in self.openings.items():
            messages = [message.replace(str(copy), str(path)) for message in messages]
        return list(dict.fromkeys(messages))


def is_short(*paths: Path) -> bool:
    return all(path.stat().st_size <= WHOLE_BYTES for path in paths)
