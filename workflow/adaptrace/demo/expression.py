"""Expression of some of a study's genes in ten species, two organs and both sexes.

Adaptive genes shift in the liver only, and are constrained in the brain.
"""

from collections.abc import Mapping
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.demo.alignments import TREE
from adaptrace.demo.genes import gene_names
from adaptrace.demo.settings import Settings
from adaptrace.expression.phylogeny import Phylogeny
from adaptrace.expression.simulate import evolve
from adaptrace.formats.tables import write_table

_SELECTION = ("adaptive", *["constrained"] * 7, *["neutral"] * 2)
_ALPHA, _SHIFT, _REPLICATES = 5.0, 12.0, 3
_SD_OF_SPECIES, _SD_OF_REPLICATES = 0.4, 0.06  # on the log2 scale


def write_expression(settings: Settings, seed: int, paths: Mapping[str, Path | str]) -> None:
    """`paths` has the keys of the step `simulate_expression`."""
    phylogeny, rng = Phylogeny.of(TREE, TREE.tips), np.random.default_rng([seed, 0, 0, 1])
    genes = gene_names(settings.expressed)
    selection = np.resize(_SELECTION, len(genes))
    is_shifted = phylogeny.below[phylogeny.tree.marks.index("1")]
    columns, level = {"gene": np.array(genes)}, rng.normal(10, 1.2, len(genes))
    for organ in ("brain", "liver"):
        shifts = (
            _SHIFT
            * rng.choice([-1, 1], len(genes))
            * (selection == "adaptive")
            * (organ == "liver")
        )
        values = evolve(phylogeny, _ALPHA * (selection != "neutral"), rng) + np.outer(
            is_shifted, shifts
        )
        values = level + rng.normal(0, 0.8, len(genes)) + _SD_OF_SPECIES * values
        for sex, (species, own), replicate in product(
            "FM", zip(phylogeny.species, values, strict=True), range(1, _REPLICATES + 1)
        ):
            columns[f"{sex}_{organ}_{species}_{replicate}"] = (
                2 ** rng.normal(own, _SD_OF_REPLICATES)
            ).round(2)
    write_table(pd.DataFrame(columns), paths["matrix"])
    write_table(pd.DataFrame({"gene": genes, "selection": selection}), paths["expression_truth"])
