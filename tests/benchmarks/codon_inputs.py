"""Inputs of the branch-site benchmarks."""

from dataclasses import replace

import numpy as np

import adaptrace
from adaptrace.codon.foregrounds import branches_of, design_of, restricted
from adaptrace.codon.prepare import prepare
from adaptrace.codon.settings import Settings
from adaptrace.codon.simulate import balanced_tree
from adaptrace.formats.gene_files import gene_files
from adaptrace.formats.newick import format_tree, read_tree
from adaptrace.settings import existing_files
from tests import peers
from tests.locations import PRIMATES
from tests.unit.codon_data import evolve, fasta, random_tree, tree_of


def _marked(tree, branches):
    return replace(tree, marks=tuple("1" * (node in branches) for node in range(len(tree.marks))))


def _write_gene(folder, tree, codons, length, seed):
    name = f"{len(tree.tips)}x{codons}"
    files = {"alignments": folder / f"{name}.fa", "tree": folder / f"{name}.nwk"}
    files["alignments"].write_text(fasta(evolve(tree, seed, codons, length, omega2=4, share=0.1)))
    files["tree"].write_text(format_tree(tree))
    return files


def simulated_gene(folder, taxa, codons, seed):
    tree = balanced_tree(taxa)
    central = [node for node in range(tree.root) if len(tree.clade(node)) == taxa - 1]
    return _write_gene(folder, _marked(tree, central), codons, 0.3, seed)


def random_gene(folder, taxa, codons, seed):
    tree = random_tree(np.random.default_rng(seed), taxa, widest=2)
    return _write_gene(folder, _marked(tree, [tree.root - 1]), codons, 0.05, seed)


def simulated_scan(folder, genes, seed):
    paths = adaptrace.simulate(folder, genes=genes, annotated=20, alignments=genes, seed=seed)
    return {key: paths[key] for key in ("alignments", "tree")}


def primate_genes(folder, n, seed):
    """Drawn from every second gene of the archive: the search was tuned on the others."""
    genes, sets = list(gene_files(existing_files(PRIMATES["alignments"], folder)))[1::2], {}
    for number in np.random.default_rng(seed).choice(len(genes), n, replace=False):
        path = folder / f"{genes[number].gene[:15]}.fa"
        path.write_bytes(genes[number].content)
        sets[f"Primate {path.stem}"] = PRIMATES | {"alignments": path}
    return sets


def for_peers(files, folder, fitted_tree=None):
    """Write a gene on its pruned tree, with the lengths of `fitted_tree` if there is one.

    Returns its number of taxa.
    """
    design = design_of(read_tree(files["tree"]), Settings())
    data = prepare(files["alignments"].read_bytes(), design, Settings())
    foreground = branches_of(restricted(design.found["marked"], data.made_of, Settings())[0])
    lengths = tree_of(fitted_tree).lengths if fitted_tree else (np.nan,) * len(data.tree.lengths)
    names = tuple(name and f"n{node}" for node, name in enumerate(data.tree.names))
    tree = replace(_marked(data.tree, foreground), names=names, lengths=lengths)
    sequences = [row.tobytes().decode() for row in data.letters]
    peers.write_inputs(folder, list(tree.tips), sequences, format_tree(tree))
    return len(sequences)
