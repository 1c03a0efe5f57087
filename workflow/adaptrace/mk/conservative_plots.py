"""The figure that sets GC-conservative changes beside all changes."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adaptrace.mk.conservative import ALL, CONSERVATIVE
from adaptrace.plotting import BLUE, GREEN, say, short_labels, styled

_SERIES = {
    ALL: ("all changes", BLUE, "o", -0.13),
    CONSERVATIVE: ("GC-conservative changes (A-T, C-G)", GREEN, "s", 0.13),
}
_POOLED = {"alpha": "α", "omega_a": "ωa", "dn_ds": "dN/dS", "pn_ps": "pN/pS"}


@styled()
def both_kinds(table: pd.DataFrame) -> Figure:
    slopes = table[table["quantity"] == "slope"].drop_duplicates(["changes", "term"])
    terms = list(slopes["term"].unique())
    figure = Figure(figsize=(9, max(3.0, 1.5 + 0.4 * len(terms))))
    left, right = figure.subplots(1, 2)
    _intervals(left, table[table["quantity"].isin(_POOLED)], "quantity", _POOLED)
    left.set_title("A  Pooled estimates")
    right.set_title("B  Slopes of ln ωa")
    if slopes["estimate"].isna().all():
        say(right, "No slope was estimated")
    else:
        _intervals(right, slopes, "term", dict(zip(terms, short_labels(terms), strict=True)))
        right.set_title(f"B  Slopes of ln ωa, {slopes['neutral_rates'].iloc[0]} neutral rates")
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _intervals(axes: Axes, rows: pd.DataFrame, column: str, labels: dict[str, str]) -> None:
    axes.axvline(0, color="black", linewidth=0.8)
    for changes, own in rows.groupby("changes"):
        label, colour, marker, shift = _SERIES[changes]
        estimate, low, high = own[["estimate", "low", "high"]].to_numpy(float).T
        y = own[column].map(list(labels).index) + shift
        errors = [estimate - low, high - estimate]
        axes.errorbar(estimate, y, xerr=errors, fmt=marker, ms=4, color=colour, label=label)
    axes.set_yticks(range(len(labels)), labels.values())
    axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel="estimate and 95% interval")
