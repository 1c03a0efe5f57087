"""An MK regression's findings in plain words, from its result tables."""

import pandas as pd

from adaptrace.errors import examples, summary_text, tally

HIGH_VARIANCE_INFLATION = 10
REASONS = {
    "not_significant": "not significant",
    "signs_disagree": "local and shared neutral rates give opposite signs",
    "tests_disagree": "significant under only one of local and shared neutral rates",
    "rival_maximum": "a maximum with the opposite sign fits about as well",
    "not_monotonic": "adaptation does not rise or fall steadily with this feature",
    "curvature": "not significant once polymorphism and neutral rates may bend with this feature",
    "no_adaptation": "no sign of adaptation",
    "separation": "the estimate runs to infinity",
    "collinearity": "features repeat one another",
    "too_few_events": "too few events",
    "not_converged": "the search did not converge",
}


def summarise(
    fits: pd.DataFrame,
    coefficients: pd.DataFrame,
    features: pd.DataFrame,
    pooled: pd.DataFrame,
    genes: pd.DataFrame,
    findings: list[str],
    notes: list[str],
) -> str:
    lines = [describe_alpha(pooled), *_describe_headline(fits.iloc[0], coefficients), *findings]
    cautions = [*notes, *describe_left_out(genes["status"])]
    inflated = features["feature"][features["vif"] > HIGH_VARIANCE_INFLATION]
    if len(inflated):
        cautions.append(
            f"These features overlap too much to be told apart well: {examples(inflated)}."
        )
    if len(features) and "local" not in set(fits["neutral_rates"]):
        cautions.append(
            "Only shared neutral rates were fitted. A feature that goes with the mutation rate or "
            "with neutral diversity can then show a false slope."
        )
    if fits["clusters"].iloc[0].startswith("runs"):
        cautions.append(
            "The files name no genes, so the errors assume that sites are in genome order."
        )
    if fits["clusters"].iloc[0] == "sites":
        cautions.append(
            "Sites were taken as independent. If genes differ, the p-values are too small."
        )
    return summary_text(lines, cautions)


def describe_left_out(status: "pd.Series[str]") -> list[str]:
    if (left_out := status[status != "ok"]).empty:
        return []
    return [f"{len(left_out):,} of {len(status):,} genes were left out: {tally(left_out)}."]


def describe_verdict(verdict: str, reason: str) -> str:
    return verdict if verdict == "established" else f"not established: {REASONS[reason]}"


def describe_alpha(pooled: pd.DataFrame) -> str:
    table = pooled.set_index("quantity")
    alpha, low, high = table.loc["alpha"]
    dn, pn, ds, ps = table["estimate"][["dn", "pn", "ds", "ps"]]
    counts = f"Dn = {dn:,.0f}, Pn = {pn:,.0f}, Ds = {ds:,.0f}, Ps = {ps:,.0f}"
    if min(dn, pn, ds, ps) == 0:
        return f"alpha cannot be estimated, because a count is zero ({counts})."
    interval = f"{alpha:.3f} (95% interval {low:.3f} to {high:.3f}; {counts})"
    if alpha < 0:
        return (
            f"alpha is negative: {interval}. Taken together, these sites show no sign of adaptive "
            "substitution. Slightly deleterious SNPs are the usual cause of a negative value."
        )
    omega_a = table["estimate"]["omega_a"]
    evidence = (
        "" if low > 0 else " The interval includes zero, so this is no evidence of adaptation."
    )
    return f"alpha is {interval}, and omega_a is {omega_a:.3g}.{evidence}"


def _describe_headline(fit: pd.Series, coefficients: pd.DataFrame) -> list[str]:
    kind = fit["model"].partition(":")[0]
    title = f"Model {kind}, {fit['neutral_rates']} neutral rates"
    state = f"{fit['status']}: {fit['detail']}" if fit["status"] != "ok" else "ok"
    lines = [f"{title}, {fit['n_clusters']:,} independent {fit['clusters']}: {state}."]
    if fit["n_maxima"] > 1 and fit["status"] == "ok":
        lines.append(f"The likelihood has {fit['n_maxima']} maxima; see maxima.tsv.")
    slopes = coefficients[
        (coefficients["model"].str.partition(":")[0] == kind)
        & (coefficients["neutral_rates"] == fit["neutral_rates"])
        & coefficients["verdict"].notna()
    ]
    for slope in slopes.itertuples():
        value, verdict = "no estimate", describe_verdict(slope.verdict, slope.reason)
        if slope.status == "ok":
            value = f"slope {slope.estimate:+.3g} (SE {slope.se:.2g}, p = {slope.p_value:.2g})"
            if slope.reason in ("separation", "too_few_events", "not_converged"):
                verdict += " with shared neutral rates"
        lines.append(f"  {slope.term}: {value}; {verdict}.")
    return lines
