"""Figures of a scan, drawn from its result tables."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from adaptrace.plotting import (
    BLUE,
    GREY,
    PALETTE,
    RED,
    draw_tree,
    short_labels,
    styled,
    tree_rows,
    words_only,
)

_MAX_LABELLED_TIPS = 150
_GAP = "#DDDDDD"


@styled()
def tree(branches: pd.DataFrame) -> Figure:
    parents = (branches["parent_node"].fillna(0).astype(int) - 1).tolist()
    (y, tips), x, links = tree_rows(parents), [0.0] * len(parents), list(enumerate(parents[:-1]))
    for node, parent in links:
        x[parent] = min(x[parent], x[node] - 1)
    names, hits = branches["foreground"].tolist(), branches["n_significant"].tolist()
    is_tested = (branches["n_foregrounds"] > 0).tolist()
    foregrounds = list(
        dict.fromkeys(name for name, own in zip(names, is_tested, strict=True) if own)
    )
    is_keyed = len(foregrounds) <= len(PALETTE)
    colour_of = dict(zip(foregrounds, PALETTE, strict=False))
    colours = [
        GREY if not is_tested[n] else colour_of[names[n]] if is_keyed else RED if hits[n] else BLUE
        for n, _ in links
    ]
    figure = Figure(figsize=(7.5, 1.2 + 0.2 * min(len(tips), _MAX_LABELLED_TIPS)))
    axes = figure.subplots()
    draw_tree(axes, parents, x, y, colours)
    step = -(-len(tips) // _MAX_LABELLED_TIPS)
    # Where not all fit, each stretch of tips shows a tested one if it has one.
    stretches = (tips[start : start + step] for start in range(0, len(tips), step))
    shown = [max(stretch, key=is_tested.__getitem__) for stretch in stretches]
    axes.set_yticks(
        [y[tip] for tip in shown], short_labels(branches["branch"].iloc[shown].tolist(), 40)
    )
    axes.tick_params(length=0, labelleft=False, labelright=True)
    if is_keyed and foregrounds:
        handles = [Line2D([], [], color=colour, lw=2.5) for colour in colour_of.values()]
        figure.legend(handles, short_labels(foregrounds, 40), loc="outside lower left", ncols=2)
    elif foregrounds:
        for node, parent in links:
            if hits[node]:
                axes.text((x[node] + x[parent]) / 2, y[node] - 0.1, hits[node], ha="center", size=8)
    subject = (
        "Foreground branches" if is_keyed else "Foreground branches, with their numbers of hits"
    )
    axes.set_title(f"{subject if foregrounds else 'The tree'} (unrooted, not to scale)")
    return figure


def _histogram(axes: Axes, tests: pd.DataFrame, title: str) -> None:
    """A statistic of 0 gives p = 1, for about half of all genes. Its bar would hide the rest."""
    inside = tests[tests["p_value"] < 0.99]
    groups = [inside.loc[inside["significant"] == word, "p_value"] for word in ("yes", "no")]
    labels = [f"Significant ({len(groups[0]):,})", f"Not significant ({len(groups[1]):,})"]
    axes.hist(groups, 20, range=(0, 1), stacked=True, color=[RED, BLUE], label=labels)
    axes.set(xlabel=f"p-value; {len(tests) - len(inside):,} more at 1", ylabel="Tests", xlim=(0, 1))
    axes.set_ylim(0, 1.3 * max(axes.get_ylim()[1], 1))
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.set_title(title)
    if inside.empty:
        axes.text(
            0.5, 0.4, "Every p-value is 1.", ha="center", color=GREY, transform=axes.transAxes
        )
    axes.legend(loc="upper right")


def _quantiles(axes: Axes, tests: pd.DataFrame) -> None:
    ranked = tests.sort_values("p_mixture")
    expected = -np.log10((np.arange(len(ranked)) + 0.5) / len(ranked))
    colours = np.where(ranked["significant"] == "yes", RED, BLUE)
    axes.scatter(expected, -np.log10(ranked["p_mixture"]), 10, colours, rasterized=True)
    axes.plot([0, expected[0]], [0, expected[0]], color=GREY, lw=0.8, zorder=0)
    axes.set(xlabel="Expected −log10 p", ylabel="Observed −log10 p of the mixture")
    axes.set_title("Test 2 against its null distribution")


@styled()
def p_values(tests: pd.DataFrame, other_tests: pd.DataFrame) -> Figure:
    main = tests[tests["p_value"].notna()]
    others = other_tests[other_tests["p_value"].notna()].groupby("test", sort=False)
    n_panels = 2 * (len(main) > 0) + len(others)
    if not n_panels:
        return words_only("The models that were fitted give no test.", (8.5, 3))
    n_rows = (n_panels + 1) // 2
    figure = Figure(figsize=(8.5, 3 * n_rows))
    panels = (figure.add_subplot(n_rows, 2, place + 1) for place in range(n_panels))
    if len(main):
        _histogram(next(panels), main, "Branch-site test 2")
        _quantiles(next(panels), main)
    for name, own in others:
        _histogram(next(panels), own, str(name).replace("_", " ").replace("test", "Test"))
    return figure


def _profile(axes: Axes, test: pd.Series, sites: pd.DataFrame) -> None:
    if sites["missing"].any():
        axes.fill_between(sites["site"], sites["missing"], step="mid", color=_GAP, lw=0)
    axes.vlines(
        sites["site"], 0, sites["beb"], [RED if beb > 0.95 else BLUE for beb in sites["beb"]], lw=1
    )
    axes.axhline(0.95, color=GREY, lw=0.6, ls=":")
    axes.set(xlim=(0, sites["site"].max() + 1), ylim=(0, 1.03), ylabel="BEB")
    gene, foreground = (short_labels([test[key]], 36)[0] for key in ("gene", "foreground"))
    axes.set_title(f"{gene}, {foreground}")
    signs = (
        "" if pd.isna(test["cautions"]) or test["cautions"] == "none" else f"{test['cautions']}\n"
    )
    verdict = (
        f"q = {test['q_value']:.2g}{'' if test['significant'] == 'yes' else ', not significant'}"
    )
    axes.set_title(signs.replace(",", ", ") + verdict, loc="right", size=8, weight="normal")


@styled()
def top_genes(tests: pd.DataFrame, sites: pd.DataFrame) -> Figure:
    """`sites` has the rows of the top tests only."""
    keys = ["gene", "foreground"]
    top = tests.merge(sites[keys].drop_duplicates(), on=keys).sort_values("p_value")
    if top.empty:
        return words_only(
            "No gene has a p-value of test 2 small enough to show its sites.", (8.5, 2)
        )
    figure = Figure(figsize=(8.5, 0.7 + 1.3 * len(top)))
    of_test = sites.groupby(keys)
    for axes, (_, test) in zip(
        figure.subplots(len(top), squeeze=False)[:, 0], top.iterrows(), strict=True
    ):
        _profile(axes, test, of_test.get_group((test["gene"], test["foreground"])))
    axes.set_xlabel("Codon of the alignment")
    key = {
        RED: "Probability of selection above 0.95",
        BLUE: "Below",
        _GAP: "Share of sequences missing",
    }
    handles = [Patch(color=colour, label=label) for colour, label in key.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=3)
    return figure
