"""Give the genes and the lineages of all analyses the same names."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.evidence.findings import POPULATION, Findings
from adaptrace.features.joins import MIN_MATCHING_SHARE, map_columns, without_version
from adaptrace.formats.names import refuse_dates

_WELL_MATCHED = 0.8


class Aligned(NamedTuple):
    findings: list[Findings]
    ids: pd.DataFrame  # id, analysis, gene, status
    cautions: list[str]


def align(
    found: Sequence[Findings], id_map: Path | None, lineages: Mapping[str, list[str]]
) -> Aligned:
    rows, cautions = pair_ids({own.name: own.genes for own in found}, id_map)
    by_analysis = dict(iter(rows.groupby("analysis", sort=False)))
    names = _lineage_names(found, lineages)
    renamed = [
        own.renamed(by_analysis[own.name].set_index("id")["gene"].to_dict(), names[own.name])
        for own in found
    ]
    return Aligned(renamed, rows, cautions)


def pair_ids(ids: Mapping[str, pd.Series], id_map: Path | None) -> tuple[pd.DataFrame, list[str]]:
    """A row for each id of each analysis, and cautions."""
    plain = {name: without_version(own) for name, own in ids.items()}
    wanted = through_map(plain, id_map) if id_map else plain
    rows = pd.concat(
        [_one_to_one(name, ids[name], wanted[name]) for name in ids], ignore_index=True
    )
    if len(ids) > 1:
        is_alone = ~rows["gene"].duplicated(keep=False) & (rows["status"] == "ok")
        rows.loc[is_alone, "status"] = "in_no_other_analysis"
    by_analysis = dict(iter(rows.groupby("analysis", sort=False)))
    cautions = _compare(by_analysis, id_map)
    cautions += [
        f"{len(own):,} ids of {name} do not pair one to one, and were not joined: "
        f"{examples(own['id'], 3)}."
        for name, own in rows[rows["status"] == "ambiguous"].groupby("analysis", sort=False)
    ]
    return rows, cautions


def through_map(ids: Mapping[str, pd.Series], path: Path) -> dict[str, pd.Series]:
    """Each analysis takes the column most like its ids, and the first of those names the genes.

    An id that the map lacks stays, and one with several names there becomes missing.
    """
    columns = map_columns(path, pd.concat(ids.values()))
    hits = pd.DataFrame(
        {
            name: columns.apply(lambda cells, own=own: own.isin(cells).sum())
            for name, own in ids.items()
        }
    )
    chosen = hits.idxmax()[hits.max() > 0]
    if chosen.empty:
        raise UserError(
            f"The id map {path} has no gene of any analysis.\n"
            + "".join(f"  {name}: {examples(own, 3)}\n" for name, own in ids.items())
            + f"  the map: {'; '.join(examples(columns[key].dropna()[:3]) for key in columns)}\n"
            "Give a table with a column of each kind of id."
        )
    first, result = columns[min(chosen, key=int)], dict(ids)
    for name, key in chosen.items():
        refuse_dates(path, columns[key].dropna().tolist())
        pairs = pd.DataFrame({"id": columns[key], "gene": first}).dropna().drop_duplicates()
        unique = pairs.drop_duplicates("id", keep=False).set_index("id")["gene"]
        result[name] = ids[name].map(unique).where(ids[name].isin(pairs["id"]), ids[name])
    return result


def _one_to_one(analysis: str, ids: pd.Series, wanted: pd.Series) -> pd.DataFrame:
    """An ambiguous id keeps a row, under a name that no other analysis has."""
    is_ambiguous = wanted.isna() | wanted.duplicated(keep=False)
    return pd.DataFrame(
        {
            "id": ids,
            "analysis": analysis,
            "gene": wanted.astype("str").mask(is_ambiguous, ids + f" ({analysis})"),
            "status": is_ambiguous.map({True: "ambiguous", False: "ok"}),
        }
    )


def _compare(rows: Mapping[str, pd.DataFrame], id_map: Path | None) -> list[str]:
    """Refuse analyses that fall into groups with next to no genes in common."""
    cautions, group_of = [], {name: {name} for name in rows}
    for pair in combinations(rows, 2):
        small, large = sorted(pair, key=lambda name: len(rows[name]))
        lost = rows[small].loc[~rows[small]["gene"].isin(rows[large]["gene"]), "id"]
        share = 1 - len(lost) / len(rows[small])
        if share >= MIN_MATCHING_SHARE:
            group = group_of[small] | group_of[large]
            group_of |= dict.fromkeys(group, group)
        if share < _WELL_MATCHED:
            cautions.append(
                f"{len(lost):,} of the {len(rows[small]):,} genes of {small} are not in {large}: "
                f"{examples(lost, 3)}."
            )
    largest = max(group_of.values(), key=len)
    if apart := [name for name in rows if name not in largest]:
        advice = f"complete the id map {id_map}" if id_map else "pair them in an `id_map`"
        raise UserError(
            f"Under {MIN_MATCHING_SHARE:.0%} of the gene ids of {examples(apart)} match those of "
            f"{examples(name for name in rows if name in largest)}.\n"
            + "".join(f"  {name}: {examples(own['id'], 3)}\n" for name, own in rows.items())
            + f"Use the same ids in all, or {advice}."
        )
    return cautions


def _lineage_names(
    found: Sequence[Findings], given: Mapping[str, list[str]]
) -> dict[str, dict[str, str]]:
    """For each analysis. Case does not matter, and an MK analysis also answers to its name."""
    own = {analysis.name: analysis.of_lineages["lineage"].unique().tolist() for analysis in found}
    known = [name for names in own.values() for name in names]
    known += [analysis for analysis, names in own.items() if names == [POPULATION]]
    joined = {name.casefold(): name for name in given}
    for name, aliases in given.items():
        for alias in aliases:
            if alias.casefold() not in map(str.casefold, known):
                raise UserError(
                    f"`lineages` names '{alias}', which no analysis has.\n"
                    + suggestion(alias, known)
                )
            if joined.setdefault(alias.casefold(), name) != name:
                raise UserError(
                    f"`lineages` gives '{alias}' to both {joined[alias.casefold()]} and {name}.\n"
                    "Keep it in one."
                )
    result = {}
    for analysis, names in own.items():
        if names == [POPULATION] and analysis.casefold() in joined:
            result[analysis] = {POPULATION: joined[analysis.casefold()]}
            continue
        result[analysis] = {name: joined.setdefault(name.casefold(), name) for name in names}
        targets = list(result[analysis].values())
        if merged := [name for name, to in result[analysis].items() if targets.count(to) > 1]:
            raise UserError(
                f"The lineages {examples(merged)} of {analysis} would become one.\nGive each a "
                "name of its own in `lineages`."
            )
    return result
