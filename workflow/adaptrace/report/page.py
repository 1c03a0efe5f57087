"""One offline page: the findings and cautions, then each analysis's figures, tables and methods."""

import base64
import os
import re
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from adaptrace.formats.tables import read_result
from adaptrace.report.guide import Guide, guide_of
from adaptrace.report.tables import left_out, page_table

_UNCONVERGED = "NOT CONVERGED"
_CAUTIONS = ("Caution: ", _UNCONVERGED)
_MAIN_LIBRARIES = ("python", "snakemake", "numpy", "scipy", "pandas", "numba")
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
_TEMPLATES.filters["code_spans"] = lambda line: re.split(r"`([^`]+)`", line)
_TEMPLATES.filters["yaml"] = lambda value: yaml.safe_dump(
    value, sort_keys=False, allow_unicode=True, default_flow_style=None
)


def render(sections: Iterable[Mapping[str, Any]], folder: Path) -> str:
    """Each section has an analysis's name, method and files. Links start at `folder`."""
    analyses = [
        _Analysis(own["name"], own["method"], {k: Path(v) for k, v in own["files"].items()}, folder)
        for own in sections
    ]
    # What joins the others leads, and what only made their inputs comes last.
    analyses.sort(key=lambda own: {"evidence": 0, "simulate": 2}.get(own.method, 1))
    versions = analyses[0].record["versions"]
    return _TEMPLATES.get_template("page.jinja").render(
        analyses=analyses,
        version=versions["adaptrace"],
        libraries=[f"{name} {versions[name]}" for name in _MAIN_LIBRARIES],
        citations=sorted({citation for own in analyses for citation in own.citations}),
        style="page.css",
        script="page.js",
    )


@dataclass
class _Analysis:
    name: str
    method: str
    paths: dict[str, Path]
    folder: Path

    @property
    def guide(self) -> Guide:
        return guide_of(self.method)

    @cached_property
    def record(self) -> dict[str, Any]:
        return dict(yaml.safe_load(self.paths["provenance"].read_bytes()))

    @cached_property
    def _statements(self) -> list[str]:
        """An indented line continues the one before it."""
        return re.split(r"\n(?! )| (?=Caution: )", self.paths["summary"].read_text("utf-8").strip())

    @property
    def findings(self) -> list[str]:
        return [line for line in self._statements if not line.startswith(_CAUTIONS)]

    @property
    def headlines(self) -> list[str]:
        leading = [line for line in self.findings if re.search(self.guide.headline, line)]
        return leading or self.findings[:1]

    @property
    def is_unconverged(self) -> bool:
        return any(line.startswith(_UNCONVERGED) for line in self._statements)

    @property
    def cautions(self) -> list[str]:
        lines = (line for line in self._statements if line.startswith(_CAUTIONS))
        return [line.removeprefix(_CAUTIONS[0]) for line in lines]

    @property
    def figures(self) -> list[dict[str, Any]]:
        return [self._figure(key) for key in self.paths if key.endswith("_figure")]

    def _figure(self, key: str) -> dict[str, Any]:
        png, (title, caption) = self.paths[key].read_bytes(), self.guide.caption(key)
        width, height = struct.unpack(">II", png[16:24])
        return {
            "title": title,
            "caption": caption,
            "image": base64.b64encode(png).decode(),
            "size": (round(0.75 * width), round(0.75 * height)),
            "links": {
                "PNG": self._link(key),
                "PDF": self._link(f"{key.removesuffix('figure')}pdf"),
            },
        }

    @cached_property
    def _frames(self) -> dict[str, pd.DataFrame]:
        keys = {*self.guide.tables, self.guide.units, self.guide.filters}
        return {key: read_result(path) for key, path in self.paths.items() if key in keys}

    @property
    def tables(self) -> list[dict[str, Any]]:
        return [
            page_table(self._frames[key], shown)
            | {"file": self.paths[key].name, "link": self._link(key)}
            for key, shown in self.guide.tables.items()
            if len(self._frames.get(key, ()))
        ]

    @property
    def filtered(self) -> dict[str, Any] | None:
        if (key := self.guide.units) is None or self._frames[key].empty:
            return None
        filters = self._frames.get(self.guide.filters or "")
        return {
            "file": self.paths[key].name,
            "n_rows": len(self._frames[key]),
            "statuses": left_out(self._frames[key]),
            "filters": []
            if filters is None
            else [(name, f"{n:,}") for name, n in filters.iloc[:, :2].to_numpy() if n],
        }

    @property
    def methods(self) -> str:
        values = self.record.get("settings", {}) | {"inputs": self.record.get("inputs", {})}
        text = Environment(undefined=StrictUndefined).from_string(self.guide.methods).render(values)
        seed = f" The seed was {self.record['seed']}." if "seed" in self.record else ""
        return " ".join(text.split()) + seed

    @property
    def citations(self) -> list[str]:
        datasets = self.record.get("datasets", {}).values()
        return [*self.guide.citations, *(dataset["citation"] for dataset in datasets)]

    @property
    def files(self) -> dict[str, str]:
        return {
            self._link(key): path.name
            for key, path in self.paths.items()
            if not key.endswith(("_figure", "_pdf"))
        }

    def _link(self, key: str) -> str:
        return quote(os.path.relpath(self.paths[key], self.folder))
