"""The outline of a configuration file, and of the step declarations in `defaults.yaml`."""

from codecs import BOM_UTF8
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, Field

from adaptrace.config.methods import METHODS
from adaptrace.errors import UserError, suggestion
from adaptrace.formats.files import read_short_text
from adaptrace.settings import Section
from adaptrace.shipped import DEFAULTS

WORK = "work"  # the folder of an analysis in which steps pass files on
MAX_CONFIG_BYTES = 2_000_000


def _known_method(name: str) -> str:
    if name not in METHODS:
        raise ValueError(f"there is no method '{name}'. {suggestion(name, METHODS)}")
    return name


def _folder_name(name: str) -> str:
    if not (name[:1].isalnum() and all(letter.isalnum() or letter in "_-." for letter in name)):
        raise ValueError(
            "an analysis's name becomes a folder. Use letters, digits, '_', '-' and '.'"
        )
    return name


class Entry(Section):
    method: Annotated[str, AfterValidator(_known_method)]
    """The method to run."""
    inputs: dict[str, Any] | None = None
    """Its input files."""
    settings: dict[str, Any] | None = None
    """Its settings."""
    outputs: dict[str, str] | None = None
    """Other paths for its outputs, under `<results>/<name>/`."""


class Document(Section):
    results: str
    """The folder under which each analysis writes to a folder of its name."""
    seed: Annotated[int, Field(ge=0)]
    """The seed of every random draw."""
    mirror: str | None = None
    """A folder in which inputs given by `url` are looked up by checksum, with no download."""
    include: list[str] = []
    """Shipped configurations to start from. `analyses` adds to theirs, or changes their keys."""
    analyses: Annotated[
        dict[Annotated[str, AfterValidator(_folder_name)], Entry], Field(min_length=1)
    ]
    """The analyses, by name."""


class FromAnalysis(Section):
    analysis: str = Field(alias="from")
    output: str | None = None


class FromDataset(Section):
    dataset: str


class Download(Section):
    url: Annotated[str, Field(pattern=r"^(https?|ftp)://")]
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$"), AfterValidator(str.lower)]


class StepDeclaration(Section):
    inputs: list[str] = []
    needs: list[str] = []
    outputs: dict[str, str]
    uses: list[str] = []
    per_batch: bool = False
    caches: bool = False
    design: str | None = None
    given: list[str] = []
    on_request: bool = False

    @property
    def results(self) -> dict[str, str]:
        """The outputs that are meant for the user."""
        return {key: path for key, path in self.outputs.items() if not path.startswith(f"{WORK}/")}


class Defaults(Section):
    results: str
    seed: int
    report: str
    downloads: str
    cache: str
    provenance: str
    steps: dict[str, dict[str, StepDeclaration]]


@cache
def defaults() -> Defaults:
    return Defaults.model_validate(
        yaml.load(DEFAULTS.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    )


class _StrictLoader(yaml.SafeLoader):
    """YAML lets a repeated key silently replace the first, which would lose a whole analysis."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"the key '{key.value}' appears twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_as_typed(self, node: yaml.ScalarNode) -> object:
        """YAML would read the samples 010, 1.10 and NO as 8, 1.1 and false. Settings that are
        numbers or truth values convert such text themselves."""
        value = yaml.SafeLoader.yaml_constructors[node.tag](self, node)
        is_plain = isinstance(value, int | float) and str(value).lower() == node.value.lower()
        return value if is_plain or (isinstance(value, float) and "e" in node.value) else node.value


for _kind in ("bool", "int", "float", "timestamp"):
    _StrictLoader.add_constructor(f"tag:yaml.org,2002:{_kind}", _StrictLoader.construct_as_typed)


def read_config(path: Path) -> dict[str, Any]:
    return _read(path, _StrictLoader)


def as_typed(values: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """What Snakemake read from a file, with names as they were typed. Overridden keys stay."""
    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return dict(values)
    typed, usual = read_config(path), _read(path, yaml.SafeLoader)
    return {
        key: typed[key] if key in typed and usual.get(key) == value else value
        for key, value in values.items()
    }


def _read(path: Path, loader: type[yaml.SafeLoader]) -> dict[str, Any]:
    try:
        text = read_short_text(path, MAX_CONFIG_BYTES, "a configuration")
        # Snakemake reads the file too, and takes it only as it is.
        if (
            not path.read_bytes()
            .removeprefix(BOM_UTF8)
            .startswith(text[:20].split("\n")[0].encode())
        ):
            raise UserError(f"{path} is compressed, or a spreadsheet.\nSave it as plain text.")
        values = yaml.load(text, loader)
    except OSError as error:
        raise UserError(
            f"The configuration {path} cannot be opened: {error.strerror}.\nCheck the path."
        ) from None
    # PyYAML lets the others through for an impossible date, a wrong tag, or endless brackets.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        raise UserError(
            f"{path}{place} is not valid YAML: {getattr(error, 'problem', error)}.\nIndent with "
            "spaces, name each key once, and put quotes around text that holds ':' or '#'."
        ) from None
    if not isinstance(values, dict):
        raise UserError(f"{path} holds no `key: value` pairs.\nStart from `adaptrace init METHOD`.")
    return values
