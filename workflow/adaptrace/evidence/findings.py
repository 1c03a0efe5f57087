"""What each method says of its genes, in one form."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.evidence.settings import Settings, Source
from adaptrace.formats.tables import read_result
from adaptrace.stats.normal import SMALLEST_P_VALUE

POPULATION = "population"  # the lineage of the MK methods, which do not name theirs
KEYS = ["gene", "lineage"]
_CALLS = [*KEYS, "condition", "called", "score", "control"]
_COUNTS = ["dn", "pn", "ds", "ps"]
SCORES = {
    "branch_site": "branch-site test, −log10 p",
    "gammamap": "gammaMap, mean Pr(γ > 0)",
    "mk_groups": "MK test, direction of selection",
    "expression_modes": "expression shift, −log10 p",
}


def _empty(columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(columns=columns, dtype="str")


@dataclass(frozen=True)
class Findings:
    """`calls` has the genes that were tested. A higher score is stronger evidence, and the control
    is a protein's length or a gene's level of expression."""

    source: Source
    of_genes: pd.DataFrame = field(default_factory=lambda: _empty(["gene"]))
    of_lineages: pd.DataFrame = field(default_factory=lambda: _empty(KEYS))
    calls: pd.DataFrame = field(default_factory=lambda: _empty(_CALLS))
    cautions: Sequence[str] = ()
    ids: dict[str, str] = field(default_factory=dict)  # from the analysis's own to the joined ones
    lineages: dict[str, str] = field(default_factory=dict)  # likewise

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def is_of_expression(self) -> bool:
        return self.source.method.startswith("expression")

    @property
    def genes(self) -> "pd.Series[str]":
        both = pd.concat([self.of_genes["gene"], self.of_lineages["gene"]])
        return both.drop_duplicates(ignore_index=True)

    def renamed(self, ids: dict[str, str], lineages: dict[str, str]) -> "Findings":
        def convert(frame: pd.DataFrame) -> pd.DataFrame:
            names = {"gene": ids, "lineage": lineages}
            return frame.assign(
                **{key: frame[key].map(names[key]).astype("str") for key in KEYS if key in frame}
            )

        frames = {key: convert(getattr(self, key)) for key in ("of_genes", "of_lineages", "calls")}
        return replace(self, **frames, ids=ids, lineages=lineages)


def read_columns(
    path: Path | None,
    text: Sequence[str],
    numbers: Sequence[str] = (),
    content: BinaryIO | None = None,
) -> pd.DataFrame:
    """A result table that must have these columns. `content` stands for the file's."""
    assert path is not None
    advice = "Give the table as its analysis wrote it."
    try:
        table = read_result(content or path, numbers)
    except ValueError as error:
        raise UserError(f"{path} cannot be read: {str(error).strip()}.\n{advice}") from None
    if missing := [column for column in (*text, *numbers) if column not in table]:
        raise UserError(f"{path} lacks the columns {examples(missing)}.\n{advice}")
    return table


def _rows(path: Path | None, keys: list[str], text: list[str], numbers: list[str]) -> pd.DataFrame:
    table = read_columns(path, [*keys, *text], numbers)
    if len(repeated := table.loc[table.duplicated(keys), keys[0]]):
        raise UserError(
            f"{path} has several rows for {examples(repeated.unique())}.\nGive the table of one "
            "analysis, as it wrote it."
        )
    return table


def read_findings(source: Source, settings: Settings) -> Findings:
    findings = _READERS[source.method](source, settings)
    if findings.genes.empty:
        raise UserError(f"{source.genes} has no genes.\nLeave '{source.name}' out of `analyses`.")
    return findings


def yes_no(is_true: pd.Series, is_known: pd.Series) -> "pd.Series[str]":
    return is_true.map({True: "yes", False: "no"}).astype("str").where(is_known)


def _strength(p_values: pd.Series) -> pd.Series:
    return -np.log10(p_values.clip(lower=SMALLEST_P_VALUE))


def _of_proteins(
    source: Source, rows: pd.DataFrame, shown: list[str], score: pd.Series, length: pd.Series
) -> Findings:
    """`rows` have the keys, `status`, `called` and the columns `shown`."""
    calls = rows[KEYS].assign(
        condition="", called=rows["called"] == "yes", score=score, control=length
    )
    return Findings(
        source,
        of_lineages=rows[[*KEYS, "status", "called", *shown]],
        calls=calls[rows["called"].notna()],
    )


def _population_sites(source: Source, _settings: Settings) -> Findings:
    rows = _rows(source.genes, ["gene"], [], _COUNTS).assign(lineage=POPULATION)
    return Findings(source, of_lineages=rows[[*KEYS, *_COUNTS]])


def _mk_regression(source: Source, _settings: Settings) -> Findings:
    rows = _rows(source.genes, ["gene"], ["status"], ["omega_a"]).assign(lineage=POPULATION)
    rows = rows.rename(columns={"omega_a": "predicted_omega_a"})
    return Findings(source, of_lineages=rows[[*KEYS, "status", "predicted_omega_a"]])


