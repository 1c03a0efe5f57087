"""Substitutions, SNPs and the flaws of real data on one simulated contig."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptrace.demo.genes import Layout
from adaptrace.demo.settings import Settings
from adaptrace.formats.sites import COUNT_COLUMNS
from adaptrace.genetics.codes import LETTERS, Bytes
from adaptrace.genetics.intervals import Intervals, Keys

UNCHANGED, DIVERGENT, COMMON, RARE = range(4)
_RARE_PER_COMMON = 4.5  # what a neutral spectrum gives for about 36 alleles
_FIXED_FOR_ALT = 0.1  # substitutions that the reference individual happens to lack
_FLAW_LENGTH = 300


class Variants(NamedTuple):
    positions: Keys
    alt: Bytes
    alt_copies: Keys


class Variation(NamedTuple):
    ancestor: Bytes  # letters, with Ensembl's lower case and dots
    population: Variants
    outgroup: Variants
    callable: Intervals
    counts: pd.DataFrame  # per gene, at the sites that a careful analysis keeps


def flawed(length: int, share: float, rng: np.random.Generator) -> np.ndarray:
    return np.repeat(rng.random(length // _FLAW_LENGTH + 1) < share, _FLAW_LENGTH)[:length]


def draw_states(
    genes: pd.DataFrame, layout: Layout, settings: Settings, rng: np.random.Generator
) -> Bytes:
    """One draw per site, so that none is both divergent and polymorphic, as in real data."""

    def draw(size: int, q: np.ndarray | float, p: np.ndarray | float) -> Bytes:
        luck = rng.random(size, np.float32)
        below = sum(
            (luck < edge).view(np.uint8) for edge in (q, q + p, q + p * (1 + _RARE_PER_COMMON))
        )
        return np.array([UNCHANGED, RARE, COMMON, DIVERGENT], np.uint8)[below]

    state = draw(
        len(layout.bases), settings.divergence / 2, settings.noncoding_snps / (1 + _RARE_PER_COMMON)
    )
    q, p = (
        np.where(
            layout.is_neutral,
            *(genes[f"{rate}_{kind}"].to_numpy()[layout.owners] for kind in ("neut", "func")),
        )
        for rate in "qp"
    )
    state[layout.positions] = draw(len(q), q, p)
    return state


def vary(
    genes: pd.DataFrame, layout: Layout, settings: Settings, rng: np.random.Generator
) -> Variation:
    length, n = len(layout.bases), 2 * settings.samples
    state = draw_states(genes, layout, settings, rng)
    changed = np.flatnonzero(state)
    n_derived = np.full(len(changed), n)
    for kind, copies in ((COMMON, np.arange(n // 2, n)), (RARE, np.arange(1, n // 2))):
        chosen = state[changed] == kind
        n_derived[chosen] = rng.choice(copies, chosen.sum(), p=1 / copies / (1 / copies).sum())
    reference_is_derived = rng.random(len(changed)) < np.minimum(n_derived / n, 1 - _FIXED_FOR_ALT)
    other = (layout.bases[changed] + rng.integers(1, 4, len(changed), np.uint8)) % 4
    alt_copies = np.where(reference_is_derived, n - n_derived, n_derived)

    uncallable, doubtful, unaligned = (flawed(length, share, rng) for share in (0.05, 0.02, 0.01))
    ancestor = LETTERS[layout.bases]
    ancestor[changed[reference_is_derived]] = LETTERS[other[reference_is_derived]]
    ancestor[doubtful] = LETTERS[rng.integers(0, 4, doubtful.sum())] | 0x20
    ancestor[unaligned] = ord(".")
    seen = (alt_copies > 0) & ~uncallable[changed]
    edges = np.flatnonzero(np.diff(~uncallable, prepend=False, append=False))

    kept = ~(uncallable | doubtful | unaligned)[layout.positions]
    counts = [
        np.bincount(
            layout.owners[kept & (layout.is_neutral == neutral) & chosen], minlength=len(genes)
        )
        for neutral in (False, True)
        for chosen in (kept, *(state[layout.positions] == kind for kind in (DIVERGENT, COMMON)))
    ]
    return Variation(
        ancestor,
        Variants(changed[seen], other[seen], alt_copies[seen]),
        Variants(
            changed[reference_is_derived],
            other[reference_is_derived],
            np.full(reference_is_derived.sum(), 2),
        ),
        Intervals(edges[::2], edges[1::2]),
        pd.DataFrame(dict(zip(COUNT_COLUMNS, counts, strict=True)), genes.index),
    )
