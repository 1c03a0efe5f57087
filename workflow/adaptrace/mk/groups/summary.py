"""An `mk_groups` analysis's findings in plain words, from its result tables."""

from collections.abc import Iterator, Mapping

import pandas as pd

from adaptrace.errors import examples, tally

LEVEL = 0.05
BALANCED = 0.1  # the customary limit on a standardised difference


def summarise(
    tables: Mapping[str, pd.DataFrame], status: "pd.Series[str]", resamples: int, notes: list[str]
) -> str:
    """`status` is that of each gene as it was read."""
    lines = [
        *_overall(tables["estimates"]),
        *_contrasts(tables["contrasts"]),
        *_enrichment(tables["enrichment"]),
        _gene_tests(tables["genes"]),
        *(f"Caution: {caution}" for caution in [*notes, *_cautions(tables, status, resamples)]),
    ]
    return "\n".join(lines) + "\n"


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
    for row in contrasts.itertuples():
        if row.design == "quantile" and not row.q_value <= LEVEL:
            continue
        sizes = f"{row.n_high:,} against {row.n_low:,} genes"
        sizes = f"{row.n_high:,} pairs" if row.design == "matched" else sizes
        if row.status != "ok":
            yield f"  {row.contrast} ({sizes}): not tested ({row.status})."
            continue
        verdict = "higher" if row.difference > 0 else "lower"
        yield (
            f"  {row.contrast} ({sizes}): omega_a {row.omega_a_high:.3g} against "
            f"{row.omega_a_low:.3g}, p = {row.p_value:.2g}, q = {row.q_value:.2g}; "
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


def _cautions(
    tables: Mapping[str, pd.DataFrame], status: "pd.Series[str]", resamples: int
) -> Iterator[str]:
    contrasts, balance, members = (tables[key] for key in ("contrasts", "balance", "members"))
    if len(left_out := status[status != "ok"]):
        yield f"{len(left_out):,} of {len(status):,} genes were left out: {tally(left_out)}."
    lacking = members[members["status"].astype(str).str.match("missing_feature|unknown_to")]
    if len(lacking):
        yield f"Genes without a value left these contrasts: {tally(lacking['contrast'])}."
    uneven = balance[
        (balance["stage"] == "after") & (balance["standardized_difference"].abs() > BALANCED)
    ]
    for contrast, own in uneven.groupby("contrast", sort=False):
        yield (
            f"Matching left {contrast} unbalanced in {examples(own['feature'])}, so it may still "
            "be confounded. Set a narrower `caliper`, such as 0.1."
        )
    if contrasts["p_value"].count() / (resamples + 1) > LEVEL:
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