def _mk_groups(source: Source, settings: Settings) -> Findings:
    shown = ["direction_of_selection", "p_value", "q_value"]
    rows = _rows(source.genes, ["gene"], ["status"], [*shown, "n_func", "n_neut"])
    is_called = (rows["q_value"] <= settings.fdr) & (rows["direction_of_selection"] > 0)
    rows = rows.assign(lineage=POPULATION, called=yes_no(is_called, rows["q_value"].notna()))
    sites = rows["n_func"] + rows["n_neut"]
    return _of_proteins(source, rows, shown, rows["direction_of_selection"], sites)


def _branch_site(source: Source, _settings: Settings) -> Findings:
    genes = _rows(source.genes, ["gene"], [], ["n_codons"]).set_index("gene")
    numbers = ["p_value", "q_value", "omega2"]
    rows = _rows(
        source.tests, ["gene", "foreground"], ["status", "significant", "cautions"], numbers
    )
    rows = rows.rename(columns={"foreground": "lineage", "significant": "called"})
    # A gene that failed before its foregrounds were found has none, and failed for them all.
    has_none = rows["lineage"] == "NA"
    has_none &= rows.loc[has_none, "p_value"].isna().all()  # or else a foreground is called NA
    if (named := rows[~has_none]).empty:
        return Findings(source, of_genes=rows[["gene", "status"]])
    failed = rows[has_none].drop(columns="lineage")
    failed = failed.merge(named[["lineage"]].drop_duplicates(), how="cross")
    rows = pd.concat([named, failed], ignore_index=True)
    lengths = rows["gene"].map(genes["n_codons"])
    return _of_proteins(source, rows, [*numbers, "cautions"], _strength(rows["p_value"]), lengths)


def _gammamap(source: Source, settings: Settings) -> Findings:
    shown = ["p_positive", "positive_codons"]
    rows = _rows(source.genes, ["locus", "lineage"], ["status", "converged"], [*shown, "codons"])
    called = yes_no(rows["positive_codons"] > 0, rows["positive_codons"].notna())
    rows = rows.rename(columns={"locus": "gene"}).assign(called=called)
    found = _of_proteins(source, rows, shown, rows["p_positive"], rows["codons"])
    cautions = []
    if (rows["converged"] == "False").any():
        cautions.append(f"the chains of {source.name} did not converge. Do not rely on its calls.")
    if rows["lineage"].nunique() == 2:
        cautions.append(
            f"{source.name} has two lineages, which share the evidence of each substitution, so "
            "its calls may belong to either, or be missed. A third lineage tells them apart."
        )
    return replace(found, cautions=cautions)


def _by_condition(rows: pd.DataFrame, keys: list[str], shown: list[str], n: int) -> pd.DataFrame:
    """A set of columns for each of `n` conditions."""
    parts = [
        own.set_index(keys)[shown].add_prefix(f"{condition}." * (n > 1))
        for condition, own in rows.groupby("condition", sort=False)
    ]
    # The copy joins the columns, of which pandas warns when there are many.
    return pd.concat(parts, axis=1).copy().reset_index() if parts else _empty(keys)


def _expression_landscape(source: Source, _settings: Settings) -> Findings:
    numbers = ["equilibrium_variance", "q_value"]
    rows = _rows(source.genes, ["gene", "condition"], ["status"], numbers)
    n = rows["condition"].nunique()
    return Findings(source, of_genes=_by_condition(rows, ["gene"], ["status", *numbers], n))


def _expression_modes(source: Source, _settings: Settings) -> Findings:
    keys = ["gene", "condition"]
    genes = _rows(source.genes, keys, ["status", "mode"], ["p_adaptive", "optimum"])
    n = genes["condition"].nunique()
    of_genes = _by_condition(genes, ["gene"], ["status", "mode"], n)
    tested = genes.loc[genes["p_adaptive"].notna(), [*keys, "optimum"]]
    if tested.empty:
        return Findings(source, of_genes)
    shifts = _rows(source.shifts, [*keys, "regimes"], ["called"], ["p_adaptive", "shift"])
    regimes = [name.removeprefix("optimum_") for name in shifts if name.startswith("optimum_")]
    # `each` lists only the branches with some sign of a shift, but tested the gene on all.
    is_each = regimes == ["ancestral", "shifted"] and shifts["regimes"].nunique() > 1
    if is_each:
        tested = tested.merge(shifts[["regimes"]].drop_duplicates(), how="cross")
    rows = tested.merge(shifts, how="left" if is_each else "inner").fillna({"called": "no"})
    rows["lineage"] = rows["regimes"].replace("marks", "+".join(regimes[1:]))
    # The level at the root. One over all species would move with the shift that is tested.
    level = rows[f"optimum_{regimes[0]}"].astype(float).fillna(rows["optimum"])
    calls = rows[[*KEYS, "condition"]].assign(
        called=rows["called"] == "yes", score=_strength(rows["p_adaptive"].fillna(1)), control=level
    )
    of_lineages = _by_condition(rows, KEYS, ["called", "p_adaptive", "shift"], n)
    return Findings(source, of_genes, of_lineages, calls)


_READERS = {
    "population_sites": _population_sites,
    "mk_regression": _mk_regression,
    "mk_groups": _mk_groups,
    "branch_site": _branch_site,
    "gammamap": _gammamap,
    "expression_modes": _expression_modes,
    "expression_landscape": _expression_landscape,
}
