"""The findings of `evidence` in words."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from adaptrace.errors import examples, summary_text, tally
from adaptrace.evidence.codons import PAIR
from adaptrace.evidence.findings import Findings
from adaptrace.evidence.links import MIN_GENES, strongest
from adaptrace.evidence.settings import Settings

_LISTED = 5


def summary(
    found: Sequence[Findings],
    genes: pd.DataFrame,
    links: pd.DataFrame,
    agreement: pd.DataFrame,
    held: Sequence[str],
    cautions: Sequence[str],
    settings: Settings,
) -> str:
    both = genes[(genes["protein_adaptive"] == "yes") & (genes["expression_shifted"] == "yes")]
    lines = _on_links(links, held, settings)
    if len(both):
        lines.append(
            "Genes with adaptive protein change and an expression shift on one lineage: "
            f"{examples(both['gene'].unique())}."
        )
    lines += _on_codons(agreement)
    lines.append(
        f"Joined {genes['gene'].nunique():,} genes of {examples((own.name for own in found), 10)}. "
        f"Lineages: {examples(genes['lineage'].dropna().unique())}."
    )
    inherited = [caution for own in found for caution in own.cautions]
    cautions = [*inherited, *cautions, *_unpaired(found), *_doubts(links, agreement, both)]
    return summary_text(lines, cautions)


def _on_links(links: pd.DataFrame, held: Sequence[str], settings: Settings) -> list[str]:
    tested, linked = links[links["linked"].notna()], links[links["linked"] == "yes"]
    if tested.empty:
        return [
            "No link between protein change and expression shift could be tested. That takes "
            f"{MIN_GENES} genes with tests of both, on a lineage of one name."
        ]
    lines = [
        f"Protein change goes with expression shift in {len(linked) or 'none'} of {len(tested):,} "
        f"comparisons, among genes of like {' and '.join(held)}, at a false discovery rate of "
        f"{settings.fdr:g}."
    ]
    if len(linked):
        return lines + [f"Linked: {_words(row)}" for row in strongest(linked, _LISTED).itertuples()]
    return lines + [f"Closest: {_words(row)}" for row in strongest(tested, 1).itertuples()]


def _words(row: Any) -> str:
    calls = (
        f"{row.n_both:,} of {row.n_protein:,} adaptive proteins shift, where chance gives "
        f"{row.expected:.1f} (q = {row.q_value:.2g})"
        if row.status == "ok"
        else "too few genes are called to test their overlap"
    )
    return (
        f"{row.protein} and {row.expression} ({row.condition}) on {row.lineage}: {calls}. The rank "
        f"correlation over {row.n_genes:,} genes is {row.rank_correlation:.2f} "
        f"(q = {row.q_ranks:.2g})."
    )


def _on_codons(agreement: pd.DataFrame) -> list[str]:
    pairs = list(agreement[agreement["status"] == "ok"].groupby(PAIR, sort=False))
    return [
        f"Codons of {len(own):,} genes on {lineage}: {scan} calls "
        f"{own['n_branch_site'].sum():,.0f}, {gamma} {own['n_gammamap'].sum():,.0f}, and both "
        f"{own['n_both'].sum():,.0f}, where chance within genes gives {own['expected'].sum():.1f}."
        for (lineage, scan, gamma), own in pairs[:_LISTED]
    ]


def _unpaired(found: Sequence[Findings]) -> list[str]:
    """Analyses with calls that were compared with none, for want of a common lineage."""
    tested = [own for own in found if len(own.calls)]

    def meets(own: Findings, other: Findings) -> bool:
        return not set(own.lineages.values()).isdisjoint(other.lineages.values())

    lines = []
    for own in tested:
        others = [
            other
            for other in tested
            if (other.is_of_expression and not own.is_of_expression)
            or (own.source.method, other.source.method) == ("gammamap", "branch_site")
        ]
        if others and not any(meets(own, other) for other in others):
            theirs = dict.fromkeys(name for other in others for name in other.lineages.values())
            lines.append(
                f"{own.name} has the lineages {examples(own.lineages.values())}, and none of "
                f"{examples(theirs)}, so its calls were not compared. If two of these are the "
                "same, say so in `lineages`."
            )
    return lines


def _doubts(links: pd.DataFrame, agreement: pd.DataFrame, both: pd.DataFrame) -> list[str]:
    lines = []
    if len(few := links[links["status"] == "too_few_genes"]):
        pairs = few["protein"] + " and " + few["expression"] + " on " + few["lineage"]
        lines.append(
            f"under {MIN_GENES} genes have tests of both, so no link was tested for "
            f"{examples(pairs.unique(), 3)}."
        )
    if (lost := links["n_without_controls"].max()) > 0:
        lines.append(
            f"up to {lost:,} genes lack a feature that is held equal, and were not tested."
        )
    signs = both.filter(regex=r"\.cautions$")
    if len(doubtful := both.loc[(signs.notna() & (signs != "none")).any(axis=1), "gene"].unique()):
        lines.append(
            f"{len(doubtful):,} of the genes with both changes have a branch-site caution: "
            f"{examples(doubtful, 3)}. A wrong ortholog or gene model can cause both."
        )
    if len(skipped := agreement[agreement["status"] != "ok"]):
        lines.append(
            f"codons were not compared for {examples(skipped['gene'].unique(), 3)}: "
            f"{tally(skipped['status'])}. See agreement.tsv."
        )
    return lines
