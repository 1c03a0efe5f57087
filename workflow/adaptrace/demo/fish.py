"""The files of a study of 25 fish: orthogroups, CDS or genomes, and read counts."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from Bio.Seq import reverse_complement
from numpy.typing import NDArray

from adaptrace.array_types import Floats, Integers
from adaptrace.demo.fish_genes import (
    BELOW,
    COLD,
    SPECIES,
    TREE,
    evolve_family,
    mutated,
    random_codons,
)
from adaptrace.expression.phylogeny import Phylogeny
from adaptrace.expression.simulate import evolve
from adaptrace.formats.files import zip_writer
from adaptrace.formats.newick import format_tree
from adaptrace.formats.tables import format_table, write_results

IS_COLD = BELOW[COLD].any(axis=0)
REPLICATES = 3
_WITH_GENOMES = ("fish_A", "fish_L", "fish_Y")
_ON_CODONS = ("positive", "relaxed", *["none"] * 8)
_ON_EXPRESSION = (*["constrained"] * 4, *["neutral"] * 4, "adaptive")
_MISSING, _DUPLICATED, _BROKEN, _TWO_ISOFORMS = 0.06, 0.04, 0.01, 0.2  # shares of genes
_ALPHA, _SHIFT = 4.0, 6.0  # the shift is in standard deviations of species
_SD_OF_SPECIES, _SD_OF_REPLICATES = 0.4, 0.1  # on the log2 scale


class _Gene(NamedTuple):
    group: int
    gene: str
    role: str  # ortholog, paralog, frameshift or internal_stop
    isoforms: list[str]  # the longest first


def write_fish(n_groups: int, seed: int, paths: Mapping[str, Path | str]) -> None:
    """`paths` has the keys of the step `simulate_fish`."""
    groups = [f"OG{number:07}" for number in range(n_groups)]
    on_codons, on_expression = (np.resize(own, n_groups) for own in (_ON_CODONS, _ON_EXPRESSION))
    genes: dict[str, list[_Gene]] = {species: [] for species in SPECIES}
    for number, selection in enumerate(on_codons):
        _add_family(genes, number, selection, np.random.default_rng([seed, 25, 1 + number]))
    rng = np.random.default_rng([seed, 25, 0])
    levels = expression_levels(on_expression, rng)
    depths = 2 ** rng.uniform(-1, 1, len(SPECIES)) * np.where(IS_COLD, 2, 1)
    files: dict[str, dict[str, str]] = {
        key: {} for key in ("cds", "genomes", "annotations", "counts")
    }
    for (species, own), level, depth in zip(genes.items(), levels, depths, strict=True):
        files["counts"][f"{species}.tsv"] = _count_table(own, level, depth, rng)
        if species in _WITH_GENOMES:
            genome, annotation = _genome(own, rng)
            files["genomes"][f"{species}.fa"] = genome
            files["annotations"][f"{species}.gff3"] = annotation
        else:
            files["cds"][f"{species}.cds.fa"] = "".join(
                f">{gene.gene}.t{number} cds gene:{gene.gene}\n{cds}\n"
                for gene in own
                for number, cds in enumerate(gene.isoforms, 1)
            )
    for key, texts in files.items():
        with zip_writer(paths[key]) as add:
            for name, text in texts.items():
                add(name, text)
    truth = pd.DataFrame(
        [(groups[g.group], name, g.gene, g.role) for name, own in genes.items() for g in own],
        columns=["orthogroup", "species", "gene", "role"],
    )
    cells = truth.groupby(["orthogroup", "species"])["gene"].agg(", ".join).unstack(fill_value="")
    results = {
        "orthogroups": cells.rename_axis("Orthogroup").reset_index(),
        "tree": format_tree(TREE) + "\n",
        "selected_genes": pd.DataFrame({"gene": groups, "selection": on_codons}),
        "expression_truth": pd.DataFrame({"gene": groups, "selection": on_expression}),
        "true_genes": truth,
        "summary": f"Simulated {len(truth):,} genes of {len(SPECIES)} fish in {n_groups:,} "
        f"orthogroups. On {len(COLD)} lineages, {(on_codons == 'positive').sum():,} groups are "
        f"under positive selection, and {(on_expression == 'adaptive').sum():,} shift in "
        "expression.\n",
    }
    write_results(results, paths)


def _add_family(
    genes: dict[str, list[_Gene]], group: int, selection: str, rng: np.random.Generator
) -> None:
    for species, codons in zip(SPECIES, evolve_family(selection, rng).annotated, strict=True):
        if rng.random() < _MISSING:
            continue
        cds, middle = codons.tobytes().decode(), 3 * (len(codons) // 2)
        copies = {"ortholog": [cds, cds[:middle]][: 1 + (rng.random() < _TWO_ISOFORMS)]}
        if rng.random() < _BROKEN:
            role, extra = [("frameshift", "C"), ("internal_stop", "TAG")][rng.integers(2)]
            copies = {role: [cds[:middle] + extra + cds[middle:]]}
        elif rng.random() < _DUPLICATED:
            longer = np.vstack([mutated(codons, 0.15, rng), random_codons(4, rng)])
            copies["paralog"] = [longer[rng.integers(9) :].tobytes().decode()]
        for role in rng.permutation(list(copies)).tolist():
            name = f"{species[-1]}g{len(genes[species]) + 1:06}"
            genes[species].append(_Gene(group, name, role, [own + "TAA" for own in copies[role]]))


def expression_levels(selection: NDArray[np.str_], rng: np.random.Generator) -> Floats:
    """(species, groups): log2 of the reads per kilobase at a depth of 1."""
    phylogeny = Phylogeny.of(TREE, SPECIES)
    values = evolve(phylogeny, _ALPHA * (selection != "neutral"), rng)
    values = values[[phylogeny.species.index(species) for species in SPECIES]]
    shifts = _SHIFT * rng.choice([-1, 1], len(selection)) * (selection == "adaptive")
    return rng.normal(9, 1.5, len(selection)) + _SD_OF_SPECIES * (
        values + np.outer(IS_COLD, shifts)
    )


def read_counts(
    levels: Floats, lengths: Floats, depth: float, rng: np.random.Generator
) -> Integers:
    """(genes, replicates) of one species. Its libraries differ in depth too."""
    rates = 2 ** rng.normal(levels[:, None], _SD_OF_REPLICATES, (len(levels), REPLICATES))
    return rng.poisson(rates * lengths[:, None] / 1000 * depth * rng.uniform(0.8, 1.25, REPLICATES))


def _count_table(genes: list[_Gene], levels: Floats, depth: float, rng: np.random.Generator) -> str:
    lengths = np.array([len(gene.isoforms[0]) for gene in genes], float)
    own = levels[[gene.group for gene in genes]] - [2 * (gene.role == "paralog") for gene in genes]
    table = pd.DataFrame(read_counts(own, lengths, depth, rng))
    table = table.rename(columns=lambda number: f"liver_R{number + 1}")
    table.insert(0, "gene", [gene.gene for gene in genes])
    return format_table(table)


def _genome(genes: list[_Gene], rng: np.random.Generator) -> tuple[str, str]:
    """FASTA and GFF3. Each isoform has two exons of its own, and every other gene is reversed."""
    parts, rows, end = [], ["##gff-version 3"], 0
    for number, gene in enumerate(genes):
        strand, start, features = "+-"[number % 2], end, []
        for isoform, cds in enumerate(gene.isoforms, 1):
            name, cut = f"{gene.gene}.t{isoform}", int(rng.integers(1, len(cds)))
            exons = [(cds[:cut], 0), (cds[cut:], -cut % 3)]
            features.append(
                ("mRNA", end, end + len(cds) + 120, ".", f"ID={name};Parent={gene.gene}")
            )
            for exon, phase in exons if strand == "+" else exons[::-1]:
                features.append(("CDS", end, end + len(exon), str(phase), f"Parent={name}"))
                parts.append(exon if strand == "+" else reverse_complement(exon))
                parts.append(random_codons(20, rng).tobytes().decode().lower())
                end += len(exon) + 60
        rows += [
            f"chr1\tsimulated\t{kind}\t{low + 1}\t{high}\t.\t{strand}\t{frame}\t{attributes}"
            for kind, low, high, frame, attributes in [
                ("gene", start, end, ".", f"ID={gene.gene}"),
                *features,
            ]
        ]
    return f">chr1\n{''.join(parts)}\n", "\n".join(rows) + "\n"
