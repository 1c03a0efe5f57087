"""Figures of an MK regression, drawn from its result tables."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from adaptrace.mk.summary import REASONS, describe_alpha
from adaptrace.plotting import BLUE, GREY, ORANGE, say, short_labels, styled, words_only
from adaptrace.stats.normal import Z_95

_COLOURS = {"local": BLUE, "shared": ORANGE}
_LABELS = {"local": "local neutral rates", "shared": "shared neutral rates (the paper's model)"}
_KEY = (
    "Stars: score test, * p < 0.05, ** p < 0.01, *** p < 0.001.  "
    "Lines: 1.96 SE, dotted where they exclude zero but that test does not."
)


def _stars(p_value: float) -> str:
    return "*" * sum(p_value < level for level in (0.05, 0.01, 0.001))


@styled()
def regression(
    coefficients: pd.DataFrame, features: pd.DataFrame, correlations: pd.DataFrame
) -> Figure:
    """The paper's figure 3: simple and multiple slopes, and the correlations between features."""
    names = list(features["feature"])
    if not names:
        return words_only("No features were given, so there are no slopes to show.", (6, 1))
    figure = Figure(figsize=(11.5, max(3.4, 2.1 + 0.45 * len(names))))
    panels = figure.subplots(1, 3, width_ratios=[1, 1, 0.85])
    slopes = coefficients[coefficients["verdict"].notna()]
    is_multiple = slopes["model"] == "multiple"
    standardised = (features["scale"] != 1).any()
    for axes, rows, title in (
        (panels[0], slopes[~is_multiple], "A  One feature at a time"),
        (panels[1], slopes[is_multiple], "B  All features together"),
    ):
        _slopes(axes, rows, names)
        axes.set(title=title, xlabel=f"change in ln ωa per {'SD' if standardised else 'unit'}")
    labels = [
        name + {"none": "", "log": " (log)", "log1p": " (log 1+x)"}[transform]
        for name, transform in zip(short_labels(names), features["transform"], strict=True)
    ]
    panels[0].set_yticks(range(len(names)), labels)
    panels[1].set_yticks(range(len(names)), [""] * len(names))
    _correlations(panels[2], correlations, names)
    handles = [
        Patch(color=_COLOURS[rates], label=_LABELS[rates])
        for rates in slopes["neutral_rates"].unique()
    ]
    handles.append(Patch(facecolor="white", edgecolor=GREY, label="open: not established"))
    figure.legend(handles=handles, loc="outside lower center", ncols=3, title=_KEY)
    return figure


def _slopes(axes: Axes, rows: pd.DataFrame, names: list[str]) -> None:
    axes.set_ylim(len(names) - 0.5, -0.5)
    if rows["estimate"].isna().all():
        causes = [REASONS[status] for status in rows["status"].unique()] or ["not fitted"]
        say(axes, "No estimates:\n" + ";\n".join(causes))
        return
    kinds = list(rows["neutral_rates"].unique())
    height = 0.7 / len(kinds)
    axes.axvline(0, color="black", linewidth=0.8)
    for row in rows.itertuples():
        y = names.index(row.term) + height * (kinds.index(row.neutral_rates) - (len(kinds) - 1) / 2)
        colour = _COLOURS[row.neutral_rates]
        if np.isnan(row.estimate):
            axes.annotate(
                row.status.replace("_", " "),
                (0, y),
                (4, 0),
                textcoords="offset points",
                va="center",
                color=colour,
                fontsize=8,
            )
            continue
        fill = colour if row.verdict == "established" else "white"
        axes.barh(y, row.estimate, 0.85 * height, facecolor=fill, edgecolor=colour, linewidth=1.3)
        margin = Z_95 * row.se
        bar = axes.errorbar(row.estimate, y, xerr=margin, color="black", linewidth=0.9, capsize=2)
        if abs(row.estimate) > margin and not _stars(row.p_value):
            bar.lines[2][0].set_linestyle(":")
        side = 1 if row.estimate >= 0 else -1
        tip = (row.estimate + side * margin, y)
        axes.annotate(
            _stars(row.p_value),
            tip,
            (3 * side, -2),
            textcoords="offset points",
            va="center",
            ha="left" if side > 0 else "right",
        )
    axes.use_sticky_edges = False
    axes.margins(x=0.15)


