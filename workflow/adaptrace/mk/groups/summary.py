"""An `mk_groups` analysis's findings in plain words, from its result tables."""

from collections.abc import Iterator, Mapping

import pandas as pd

from adaptrace.errors import examples, summary_text, tally
from adaptrace.mk.groups.confounding import BALANCED
from adaptrace.mk.summary import describe_left_out

LEVEL = 0.05


def summarise(
    tables: Mapping[str, pd.DataFrame], status: "pd.Series[str]", resamples: int, notes: list[str]
) -> str:
    """`status` is that of each gene as it was read."""
    lines = [
        *_overall(tables["estimates"]),
        *_contrasts(tables["contrasts"]),
        *_enrichment(tables["enrichment"]),
        _gene_tests(tables["genes"]),
    ]
    return summary_text(lines, [*notes, *_cautions(tables, status, resamples)])


def _overall(estimates: pd.DataFrame) -> Iterator[str]:
    overall = estimates[(estimates["contrast"] == "all") & (estimates["estimator"] != "cutoff")]
    for row in overall.itertuples():
        start = f"All {row.n_genes:,} genes, {row.estimator} estimate"
        if row.status != "ok":
            yield f"{start}: none ({row.status})."
        else:
            ends = f"{row.alpha_lower:.3f} to {row.alpha_upper:.3f}"
            ends = "unbounded" if pd.isna(row.alpha_lower) else ends
            alpha = f"alpha {row.alpha:.3f} (95% interval {ends})"
            yield f"{start}: {alpha}, omega_a {row.omega_a:.3g}."


def _contrasts(contrasts: pd.DataFrame) -> Iterator[str]:
    if contrasts.empty:
        yield "No groups were compared. Give features, or the setting `contrasts`."
    else:
        yield "Each contrast's high group against its low one:"
    for row in contrasts.itertuples():
        if row.design == "quantile" and not row.q_value <= LEVEL:
            continue
        sizes = f"{row.n_high:,} against {row.n_low:,} genes"
        sizes = f"{row.n_high:,} pairs" if row.design == "matched" else sizes
        start = f"  {row.contrast} ({sizes}):"
        both = f"omega_a {row.omega_a_high:.3g} against {row.omega_a_low:.3g}"
        if row.status == "unbalanced":
            yield (
                f"{start} {both}; no finding, because the groups still differ in what was to be "
                f"held equal. That alone predicts a difference of {row.confounding:.2g}."
            )
        elif row.status != "ok":
            yield f"{start} not tested ({row.status})."
        else:
            verdict = "higher" if row.difference > 0 else "lower"
            yield (
                f"{start} {both}, p = {row.p_value:.2g}, q = {row.q_value:.2g}; "
                f"{verdict if row.q_value <= LEVEL else 'no clear difference'}."
            )


def _enrichment(enrichment: pd.DataFrame) -> Iterator[str]:
    for (contrast, collection), sets in enrichment.groupby(["contrast", "collection"], sort=False):
        if len(found := enriched(sets).query(f"q_value <= {LEVEL}")):
            yield (
                f"  {contrast}: {len(found):,} of {len(sets):,} sets of {collection} are enriched "
                f"in the high group: {examples(map(repr, found['set']), 3)}."
            )


def enriched(sets: pd.DataFrame) -> pd.DataFrame:
    """The sets that are commoner in the high group than in the background."""
    return sets[sets["in_high"] * sets["n_background"] > sets["in_background"] * sets["n_high"]]


def _gene_tests(genes: pd.DataFrame) -> str:
    direction = genes["direction_of_selection"][genes["q_value"] <= LEVEL]
    return (
        f"Of {genes['p_value'].count():,} genes with an MK test of their own, "
        f"{(direction > 0).sum():,} have an excess of functional substitutions and "
        f"{(direction < 0).sum():,} of functional SNPs, at a false discovery rate of {LEVEL:.0%}."
    )


def _imbalances(contrasts: pd.DataFrame, balance: pd.DataFrame) -> Iterator[str]:
    unbalanced = contrasts[contrasts["status"] == "unbalanced"]
    for contrast, own in balance[balance["stage"] == "after"].groupby("contrast", sort=False):
        sizes = own.set_index("feature")["standardized_difference"].abs()
        worst = examples(sizes.index[(sizes > BALANCED) | (sizes == sizes.max())])
        if contrast in unbalanced["contrast"].array:
            yield (
                f"Matching left {contrast} unbalanced in {worst}, so it has no q-value. Set a "
                "`caliper` such as 0.05, or a narrower one."
            )
        elif sizes.max() > BALANCED:
            yield f"The pairs of {contrast} still differ in {worst}, though no more than by chance."
    if len(coarse := unbalanced["contrast"][unbalanced["design"] != "matched"]):
        yield (
            f"The feature held equal still differs within the quantiles of {examples(coarse)}, "
            "which therefore have no q-value. Set more `quantiles`, or use `match`."
        )


def _cautions(
    tables: Mapping[str, pd.DataFrame], status: "pd.Series[str]", resamples: int
) -> Iterator[str]:
    contrasts, balance, members = (tables[key] for key in ("contrasts", "balance", "members"))
    yield from describe_left_out(status)
    lacking = members[members["status"].astype(str).str.match("missing_feature|unknown_to")]
    if len(lacking):
        yield f"Genes without a value left these contrasts: {tally(lacking['contrast'])}."
    yield from _imbalances(contrasts, balance)
    if contrasts["q_value"].count() / (resamples + 1) > LEVEL:
        yield "There are too few `resamples` for one contrast alone to pass among so many."
    if (contrasts[["omega_a_high", "omega_a_low"]][contrasts["design"] != "quantile"] < 0).any(
        axis=None
    ):
        yield (
            "Some groups have a negative omega_a, from chance or from slightly deleterious SNPs. "
            "Groups can differ in those alone: compare the estimators in estimates.tsv."
        )
    if len(tables["linear"]) > 1 and (used := tables["genes"]["residual"].count()):
        yield (
            f"linear.tsv rests on noisy estimates for the {used:,} genes that have one, a biased "
            "sample. Prefer mk_regression."
        )
