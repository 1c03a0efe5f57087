"""Figures of the contrasts, drawn from the result tables."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adaptrace.mk.groups.confounding import BALANCED
from adaptrace.mk.groups.summary import LEVEL, enriched
from adaptrace.plotting import BLUE, GREY, RED, grid_of, say, short_labels, styled, words_only

COLOURS = {"low": BLUE, "high": RED}
MOST_PANELS = 24
SHOWN_SETS = 12


def panels(
    count: int, nothing: str, size: tuple[float, float], per_row: int
) -> tuple[Figure, Sequence[Axes]]:
    """A grid of up to MOST_PANELS axes, or a strip that says why there are none."""
    if not count:
        return words_only(nothing, (8, 0.4)), []
    return grid_of(count, MOST_PANELS, size, per_row)


def title(*parts: object, width: int = 22) -> str:
    return fill(": ".join(map(str, parts)), width, max_lines=3, placeholder="…")


def _label_groups(axes: Axes, sizes: dict[str, int], unit: str) -> None:
    labels = [f"{group}\n{sizes[group]:,}\n{unit}" for group in COLOURS]
    axes.set(xticks=[0, 1], xticklabels=labels, xlim=(-0.6, 1.6))


@styled()
def violins(contrasts: pd.DataFrame, bootstrap: pd.DataFrame) -> Figure:
    """Figure 4A and B of Huang (2022): each group's omega_a, and its bootstrap distribution."""
    shown = contrasts[contrasts["design"] != "quantile"]
    figure, grid = panels(len(shown), "No groups were compared.", (2.5, 3), 4)
    for axes, row in zip(grid, shown.to_dict("records"), strict=False):
        axes.set_title(title(row["contrast"]))
        if row["status"] not in ("ok", "unbalanced"):
            say(axes, f"Not tested: {row['status']}")
            continue
        own = bootstrap[bootstrap["contrast"] == row["contrast"]]
        for place, (group, colour) in enumerate(COLOURS.items()):
            draws = own.loc[own["group"] == group, "omega_a"].dropna()
            # A ratio's rare extreme draws would flatten the rest.
            draws = draws[draws.between(*draws.quantile([0.002, 0.998]))]
            if draws.nunique() > 1:
                axes.violinplot(draws, [place], widths=0.8, showextrema=False)
                axes.collections[-1].set(facecolor=colour, alpha=0.45)
            axes.plot(place, row[f"omega_a_{group}"], "o", color="black", ms=4)
        _label_groups(axes, {group: row[f"n_{group}"] for group in COLOURS}, "genes")
        note = ", matched" if row["design"] == "matched" else ""
        test = f"p = {row['p_value']:.2g}, q = {row['q_value']:.2g}{note}"
        axes.set(ylabel="omega_a", xlabel=test if row["status"] == "ok" else "unbalanced: no test")
    return figure


@styled()
def boxes(distributions: pd.DataFrame) -> Figure:
    """Figure 4C and D."""
    pairs = distributions.groupby(["feature", "contrast"], sort=False)
    nothing = "Name features in the setting `distributions` to see them by group."
    figure, grid = panels(pairs.ngroups, nothing, (2.5, 2.7), 4)
    for axes, ((feature, contrast), own) in zip(grid, pairs, strict=False):
        own = own.set_index("group")
        keys = {"whisker_lower": "whislo", "median": "med", "whisker_upper": "whishi"}
        for place, (group, colour) in enumerate(COLOURS.items()):
            axes.bxp(
                [own.loc[group].rename(keys).to_dict()],
                [place],
                widths=0.6,
                showfliers=False,
                patch_artist=True,
                boxprops={"facecolor": (colour, 0.45)},
                medianprops={"color": "black"},
            )
        _label_groups(axes, own["n"].to_dict(), own["unit"].iloc[0])
        axes.set(title=title(contrast), ylabel=title(feature))
    return figure


