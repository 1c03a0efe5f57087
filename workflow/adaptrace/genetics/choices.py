"""How users name branches by taxa. Light to import, as settings are."""

import re
from typing import Annotated, Any, NamedTuple

import yaml
from pydantic import BeforeValidator, WithJsonSchema

_KINDS = {"tip": "tips", "tips": "tips", "stem": "stem", "clade": "clade"}
_KINDS |= {"stems": "stem", "mrca": "stem", "clades": "clade"}
_FORMS = (
    "Write `each`, a list of taxa, {stem: [A, B]} or {clade: [A, B]}; or a name for each of "
    "several, as in {apes: {stem: [A, B]}, human: C}"
)


class Choice(NamedTuple):
    """Branches named by taxa: their own (`tips`), their ancestor's (`stem`), or `clade` for all."""

    kind: str
    taxa: tuple[str, ...]

    def __str__(self) -> str:
        return "+".join(self.taxa) if self.kind == "tips" else f"{self.kind}({','.join(self.taxa)})"


def _kind(key: object) -> str:
    return _KINDS.get(str(key).casefold(), "")


def _taxa(value: object) -> tuple[str, ...]:
    entries = value if isinstance(value, list | tuple) else [value]
    if not entries or not all(type(entry) in (str, int) for entry in entries):
        raise ValueError(f"expected names of taxa, but found {value!r}. {_FORMS}")
    names = [name.strip() for entry in entries for name in str(entry).split(",")]
    return tuple(name for name in names if name) or _taxa(None)


def _choices(value: object) -> list[Choice]:
    if isinstance(value, list | tuple) and value:
        # In a YAML list without quotes, stem(A,B) falls apart at its comma.
        if all(isinstance(entry, str) for entry in value):
            value = re.split(r",(?![^(]*\))", ",".join(value))
        return [choice for entry in value for choice in _choices(entry)]
    if isinstance(value, str) and (written := re.fullmatch(r"(stem|clade)\((.+)\)", value)):
        return [Choice(written[1], _taxa(written[2]))]
    if not isinstance(value, dict) or not value:
        return [Choice("tips", _taxa(value))]
    if unknown := [key for key in value if not _kind(key)]:
        raise ValueError(f"'{unknown[0]}' is not `tips`, `stem` or `clade`. {_FORMS}")
    return [Choice(_kind(kind), _taxa(taxa)) for kind, taxa in value.items()]


def named_choices(entries: list[Any]) -> dict[str, list[Choice]]:
    if entries and all(isinstance(e, dict) and e and not any(map(_kind, e)) for e in entries):
        names = [str(name) for entry in entries for name in entry]
        if len(set(names)) < len(names):
            raise ValueError(f"a name is used twice among {', '.join(names)}. {_FORMS}")
        return {str(name): _choices(value) for entry in entries for name, value in entry.items()}
    choices = _choices(entries)
    return {"+".join(map(str, choices)): choices}


def choice_entries(value: object) -> list[Any] | None:
    """As a list. A word of the command line that starts with a brace or a bracket is YAML."""
    entries = list(value) if isinstance(value, list | tuple) else [value]
    try:
        entries = [
            yaml.load(entry, yaml.BaseLoader)
            if isinstance(entry, str) and entry[:1] in "{["
            else entry
            for entry in entries
        ]
    except yaml.YAMLError:
        raise ValueError(f"{value!r} is not valid YAML. {_FORMS}") from None
    word = entries[0].casefold() if len(entries) == 1 and isinstance(entries[0], str) else None
    if value is None or word in ("marks", "each"):
        return ["each"] if word == "each" else None
    named_choices(entries)
    return entries


BranchChoices = Annotated[
    list[Any] | None,
    BeforeValidator(choice_entries),
    WithJsonSchema({"type": ["string", "array", "object", "null"]}, "validation"),
]
