"""Estimates from all changes beside those from GC-conservative ones, A-T and C-G.

Biased gene conversion fixes G and C as selection would, but is blind to these changes.
"""

import numpy as np
import pandas as pd

from adaptrace.errors import examples
from adaptrace.mk.summary import describe_verdict
from adaptrace.stats.normal import Z_95

ALL, CONSERVATIVE = "all", "gc_conservative"
COLUMNS = ["changes", "quantity", "term", "neutral_rates", "estimate", "low", "high"]
COLUMNS += ["p_value", "verdict", "reason"]


def estimates(changes: str, pooled: pd.DataFrame, coefficients: pd.DataFrame) -> pd.DataFrame:
    """The pooled estimates, and the slopes of omega_a in the headline model."""
    kinds = coefficients["model"].str.partition(":")[0]
    slopes = coefficients[(kinds == kinds.iloc[0]) & coefficients["verdict"].notna()]
    low, high = (slopes["estimate"] + sign * Z_95 * slopes["se"] for sign in (-1, 1))
    both = pd.concat([pooled, slopes.assign(quantity="slope", low=low, high=high)])
    words = dict.fromkeys(["term", "neutral_rates", "verdict", "reason"], "str")
    return both.assign(changes=changes)[COLUMNS].astype(words).reset_index(drop=True)


def describe(table: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Findings and cautions. The conservative changes are a part of all, so the two estimates
    differ by less than the error of the conservative one."""
    whole, part = (table[table["changes"] == kind].reset_index() for kind in (ALL, CONSERVATIVE))
    if part.empty:
        return [], []
    alpha = part[part["quantity"] == "alpha"].iloc[0]
    if not np.isfinite(alpha[["estimate", "low"]].to_numpy(float)).all():
        return ["GC-conservative changes are too few to estimate alpha from."], []
    lines = [
        f"From GC-conservative changes alone, alpha is {alpha.estimate:.3f} (95% interval "
        f"{alpha.low:.3f} to {alpha.high:.3f})."
    ]
    is_slope = part["quantity"] == "slope"
    is_shown = is_slope & ~part.duplicated(["quantity", "term"])
    for slope in part[is_shown & part["estimate"].notna()].itertuples():
        verdict = describe_verdict(slope.verdict, slope.reason)
        lines.append(
            f"  {slope.term}: slope {slope.estimate:+.3g} (p = {slope.p_value:.2g}); {verdict}."
        )
    is_outside = (whole["estimate"] < part["low"]) | (whole["estimate"] > part["high"])
    moved = part[is_outside & (is_shown | (part["quantity"] == "alpha"))]
    names = [f"the slope of {t}" if pd.notna(t) else "alpha" for t in moved["term"]]
    caution = (
        f"GC-conservative changes give another value for {examples(names)}. Biased gene conversion "
        "may be at work; see gc_conservative.tsv."
    )
    return lines, [caution] if names else []
