"""The figures of `evidence`, from its tables."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from adaptrace.evidence.codons import PAIR
from adaptrace.evidence.findings import SCORES
from adaptrace.evidence.links import NAMES, strongest
from adaptrace.plotting import BLUE, GREY, ORANGE, RED, short_labels, styled, words_only

_ROWS, _PANELS_IN_A_ROW, _TRACKS = 24, 3, 3
_MANY_POINTS = 2000
_STRIP = (7, 1)
_ROOT = (lambda x: np.sign(x) * np.sqrt(np.abs(x)), lambda x: x * np.abs(x))
_NO_TEST = "No lineage has enough genes with tests of both protein and expression."


def _labels(links: pd.DataFrame) -> pd.Series:
    """The names in which the comparisons differ."""
    varying = [key for key in NAMES if links[key].nunique() > 1] or ["lineage", "condition"]
    parts = [short_labels(links[key].astype(str).tolist(), 22) for key in varying]
    return pd.Series([", ".join(own) for own in zip(*parts, strict=True)], links.index)


def _root_ticks(low: float, high: float) -> list[float]:
    """Evenly spaced on a root scale, such as 0, 1, 4 and 9."""
    roots = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(_ROOT[0](low), _ROOT[0](high))
    return [value for value in map(_ROOT[1], roots) if low <= value <= high]


@styled()
def links_figure(links: pd.DataFrame) -> Figure:
    if (rows := strongest(links, _ROWS)).empty:
        return words_only(_NO_TEST, _STRIP)
    figure, y = Figure((8.5, 1.6 + 0.3 * len(rows))), np.arange(len(rows))
    counts, ranks = figure.subplots(1, 2, sharey=True)
    colours = np.where(rows["linked"] == "yes", RED, BLUE)
    chance: dict[str, Any] = {"color": "#DDDDDD", "lw": 8}
    counts.hlines(y, rows["expected_low"], rows["expected_high"], label="chance, 95%", **chance)
    counts.plot(rows["expected"], y, "|", color="black", ms=9, label="expected")
    counts.plot(rows["expected_unadjusted"], y, "x", color=GREY, ms=4, label="expected, unadjusted")
    counts.scatter(rows["n_both"], y, c=colours, zorder=3)
    counts.set(title="Genes with both changes", xlabel="genes", ylim=(len(rows) - 0.5, -0.5))
    counts.set_yticks(y, _labels(rows))
    most = max(rows[["n_both", "expected_high", "expected_unadjusted"]].max(axis=None), 1)
    counts.set_xlim(-0.05 * most, 1.05 * most)
    counts.xaxis.set_major_locator(MaxNLocator(integer=True))
    ranks.hlines(y, -1.96 * rows["se_ranks"], 1.96 * rows["se_ranks"], **chance)
    ranks.axvline(0, color="black", lw=0.8)
    ranks.scatter(rows["rank_correlation"], y, c=colours, zorder=3)
    ranks.set(title="Evidence in all genes", xlabel="rank correlation within strata")
    for colour, label in ((RED, "linked"), (BLUE, "no link shown")):
        ranks.plot([], [], "o", color=colour, label=label)
    figure.legend(loc="outside lower center", ncols=5)
    return figure


@styled()
def genes_figure(links: pd.DataFrame, shown: pd.DataFrame) -> Figure:
    if shown.empty:
        return words_only(_NO_TEST, _STRIP)
    panels = dict(iter(shown.groupby("row")))
    labels = _labels(links.loc[list(panels)])
    width = min(len(panels), _PANELS_IN_A_ROW)
    height = -(-len(panels) // width)
    figure = Figure((max(2.9 * width, 5.8), 0.4 + 2.8 * height))
    for place, (row, genes) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(height, width, place, sharey=next(iter(figure.axes), None))
        link = links.loc[row]
        kinds = genes["called_protein"] + 2 * genes["called_expression"]
        for kind, (label, colour, marker) in enumerate(
            [
                ("neither", "#AAAAAA", "."),
                ("adaptive protein", BLUE, "s"),
                ("expression shift", ORANGE, "^"),
                ("both", RED, "o"),
            ]
        ):
            own, is_dense = genes[kinds == kind], len(genes) > _MANY_POINTS
            axes.plot(
                own["score_protein"],
                own["score_expression"],
                marker,
                color=colour,
                ms=2 if is_dense else 4,
                rasterized=is_dense,
                label=label if place == 1 else None,
            )
        found = f"{link['n_both']:,} genes with both; chance gives {link['expected']:.1f}"
        axes.set_title(f"{labels[row]}\n{found}", fontsize=8)
        axes.set(xlabel=genes["axis"].iloc[0], ylabel=SCORES["expression_modes"])
        # One extreme p-value would flatten all the others.
        axes.set_xscale("function", functions=_ROOT)
        axes.set_yscale("function", functions=_ROOT)
        axes.set_xticks(_root_ticks(*axes.get_xlim()))
        axes.xaxis.set_major_formatter("{x:g}")
    figure.legend(loc="outside lower center", ncols=4)
    return figure


@styled()
def codons_figure(codons: pd.DataFrame) -> Figure:
    if codons.empty:
        return words_only(
            "No gene and lineage has codons from both the branch-site test and gammaMap.", _STRIP
        )
    calls = codons[["by_branch_site", "by_gammamap"]] == "yes"
    codons = codons.assign(both=calls.all(axis=1), calls=calls.sum(axis=1))
    by_gene = codons.groupby(["gene", *PAIR], sort=False)
    top = by_gene["calls"].sum().nlargest(_TRACKS).index
    figure = Figure((9, 4))
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(2, 3))[0]
    axes = left.subplots()
    axes.plot(
        codons["beb"], codons["p_positive"], ".", color=GREY, ms=2, alpha=0.4, rasterized=True
    )
    both = codons[codons["both"]]
    axes.plot(both["beb"], both["p_positive"], "o", color=RED, ms=3, label="called by both")
    axes.set(xlabel="branch-site test, BEB", ylabel="gammaMap, Pr(γ > 0)", title="All codons")
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    left.legend(loc="outside lower center")
    for axes, key in zip(right.subplots(len(top), squeeze=False).flat, top, strict=True):
        _track(axes, by_gene.get_group(key), " on ".join(short_labels(key[:2])))
    axes.set_xlabel("column of the branch-site alignment")
    right.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _track(axes: Axes, codons: pd.DataFrame, title: str) -> None:
    axes.vlines(codons["site"], 0, codons["beb"], color=BLUE, lw=0.8, label="BEB")
    axes.vlines(codons["site"], 0, -codons["p_positive"], color=ORANGE, lw=0.8, label="Pr(γ > 0)")
    axes.set_yticks([-1, 0, 1], ["1", "0", "1"])
    axes.set(title=title, ylim=(-1.05, 1.05))
