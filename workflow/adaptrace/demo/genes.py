"""The simulated genes: their features, the rates that follow from them, and their exons."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from adaptrace.demo.settings import Settings
from adaptrace.genetics import codes
from adaptrace.genetics.codes import Bytes
from adaptrace.genetics.intervals import Keys, ranges
from adaptrace.genetics.jukes_cantor import share_differing

GENES_PER_CONTIG = 1000
GENE_EFFECT_SD = 0.3

# Recombination raises diversity at both kinds of site and leaves adaptation alone. That is the
# case in which shared neutral rates find a slope that is not there.
TRUTH = pd.DataFrame(
    [
        ("expression", "log", 2.0, 0.25, -0.3, 0.0, 0.0),
        ("tau", "none", 0.5, 1.5, 0.8, 0.0, 0.0),
        ("recombination", "none", 2.5, 0.0, 0.15, 0.0, 0.15),
    ],
    columns=["term", "transform", "typical", "omega_a", "p_func", "d_neut", "p_neut"],
)
_BLOCKS = ["omega_a", "p_func", "d_neut", "p_neut"]
_START, _STOP = 0b00_11_10, 0b11_00_00  # ATG, TAA


def planted_slopes() -> pd.DataFrame:
    return TRUTH.melt(["term", "transform"], _BLOCKS, "block")[
        ["block", "term", "transform", "value"]
    ]


def gene_names(n: int) -> list[str]:
    return [f"gene{number:06d}" for number in range(1, n + 1)]


def draw_genes(settings: Settings, rng: np.random.Generator) -> pd.DataFrame:
    """A row per gene, with its features and its chances of a substitution and of a common SNP."""
    n = settings.genes
    n_x, n_autosomes = n // 20, max(2, n // GENES_PER_CONTIG)
    contigs = [f"chr{1 + i * n_autosomes // (n - n_x)}" for i in range(n - n_x)] + ["chrX"] * n_x
    level, other = rng.standard_normal((2, n))
    genes = pd.DataFrame(
        {
            "gene": gene_names(n),
            "contig": contigs,
            "codons": np.clip(rng.lognormal(np.log(440), 0.5, n), 60, 5000).astype(int),
            "is_minus": rng.random(n) < 0.5,
            "expression": np.exp(2 + level).round(4),
            "tau": expit(-0.6 * level + 0.8 * other).round(4),
            "recombination": (
                2.5 + 1.8 * np.sin(np.arange(n) / 9) + rng.uniform(-0.6, 0.6, n)
            ).round(4),
        }
    )
    values = genes[TRUTH["term"]].assign(expression=np.log(genes["expression"])).to_numpy()
    omega, p_func, d_neut, p_neut = (
        (values - TRUTH["typical"].to_numpy()) @ TRUTH[_BLOCKS].to_numpy()
    ).T
    omega = np.exp(omega - 1.7 + rng.normal(0, GENE_EFFECT_SD, n))
    p_func, p_neut, d_neut = (
        expit(p_func - 5.7),
        expit(p_neut - 4.1),
        settings.divergence * np.exp(d_neut),
    )
    q_func, q_neut = share_differing(d_neut * np.stack([omega + p_func / p_neut, np.ones(n)]))
    return genes.assign(q_func=q_func, p_func=p_func, q_neut=q_neut, p_neut=p_neut)


class Layout(NamedTuple):
    """One contig."""

    bases: Bytes
    exons: pd.DataFrame  # gene (a row of the contig's genes), start, end, phase; 5' to 3'
    positions: Keys  # the 0-fold and 4-fold sites
    owners: Keys
    is_neutral: np.ndarray


def lay_out(genes: pd.DataFrame, spacer: int, rng: np.random.Generator) -> Layout:
    """Place genes of one to four exons on both strands of a random sequence."""
    exons, cursor = [], spacer
    for row, gene in enumerate(genes.itertuples()):
        edges = np.unique(
            [0, *rng.integers(10, 3 * gene.codons - 10, rng.integers(0, 4)), 3 * gene.codons]
        )
        pieces = list(zip(np.diff(edges), -edges[:-1] % 3, strict=True))
        placed = []
        for length, phase in pieces[:: -1 if gene.is_minus else 1]:
            placed.append((row, cursor, cursor + length, phase))
            cursor += length + rng.integers(50, 150)
        exons += placed[:: -1 if gene.is_minus else 1]
        cursor += spacer
    table = pd.DataFrame(exons, columns=["gene", "start", "end", "phase"])
    is_minus = genes["is_minus"].to_numpy()
    backwards, starts, ends = (
        is_minus[table["gene"]],
        table["start"].to_numpy(),
        table["end"].to_numpy(),
    )
    positions = ranges(
        np.where(backwards, ends - 1, starts), ends - starts, np.where(backwards, -1, 1)
    )

    n_codons = genes["codons"].to_numpy()
    codons = rng.choice(np.flatnonzero(codes.amino_acids(1) != codes.STOP), n_codons.sum())
    codons[np.cumsum(n_codons) - n_codons], codons[np.cumsum(n_codons) - 1] = _START, _STOP
    owners = np.repeat(np.arange(len(genes)), 3 * n_codons)
    coding = codes.BASES_OF_CODON[codons].ravel()
    bases = rng.integers(0, 4, cursor, np.uint8)
    bases[positions] = np.where(is_minus[owners], 3 - coding, coding)
    degeneracy = codes.degeneracy(1)[codons].ravel()
    is_site = (degeneracy % 4 == 0) & np.repeat(codons != _STOP, 3)
    return Layout(bases, table, positions[is_site], owners[is_site], degeneracy[is_site] == 4)
