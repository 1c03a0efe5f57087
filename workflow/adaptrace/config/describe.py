"""Everything that derives from the settings models: schema, starter files, flags and reference.

`python -m adaptrace.config.describe` rewrites the generated files of a checkout.
"""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin

import yaml
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from adaptrace.config.document import Document, defaults
from adaptrace.config.methods import METHODS
from adaptrace.evidence.settings import Source
from adaptrace.features.settings import FeatureSource
from adaptrace.gamma.settings import Fixed, Priors
from adaptrace.mk.groups.settings import Contrast
from adaptrace.shipped import ROOT


class Key(NamedTuple):
    name: str
    help: str
    default: str  # as YAML; empty if there is none
    required: bool
    choices: tuple[str, ...]
    container: type | None  # list or dict


def as_yaml(value: object) -> str:
    return yaml.safe_dump(value, default_flow_style=True, width=1000).removesuffix("...\n").strip()


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    if get_origin(annotation) not in (Literal, dict):
        for part in get_args(annotation):
            yield from _parts(part)


def keys_of(model: type[BaseModel]) -> Iterator[Key]:
    for name, field in model.model_fields.items():
        parts, default = list(_parts(field.annotation)), field.default
        if isinstance(default, BaseModel):
            parts, default = [dict[str, Any]], {}
        yield Key(
            name,
            " ".join((field.description or "").split()),
            "" if field.is_required() or field.default is None else as_yaml(default),
            field.is_required(),
            tuple(
                choice for part in parts if get_origin(part) is Literal for choice in get_args(part)
            ),
            next((get_origin(part) for part in parts if get_origin(part) in (list, dict)), None),
        )


def _explained(key: Key) -> str:
    return key.help + (f" One of: {', '.join(key.choices)}." if key.choices else "")


def starter(method: str) -> str:
    """A configuration with every key explained, and all but the usual inputs commented out."""
    described = METHODS[method]
    lines = [
        f"# {method}: {described.summary}.",
        "# Paths start at this file's folder. Run it with: adaptrace run <this file>",
        f"results: {defaults().results}",
        f"seed: {defaults().seed}",
        "analyses:",
        "  my_analysis:",
        f"    method: {method}",
    ]
    for section, model in (("inputs", described.inputs), ("settings", described.settings)):
        if model.model_fields:
            lines.append(f"    {section}:")
        for key in keys_of(model):
            lines += textwrap.wrap(
                _explained(key), 100, initial_indent="      ## ", subsequent_indent="      ## "
            )
            if key.name in described.starter:
                lines.append(f"      {key.name}: {as_yaml(described.starter[key.name])}")
            else:
                lines.append(f"      # {key.name}: {key.default}".rstrip())
    return "\n".join(lines) + "\n"


def schema() -> dict[str, Any]:
    models: list[type[BaseModel]] = [
        Document,
        *(model for m in METHODS.values() for model in (m.inputs, m.settings)),
    ]
    references, shared = models_json_schema([(model, "validation") for model in models])
    shared["$defs"]["Entry"]["oneOf"] = [
        {
            "properties": {
                "method": {"const": name},
                "inputs": {"anyOf": [references[method.inputs, "validation"], {"type": "null"}]},
                "settings": {
                    "anyOf": [references[method.settings, "validation"], {"type": "null"}]
                },
            }
        }
        for name, method in METHODS.items()
    ]
    for name in ("FeatureSource", "Contrast"):  # each has a short form
        shared["$defs"][name] = {"anyOf": [{"type": "string"}, shared["$defs"][name]]}
    short = [{"type": "string"}, {"required": ["from"]}, {"required": ["folder"]}]
    shared["$defs"]["Source"] = {"anyOf": [*short, shared["$defs"]["Source"]]}
    document = shared["$defs"].pop("Document")
    del document["required"]  # defaults.yaml and the demo supply these
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **document, **shared}


def _default_cell(key: Key) -> str:
    return "required" if key.required else f"`{key.default}`" if key.default else ""


def _table(model: type[BaseModel]) -> list[str]:
    rows = [
        f"| `{key.name}` | {_default_cell(key)} | {_explained(key)} |" for key in keys_of(model)
    ]
    return ["| key | default | meaning |", "|---|---|---|", *rows, ""]


def reference() -> str:
    lines = [
        "# Configuration keys",
        "",
        "Generated from the settings models by `make generate`.",
        "[config/README.md](../config/README.md) explains the file's outline.",
        "",
    ]
    for name, method in METHODS.items():
        lines += [f"## {name}", ""]
        if method.inputs.model_fields:
            lines += ["### Inputs", "", *_table(method.inputs)]
        if name == "mk_regression":
            lines += [
                "### Each entry of `inputs.features`",
                "",
                "A path alone stands for `{table: PATH}`.",
                "",
                *_table(FeatureSource),
            ]
        if name == "evidence":
            lines += [
                "### Each entry of `inputs.analyses`",
                "",
                "`{from: ANALYSIS}`, `{folder: PATH}` or a path alone fills in all these keys.",
                "",
                *_table(Source),
            ]
        lines += ["### Settings", "", *_table(method.settings)]
        if name == "mk_groups":
            lines += [
                "### Each entry of `settings.contrasts`",
                "",
                "A name alone stands for `{feature: NAME}`.",
                "",
                *_table(Contrast),
            ]
        if name == "gammamap":
            lines += ["### `settings.priors`", "", *_table(Priors)]
            lines += ["### Each entry of `settings.fixed`", "", *_table(Fixed)]
        lines += ["### Outputs", "", "| key | path |", "|---|---|"]
        for step in defaults().steps[name].values():
            lines += [f"| `{key}` | `{path}` |" for key, path in step.results.items()]
        lines += [f"| `provenance` | `{defaults().provenance}` |", ""]
    return "\n".join(lines)


def generated_files() -> dict[Path, str]:
    return {
        ROOT / "workflow" / "schemas" / "config.schema.json": json.dumps(schema(), indent=1) + "\n",
        ROOT / "docs" / "configuration-keys.md": reference(),
    }


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
