"""Do genes with adaptive protein change on a lineage also shift their expression there?"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from adaptrace.evidence.findings import SCORES, Findings, yes_no
from adaptrace.evidence.settings import USUAL_CONTROLS
from adaptrace.stats.fdr import q_values
from adaptrace.stats.strata import overlap, predicted, rank_correlation, stratify

MIN_GENES = 20
NAMES = ["lineage", "protein", "expression", "condition"]
_COLUMNS = [
    *NAMES,
    *("status", "linked", "n_genes", "n_protein", "n_shifted", "n_both", "expected"),
    *("expected_low", "expected_high", "odds_ratio", "low", "high", "p_value", "q_value"),
    *("rank_correlation", "se_ranks", "p_ranks", "q_ranks"),
    *("expected_unadjusted", "p_unadjusted", "p_ranks_unadjusted", "n_without_controls"),
]
_SHOWN = ["gene", "score_protein", "score_expression", "called_protein", "called_expression"]
_PANELS = 6


class Comparison(NamedTuple):
    """One lineage's genes that both a protein method and an expression condition tested."""

    names: dict[str, str]
    method: str
    genes: pd.DataFrame


def comparisons(found: Sequence[Findings], controls: pd.DataFrame) -> Iterator[Comparison]:
    """`controls` are indexed by gene, and take the place of the analyses' own of the same name."""
    proteins = [own for own in found if not own.is_of_expression]
    for protein, expression in product(proteins, (own for own in found if own.is_of_expression)):
        by_lineage = dict(iter(protein.calls.groupby("lineage", sort=False)))
        for (lineage, condition), own in expression.calls.groupby(
            ["lineage", "condition"], sort=False
        ):
            if lineage not in by_lineage:
                continue
            genes = by_lineage[lineage].merge(own, on="gene", suffixes=("_protein", "_expression"))
            usual = genes[["control_protein", "control_expression"]].set_axis(
                USUAL_CONTROLS, axis=1
            )
            held = dict(usual) | {name: genes["gene"].map(controls[name]) for name in controls}
            names = zip(NAMES, (lineage, protein.name, expression.name, condition), strict=True)
            yield Comparison(
                dict(names),
                protein.source.method,
                genes[_SHOWN].join(pd.DataFrame(held).add_prefix("control_")),
            )


def link_row(genes: pd.DataFrame) -> dict[str, Any]:
    complete = genes.dropna()
    calls = [complete[f"called_{side}"].to_numpy(bool) for side in ("protein", "expression")]
    row: dict[str, Any] = {
        "n_genes": len(complete),
        "n_protein": calls[0].sum(),
        "n_shifted": calls[1].sum(),
        "n_both": (calls[0] & calls[1]).sum(),
        "n_without_controls": len(genes) - len(complete),
    }
    if len(complete) < MIN_GENES:
        return row | {"status": "too_few_genes"}
    x, y = (complete[f"score_{side}"].to_numpy(float) for side in ("protein", "expression"))
    controls = complete.filter(regex="^control_").to_numpy(float)
    strata = stratify(predicted(controls, np.column_stack(calls), np.column_stack([x, y])))
    adjusted, plain = (overlap(calls[0], calls[1], own) for own in (strata, 0 * strata))
    ranks = rank_correlation(x, y, strata)
    status = "ok" if adjusted.p_value > 0 else "too_few_calls" if ranks.se > 0 else "no_variation"
    return row | {
        "status": status,
        **adjusted._asdict(),
        **dict(zip(("rank_correlation", "se_ranks", "p_ranks"), ranks, strict=True)),
        "expected_unadjusted": plain.expected,
        "p_unadjusted": plain.p_value,
        "p_ranks_unadjusted": rank_correlation(x, y, 0 * strata).p_value,
    }


def link_table(rows: Sequence[dict[str, Any]], fdr: float) -> pd.DataFrame:
    """Both tests of all comparisons are one family, as a link is claimed if either finds it."""
    table = pd.DataFrame(rows).reindex(columns=_COLUMNS)
    p_values = table[["p_value", "p_ranks"]].to_numpy(float)
    table[["q_value", "q_ranks"]] = q_values(p_values.ravel()).reshape(-1, 2)
    least = table[["q_value", "q_ranks"]].min(axis=1)
    return table.assign(linked=yes_no(least <= fdr, least.notna()))


def strongest(links: pd.DataFrame, limit: int) -> pd.DataFrame:
    """The tested rows with the least p-values, in their own order."""
    least = links[["p_value", "p_ranks"]].min(axis=1).dropna().astype(np.float64)
    return links.loc[least.nsmallest(limit).index.sort_values()]


def shown_genes(compared: Sequence[Comparison], links: pd.DataFrame) -> pd.DataFrame:
    """The genes of the strongest comparisons, for the figure. `row` is that of `links`."""
    frames = [
        compared[row].genes.dropna()[_SHOWN].assign(row=row, axis=SCORES[compared[row].method])
        for row in strongest(links, _PANELS).index
    ]
    table = pd.concat(frames) if frames else pd.DataFrame(columns=[*_SHOWN, "row", "axis"])
    return table.astype({"called_protein": int, "called_expression": int})
