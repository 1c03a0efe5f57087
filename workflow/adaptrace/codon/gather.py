"""Join the genes' outcomes into the result tables, with the false discovery rate over all."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from adaptrace.batching import read_work
from adaptrace.codon.foregrounds import Design, branches_of
from adaptrace.codon.rows import SITE_COLUMNS, TABLES, Outcome, SiteLines
from adaptrace.codon.settings import Settings
from adaptrace.codon.summary import refuse_if_nothing_fitted, summarise
from adaptrace.formats.files import atomic
from adaptrace.formats.tables import read_result, write_results
from adaptrace.genetics.taxa import branch_names
from adaptrace.stats.fdr import q_values

TOP_TESTS = 6
_TEXT = pd.StringDtype(na_value=np.nan)
_SITE_NUMBERS = ("site", "neb", "beb", "position", "missing")
_SITE_MODEL_TESTS = {"M2a_vs_M1a": "M2a", "M8_vs_M8a": "M8"}


@dataclass
class Gathered:
    """`batches` has each batch's outcomes, and the file that holds their site lines."""

    batches: Sequence[tuple[list[Outcome], BinaryIO]]
    settings: Settings

    def __post_init__(self) -> None:
        members = [(outcome, file) for outcomes, file in self.batches for outcome in outcomes]
        self._members = sorted(members, key=lambda member: member[0].number)
        outcomes = [outcome for outcome, _ in self._members]
        rows = {
            key: [row for outcome in outcomes for row in outcome.tables.get(key, ())]
            for key in TABLES
        }
        self.tables = tables = {key: _frame(rows[key], kind) for key, kind in TABLES.items()}
        tests, other = tables["tests"], tables["other_tests"]
        refuse_if_nothing_fitted(tables["genes"], tables["fits"], tests)
        tests.insert(7, "q_value", q_values(tests["p_value"].to_numpy(float)))
        names, p_values = other["test"].to_numpy(), other["p_value"].to_numpy(copy=True)
        for name in set(names):
            p_values[names == name] = q_values(p_values[names == name])
        other["q_value"] = p_values
        tests.insert(9, "significant", self._verdicts(tests))
        other["significant"] = self._verdicts(other)
        keys = [row[:2] for row in rows["tests"]]
        self._verdict_of = dict(zip(keys, tests["significant"].tolist(), strict=True))
        keys = [(row.gene, _SITE_MODEL_TESTS.get(row.test)) for row in rows["other_tests"]]
        self._site_model_verdict_of = dict(zip(keys, other["significant"].tolist(), strict=True))
        for key in ("hits", "lineages", "selected_sites"):
            verdicts = [self._verdict_of[row[:2]] for row in rows[key]]
            tables[key].insert(2, "significant", pd.array(verdicts, _TEXT))
        designs = [outcome.design for outcome in outcomes if outcome.design]
        tables["branches"] = _branches(designs[0], tests)
        self.summary = summarise(tables, designs, self.settings)

    def _verdicts(self, tests: pd.DataFrame) -> pd.arrays.StringArray:
        fdr = self.settings.fdr
        words = [
            "yes" if q <= fdr else "no" if q > fdr else None for q in tests["q_value"].tolist()
        ]
        return pd.array(words, _TEXT)

    def site_lines(
        self, of_site_models: bool, only: set[tuple[str, str]] | None = None
    ) -> Iterator[bytes]:
        """A site table's text, in pieces."""
        verdict_of = self._site_model_verdict_of if of_site_models else self._verdict_of
        header = ["gene", "model" if of_site_models else "foreground", *SITE_COLUMNS]
        yield "\t".join(header).encode() + b"\n"
        for outcome, file in self._members:
            for lines in outcome.sites:
                key = outcome.gene, lines.key
                if lines.is_site_model == of_site_models and (only is None or key in only):
                    yield _read(file, lines).replace(b"\0", verdict_of[key].encode())

    def site_frame(self, of_site_models: bool) -> pd.DataFrame:
        text = io.BytesIO(b"".join(self.site_lines(of_site_models)))
        return read_result(text, _SITE_NUMBERS).astype({"site": int})

    def top_tests(self) -> set[tuple[str, str]]:
        tests = self.tables["tests"]
        top = tests[tests["p_value"] <= self.settings.fdr].nsmallest(TOP_TESTS, "p_value")
        return set(zip(top["gene"], top["foreground"], strict=True))


def _read(file: BinaryIO, lines: SiteLines) -> bytes:
    file.seek(lines.start)
    return file.read(lines.size)


def _frame(rows: list[tuple[object, ...]], kind: type) -> pd.DataFrame:
    """Typed by the row's annotations, so that an empty table has its types too."""
    fields = kind.__annotations__
    columns = zip(*rows, strict=True) if rows else [()] * len(fields)
    return pd.DataFrame(
        {
            name: np.array(column, own) if own in (int, float) else pd.array(column, _TEXT)
            for (name, own), column in zip(fields.items(), columns, strict=True)
        },
        copy=False,
    )


def _branches(design: Design, tests: pd.DataFrame) -> pd.DataFrame:
    """The unrooted tree as a table, with the root last."""
    tree, names = design.tree, branch_names(design.tree)
    hits = tests.loc[tests["significant"] == "yes", "foreground"].value_counts().to_dict()
    members: list[list[str]] = [[] for _ in names]
    for name, lineages in design.found.items():
        for branch in branches_of(lineages):
            members[branch].append(name)
    return pd.DataFrame(
        {
            "node": range(1, len(names) + 1),
            "parent_node": [parent + 1 or None for parent in tree.parents],
            "branch": [*names[:-1], "root"],
            "foreground": ["; ".join(own) or None for own in members],
            "n_foregrounds": [len(own) for own in members],
            "n_significant": [sum(hits.get(name, 0) for name in own) for own in members],
        }
    )


def _write_lines(lines: Iterable[bytes], path: str) -> None:
    with atomic(path) as scratch, scratch.open("wb") as stream:
        stream.writelines(lines)


def gather_batches(
    outcomes: Sequence[str], sites: Sequence[str], settings: Settings, paths: Mapping[str, str]
) -> None:
    with ExitStack() as stack:
        batches = [
            (read_work(own), stack.enter_context(Path(lines).open("rb")))
            for own, lines in zip(outcomes, sites, strict=True)
        ]
        gathered = Gathered(batches, settings)
        write_results({**gathered.tables, "summary": gathered.summary}, paths)
        _write_lines(gathered.site_lines(False), paths["sites"])
        _write_lines(gathered.site_lines(True), paths["site_model_sites"])
        _write_lines(gathered.site_lines(False, gathered.top_tests()), paths["top_sites"])
