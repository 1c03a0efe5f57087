"""The settings, versions and input checksums that an analysis ran with."""

import platform
import re
from collections.abc import Iterable, Mapping
from importlib.metadata import requires, version
from pathlib import Path

import yaml

from adaptrace.formats.files import sha256_of


def provenance(description: Mapping[str, object], files: Iterable[Path]) -> str:
    # A requirement with a marker is not installed everywhere.
    required = [line for line in requires("adaptrace") or [] if ";" not in line]
    libraries = [re.split(r"[^\w-]", line)[0] for line in required]
    record = {
        **description,
        "sha256": {str(file): sha256_of(file) for file in files},
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in ["adaptrace", *libraries]},
    }
    return yaml.safe_dump(record, sort_keys=False, allow_unicode=True)
