"""Figures of single genes and codons."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator

from adaptrace.errors import examples
from adaptrace.gamma.plots import lineages_of, panels
from adaptrace.plotting import BLUE, GREY, ORANGE, RED, short_labels, styled

_MARKS = {
    "dn": ("replacing substitution", RED, "v", 1.22),
    "ds": ("silent substitution", GREY, "v", 1.22),
    "pn": ("replacing polymorphism", ORANGE, "o", 1.1),
    "ps": ("silent polymorphism", GREY, "o", 1.1),
}


def _plain_log_axis(axes: Axes) -> None:
    """With several numbers on it, however narrow its range."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.set_ylim(low := min(low, 0.45), high := max(high, 2.2))
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")


@styled()
def genes(table: pd.DataFrame, sites: pd.DataFrame, correlations: pd.DataFrame) -> Figure:
    """The paper's figure 3, with a row for each tip. All rows have the same scales."""
    table = table.dropna(subset="dn")
    lineages = lineages_of(table)
    rho = correlations.set_index(["lineage", "first", "second"])["spearman"]
    figure, grid = panels(len(lineages), 3, 4, 2.7, sharex="col", sharey="col")
    for (name, label), (ratios, relation, codons) in zip(lineages.items(), grid, strict=True):
        own = table[table["lineage"] == name].sort_values("p_positive", kind="stable")
        rank = pd.Series(np.arange(1, len(own) + 1), own["locus"])
        for key, text, colour in (("dn_ds", "DN/DS", RED), ("pn_ps", "PN/PS", BLUE)):
            # Without a change of either kind, a ratio is only its pseudocounts.
            seen = own[key].where(own[key.split("_")].sum(axis=1) >= 0.5)
            if seen.notna().any():
                value = rho[name, key, "p_positive"]
                words = text if np.isnan(value) else f"{text}, ρ = {value:.2f}"
                ratios.plot(rank, seen, "o", ms=3, color=colour, alpha=0.7, label=words)
        ratios.set_ylabel("ratio")
        ratios.set_title(f"{label}: MK ratios", pad=16)
        if ratios.lines:
            ratios.legend(
                loc="lower left", bbox_to_anchor=(0, 1), ncols=2, fontsize=8, borderaxespad=0
            )

        odds = np.log2(own["odds_ratio"].astype(float).fillna(1))
        area = 5 + 80 * own["p_viable"]
        dots = relation.scatter(
            own["mean_gamma"], own["p_positive"], area, odds, cmap="coolwarm", vmin=-3, vmax=3
        )
        relation.axvline(0, color=GREY, lw=0.5)
        dots.set(edgecolor=GREY, linewidth=0.3)
        relation.set(
            title="Genes, sized by Pr(viable)", xlabel="mean γ if viable", ylabel="Pr(γ > 0)"
        )
        if own["odds_ratio"].notna().any():
            figure.colorbar(dots, ax=relation, label="log2 MK odds ratio")

        each = sites[(sites["lineage"] == name) & (sites["p_positive"] > 0.01)]
        colours = np.where(each["p_positive"] > 0.5, RED, GREY)
        codons.scatter(rank[each["locus"]], each["p_positive"], 3, colours, lw=0, rasterized=True)
        codons.plot(rank, own["p_positive"], color="black", marker=".", ms=2, lw=1)
        codons.axhline(0.5, color=GREY, lw=0.5)
        codons.set(title="Codons, and each gene's mean", ylabel="Pr(γ > 0)", ylim=(0, 1.02))
        for axes in (ratios, codons):
            axes.set(xlabel="gene, ranked by Pr(γ > 0)", xlim=(0.5, table["locus"].nunique() + 0.5))
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    for axes in grid.flat:
        axes.tick_params(labelbottom=True)
    _plain_log_axis(grid[0, 0])
    top = max(1.08 * table["p_positive"].max(), 0.1)
    grid[0, 1].set_ylim(-0.05 * top, top)
    return figure


def _examples(table: pd.DataFrame, sites: pd.DataFrame) -> dict[str, str]:
    """As the paper chose them, judged in the lineages that have polymorphism."""
    sampled = table.dropna(subset="pn_ps")
    means = sampled.groupby("locus")["p_positive"].mean()
    shown = sites[sites["lineage"].isin(sampled["lineage"])]
    contrast = shown.groupby("locus")["p_positive"].max() - 5 * means
    where = f"\nin {examples(short_labels(list(sampled['lineage'].unique()), 12), 3)}"
    chosen = {means.idxmax(): f"most adaptive{where}"}
    chosen.setdefault(means.idxmin(), f"most constrained{where}")
    if len(rest := contrast.drop(list(chosen)).dropna()):
        chosen[rest.idxmax()] = f"starkest contrast{where}"
    return chosen


@styled()
def along_genes(table: pd.DataFrame, sites: pd.DataFrame) -> Figure:
    """The paper's figure 4."""
    lineages, chosen = lineages_of(table.dropna(subset="dn")), _examples(table, sites)
    labels = short_labels(list(chosen), 22)
    figure, grid = panels(len(lineages), len(chosen), 4.2, 1.9, sharex="col", sharey=True)
    for (locus, reason), label, column in zip(chosen.items(), labels, grid.T, strict=True):
        for (name, short), axes in zip(lineages.items(), column, strict=True):
            own = sites[(sites["locus"] == locus) & (sites["lineage"] == name)]
            axes.fill_between(own["codon"], own["p_positive"], step="mid", color=RED, lw=0.4)
            for key, (_, colour, marker, height) in reversed(_MARKS.items()):
                codons = own["codon"][own[key] >= 0.5]
                axes.plot(codons, np.full(len(codons), height), marker, color=colour, ms=3.5, mew=0)
            axes.axhline(0.5, color=GREY, lw=0.5)
            axes.set(ylim=(0, 1.3), yticks=[0, 0.5, 1], ylabel=f"Pr(γ > 0)\n{short}")
            axes.label_outer()
        column[0].set_title(f"{label}: {reason}")
        column[-1].set_xlabel("codon")
    handles = [
        Line2D([], [], ls="", marker=marker, color=colour, label=text)
        for text, colour, marker, _ in _MARKS.values()
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=2 * min(len(chosen), 2))
    return figure
