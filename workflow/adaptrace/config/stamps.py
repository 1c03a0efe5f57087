"""What a step's result depends on, kept beside the results, so that any folder sees a change."""

import hashlib
import json
import re
import time
from functools import cache
from pathlib import Path

from adaptrace.formats.files import write_text
from adaptrace.shipped import PACKAGE, RESOURCES, SCRIPTS

_IMPORT = re.compile(r"^\s*from (adaptrace[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_TEMPLATE = re.compile(r'"(\w+\.(?:jinja|css|js|yaml))"')
_RESOURCE = re.compile(r'RESOURCES / "([\w.]+)"')


@cache
def _imports(path: Path) -> list[Path]:
    text, found = path.read_text("utf-8"), []
    for module, names in _IMPORT.findall(text):
        base = PACKAGE.parent / module.replace(".", "/")
        found += [
            base.with_suffix(".py"),
            *(base / f"{name}.py" for name in re.findall(r"\w+", names)),
        ]
    found += [path.with_name(name) for name in _TEMPLATE.findall(text)]
    found += [RESOURCES / name for name in _RESOURCE.findall(text)]
    return [file for file in found if file.is_file()]


def code_files(step: str) -> list[Path]:
    """A step's script, and every file of the package that it reaches through imports."""
    files = [SCRIPTS / f"{step}.py"]
    for file in files:
        files += [other for other in dict.fromkeys(_imports(file)) if other not in files]
    return files


@cache
def code_digest(step: str) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in code_files(step))).hexdigest()


def is_current(stamp: Path, recipe: object) -> bool:
    return stamp.is_file() and stamp.read_text("utf-8").partition("\n")[2] == _text(recipe)


def write_stamp(stamp: Path, recipe: object) -> None:
    # Snakemake ignores a newer input whose content it has seen, so no two stamps may be equal.
    write_text(stamp, f"{time.time_ns()}\n{_text(recipe)}")


def _text(recipe: object) -> str:
    return json.dumps(recipe, default=str)
