"""Draw codon counts from the model."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from adaptrace.array_types import Floats, Integers
from adaptrace.gamma.model import N_CLASSES, OMEGAS
from adaptrace.gamma.mutation import rate_matrix
from adaptrace.gamma.polymorphism import OWN_RATE, log_selections
from adaptrace.gamma.study import Counts, Lineages, Locus, Study
from adaptrace.genetics.codes import STOP, amino_acids


@dataclass(frozen=True)
class Truth:
    """All but `theta`, which is (branches, loci), have a row for each branch."""

    theta: Floats
    length: Floats
    kappa: Floats
    p: Floats
    dfe: Floats


@dataclass(frozen=True)
class Simulated:
    study: Study
    classes: Integers  # (branches, sites)
    ancestors: Integers  # (nodes, sites)


def choose(weights: Floats, rng: np.random.Generator) -> Integers:
    """An index for each row of weights."""
    sums = np.cumsum(weights, axis=1)
    chosen: Integers = (sums < rng.random((len(sums), 1)) * sums[:, -1:]).sum(axis=1)
    return chosen


def draw_classes(size: int, dfe: Floats, p: float, rng: np.random.Generator) -> Integers:
    windows = np.cumsum(rng.random(size) < p)
    of_window = 1 + rng.choice(N_CLASSES - 1, size + 1, p=dfe[1:] / dfe[1:].sum())
    return np.where(rng.random(size) < dfe[0], 0, of_window[windows])


def draw_samples(
    ancestors: Integers,
    classes: Integers,
    n: int,
    theta: float,
    kappa: float,
    code: int,
    rng: np.random.Generator,
) -> Counts:
    """(sites, 64) by equation 8: first the copies of the ancestor's amino acid, then the codons."""
    protein = amino_acids(code)
    sense = np.flatnonzero(protein != STOP)
    resolvent = np.linalg.inv(
        np.eye(len(sense)) - 2 * theta * rate_matrix(protein, sense, kappa, 1.0)
    )
    counts, copies = np.zeros((len(ancestors), 64), np.uint16), np.arange(n + 1)
    cells = np.c_[np.full(n + 1, n), copies]
    by_rates: dict[tuple[float, float], Floats] = {}
    for ancestor in np.unique(ancestors):
        sites, own = np.flatnonzero(ancestors == ancestor), np.searchsorted(sense, ancestor)
        rates = np.maximum(resolvent[own] / resolvent[own, own], 1e-30)
        rates[own] = 1 + OWN_RATE
        is_silent = protein[sense] == protein[ancestor]
        silent, replacing = rates[is_silent].sum() - 1, rates[~is_silent].sum()
        if (key := (round(silent, 12), round(replacing, 12))) not in by_rates:
            logs = log_selections(cells, np.array([silent]), np.array([replacing]))[:, 0, 0].T
            for count, weight in ((copies, 1 + silent), (n - copies, replacing)):
                logs += special.gammaln(count + weight) - special.gammaln(count + 1)
            by_rates[key] = special.softmax(logs, axis=1)
        kept = choose(by_rates[key][classes[sites]], rng)
        for members, sizes in ((is_silent, kept), (~is_silent, n - kept)):
            shares = rng.dirichlet(rates[members], np.count_nonzero(sizes))
            drawn = rng.multinomial(sizes[sizes > 0], shares)
            counts[np.ix_(sites[sizes > 0], sense[members])] = drawn
    return counts


def simulate(
    lineages: Lineages,
    truth: Truth,
    lengths: list[int],
    sample_sizes: list[int],
    rng: np.random.Generator,
    code: int = 1,
) -> Simulated:
    protein, parents = amino_acids(code), lineages.parents
    sense = np.flatnonzero(protein != STOP)
    spectra = [
        [linalg.eigh(rate_matrix(protein, sense, kappa, omega)) for omega in OMEGAS]
        for kappa in truth.kappa
    ]
    loci, all_classes, all_states = [], [], []
    for locus, size in enumerate(lengths):
        classes = np.array(
            [draw_classes(size, dfe, p, rng) for dfe, p in zip(truth.dfe, truth.p, strict=True)]
        )
        states = np.empty((len(parents) + 1, size), np.int64)
        states[-1] = rng.integers(len(sense), size=size)
        for branch in reversed(range(len(parents))):
            distance = truth.theta[branch, locus] * truth.length[branch]
            for kind in np.unique(classes[branch]):
                sites, (values, vectors) = classes[branch] == kind, spectra[branch][kind]
                rows = (
                    vectors[states[parents[branch], sites]] * np.exp(distance * values) @ vectors.T
                )
                states[branch, sites] = choose(np.maximum(rows, 0), rng)
        counts = [
            draw_samples(
                sense[states[tip]],
                classes[tip],
                n,
                truth.theta[tip, locus],
                truth.kappa[tip],
                code,
                rng,
            )
            for tip, n in enumerate(sample_sizes)
        ]
        loci.append(Locus(f"locus{locus + 1:0{len(str(len(lengths)))}}", np.array(counts)))
        all_classes.append(classes)
        all_states.append(sense[states])
    return Simulated(Study.of(lineages, loci, code), np.hstack(all_classes), np.hstack(all_states))
