"""Configurations that start from shipped ones."""

from collections.abc import Mapping
from typing import Any

from adaptrace.config.document import read_config
from adaptrace.errors import UserError, suggestion
from adaptrace.settings import SOURCE_KEYS
from adaptrace.shipped import shipped_configs


def with_includes(values: Mapping[str, Any]) -> dict[str, Any]:
    """The analyses of each name under `include`, overlaid in turn, and last by the file's own."""
    names = values.get("include") or []
    names = names if isinstance(names, list) else [names]
    if not names:
        return dict(values)
    analyses: object = {}
    for name in map(str, names):
        if name not in shipped_configs():
            raise UserError(
                f"`include` names '{name}', but no such configuration ships with adaptrace.\n"
                f"{suggestion(name, shipped_configs())}"
            )
        included = with_includes(read_config(shipped_configs()[name]))
        analyses = _overlaid(analyses, included["analyses"])
    return {**values, "include": names, "analyses": _overlaid(analyses, values.get("analyses"))}


def _overlaid(below: object, above: object) -> object:
    """Key by key, except that a new source of a file replaces the old one whole."""
    if above is None and isinstance(below, dict):
        return below
    if isinstance(below, dict) and isinstance(above, dict) and not SOURCE_KEYS & set(above):
        return below | {key: _overlaid(below.get(key), value) for key, value in above.items()}
    return above
