"""Genes' expression beside the tree."""

import pandas as pd
from matplotlib.figure import Figure

from adaptrace.plotting import GREY, PALETTE, draw_tree, short_labels, styled, tree_rows, words_only

_MAX_LABELLED_TIPS = 60


@styled()
def genes(shown: pd.DataFrame) -> Figure:
    panels = shown.groupby("panel")
    if not len(panels):
        return words_only("There is no gene to draw.", (5, 1))
    n_tips = shown.loc[~shown["node"].isin(shown["parent_node"]), "node"].nunique()
    n_rows = -(-len(panels) // 2)
    figure = Figure(figsize=(10, n_rows * (0.9 + 0.16 * min(n_tips, _MAX_LABELLED_TIPS))))
    cells = figure.add_gridspec(n_rows, 4, width_ratios=[1, 2, 1, 2])
    for place, (_, rows) in enumerate(panels):
        nodes = rows.drop_duplicates("node")
        parents = (nodes["parent_node"] - 1).tolist()
        y, tips = tree_rows(parents)
        colours = [
            PALETTE[(regime - 1) % len(PALETTE)] if regime else GREY for regime in nodes["regime"]
        ]
        left, right = (
            figure.add_subplot(cells[place // 2, 2 * (place % 2) + side]) for side in (0, 1)
        )
        draw_tree(left, parents, nodes["depth"].tolist(), y, colours[:-1])
        values = rows.dropna(subset="value")
        own = values["node"] - 1
        right.scatter(
            values["value"], [y[n] for n in own], 14, [colours[n] for n in own], alpha=0.8, lw=0
        )
        tips = tips[:: -(-len(tips) // _MAX_LABELLED_TIPS)]
        right.set_yticks(
            [y[tip] for tip in tips], short_labels(nodes["species"].iloc[tips].tolist(), 16), size=8
        )
        right.set(ylim=left.get_ylim(), xlabel=nodes["note"].iloc[0])
        right.grid(axis="y", color="#EEEEEE")
        right.set_axisbelow(True)
        right.set_title(
            ", ".join(short_labels([nodes[key].iloc[0]], 16)[0] for key in ("gene", "condition"))
        )
    return figure
