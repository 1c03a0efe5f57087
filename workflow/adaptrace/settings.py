"""What every method's inputs and settings are built from. Light to import: no numpy here."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from Bio.Data.CodonTable import unambiguous_dna_by_id
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationInfo,
    WithJsonSchema,
)

from adaptrace.errors import examples

CLAIMS_FILE = ".outputs.json"  # in each folder of results
SOURCE_KEYS = {"from", "dataset", "url"}  # an input with one of these is a file from elsewhere


class Section(BaseModel):
    """A block of the configuration. A field's docstring is its help text everywhere."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


def existing_files(value: object, folder: Path, key: str | None = None) -> list[Path]:
    """The file that a path names, or the files that a folder or a glob pattern holds.

    Genes often have a folder each, so for their inputs `key` the folders inside count too.
    """
    if not isinstance(value, str | Path):
        raise ValueError(
            f"expected a path, {{from: ANALYSIS}} or {{url: ..., sha256: ...}}, but found {value!r}"
        )
    path = folder / Path(value).expanduser()
    if path.is_file():
        return [path]
    start = next(place for place in (path, *path.parents) if place.is_dir())
    matches: Iterator[Path] = start.glob("*" if start == path else str(path.relative_to(start)))
    if start == path and key in ("alignments", "tree"):
        matches = _all_inside(path)
    files = sorted(
        match
        for match in matches
        if match.is_file() and not match.name.startswith(".") and not _is_companion(match)
    )
    if not files:
        raise ValueError(f"there is no file at {path}. Check the path")
    return files


def _all_inside(folder: Path) -> Iterator[Path]:
    """But for hidden folders, and those with results of ours."""
    for path in folder.iterdir():
        if not path.is_dir():
            yield path
        elif not (path.name.startswith(".") or path.is_symlink() or (path / CLAIMS_FILE).exists()):
            yield from _all_inside(path)


def _is_companion(path: Path) -> bool:
    is_index = path.suffix in (".fai", ".gzi", ".tbi", ".csi", ".idx", ".dict", ".bed")
    return is_index or path.stem.upper() in ("README", "CHECKSUMS", "MD5SUM")


def locate_all(value: object, info: ValidationInfo) -> list[Path]:
    """A configuration supplies its own `locate`, which knows its folder and its other analyses."""
    entries = value if isinstance(value, list | tuple) else [value]
    if not entries:
        raise ValueError("the list is empty. Name at least one file")
    if info.context:
        return [path for entry in entries for path in info.context(entry, info.field_name)]
    return [path for entry in entries for path in existing_files(entry, Path(), info.field_name)]


def _locate_one(value: object, info: ValidationInfo) -> Path:
    first, *others = locate_all(value, info)
    if others:
        raise ValueError(f"expected one file, but {value} holds {1 + len(others)}. Name one")
    return first


def _as_list(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return [value] if isinstance(value, int | float) else value


def in_any_case(choices: Iterable[str], **aliases: str) -> BeforeValidator:
    """Lets a choice be typed in any letter case."""
    spellings = {choice.casefold(): choice for choice in choices} | aliases
    return BeforeValidator(lambda value: spellings.get(str(value).casefold(), value))


def _known_code(code: int) -> int:
    if code not in unambiguous_dna_by_id:
        raise ValueError(
            f"{code} is no NCBI genetic code. Use one of {examples(unambiguous_dna_by_id, 40)}"
        )
    return code


def _object(required: list[str], optional: list[str]) -> dict[str, Any]:
    properties = {key: {"type": "string"} for key in required + optional}
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


_SOURCE = {
    "anyOf": [
        {"type": "string"},
        _object(["from"], ["output"]),
        _object(["url", "sha256"], []),
        _object(["dataset"], []),
    ]
}

InputFile = Annotated[Path, BeforeValidator(_locate_one), WithJsonSchema(_SOURCE, "validation")]
InputFiles = Annotated[
    list[Path],
    BeforeValidator(locate_all),
    WithJsonSchema({"anyOf": [_SOURCE, {"type": "array", "items": _SOURCE}]}, "validation"),
]
OneOrMore = BeforeValidator(_as_list)
Names = Annotated[list[str], OneOrMore]
GeneticCode = Annotated[int, AfterValidator(_known_code)]
Transform = Literal["auto", "none", "log"]
