"""The figure of an `orthologs` result."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from adaptrace.plotting import BLUE, GREY, PALETTE, say, short_labels, styled

_FATES = {
    "used": BLUE,
    "paralog": PALETTE[5],
    "group_skipped": GREY,
    "unalignable": PALETTE[4],
    "bad_cds": PALETTE[3],
    "not_found": PALETTE[0],
}


@styled()
def overview(groups: pd.DataFrame, species: pd.DataFrame) -> Figure:
    """A species with a poor annotation or a shallow library stands out in the upper row."""
    height = min(1.2 + 0.15 * len(species), 40)
    figure = Figure(figsize=(10, height + 2.6))
    upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=[height, 2.4])[:, 0]
    fates, masked, reads = upper.subplots(1, 3, sharey=True, width_ratios=[2, 1, 1])
    rows, left = np.arange(len(species)), np.zeros(len(species))
    for fate, colour in _FATES.items():
        fates.barh(rows, species[fate], left=left, color=colour, label=fate.replace("_", " "))
        left = left + species[fate].to_numpy()
    fates.set_yticks(rows, short_labels(species["species"].tolist()), fontsize=8)
    fates.set(title="A  What became of the genes", xlabel="genes", ylim=(len(species) - 0.4, -0.6))
    fates.set_xlim(0, 1.02 * left.max())
    upper.legend(loc="outside lower left", ncols=len(_FATES), fontsize=8)
    _bars(masked, 100 * species["masked_share"], "B  Masking", "% of codons", "No sequences")
    _bars(
        reads, species["reads_per_sample"] / 1e6, "C  Depth", "million reads a sample", "No counts"
    )
    sizes, shares = lower.subplots(1, 2)
    used = groups["n_species"][groups["n_species"] > 0].value_counts()
    sizes.bar(used.index, used, color=BLUE)
    sizes.set(title="D  Species in each usable group", xlabel="species", ylabel="groups")
    sizes.xaxis.set_major_locator(MaxNLocator(integer=True))
    shares.set(title="E  Masking in each group", xlabel="% of codons", ylabel="groups")
    if groups["masked_share"].notna().any():
        shares.hist(100 * groups["masked_share"].dropna(), 30, color=BLUE)
    else:
        say(shares, "No alignments")
    return figure


def _bars(axes: Axes, values: "pd.Series[float]", title: str, unit: str, lack: str) -> None:
    axes.set(title=title, xlabel=unit)
    if values.notna().any():
        axes.barh(np.arange(len(values)), values.fillna(0), color=BLUE)
    else:
        say(axes, lack)
