"""Figures of the whole study: the DFE, the causes of substitutions, correlations and traces."""

import textwrap
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from adaptrace.gamma.model import CAUSES, REALISED
from adaptrace.gamma.settings import CLASSES
from adaptrace.plotting import BLUE, GREEN, GREY, ORANGE, RED, say, short_labels, styled

# From dark blue for the worst class, through grey for the neutral one, to dark red.
CLASS_COLOURS = [
    *mpl.colormaps["Blues"](np.linspace(1, 0.35, CLASSES.index(0))),
    "#aaaaaa",
    *mpl.colormaps["YlOrRd"](np.linspace(0.3, 1, len(CLASSES) - CLASSES.index(0) - 1)),
]
CLASS_LABELS = [str(gamma).replace("-", "−") for gamma in CLASSES]
MOST_LINEAGES = 8  # in one figure
_CAUSES = ("A+\nselection", "D+\ngood, drift", "D0\nneutral", "D−\nbad, drift")


def lineages_of(table: pd.DataFrame) -> dict[str, str]:
    """The lineages to show, and their labels."""
    names = list(table["lineage"].unique()[:MOST_LINEAGES])
    return dict(zip(names, short_labels(names, 20), strict=True))


def panels(
    rows: int, columns: int, width: float, height: float, **shared: Any
) -> tuple[Figure, Any]:
    figure = Figure(figsize=(max(width * columns, 6), height * rows + 0.4))
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


@styled()
def dfe(table: pd.DataFrame) -> Figure:
    """The paper's figure 1. Mutations are on a root scale, as most classes are rare."""
    lineages, single = lineages_of(table), table[table["gamma_from"] == table["gamma_to"]]
    figure, grid = panels(len(lineages), 2, 4.8, 2.1, sharey="col")
    for (name, label), row in zip(lineages.items(), grid, strict=True):
        for axes, kind in zip(row, ("mutations", "substitutions"), strict=True):
            own = single[(single["lineage"] == name) & (single["of"] == kind)]
            axes.bar(CLASS_LABELS, own["mean"], color=CLASS_COLOURS)
            axes.vlines(CLASS_LABELS, own["low"], own["high"], color="black", lw=1)
            scale = " (root scale)" * (kind == "mutations")
            axes.set(title=f"{label}: amino-acid {kind}", ylabel=f"share{scale}")
            axes.tick_params(axis="x", labelsize=7)
    grid[0, 0].set_yscale("function", functions=(lambda y: np.sqrt(abs(y)), np.square))
    grid[0, 0].set_ylim(0, 1)
    grid[0, 0].set_yticks([0, 0.01, 0.05, 0.2, 0.5, 1], ["0", "0.01", "0.05", "0.2", "0.5", "1"])
    for axes in grid[-1]:
        axes.set_xlabel("selection coefficient γ")
    figure.supxlabel(
        "Lines are 95% intervals. Substitutions are predicted from the DFE, not observed:\n"
        "a small share left on γ = 50 and 100 by the prior makes those bars tall.",
        size=9,
    )
    return figure


@styled()
def causes(parameters: pd.DataFrame) -> Figure:
    """The paper's figure 2, in pale bars beside the realised shares."""
    lineages = lineages_of(parameters[parameters["parameter"].isin(CAUSES)])
    known, places = parameters.set_index(["lineage", "parameter"]), np.arange(len(CAUSES))
    figure, (row,) = panels(1, len(lineages), 3.3, 3, sharey=True)
    for (name, label), axes in zip(lineages.items(), row, strict=True):
        for prefix, shift, alpha in ((REALISED, -0.2, 1), ("", 0.2, 0.35)):
            own = known.loc[[(name, prefix + cause) for cause in CAUSES]]
            axes.bar(
                places + shift, own["mean"], 0.38, color=[RED, ORANGE, GREY, BLUE], alpha=alpha
            )
            axes.vlines(places + shift, own["low"], own["high"], color="black", lw=1)
        axes.set_xticks(places, _CAUSES)
        axes.set(title=label, ylim=(0, 1))
    figure.supxlabel("solid: at the codons studied; pale: by the DFE, as in the paper", size=9)
    row[0].set_ylabel("share of amino-acid substitutions")
    return figure


