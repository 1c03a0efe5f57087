"""The figures of Bedford and Hartl (2009), drawn from result tables."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adaptrace.expression.panels import grid
from adaptrace.plotting import BLUE, GREEN, GREY, ORANGE, PALETTE, RED, short_labels, styled


def _by_condition(parameters: pd.DataFrame) -> pd.DataFrame:
    return parameters.pivot(index="condition", columns="parameter", values="estimate")


@styled()
def divergence(pairs: pd.DataFrame, parameters: pd.DataFrame) -> Figure:
    """Figure 2."""
    found = _by_condition(parameters)
    figure, panels = grid(found.index.tolist(), 4, (2.5, 2.2) if len(found) > 1 else (5, 3.4))
    x = np.linspace(0, pairs["distance"].max(), 200)[1:]
    for axes, (name, own) in zip(panels, found.iterrows(), strict=False):
        points = pairs[pairs["condition"] == name]
        axes.plot(points["distance"], points["variance"], "o", color=BLUE, ms=3, alpha=0.7)
        if np.isnan(own["equilibrium_variance"]):
            curve = own["sigma"] ** 2 * x / 2
        else:
            curve = -own["equilibrium_variance"] * np.expm1(
                -np.nan_to_num(own["lambda"], nan=np.inf) * x
            )
        axes.plot(x, curve, "--", color="black", lw=1)
        axes.set(ylim=(0, 1.1 * pairs["variance"].max()), xlim=(0, None))
    figure.supxlabel("Distance between two species", size=9)
    figure.supylabel("Pairwise variance;\ndrift alone would reach 1", size=9)
    return figure


@styled()
def fitness(parameters: pd.DataFrame) -> Figure:
    """Figure 3."""
    found, z = (
        parameters[parameters["parameter"] == "ns"].dropna(subset="estimate"),
        np.linspace(-2, 2, 101),
    )
    figure, panels = grid(
        ["The fitness landscape"][: len(found)],
        1,
        (6.5, 3.4),
        "Divergence does not level off, so there is no landscape.",
    )
    for axes in panels:
        for number, (row, name) in enumerate(
            zip(found.itertuples(), short_labels(found["condition"].tolist()), strict=True)
        ):
            colour, style = (
                PALETTE[number % len(PALETTE)],
                ("-", "--", ":")[number // len(PALETTE) % 3],
            )
            axes.plot(z, -row.estimate * z**2, style, color=colour, label=name)
            axes.fill_between(z, -row.low * z**2, -row.high * z**2, color=colour, alpha=0.15, lw=0)
        axes.set(
            xlabel="Distance from the optimum, in standard deviations among genes", ylabel="Ns"
        )
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), ncols=-(-len(found) // 14))
    return figure


@styled()
def windows(table: pd.DataFrame) -> Figure:
    """Figure 4."""
    titles = {"sigma": "Drift, sigma", "equilibrium_variance": "Equilibrium variance"}
    figure, panels = grid(
        list(titles.values())[: len(table)], 2, (4.4, 3), "Sliding windows need `protein_rates`."
    )
    for axes, key in zip(panels, titles, strict=False):
        groups = table[table["parameter"] == key].replace(np.inf, np.nan).groupby("condition")
        for number, (name, own) in enumerate(groups):
            colour = PALETTE[number % len(PALETTE)]
            axes.plot(
                own["rank"], own["estimate"], color=colour, label=short_labels([str(name)])[0]
            )
            axes.fill_between(own["rank"], own["low"], own["high"], color=colour, alpha=0.15, lw=0)
        axes.set_xlabel("Rank of the protein's rate, from slow to fast")
    if panels:
        panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


@styled()
def paths(table: pd.DataFrame) -> Figure:
    """Figure 1."""
    groups = table.groupby(["sigma", "lambda"])
    figure, panels = grid(
        [f"sigma {sigma:g}, lambda {pull:g}" for sigma, pull in groups.groups], 2, (3.8, 2.2)
    )
    for axes, (_, own) in zip(panels, groups, strict=True):
        for (_, path), colour in zip(own.groupby("path"), (BLUE, ORANGE, GREEN), strict=True):
            axes.plot(path["time"], path["value"], color=colour, lw=0.9)
        axes.set(
            ylim=1.05 * table["value"].abs().max() * np.array([-1, 1]),
            xlabel="Time",
            ylabel="Expression",
        )
    return figure


@styled()
def simulations(equilibrium: pd.DataFrame, recovery: pd.DataFrame) -> Figure:
    figure, (left, right) = grid(
        ["Mutations that fix one at a time", "The effect of standardising"], 2, (4.4, 3.2)
    )
    own = recovery[recovery["parameter"] == "equilibrium_variance"]
    variance = own["truth"].iloc[0]
    for (name, shares), colour in zip(equilibrium.groupby("mutation"), (BLUE, RED), strict=True):
        step, mean = shares["value"].diff().min(), shares["value"] @ shares["share"]
        left.bar(
            shares["value"],
            shares["share"] / step,
            step,
            color=colour,
            alpha=0.5,
            label=str(name).replace("_", " "),
        )
        z = mean + np.linspace(-2.2, 2.2, 100)
        left.plot(
            z,
            np.exp(-((z - mean) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance),
            color="black",
            lw=1,
        )
    left.set(
        xlabel="Expression; the lines have the model's variance", ylabel="Density", ylim=(0, 0.95)
    )
    left.legend(loc="upper left")
    for (scale, rows), colour in zip(own.groupby("scale"), (GREY, BLUE), strict=True):
        right.plot(rows["optimum_variance"], rows["mean"], "o-", color=colour, label=str(scale))
    right.set(
        xlabel="Variance of the genes' optima",
        ylabel="Estimated equilibrium variance",
        ylim=(0, None),
    )
    right.legend()
    return figure
