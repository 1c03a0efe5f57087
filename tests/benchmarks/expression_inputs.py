"""Inputs of the expression benchmarks."""

from dataclasses import replace

import numpy as np

from adaptrace.formats.newick import format_tree
from tests.unit.codon_data import random_tree
from tests.unit.expression_data import table_of


def study(folder, n_genes, n_species, seed):
    """Three replicates, and a marked clade of about a third of the species."""
    rng = np.random.default_rng(seed)
    tree = random_tree(rng, n_species, widest=2)
    marked = min(range(tree.root), key=lambda node: abs(len(tree.clade(node)) - tree.root / 3))
    tree = replace(
        tree,
        lengths=tuple(rng.exponential(0.1, len(tree.lengths)).tolist()),
        marks=tuple("1" * (node == marked) for node in range(len(tree.marks))),
    )
    files = {"matrix": folder / f"{n_species}.tsv", "tree": folder / f"{n_species}.nwk"}
    files["tree"].write_text(format_tree(tree))
    table = table_of(format_tree(tree), seed, rng.choice([0, 2, 20], n_genes), within=0.1)
    table.round(4).to_csv(files["matrix"], sep="\t")
    return files | {"transform": "none"}
