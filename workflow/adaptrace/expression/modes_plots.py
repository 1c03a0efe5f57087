"""Figures of `expression_modes`, drawn from its result tables."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from adaptrace.expression.panels import grid
from adaptrace.plotting import (
    BLUE,
    GREY,
    ORANGE,
    PALETTE,
    RED,
    draw_tree,
    say,
    short_labels,
    styled,
    tree_rows,
    words_only,
)

_MODES = {"adaptive": RED, "constrained": BLUE, "neutral": "#CCCCCC"}
_MARKERS = "osD^vP*X<>ph8"
_BARS = 20


def _shares(axes: Axes, genes: pd.DataFrame, column: str, title: str) -> None:
    counts = pd.crosstab(genes["condition"], genes[column]).reindex(
        columns=list(_MODES), fill_value=0
    )
    start = np.zeros(len(counts))
    for mode, colour in _MODES.items():
        axes.barh(range(len(counts)), counts[mode], left=start, color=colour, label=mode)
        start += counts[mode]
    axes.set_yticks(range(len(counts)), short_labels(counts.index.tolist(), 20))
    axes.set(xlabel="Genes", ylim=(len(counts) - 0.5, -0.5))
    axes.set_title(title)


def _without(axes: Axes, left_out: pd.DataFrame) -> None:
    own = left_out[left_out["test"] == "constrained"]
    if own.empty:
        say(axes, "No species was left out.")
        return
    calls = own.groupby("left_out")["n_called_chi2"].sum()
    lowest = calls.drop("none").nsmallest(_BARS)
    axes.barh(range(len(lowest)), lowest, color=BLUE)
    axes.axvline(calls["none"], color="black", ls="--", lw=1)
    axes.set_yticks(range(len(lowest)), short_labels(lowest.index.tolist()))
    axes.set(xlabel="Genes; the line is with all species", ylim=(len(lowest) - 0.5, -0.5))
    axes.set_xlim(0, 1.05 * max(calls["none"], lowest.max(), 1))
    axes.set_title("Published constrained calls without a species")


def _power(axes: Axes, power: pd.DataFrame) -> None:
    own = power[power["test"] == "adaptive"]
    if own.empty:
        say(axes, "The power to find shifts was not simulated.")
        return
    for column, colour, label in (
        ("power_at_5_percent", ORANGE, "p < 0.05"),
        ("power_after_fdr", RED, "After FDR, if 5% shift"),
    ):
        shares = own.groupby("effect")[column]
        axes.plot(shares.median(), "o-", color=colour, ms=4, label=label)
        axes.fill_between(
            shares.median().index, shares.min(), shares.max(), color=colour, alpha=0.15, lw=0
        )
    axes.set(
        xscale="log",
        ylim=(0, 1.02),
        xlabel="Shift, in standard deviations among species",
        ylabel="Detected",
    )
    axes.set_xticks(shares.median().index, [f"{shift:g}" for shift in shares.median().index])
    axes.minorticks_off()
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_title("What this design could detect")
    axes.legend()


@styled()
def calls(genes: pd.DataFrame, left_out: pd.DataFrame, power: pd.DataFrame) -> Figure:
    height = 1.4 + 0.2 * min(genes["condition"].nunique(), 60)
    figure = Figure(figsize=(9.5, height + 3))
    top, bottom = figure.subplots(2, 2, height_ratios=[height, 3])
    _shares(top[0], genes, "mode", "Calls")
    _shares(top[1], genes, "mode_chi2", "By the published rule")
    figure.legend(*top[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    _without(bottom[0], left_out)
    _power(bottom[1], power)
    return figure


@styled()
def overlaps(table: pd.DataFrame) -> Figure:
    """An UpSet plot."""
    members = table["conditions"].astype("str").str.split("; ")
    names = sorted(members.explode().unique())
    if len(names) < 2:
        return words_only("Fewer than two conditions have constrained genes.", (5, 1))
    figure = Figure(figsize=(8, 2.8 + 0.2 * len(names)))
    bars, dots = figure.subplots(2, sharex=True, height_ratios=[2.4, 0.2 * len(names) + 0.2])
    shown = range(min(len(table), _BARS))
    bars.bar_label(bars.bar(shown, table["n_genes"][:_BARS], color=BLUE), size=7)
    for place, own in enumerate(members[:_BARS]):
        dots.scatter([place] * len(names), range(len(names)), 30, "#E5E5E5", lw=0)
        dots.plot(
            [place] * len(own), [names.index(name) for name in own], "o-", color="black", ms=5, lw=1
        )
    bars.set_ylabel("Genes")
    bars.set_title("Genes that are constrained in exactly these conditions")
    dots.set_yticks(range(len(names)), short_labels(names))
    dots.set(xticks=[], ylim=(len(names) - 0.5, -0.5))
    dots.spines[:].set_visible(False)
    return figure


def _dendrogram(axes: Axes, nodes: pd.DataFrame, colour_of: dict[str, str]) -> None:
    parents = (nodes["parent_node"].fillna(0).astype(int) - 1).tolist()
    y, tips = tree_rows(parents)
    draw_tree(axes, parents, (-nodes["height"]).tolist(), y, [GREY] * (len(parents) - 1))
    leaves = nodes.iloc[tips[:: -(-len(tips) // 120)]]
    labels = short_labels((leaves["condition"] + " " + leaves["species"]).tolist(), 36)
    axes.set_yticks([y[node - 1] for node in leaves["node"]], labels, size=6)
    axes.tick_params(length=0, labelleft=False, labelright=True)
    for label, condition in zip(axes.get_yticklabels(), leaves["condition"], strict=True):
        label.set_color(colour_of[condition])


@styled()
def profiles(clusters: pd.DataFrame, pca: pd.DataFrame) -> Figure:
    if pca.empty:
        return words_only("The samples were not clustered: too few genes are complete.", (5, 1))
    height = max(0.085 * min(len(pca), 120), 2)
    figure = Figure(figsize=(9, height + 4.5))
    cells = figure.add_gridspec(2, 2, height_ratios=[height, 3.5])
    organs = pca["organ"].fillna("").astype("str")
    of_organ = {organ: PALETTE[n % len(PALETTE)] for n, organ in enumerate(organs.unique())}
    colour_of = dict(zip(pca["condition"], organs.map(of_organ), strict=True))
    titles = {"spearman": "Spearman's distance", "log_euclidean": "Euclidean distance of logs"}
    for place, (key, title) in enumerate(titles.items()):
        axes = figure.add_subplot(cells[0, place])
        _dendrogram(axes, clusters[clusters["distance"] == key], colour_of)
        axes.set_title(title)
    axes = figure.add_subplot(cells[1, :])
    groups = pca.groupby("condition", sort=False)
    for number, (name, own) in enumerate(groups):
        label = short_labels([str(name)])[0]
        axes.plot(
            own["pc1"],
            own["pc2"],
            _MARKERS[number % len(_MARKERS)],
            color=colour_of[name],
            ms=5,
            alpha=0.8,
            label=label,
        )
    axes.set(
        xlabel=f"PC1 ({pca['pc1_share'].iloc[0]:.0%})",
        ylabel=f"PC2 ({pca['pc2_share'].iloc[0]:.0%})",
    )
    for row in pca.itertuples() if len(pca) <= 40 else ():
        label = short_labels([row.species], 14)[0]
        axes.annotate(label, (row.pc1, row.pc2), (3, 3), textcoords="offset points", size=7)
    axes.set_title("Each species in each condition")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), ncols=-(-len(groups) // 14))
    return figure


@styled()
def divergence(points: pd.DataFrame, fits: pd.DataFrame) -> Figure:
    names = points["condition"].unique().tolist()
    figure, panels = grid(names, 4, (2.4, 2.1), "Too few genes are complete for divergence curves.")
    colours = {"constrained": BLUE, "other": ORANGE}
    for axes, name in zip(panels, names, strict=False):
        x = np.linspace(0, points["distance"].max(), 100)[1:]
        for fit in fits[(fits["condition"] == name) & (fits["measure"] == "1-rho^2")].itertuples():
            own = points[(points["condition"] == name) & (points["group"] == fit.group)]
            axes.plot(own["distance"], own["divergence"], "o", color=colours[fit.group], ms=3)
            axes.plot(x, fit.v_max * x / (fit.k + x), color=colours[fit.group], lw=1)
        axes.set_ylim(0, 1.08 * points["divergence"].max())
    if names:
        figure.supxlabel(f"Distance from {points['reference'].iloc[0]}", size=9)
        figure.supylabel("1 − Spearman's rho squared", size=9)
        handles = [Line2D([], [], color=colour, label=group) for group, colour in colours.items()]
        figure.legend(handles=handles, loc="outside upper right", ncols=2)
    return figure


@styled()
def accuracy(table: pd.DataFrame) -> Figure:
    """Of the simulations."""
    own = table[table["fdr"] == 0.05]
    figure = Figure(figsize=(8, 5.5))
    panels = figure.subplots(2, 2, sharex=True, sharey="row")
    for column, (error, rows) in enumerate(own.groupby("species_error")):
        for (method, of_method), colour in zip(
            rows.groupby("method"), (BLUE, ORANGE, GREY), strict=True
        ):
            for axes, key in zip(panels[:, column], ("recall", "specificity"), strict=True):
                shares = of_method.groupby("alpha")[key]
                axes.plot(
                    shares.mean(), "o-", color=colour, ms=4, label=str(method).replace("_", " ")
                )
                axes.fill_between(
                    shares.mean().index, shares.min(), shares.max(), color=colour, alpha=0.15, lw=0
                )
                axes.set(xscale="log", ylabel=key.capitalize())
                axes.yaxis.set_major_formatter(PercentFormatter(1))
        panels[0, column].set_title(f"Species-level error of {error:.0%}")
        panels[1, column].set_xticks(shares.mean().index, shares.mean().index)
        panels[1, column].set_xlabel("alpha of the constrained genes, per tree height")
    panels[0, 0].minorticks_off()
    panels[0, 0].legend()
    return figure
