"""A paper's comparison at a glance."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from adaptrace.comparison.published import TOLERANCE
from adaptrace.comparison.verdicts import AGREES, DIFFERS, NOT_RUN, WITHIN_ERROR
from adaptrace.plotting import BLUE, GREY, ORANGE, RED, say, styled

_COLOURS = {AGREES: BLUE, WITHIN_ERROR: ORANGE, DIFFERS: RED, NOT_RUN: GREY}
_MARKERS = {AGREES: "o", WITHIN_ERROR: "s", DIFFERS: "D"}
_MOST_FOLD = 16.0


@styled()
def comparison(table: pd.DataFrame) -> Figure:
    numbers = table[table["rule"].isin(["value", "finding and value"])]
    numbers = numbers[numbers["published_value"].fillna(0).ne(0) & numbers["estimate"].notna()]
    heights = [0.5 + 0.25 * table["evidence"].nunique(), 0.8 + 0.2 * len(numbers)]
    figure = Figure(figsize=(9, sum(heights) + 1))
    above, below = figure.subplots(2, height_ratios=heights)
    _verdicts(above, table)
    _ratios(below, numbers)
    return figure


def _verdicts(axes: Axes, table: pd.DataFrame) -> None:
    if table.empty:
        return say(axes, "No results were given.")
    counts = pd.crosstab(table["evidence"], table["verdict"]).reindex(table["evidence"].unique())
    left = np.zeros(len(counts))
    for verdict, colour in _COLOURS.items():
        if verdict in counts:
            label = verdict.replace("_", " ")
            axes.barh(counts.index, counts[verdict], left=left, color=colour, label=label)
            left += counts[verdict].to_numpy()
    axes.set(title="Verdicts", xlabel="Comparisons", ylim=(len(counts) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1.1))
    return None


def _ratios(axes: Axes, rows: pd.DataFrame) -> None:
    """What is too far off to draw, or has the other sign, lies on the edge."""
    if rows.empty:
        return say(axes, "No single published number was compared.")
    ratios = rows[["estimate", "low", "high"]].astype(float).div(rows["published_value"], axis=0)
    ratios = ratios.clip(1 / _MOST_FOLD, _MOST_FOLD).assign(y=np.arange(len(rows)))
    axes.axvspan(1 - TOLERANCE, 1 + TOLERANCE, color=GREY, alpha=0.25, lw=0)
    for verdict, own in ratios.groupby(rows["verdict"]):
        colour = _COLOURS[verdict]
        axes.hlines(own["y"], own["low"], own["high"], color=colour, lw=1)
        axes.plot(own["estimate"], own["y"], _MARKERS[verdict], color=colour, ms=4, clip_on=False)
    ticks = [1 / _MOST_FOLD, 0.25, 0.5, 1, 2, 4, _MOST_FOLD]
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"≤ 1/{_MOST_FOLD:g}", "1/4", "1/2", "1", "2", "4", f"≥ {ticks[-1]:g}"])
    axes.set_yticks(ratios["y"], rows["quantity"] + " (" + rows["evidence"] + ")", fontsize=8)
    axes.minorticks_off()
    axes.set(
        title="Published numbers",
        xlabel="Ours over the published value, with its 95% interval",
        xlim=(ticks[0], ticks[-1]),
        ylim=(len(rows) - 0.4, -0.6),
    )
    return None
