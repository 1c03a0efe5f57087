"""Expression of some of a study's genes in three organs of ten species."""

from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.demo.alignments import TREE
from adaptrace.demo.selection import SHIFTING_ORGANS, planted_genes
from adaptrace.demo.settings import Settings
from adaptrace.expression.phylogeny import Phylogeny
from adaptrace.expression.simulate import evolve
from adaptrace.formats.tables import write_table

_ALPHA, _SHIFT, _REPLICATES = 5.0, 12.0, 3
_SD_OF_ORGANS, _SD_OF_SPECIES, _SD_OF_REPLICATES = 0.4, 0.4, 0.06  # on the log2 scale


def expression_matrix(
    genes: pd.DataFrame, organs: Iterable[str], rng: np.random.Generator
) -> pd.DataFrame:
    """`genes` are planted ones, with a column for each organ that says whether they shift there."""
    phylogeny = Phylogeny.of(TREE, TREE.tips)
    is_shifted = phylogeny.below[phylogeny.tree.marks.index("1")]
    columns, level = {"gene": genes["gene"]}, 7 + np.log2(genes["expression"].to_numpy())
    for organ in organs:
        shifts = _SHIFT * rng.choice([-1, 1], len(genes)) * genes[organ].to_numpy()
        values = evolve(phylogeny, _ALPHA * ~genes["is_neutral"].to_numpy(), rng)
        values += np.outer(is_shifted, shifts)
        values = level + rng.normal(0, _SD_OF_ORGANS, len(genes)) + _SD_OF_SPECIES * values
        for (species, own), replicate in product(
            zip(phylogeny.species, values, strict=True), range(1, _REPLICATES + 1)
        ):
            drawn = 2 ** rng.normal(own, _SD_OF_REPLICATES)
            columns[f"{organ}_{species}_{replicate}"] = drawn.round(2)
    return pd.DataFrame(columns)


def write_expression(settings: Settings, seed: int, paths: Mapping[str, Path | str]) -> None:
    """`paths` has the keys of the step `simulate_expression`."""
    genes = planted_genes(settings, seed)[: settings.expressed].assign(brain=False)
    rng = np.random.default_rng([seed, 0, 0, 1])
    write_table(expression_matrix(genes, ("brain", *SHIFTING_ORGANS), rng), paths["matrix"])
    selection = np.select(
        [genes["liver"] & genes["testis"], genes["liver"], genes["testis"], genes["is_neutral"]],
        ["shifts_in_both", "shifts_in_liver", "shifts_in_testis", "neutral"],
        "constrained",
    )
    write_table(genes[["gene"]].assign(selection=selection), paths["expression_truth"])
