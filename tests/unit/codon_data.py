"""Small simulated genes for the tests of the codon models."""

import numpy as np

from adaptrace.codon.codons import Process, codon_frequencies, symbols_of
from adaptrace.codon.search import Search
from adaptrace.codon.simulate import Evolver, even_process
from adaptrace.formats.newick import parse_trees
from adaptrace.stats.simd import Workspace

SPECIES = "(((a,b)#1,(c,d)),((e,f),g),h);"


def tree_of(newick):
    return parse_trees(newick, "a test")[0]


def marked(tree):
    return frozenset(branch for branch, mark in enumerate(tree.marks) if mark)


def random_tree(rng, n_tips, widest=3):
    parts = [f"t{number}" for number in range(n_tips)]
    while len(parts) > 3:
        rng.shuffle(parts)
        n = min(rng.integers(2, widest + 1), len(parts) - 2)
        parts[:n] = [f"({','.join(parts[:n])})"]
    return tree_of(f"({','.join(parts)});")


def evolve(tree, seed, n_codons=100, length=0.2, omega2=None, share=0.2, on=None):
    """Each tip's sequence. With `omega2`, a share of sites has it on the marked branches."""
    rng = np.random.default_rng(seed)
    omegas = np.tile(rng.choice([0.1, 0.1, 1.0], n_codons), (tree.n_branches, 1))
    if omega2:
        omegas[list(on or marked(tree)), : int(share * n_codons)] = omega2
    process = even_process()
    lengths = np.full(tree.n_branches, length / process.rate(2.0, 0.4))
    letters = Evolver(tree, lengths, process, 2.0).evolve(omegas, rng)
    return {tip: row.tobytes().decode() for tip, row in zip(tree.tips, letters, strict=True)}


def awkward_gene(seed):
    """A random tree, gene and foreground, with any length of branch and strength of selection."""
    rng = np.random.default_rng(seed)
    tree = random_tree(rng, int(rng.integers(4, 11)), 2)
    kind, n = rng.choice(["one", "clade", "several", "long", "short"]), tree.n_branches
    foreground = [branch := int(rng.integers(n))]
    if kind == "clade":
        foreground = tree.clade(int(rng.choice([node for node in range(n) if tree.children[node]])))
    if kind == "several":
        foreground = rng.choice(n, 3, replace=False).tolist()
    lengths = rng.exponential(rng.choice([0.02, 0.1, 0.4, 1.0]), n)
    if kind in ("long", "short"):
        lengths[branch] = rng.uniform(1.5, 6) if kind == "long" else 0.005
    choices = ([60, 150, 300], [0, 1, 1, 4, 30], [0.05, 0.2, 0.6])
    n_codons, omega2, share = (rng.choice(own) for own in choices)
    classes = [[0.02, 0.02, 0.1, 0.3, 1], [0.05, 0.05, 0.05, 0.2, 0.2], [0.2, 0.6, 1, 1, 2.5]]
    omegas = np.tile(rng.choice(classes[rng.integers(3)], n_codons), (n, 1))
    if omega2:
        omegas[foreground, : int(share * n_codons)] = omega2
    process = even_process()
    letters = Evolver(tree, lengths / process.rate(2.0, 0.3), process, 2.0).evolve(omegas, rng)
    sequences = {tip: row.tobytes().decode() for tip, row in zip(tree.tips, letters, strict=True)}
    return tree, sequences, frozenset(foreground)


def symbols_from(tree, sequences):
    return symbols_of(np.array([list(sequences[tip].encode()) for tip in tree.tips], np.uint8))


def search_of(tree, sequences, frequencies="F3x4", code=1, random_starts=0):
    symbols = symbols_from(tree, sequences)
    process = Process(codon_frequencies(symbols, frequencies, code), code)
    return Search(tree, symbols, process, Workspace(), random_starts)


def with_codon(sequence, site, codon):
    """`site` counts from 1."""
    return sequence[: 3 * site - 3] + codon + sequence[3 * site - 3 + len(codon) :]


def fasta(sequences):
    return "".join(f">{name}\n{sequence}\n" for name, sequence in sequences.items())


def write_scan(folder, genes, newick=SPECIES):
    """The arguments of a scan. A gene is its sequences, or its file's text."""
    (folder / "genes").mkdir(parents=True)
    for name, gene in genes.items():
        (folder / "genes" / f"{name}.fa").write_text(gene if isinstance(gene, str) else fasta(gene))
    (folder / "species.nwk").write_text(newick)
    return {"alignments": folder / "genes", "tree": folder / "species.nwk"}
