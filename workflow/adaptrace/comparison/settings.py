"""The inputs and settings of `comparison`."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, WithJsonSchema

from adaptrace.settings import InputFile, Section

Paper = Literal["pal_2020", "zhang_2005", "wilson_2011", "huang_2022", "bedford_2009"]
PAPERS: tuple[str, ...] = get_args(Paper)


def _as_sources(tables: object) -> object:
    if not isinstance(tables, dict):
        return tables
    return {
        name: {str(key): {"from": name, "output": key} for key in keys}
        if isinstance(keys, list)
        else keys
        for name, keys in tables.items()
    }


class Inputs(Section):
    tables: Annotated[
        dict[str, dict[str, InputFile]],
        BeforeValidator(_as_sources),
        WithJsonSchema({"type": "object", "additionalProperties": {"type": ["array", "object"]}}),
    ] = {}
    """For each of the paper's analyses, by its name in `config/papers/`: a list of its outputs, or
    a file for each."""


class Settings(Section):
    paper: Paper
    """Whose values in `resources/published.tsv` to compare with."""
    feature_names: dict[str, str] = {}
    """`huang_2022`: what the results call the paper's features, where that is not `expression`,
    `tau`, `degree`, `recombination`, `mutation` and `exposure`."""
