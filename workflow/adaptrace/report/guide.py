"""What the reports say of each method. Light to import, as the Snakefile reads the captions."""

from functools import cache
from pathlib import Path

import yaml

from adaptrace.settings import Section


class ShownTable(Section):
    title: str
    columns: list[str] = []  # those that the table has are shown; default: all
    first_by: str | None = None  # the rows start in ascending order of this
    most_first: list[str] = []  # or in descending order of these, which puts yes before no


class Guide(Section):
    label: str = ""
    headline: str = "$^"  # the summary's lines that open the report; without any, its first
    methods: str = ""  # a template of the analysis's settings and `inputs`
    citations: list[str] = []
    tables: dict[str, ShownTable] = {}
    units: str | None = None  # the table whose `status` says what was left out
    filters: str | None = None  # a table that counts what each filter removed
    figures: dict[str, tuple[str, str]] = {}  # the title and the caption

    def caption(self, key: str) -> tuple[str, str]:
        """Of an output such as `tree_figure`."""
        name = key.removesuffix("_figure")
        return self.figures.get(name, (name.replace("_", " ").capitalize(), ""))


@cache
def _guides() -> dict[str, object]:
    text = Path(__file__).with_name("guide.yaml").read_bytes()
    return dict(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


@cache
def guide_of(method: str) -> Guide:
    return Guide.model_validate(_guides().get(method, {}))