@styled()
def quantiles(contrasts: pd.DataFrame, estimates: pd.DataFrame) -> Figure:
    """Both groups in each quantile, with 95% intervals. A star marks q <= 0.05."""
    names = contrasts.loc[contrasts["design"] == "within", "contrast"]
    figure, grid = panels(len(names), "No contrast is split `within` quantiles.", (5, 3), 2)
    pooled = estimates[estimates["estimator"] == "pooled"].set_index("contrast")
    for axes, name in zip(grid, names, strict=False):
        parts = contrasts[contrasts["contrast"].str.startswith(f"{name}:")]
        x = parts["contrast"].str.rpartition(":")[2].astype(int).to_numpy()
        for shift, (group, colour) in zip((-0.13, 0.13), COLOURS.items(), strict=True):
            own = pooled[pooled["group"] == group].loc[parts["contrast"]]
            axes.vlines(x + shift, own["omega_a_lower"], own["omega_a_upper"], color=colour, lw=1)
            axes.plot(x + shift, own["omega_a"], "o", color=colour, ms=4, label=group)
        for place in x[parts["q_value"] <= LEVEL]:
            axes.text(place, 0.94, "*", ha="center", size=13, transform=axes.get_xaxis_transform())
        axes.axhline(0, color=GREY, lw=0.5)
        axes.margins(y=0.1)
        axes.set(title=title(name, width=50), ylabel="omega_a", xticks=x[:: -(-len(x) // 20)])
        axes.set_xlabel(f"quantile of the feature held equal (* q ≤ {LEVEL})")
        axes.legend(loc="center left", bbox_to_anchor=(0.98, 0.5), handletextpad=0)
    return figure


@styled()
def balance(table: pd.DataFrame) -> Figure:
    matched = table.groupby("contrast", sort=False)
    height = 1.4 + 0.15 * max(matched.size(), default=0)
    figure, grid = panels(matched.ngroups, "No contrast is matched.", (4.6, height), 2)
    for axes, (contrast, own) in zip(grid, matched, strict=False):
        for stage, edge, face in (("before", GREY, "white"), ("after", RED, RED)):
            rows = own[own["stage"] == stage]
            shifts = rows["standardized_difference"]
            axes.plot(shifts, range(len(rows)), "o", label=stage, color=edge, mfc=face)
        axes.axvspan(-BALANCED, BALANCED, color=GREY, alpha=0.15, lw=0)
        axes.axvline(0, color=GREY, lw=0.5)
        axes.set_yticks(range(len(rows)), short_labels(list(rows["feature"])))
        axes.set(title=title(contrast, width=40), ylim=(len(rows) - 0.5, -0.5))
        axes.set_xlabel("high less low, in standard deviations")
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), handletextpad=0)
    return figure


@styled()
def enrichment(table: pd.DataFrame) -> Figure:
    """Figure 5A and B: the most significant enriched sets of each collection."""
    found = enriched(table[table["q_value"] <= LEVEL]).groupby(
        ["contrast", "collection"], sort=False
    )
    nothing = f"No gene set is enriched at a false discovery rate of {LEVEL:.0%}."
    n_bars = min(max(found.size(), default=0), SHOWN_SETS)
    figure, grid = panels(found.ngroups, nothing, (6.2, 0.9 + 0.17 * n_bars), 2)
    for axes, (key, sets) in zip(grid, found, strict=False):
        sets = sets.head(SHOWN_SETS).sort_values("fold", ascending=False, na_position="first")
        y, folds = np.arange(len(sets)), sets["fold"].to_numpy(float)
        longest = np.nanmax([*folds, 2.0])
        # Without members in the background the fold is infinite, and the bar is left open.
        axes.barh(
            y,
            np.nan_to_num(folds, nan=longest),
            color=np.where(np.isnan(folds), "w", GREY),
            ec=GREY,
        )
        for place, row in enumerate(sets.itertuples()):
            text = f" {row.in_high}:{row.in_background}, q = {row.q_value:.1g}"
            axes.text(np.nan_to_num(row.fold, nan=longest), place, text, va="center", size=7)
        axes.axvline(1, color=BLUE, ls="--", lw=1)
        axes.set_yticks(y, short_labels(list(sets["set"].astype(str)), 44), size=8)
        axes.set(xlim=(0, 1.55 * longest), ylim=(n_bars - 0.4, -0.6), title=title(*key, width=36))
        axes.set_xlabel("fold of enrichment (genes in high:background)")
    return figure
