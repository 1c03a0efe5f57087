"""Codon alignments of ten species for some of a study's genes, with selection on one branch.

A few of the genes also get population samples of three of the species.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from adaptrace.codon.simulate import Evolver, even_process
from adaptrace.demo.populations import LINEAGES, resequenced, sampled
from adaptrace.demo.selection import planted_genes
from adaptrace.demo.settings import Settings
from adaptrace.formats.files import write_text, zip_writer
from adaptrace.formats.newick import format_tree
from adaptrace.formats.tables import write_table
from adaptrace.gamma.experiments import write_alignments as write_loci
from adaptrace.gamma.study import Study
from adaptrace.genetics.trees import Tree

_KAPPA = 3.0
# (((A,B),(C,D)) #1,((E,F),G),((H,I),J)), in synonymous substitutions per synonymous site.
TREE = Tree(
    (2, 2, 6, 5, 5, 6, 17, 9, 9, 11, 11, 17, 14, 14, 16, 16, 17, -1),
    tuple(
        name and f"species_{name}"
        for name in [
            "A",
            "B",
            "",
            "C",
            "D",
            "",
            "",
            "E",
            "F",
            "",
            "G",
            "",
            "H",
            "I",
            "",
            "J",
            "",
            "",
        ]
    ),
    tuple(n / 100 for n in (4, 5, 4, 6, 5, 3, 12, 7, 6, 5, 12, 6, 5, 7, 6, 14, 8, np.nan)),
    tuple("1" if node == 6 else "" for node in range(18)),
)
_MAY_BE_MISSING = (1, 3, 5, 8)  # rows whose loss leaves the foreground as it is


def write_alignments(settings: Settings, seed: int, paths: Mapping[str, Path | str]) -> None:
    """`paths` has the keys of the step `simulate_alignments`."""
    process, tips = even_process(), list(TREE.tips)
    lengths = 3 * np.array(TREE.lengths[:-1]) / process.rate(_KAPPA, 1.0)
    evolver, foreground = Evolver(TREE, lengths, process, _KAPPA), TREE.marks.index("1")
    genes = planted_genes(settings, seed)[: settings.alignments][["gene", "selection", "codons"]]
    with_samples, loci = resequenced(genes, settings.resequenced), []
    sampled_rows = [tips.index(name) for name in LINEAGES.tips]
    with zip_writer(paths["alignments"]) as add:
        for number, (gene, selection, n_codons) in enumerate(genes.itertuples(index=False)):
            rng = np.random.default_rng([seed, 0, 1 + number])
            of_sites = rng.choice([0.02, 0.2, 1.0], n_codons, p=[0.55, 0.3, 0.15])
            omegas = np.tile(of_sites, (TREE.n_branches, 1))
            if selection == "positive":
                omegas[foreground, rng.random(n_codons) < 0.15] = 10.0
            elif selection == "relaxed":
                omegas[foreground] = 1.0
            letters = evolver.evolve(omegas, rng)
            if gene in with_samples:
                loci.append(sampled(gene, letters[sampled_rows], of_sites, _KAPPA, rng.spawn(1)[0]))
            start = 3 * rng.integers(n_codons)
            letters[rng.integers(len(tips)), start : start + 30] = ord("-")
            missing = rng.choice(_MAY_BE_MISSING) if rng.random() < 0.3 else None
            records = (
                f">{tip}_{gene}\n{letters[row].tobytes().decode()}\n"
                for row, tip in enumerate(tips)
                if row != missing
            )
            add(f"{gene}.fa", "".join(records))
    write_text(paths["tree"], format_tree(TREE) + "\n")
    write_loci(Study.of(LINEAGES, loci, 1), paths["loci"], np.random.default_rng([seed, 0, 0, 3]))
    write_table(genes[["gene", "selection"]], paths["selected_genes"])
