"""Which species, tissue and sex each sample of an expression table belongs to."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.expression.sample_names import FEWEST_SPECIES, REPLICATE, SEXES, labels_from_names
from adaptrace.formats.tables import Table, folded, read_table
from adaptrace.genetics.taxa import AmbiguousNameError, TipMatcher, short_names

SAMPLE_COLUMNS = ("sample", "sample_id", "sample_name", "library", "run")
REPLICATE_COLUMNS = ("replicate", "rep", "individual")
_SEX_COLUMNS = ("sex", "gender")
LABEL_COLUMNS = ("tissue", "tissue_type", "organ", "cell_type", "condition", "group", "treatment")
LABEL_COLUMNS += ("stage", "time", "timepoint", *_SEX_COLUMNS)  # type: ignore[assignment]


class Sample(NamedTuple):
    species: str
    label: str  # of its tissue and sex; empty if the table has only one


def _plain(name: str) -> str:
    """R and others put dots and underscores for any punctuation."""
    return re.sub(r"[\W_]+", "_", name)


class Resolver:
    """Finds each sample's species and label, in the sheet if there is one and else in its name."""

    def __init__(self, tips: Iterable[str], excluded: Sequence[str], sheet: Path | None) -> None:
        short = short_names(tips)
        self._tips = {_plain(own): tip for tip, own in short.items()}
        self._tips |= {_plain(tip): tip for tip in short}
        self._matcher = TipMatcher(self._tips)
        self._excluded = {name: TipMatcher([_plain(name)]) for name in excluded}
        self._used: set[str] = set()  # of the excluded names and the sheet's samples
        self.notes: list[str] = []
        self._sheet = self._read_sheet(sheet) if sheet else None

    def is_excluded(self, name: str) -> bool:
        found = {own for own, matcher in self._excluded.items() if self._find(matcher, name)}
        self._used |= found
        return bool(found)

    @staticmethod
    def _find(matcher: TipMatcher, name: str) -> str | None:
        return matcher.tip_of(_plain(name)) or matcher.tip_of(_plain(name).rstrip("0123456789"))

    def names_a_sample(self, name: str) -> bool:
        try:
            return folded(name) in (self._sheet or ()) or bool(self._find(self._matcher, name))
        except AmbiguousNameError:
            return True

    def tip_of_lengths(self, column: str) -> str | None:
        """The species of a column such as length_human."""
        own = re.fullmatch(r"(?i)length_(.+)|(.+)_length", _plain(column))
        return self._tips.get(self._find(self._matcher, own[1] or own[2]) or "") if own else None

    def tips_of(self, names: Iterable[str], path: Path, what: str) -> dict[str, str]:
        """For each name that is not excluded."""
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
                f"{suggestion(unknown[0], self._tips.values())} Rename them, give a sheet as "
                "`samples`, or list them under `exclude`."
            )
        return {name: self._tips[tip] for name, tip in found.items() if tip}

    @property
    def has_sheet(self) -> bool:
        return self._sheet is not None

    def samples(self, names: Sequence[str], path: Path, what: str) -> dict[str, Sample]:
        """Without those that are excluded, or not in the sheet."""
        if self._sheet is None:
            return self.labelled(self.tips_of(names, path, what), path)
        names = [name for name in names if not self.is_excluded(name)]
        if unlisted := [name for name in names if folded(name) not in self._sheet]:
            self.notes.append(
                f"Left out, as they are not in the sample sheet: {examples(unlisted)}."
            )
        self._used |= set(map(folded, names))
        found = {name: own for name in names if (own := self._sheet.get(folded(name)))}
        if any(own.label for own in found.values()):
            return found
        return self.labelled({name: own.species for name, own in found.items()}, path)

    def labelled(self, tips: dict[str, str], path: Path) -> dict[str, Sample]:
        labels = labels_from_names(tips, path, self.notes)
        return {name: Sample(tip, labels[name]) for name, tip in tips.items()}

    def labels_in(
        self, table: Table, species: "pd.Series[str]", keys: list[str]
    ) -> "pd.Series[str]":
        """Each row's tissue and sex. Rows that differ in `keys` are not the same gene."""
        labels, others = pd.Series("", table.cells.index, "str"), []
        for name in table.cells:
            if folded(name) not in LABEL_COLUMNS or self.is_excluded(name):
                others.append(name)
                continue
            words = table.text(name)
            spellings = {word.casefold(): word for word in sorted(words.unique())}
            spellings |= SEXES if folded(name) in _SEX_COLUMNS else {}
            labels = (labels + "_" + words.str.casefold().map(spellings)).str.strip("_")
        groups = [labels, species, *(table.text(key) for key in keys)]
        for name in others:
            if folded(name) not in (
                *SAMPLE_COLUMNS,
                *REPLICATE_COLUMNS,
                "species",
            ) and not self.is_excluded(name):
                _refuse_if_a_condition(table, name, species, groups)
        return labels

    def _read_sheet(self, path: Path) -> dict[str, Sample | None]:
        table = read_table(path, ["species"])
        column = table.find(*SAMPLE_COLUMNS) or table.cells.columns[0]
        names, given = table.text(column), table.text(table.require("species"))
        if (repeats := names.map(folded).duplicated()).any():
            raise UserError(
                f"{path} lists {examples(names[repeats])} twice.\nKeep one row for each."
            )
        tips = self.tips_of(given.unique(), path, "species")
        labels = self.labels_in(Table(path, table.cells.drop(columns=column)), given, [])
        return {
            folded(name): Sample(tips[own], label) if own in tips else None
            for name, own, label in zip(names, given, labels, strict=True)
        }

    def finish(self) -> list[str]:
        """The notes, once every table is read."""
        if idle := [name for name in self._excluded if name not in self._used]:
            raise UserError(
                f"`exclude` names {examples(idle)}, which no table has.\nCheck the spelling."
            )
        if absent := [
            name for name, own in (self._sheet or {}).items() if own and name not in self._used
        ]:
            self.notes.append(f"Samples of the sheet that no table has: {examples(absent)}.")
        return self.notes


def _refuse_if_a_condition(
    table: Table, name: str, species: "pd.Series[str]", groups: "list[pd.Series[str]]"
) -> None:
    words = table.text(name)
    if (
        words.nunique() > 50
        or table.is_numeric(name)
        or words.str.fullmatch(REPLICATE.pattern).all()
    ):
        return
    shared = species.groupby(words).nunique() >= FEWEST_SPECIES
    if shared.sum() > 1 and words.groupby(groups).nunique().max() > 1:
        raise UserError(
            f"{table.path}: column '{name}' splits each species' samples into "
            f"{examples(shared.index[shared])}.\nCall it `condition` to analyse these apart, or "
            "list it under `exclude` if they are replicates."
        )