def _correlations(axes: Axes, correlations: pd.DataFrame, names: list[str]) -> None:
    axes.set_title("C  Kendall correlation")
    if len(names) < 2:
        say(axes, "One feature")
        return
    matrix = np.full((len(names) - 1,) * 2, np.nan)
    for pair in correlations.itertuples():
        row, column = names.index(pair.other_feature) - 1, names.index(pair.feature)
        matrix[row, column] = pair.kendall_tau
        ink = "white" if abs(pair.kendall_tau) > 0.6 else "black"
        axes.text(
            column,
            row,
            f"{pair.kendall_tau:z.2f}",
            ha="center",
            va="center",
            color=ink,
            fontsize=min(9, 60 / len(names)),
        )
    axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    labels = short_labels(names, 18)
    axes.set_xticks(
        range(len(matrix)), labels[:-1], rotation=45, ha="right", rotation_mode="anchor"
    )
    axes.set_yticks(range(len(matrix)), labels[1:])
    axes.spines[:].set_visible(False)


@styled()
def pooled(table: pd.DataFrame) -> Figure:
    """Divergence against polymorphism over all sites, and the alpha that follows."""
    figure = Figure(figsize=(8, 2.7))
    values = table.set_index("quantity")
    panels = {
        "A  0-fold rate over 4-fold rate": {"dn_ds": "divergence", "pn_ps": "polymorphism"},
        "B  Adaptation": {"alpha": "α", "omega_a": "ωa"},
    }
    for axes, (title, labels) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        estimate, low, high = values.loc[list(labels)].to_numpy(float).T
        axes.errorbar(
            estimate, [1, 0], xerr=[estimate - low, high - estimate], fmt="o", color=BLUE, capsize=3
        )
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_yticks([1, 0], labels.values())
        axes.set(title=title, ylim=(-0.6, 1.6), xlabel="estimate and 95% interval")
    figure.suptitle(textwrap.fill(describe_alpha(table), 118), fontsize=9, x=0.01, ha="left")
    return figure


@styled()
def recovery(table: pd.DataFrame) -> Figure:
    """Estimated slopes beside the planted ones."""
    blocks = list(table["block"].unique())
    figure = Figure(figsize=(1 + 2.4 * len(blocks), 1.7 + 0.4 * table["term"].nunique()))
    names = list(table["term"].unique())
    panels = figure.subplots(1, len(blocks), sharey=True, squeeze=False)[0]
    titles = {
        "omega_a": "ln ωa",
        "p_func": "0-fold SNPs",
        "d_neut": "4-fold divergence",
        "p_neut": "4-fold SNPs",
    }
    handles = {}
    for axes, block in zip(panels, blocks, strict=True):
        rows = table[table["block"] == block]
        place = rows["term"].map(names.index)
        handles["planted"] = axes.vlines(
            rows["truth"], place - 0.35, place + 0.35, color="black", linewidth=1.2
        )
        for rates, own in rows.groupby("neutral_rates"):
            y = place[own.index] + (0.14 if rates == "shared" else -0.14)
            handles[f"{_LABELS[rates]}, 95% interval"] = axes.errorbar(
                own["estimate"],
                y,
                xerr=Z_95 * own["se"],
                fmt="o",
                markersize=3.5,
                color=_COLOURS[rates],
            )
        axes.set(title=titles[block], xlabel="slope")
    panels[0].set_yticks(range(len(names)), short_labels(names))
    panels[0].invert_yaxis()
    figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=3)
    return figure


@styled()
def simulations(summary: pd.DataFrame) -> Figure:
    """The paper's figure 2, and beside it the comparison of halves of its supplement."""
    figure = Figure(figsize=(10, 5.8))
    titles = {
        "simple": "simple regression",
        "multiple": "multiple regression",
        "halves": "split in halves",
    }
    experiments = sorted(summary["beta_2"].unique(), reverse=True)
    grid = figure.subplots(len(experiments), 3, sharex=True, squeeze=False)
    for row, beta_2, letters in zip(grid, experiments, ("ABE", "CDF"), strict=False):
        for axes, letter, (method, title) in zip(row, letters, titles.items(), strict=True):
            chosen = summary[(summary["beta_2"] == beta_2) & (summary["method"] == method)]
            for (feature, own), colour in zip(
                chosen.groupby("feature"), (BLUE, ORANGE), strict=True
            ):
                axes.errorbar(
                    own["correlation"],
                    own["mean"],
                    2 * own["sd"],
                    fmt="o",
                    color=colour,
                    capsize=3,
                    label=f"{feature}: mean ± 2 SD",
                )
                if method != "halves":
                    axes.axhline(own["truth"].iloc[0], color=colour, linestyle="--", linewidth=0.9)
            if method == "halves":
                axes.axhline(0, color="black", linewidth=0.8)
            axes.set(
                title=f"{letter}  {title}, β₂ = {beta_2:g}",
                ylabel="ωa: upper minus lower half" if method == "halves" else "slope",
            )
            axes.set_xticks(chosen["correlation"].unique())
        row[1].sharey(row[0])
        row[0].autoscale()
    for axes in grid[-1]:
        axes.set_xlabel("correlation between the features")
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=2,
        title="dashed: true slopes",
    )
    return figure
