"""Studies simulated at the estimates of Wilson et al. (2011), as alignments with their truth."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptrace.formats.files import write_text, zip_writer
from adaptrace.formats.tables import write_table
from adaptrace.gamma import forward
from adaptrace.gamma.model import GAMMAS, named_parameters
from adaptrace.gamma.simulate import Simulated, Truth, simulate
from adaptrace.gamma.study import Lineages, Study
from adaptrace.genetics.codes import BASES, amino_acids

# D. melanogaster, D. simulans and D. yakuba. The paper gives no T for the last, so 10 stands in.
LINEAGES, SAMPLE_SIZES = Lineages.of(["mel", "sim", "yak"]), [23, 24, 1]
LENGTHS, KAPPAS, PS = np.array([[3.6, 1.48, 10], [2.66, 2.38, 1.69], [0.0105, 0.0277, 0.0176]])
MU_THETA, SIGMA_THETA, MEAN_CODONS = -2.433, 0.3986, 210
_PER_TEN_THOUSAND = np.array(
    [
        [8143, 760, 228, 49, 42, 214, 230, 162, 87, 63, 11, 11],
        [7085, 1653, 381, 123, 54, 129, 130, 118, 138, 158, 20, 11],
        [3839, 458, 456, 364, 3114, 1246, 155, 149, 70, 31, 48, 70],
    ]
)
DFES = _PER_TEN_THOUSAND / _PER_TEN_THOUSAND.sum(axis=1, keepdims=True)

_CHROMOSOMES = 500
_TO_ANCESTOR = 2.0  # a population's ancestor lived about this long ago, on top of T


class Scenario(NamedTuple):
    rho_to_theta: float
    epochs: tuple[tuple[float, float], ...] = ()  # how long ago each began, and its relative size


SCENARIOS = {
    "constant": Scenario(10),
    "linkage": Scenario(1),
    "growth": Scenario(10, ((0.3, 3.0),)),
    "bottleneck": Scenario(10, ((0.08, 0.1), (0.05, 1.0))),
}


def simulate_flies(n_loci: int, scenario: str, seed: int) -> tuple[Simulated, pd.DataFrame]:
    """With a seed, `SCENARIOS` have the thetas, classes and outgroup of the model's own draw."""
    rng = np.random.default_rng([seed, 2011])
    theta = np.exp(rng.normal(MU_THETA, SIGMA_THETA, (len(LENGTHS), n_loci)))
    lengths = rng.integers(MEAN_CODONS - 80, MEAN_CODONS + 81, n_loci).tolist()
    dfes = DFES * ((GAMMAS <= 0) | (scenario != "no_adaptation"))
    dfes /= dfes.sum(axis=1, keepdims=True)
    truth = Truth(theta, LENGTHS, KAPPAS, PS, dfes)
    drawn = simulate(LINEAGES, truth, lengths, SAMPLE_SIZES, rng)
    if scenario in SCENARIOS:
        drawn = _evolved(drawn, truth, SCENARIOS[scenario], rng)
    known = {
        "T": LENGTHS,
        "kappa": KAPPAS,
        "p": PS,
        "lambda": dfes,
        "realised": (drawn.classes[..., None] == np.arange(len(GAMMAS))).mean(axis=1),
        "mu_theta": np.array(MU_THETA),
        "sigma_theta": np.array(SIGMA_THETA),
    }
    named = named_parameters(LINEAGES.branches, known)
    rows = [(*key, float(value)) for key, value in named.items()]
    return drawn, pd.DataFrame(rows, columns=["lineage", "parameter", "value"])


def _evolved(
    drawn: Simulated, truth: Truth, scenario: Scenario, rng: np.random.Generator
) -> Simulated:
    """The lineages with polymorphism, evolved anew from the root."""
    study, counts = drawn.study, drawn.study.counts.copy()
    for tip in np.flatnonzero(np.array(SAMPLE_SIZES) > 1):
        sizes = np.full(int((truth.length[tip] + _TO_ANCESTOR) * _CHROMOSOMES), _CHROMOSOMES)
        for ago, size in scenario.epochs:
            sizes[-int(ago * _CHROMOSOMES) :] = size * _CHROMOSOMES
        for locus, theta in enumerate(truth.theta[tip]):
            sites = slice(*study.starts[locus : locus + 2])
            population = forward.evolve(
                drawn.ancestors[-1, sites].astype(np.uint8),
                GAMMAS[drawn.classes[tip, sites]],
                theta,
                truth.kappa[tip],
                theta * scenario.rho_to_theta,
                _CHROMOSOMES,
                sizes,
                amino_acids(study.code),
                rng,
            )
            sample = rng.choice(population, SAMPLE_SIZES[tip], replace=False)
            counts[tip, sites] = (sample[..., None] == np.arange(64)).sum(axis=0)
    return replace(drawn, study=replace(study, counts=counts))


def write_alignments(study: Study, path: Path | str, rng: np.random.Generator) -> None:
    """A zip of FASTA files. Each codon's alleles go to the sequences at random."""
    triplets = np.array(["".join(codon) for codon in product(BASES, repeat=3)])
    with zip_writer(path) as add:
        for locus, first, last in zip(study.loci, study.starts[:-1], study.starts[1:], strict=True):
            lines = []
            for name, counts in zip(study.lineages.tips, study.counts[:, first:last], strict=True):
                codons = np.repeat(np.tile(np.arange(64), len(counts)), counts.ravel())
                sequences = rng.permuted(codons.reshape(len(counts), -1), axis=1).T
                lines += [
                    f">{name}_{i}\n{''.join(triplets[own])}\n" for i, own in enumerate(sequences, 1)
                ]
            add(f"{locus}.fa", "".join(lines))


def write_flies(n_loci: int, scenario: str, seed: int, paths: Mapping[str, Path | str]) -> None:
    """`paths` has the keys of the step `simulate_gammamap`."""
    drawn, truth = simulate_flies(n_loci, scenario, seed)
    write_alignments(drawn.study, paths["alignments"], np.random.default_rng(seed))
    write_table(truth, paths["truth"])
    write_text(
        paths["summary"],
        f"{n_loci:,} loci with {drawn.study.starts[-1]:,} codons in {', '.join(LINEAGES.tips)}, at "
        f"the estimates of Wilson et al. (2011). Scenario: {scenario}.\n",
    )
