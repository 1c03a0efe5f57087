"""Genes of 25 fish as annotations give them: with indels, and some with a wrong exon."""

from functools import cache
from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Mask
from adaptrace.codon.simulate import Evolver, even_process
from adaptrace.formats.newick import one_tree
from adaptrace.genetics.codes import (
    BASE_OF,
    LETTERS_OF_CODON,
    PLACE_VALUES,
    STOP,
    Bytes,
    amino_acids,
)

# Four lineages have moved to the cold. Lengths are in synonymous substitutions per such site.
TREE = one_tree(
    "((((fish_A#1:.06,fish_B:.06):.04,(fish_C:.03,fish_D:.03):.07):.06,"
    "((fish_E:.02,fish_F:.02):.06,fish_G:.08):.08):.04,"
    "((((fish_H:.02,fish_I:.02)#1:.06,fish_J:.08):.05,(fish_K:.05,fish_L:.05):.08):.04,"
    "(((fish_M#1:.05,fish_N:.05):.04,(fish_O:.04,fish_P:.04):.05):.05,"
    "((((fish_Q:.01,fish_R:.01):.02,fish_S:.03):.06,fish_T:.09):.03,"
    "(((fish_U:.02,fish_V:.02)#1:.05,fish_W:.07):.03,(fish_X:.04,fish_Y:.04):.06):.02):.02):.03"
    "):.03);",
    "the tree of the fish",
)
SPECIES = list(TREE.tips)
COLD = [node for node, mark in enumerate(TREE.marks) if mark]
BELOW = np.array([np.isin(list(TREE.tips.values()), TREE.clade(n)) for n in range(TREE.n_branches)])
MISANNOTATED = 0.1  # of sequences
_KAPPA = 3.0
_INDELS, _INDEL_CODONS = 0.02, 3  # per codon and unit of branch length; their mean size
_SENSE = LETTERS_OF_CODON[amino_acids(1) != STOP]


class Family(NamedTuple):
    """Each species' codons (n, 3)."""

    annotated: list[Bytes]
    is_foreign: list[Mask]  # where they are no part of the true gene
    true_alignment: Bytes  # (species, columns, 3), before any misannotation


@cache
def _evolver() -> Evolver:
    process = even_process()
    return Evolver(
        TREE, 3 * np.array(TREE.lengths[:-1]) / process.rate(_KAPPA, 1.0), process, _KAPPA
    )


def random_codons(n: int, rng: np.random.Generator) -> Bytes:
    codons: Bytes = _SENSE[rng.integers(len(_SENSE), size=n)]
    return codons


def mutated(codons: Bytes, share: float, rng: np.random.Generator) -> Bytes:
    """With this share of the bases drawn anew, and no stop codon."""
    drawn = random_codons(len(codons), rng)
    return _without_stops(np.where(rng.random(codons.shape) < share, drawn, codons), rng)


def _without_stops(codons: Bytes, rng: np.random.Generator) -> Bytes:
    is_stop = amino_acids(1)[BASE_OF[codons] @ PLACE_VALUES] == STOP
    return np.where(is_stop[:, None], random_codons(len(codons), rng), codons)


def evolve_family(
    selection: str, rng: np.random.Generator, misannotated: float = MISANNOTATED
) -> Family:
    """`selection` is what the cold lineages undergo: `positive`, `relaxed` or `none`."""
    n_columns = int(np.clip(rng.lognormal(np.log(380), 0.4), 120, 1500))
    of_sites = rng.choice([0.02, 0.2, 1.0], n_columns, p=[0.55, 0.3, 0.15])
    omegas = np.tile(of_sites, (TREE.n_branches, 1))
    if selection == "positive":
        omegas[np.ix_(np.array(COLD), np.flatnonzero(rng.random(n_columns) < 0.1))] = 8.0
    elif selection == "relaxed":
        omegas[COLD] = 1.0
    letters = _evolver().evolve(omegas, rng).reshape(len(SPECIES), n_columns, 3)
    for branch, length in enumerate(TREE.lengths[:-1]):
        for start in rng.integers(n_columns, size=rng.poisson(_INDELS * length * n_columns)):
            # An insertion is a run of columns that all other species lack.
            lacking = BELOW[branch] ^ (rng.random() < 0.5)
            letters[lacking, start : start + rng.geometric(1 / _INDEL_CODONS)] = ord("-")
    columns = [np.flatnonzero(row[:, 0] != ord("-")) for row in letters]
    annotated = [row[own] for row, own in zip(letters, columns, strict=True)]
    is_foreign = [np.zeros(len(own), bool) for own in annotated]
    for row in np.flatnonzero(rng.random(len(SPECIES)) < misannotated):
        start, end, wrong = _wrong_exon(annotated[row], rng)
        # Annotations are copied between relatives, with their errors.
        is_shared = rng.random() < 0.2
        relatives = BELOW[TREE.parents[TREE.tips[SPECIES[row]]]]
        for own in np.flatnonzero(relatives) if is_shared and relatives.sum() == 2 else [row]:
            codons, flags = annotated[own], is_foreign[own]
            annotated[own] = np.vstack([codons[:start], mutated(wrong, 0.03, rng), codons[end:]])
            is_foreign[own] = np.hstack([flags[:start], np.ones(len(wrong), bool), flags[end:]])
    return Family(annotated, is_foreign, letters)


def _wrong_exon(codons: Bytes, rng: np.random.Generator) -> tuple[int, int, Bytes]:
    """A span of the codons, and what the annotation has in its place."""
    size = int(rng.integers(5, min(50, len(codons) // 3)))
    start = int(rng.integers(len(codons) - size))
    other = random_codons(int(size * rng.uniform(0.5, 1.5)), rng)
    shifted = np.roll(codons[start : start + size].ravel(), 1).reshape(-1, 3)
    errors = {
        "other exon": (start, start + size, other),
        "other first exon": (0, size, other),
        "other last exon": (len(codons) - size, len(codons), other),
        "other frame": (start, start + size, shifted),
        "retained intron": (start, start, other),
        "skipped exon": (start, start + size, other[:0]),
    }
    return list(errors.values())[rng.integers(len(errors))]