@styled()
def autocorrelation(table: pd.DataFrame) -> Figure:
    """The paper's figure 5."""
    lineages = lineages_of(table)
    figure, (row,) = panels(1, max(len(lineages), 1), 3.5, 3, sharey=True)
    if not lineages:
        say(row[0], "Too few codons to correlate.")
        return figure
    for (name, label), axes in zip(lineages.items(), row, strict=True):
        for gamma, colour in zip(CLASSES, CLASS_COLOURS, strict=True):
            own = table[(table["lineage"] == name) & (table["gamma"] == gamma)]
            axes.plot(own["distance"], own["correlation"], color=colour, lw=1.2)
        axes.axhline(0, color=GREY, lw=0.5)
        axes.set(title=label, xlabel="distance in codons", ylim=(-1.05, 1.05))
    row[0].set_ylabel("correlation of a class's probability")
    handles = [Line2D([], [], color=colour, lw=2) for colour in CLASS_COLOURS]
    figure.legend(handles[::-1], CLASS_LABELS[::-1], title="γ", loc="outside right center")
    return figure


@styled()
def between_lineages(table: pd.DataFrame) -> Figure:
    """The paper's table 2, for the first pairs of lineages."""
    pairs = list(table.groupby(["lineage", "other_lineage"], sort=False))[:3]
    figure, (row,) = panels(1, len(pairs), 3.9, 3.3)
    limit = np.nanmax([0.1, table["correlation"].abs().max()])
    for (names, own), axes in zip(pairs, row, strict=True):
        values = own["correlation"].to_numpy(float).reshape(len(CLASSES), -1)
        image = axes.imshow(values, cmap="PuOr", vmin=-limit, vmax=limit, origin="lower")
        axes.set_xticks(range(len(CLASSES)), CLASS_LABELS, rotation=90)
        axes.set_yticks(range(len(CLASSES)), CLASS_LABELS)
        first, second = short_labels(names, 20)
        axes.set(ylabel=f"γ in {first}", xlabel=f"γ in {second}")
    figure.colorbar(image, ax=row, label="correlation over codons", shrink=0.8)
    return figure


@styled()
def traces(table: pd.DataFrame, parameters: pd.DataFrame) -> Figure:
    known = parameters.set_index(["lineage", "parameter"])
    groups = [
        (key, own)
        for key, own in table.groupby(["lineage", "parameter"], sort=False)
        if known.loc[key, "status"] != "fixed"
    ]
    worst = sorted(groups, key=lambda group: np.nan_to_num(known.loc[group[0], "ess"]))[:25]
    groups = [group for group in groups if group[0] in dict(worst)]
    figure, grid = panels(max(1, -(-len(groups) // 5)), 5, 2.6, 1.6)
    for axes, (key, own) in zip(grid.flat, groups, strict=False):
        for _, draws in own.groupby("chain"):
            axes.plot(draws["sweep"], draws["value"], lw=0.4)
        row = known.loc[key]
        title = f"{key[1]}, {short_labels([key[0]], 14)[0]}\n"
        title += f"ESS {row['ess']:.0f}, R-hat {row['rhat']:.3f}"
        axes.set_title(title, size=8, color="black" if row["status"] == "ok" else RED)
        axes.tick_params(labelsize=7)
    for axes in grid.flat[len(groups) :]:
        axes.set_axis_off()
    figure.supxlabel("sweep after the warm-up; a colour for each chain", size=9)
    return figure


@styled()
def recovery(table: pd.DataFrame) -> Figure:
    lineages = lineages_of(table[table["parameter"] == "T"]) or lineages_of(table)
    figure, (row,) = panels(1, len(lineages), 3.4, 3.8, sharey=True)
    for (name, label), axes in zip(lineages.items(), row, strict=True):
        own = table[(table["lineage"] == name) & (table["truth"] > 0)]
        colours = np.where(own["covered"].astype(str) == "True", GREEN, RED)
        axes.hlines(own["parameter"], own["low"], own["high"], color=colours, lw=2)
        axes.plot(own["truth"], own["parameter"], "k|", ms=8)
        axes.set(title=label, xscale="log", xlabel="95% interval; the tick is the truth")
        axes.xaxis.set_major_formatter("{x:g}")
    row[0].invert_yaxis()
    return figure


@styled()
def warn(figure: Figure, text: str) -> None:
    width = int(figure.get_figwidth() * 12)
    figure.suptitle(textwrap.fill(text, width), color=RED, weight="bold", size=9)
