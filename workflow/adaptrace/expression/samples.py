"""Which species, tissue and sex each column of an expression table belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.formats.tables import Table, folded, read_table
from adaptrace.genetics.taxa import AmbiguousNameError, TipMatcher

TISSUE_COLUMNS = ("tissue", "organ", "condition")
_SEXES = {"m": "male", "male": "male", "f": "female", "female": "female"}
_FEWEST_SPECIES = 3  # in a group of columns that is a tissue, and not some samples' names


class Sample(NamedTuple):
    species: str
    label: str  # of its tissue and sex; empty if the table has only one


class Species:
    """Finds the tip in a name."""

    def __init__(self, tips: Iterable[str], excluded: Sequence[str]) -> None:
        self.tips = list(tips)
        self._matcher, self._excluded = TipMatcher(self.tips), excluded

    def is_excluded(self, name: str) -> bool:
        return any(self._find(TipMatcher([other]), name) for other in self._excluded)

    @staticmethod
    def _find(matcher: TipMatcher, name: str) -> str | None:
        # R writes a space as a dot, and some put a replicate's number right after the species.
        forms = (name, name.replace(".", "_"), name.rstrip("0123456789"))
        return next(filter(None, map(matcher.tip_of, forms)), None)

    def of_all(self, names: Iterable[str], path: Path, what: str) -> dict[str, str]:
        """The tip of each name that is not excluded."""
        try:
            found = {
                name: self._find(self._matcher, name)
                for name in names
                if not self.is_excluded(name)
            }
        except AmbiguousNameError as error:
            raise UserError(f"{path}: {str(error).replace('sequence', 'name')}") from None
        if unknown := [name for name, tip in found.items() if tip is None]:
            raise UserError(
                f"{path}: no tip of the tree is in the {what} {examples(unknown, 8)}.\n"
                f"{suggestion(unknown[0], self.tips)} Rename them, give a sheet as `samples`, or "
                "list them under `exclude`."
            )
        return {name: tip for name, tip in found.items() if tip}


def labels_of(table: Table) -> list[str]:
    """Each row's tissue and sex, from the columns that the table has."""
    columns = [
        table.text(column) for name in (*TISSUE_COLUMNS, "sex") if (column := table.find(name))
    ]
    labels = ["_".join(filter(None, parts)) for parts in zip(*columns, strict=True)]
    spellings = {label.casefold(): label for label in sorted(set(labels))}
    return [spellings[label.casefold()] for label in labels] or [""] * len(table.cells)


def read_samples(path: Path, species: Species) -> dict[str, Sample]:
    """By the folded name of each sample."""
    table = read_table(path, ["species"])
    names = table.text(table.find("sample", "sample_id", "column") or table.cells.columns[0])
    if (repeats := names.map(folded).duplicated()).any():
        raise UserError(f"{path} lists {examples(names[repeats])} twice.\nKeep one row for each.")
    given = table.text(table.require("species"))
    tips = species.of_all(given.unique(), path, "species")
    return {
        folded(name): Sample(tips[own], label)
        for name, own, label in zip(names, given, labels_of(table), strict=True)
        if own in tips and not species.is_excluded(name)
    }


def _words(name: str, tip: str) -> list[str]:
    """Those beside the species' name."""
    pattern = "[ _.]".join(map(re.escape, re.split("[ _]", tip)))
    rest = re.sub(rf"(?<![^\W_]){pattern}(?![^\W\d_])", " ", name, count=1, flags=re.IGNORECASE)
    return re.findall(r"[^\W_]+", rest)


def _without_replicate(words: list[str]) -> list[str]:
    """The last number is the replicate's; failing that, a lone letter that is no sex."""
    for pattern in (r"(?i)^(r|rep|replicate|s)\d+$|\d+$", r"(?i)^[a-eg-ln-z]$"):
        for place in reversed(range(len(words))):
            if re.search(pattern, words[place]):
                rest = [*words[:place], re.sub(pattern, "", words[place]), *words[place + 1 :]]
                return [word for word in rest if word]
    return words


def samples_from_names(tips: dict[str, str], path: Path) -> dict[str, Sample]:
    """What the columns' names hold besides species and replicate tells the tissues apart.

    Words that few species share, such as strains and accessions, are not tissues.
    """
    words = {name: _without_replicate(_words(name, tip)) for name, tip in tips.items()}
    users: dict[str, set[str]] = defaultdict(set)
    for name, own in words.items():
        for word in own:
            users[word.casefold()].add(tips[name])
    spellings = {word.casefold(): word for own in sorted(words.values()) for word in own}
    common = {word for word, species in users.items() if len(species) >= _FEWEST_SPECIES}
    labels = {
        name: "_".join(spellings[word.casefold()] for word in own if word.casefold() in common)
        for name, own in words.items()
    }
    named = sorted(set(labels.values()) - {""})
    if named and (unlabelled := [name for name, own in labels.items() if not own]):
        raise UserError(
            f"{path}: some columns name a tissue or sex ({examples(named)}), but not "
            f"{examples(unlabelled)}.\nGive a sheet as `samples`, or list them under `exclude`."
        )
    return {name: Sample(tip, labels[name]) for name, tip in tips.items()}


def sex_and_organ(label: str) -> tuple[str | None, str]:
    words = re.findall(r"[^\W_]+", re.sub(r"^(Male|Female)(?=[A-Z])", r"\1_", label))
    sexes = [_SEXES[word.casefold()] for word in words if word.casefold() in _SEXES]
    organ = "_".join(word for word in words if word.casefold() not in _SEXES)
    return sexes[0] if len(sexes) == 1 else None, organ
