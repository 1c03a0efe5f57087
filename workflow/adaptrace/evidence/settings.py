"""The inputs and settings of `evidence`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from adaptrace.errors import examples
from adaptrace.features.settings import FeatureSource
from adaptrace.settings import InputFile, Names, Section, locate_all

# The result tables that are read from each method. All but `sites` are required.
TABLES = {
    "population_sites": ("genes",),
    "mk_regression": ("genes",),
    "mk_groups": ("genes",),
    "branch_site": ("genes", "tests", "sites"),
    "gammamap": ("genes", "sites"),
    "expression_modes": ("genes", "shifts"),
    "expression_landscape": ("genes",),
}
USUAL_CONTROLS = ("length", "expression")
MAX_CONTROLS = 3  # the tests' levels were measured for no more


def _joinable(method: str) -> str:
    if method not in TABLES:
        hint = " Give that analysis as `id_map`." * (method == "orthologs")
        raise ValueError(
            f"results of '{method}' cannot be joined.{hint} Use {examples(TABLES, 10)}"
        )
    return method


def _in_folder(folder: Path | str, info: ValidationInfo) -> dict[str, Any]:
    try:
        record, *_ = locate_all(Path(folder, "provenance.yaml"), info)
        method = str(yaml.safe_load(record.read_bytes())["method"])
    except (ValueError, TypeError, KeyError, yaml.YAMLError):
        raise ValueError(
            f"{folder} is not the folder of a finished analysis, which has a provenance.yaml. "
            "Give such a folder, or {from: ANALYSIS}"
        ) from None
    tables = {key: record.absolute().with_name(f"{key}.tsv") for key in TABLES[_joinable(method)]}
    return {"name": record.resolve().parent.name, "method": method, **tables}


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | Path | dict) else value


class Source(Section):
    """The tables of one analysis."""

    name: Annotated[str, Field(min_length=1)]
    """What its columns start with."""
    method: Annotated[str, AfterValidator(_joinable)]
    """The method that made it."""
    genes: InputFile
    """Its genes.tsv."""
    tests: InputFile | None = None
    """For `branch_site`: its tests.tsv."""
    sites: InputFile | None = None
    """For `branch_site` and `gammamap`: its sites.tsv, to compare their codons."""
    shifts: InputFile | None = None
    """For `expression_modes`: its shifts.tsv."""

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, str | Path):
            return _in_folder(value, info)
        if not isinstance(value, dict):
            return value
        rest = {key: item for key, item in value.items() if key not in ("folder", "from")}
        if "folder" in value:
            return _in_folder(str(value["folder"]), info) | rest
        if "from" in value and info.context:
            name = str(value["from"])
            method = _joinable(info.context.method_of(name))
            tables = {key: {"from": name, "output": key} for key in TABLES[method]}
            return {"name": name, "method": method, **tables, **rest}
        return value

    @model_validator(mode="after")
    def _has_its_tables(self) -> Self:
        for key in TABLES[self.method]:
            if key != "sites" and not getattr(self, key):
                raise ValueError(f"an analysis of `{self.method}` needs its `{key}`. Add it")
        return self


class Inputs(Section):
    analyses: Annotated[list[Source], BeforeValidator(_as_list), Field(min_length=1)]
    """The analyses to join, each as `{from: ANALYSIS}` or as the folder of its results."""
    id_map: InputFile | None = None
    """A table with a column for each kind of gene id, such as that of an `orthologs` analysis."""
    features: dict[str, FeatureSource] = {}
    """Features of genes for the tests to hold equal. `length` and `expression` replace those that
    the analyses give, and there may be one more."""

    @model_validator(mode="after")
    def _sensible(self) -> Self:
        name, count = Counter(source.name for source in self.analyses).most_common(1)[0]
        if count > 1:
            raise ValueError(
                f"`analyses` has the name '{name}' twice. Remove one, or write "
                "{folder: PATH, name: ANOTHER}"
            )
        if len({*USUAL_CONTROLS, *self.features}) > MAX_CONTROLS:
            raise ValueError("`features` may hold `length`, `expression` and one more. Keep those")
        for name, source in self.features.items():
            if not source.is_of_genes or source.is_categorical:
                raise ValueError(
                    f"feature '{name}' must be a number for each gene. Give a `table` of them"
                )
        return self


class Settings(Section):
    lineages: dict[str, Annotated[Names, Field(min_length=1)]] = {}
    """For a lineage that the analyses name differently: its name here, and its names there.
    Default: equal names are one lineage."""
    fdr: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """The false discovery rate of the links, and of the MK test's calls of single genes."""
    min_beb: Annotated[float, Field(gt=0, lt=1)] = 0.9
    """The branch-site test calls a codon of a significant gene from this probability up."""
    min_p_positive: Annotated[float, Field(gt=0, lt=1)] = 0.5
    """gammaMap calls a codon above this probability."""
