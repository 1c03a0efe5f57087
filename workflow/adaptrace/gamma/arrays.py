"""What the kernels pass to each other.

A branch has the number of its lower node, and the tips come first. Sites are the codons of all
loci, end to end. A pattern is a distinct sample of codons; a cell is a pair of its size and of the
copies of one amino acid in it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptrace.genetics.codes import Bytes
from adaptrace.stats.simd import Floats, Integers

Codons = NDArray[np.int8]

SUMMED = -1  # for a tip's ancestor: any of the site's `likely` codons
ALIKE, SYNONYMOUS, OPEN = range(3)  # how the lineages' commonest codons differ at a site
LENGTH, RIDGE, KAPPA, LEAP = range(4)  # a branch's steps
SPREAD, LEVEL = range(2)  # the steps of all thetas together


class Patterns(NamedTuple):
    offsets: Integers  # (patterns + 1,)
    alleles: NDArray[np.int32]  # (alleles, 3): codon, copies, and the cell of its amino acid
    absent: Integers  # (patterns,): the cell of an amino acid that is not in the sample
    scales: Floats  # (patterns,): a factor that keeps likelihoods far from underflow
    cells: Integers  # (cells, 2)
    coefficients: Floats  # (cells, terms, classes): see `polymorphism.tabulate`
    reciprocals: Floats  # (largest sample + 1,)
    harmonic: Floats  # (largest sample + 1,)
    protein: Bytes  # (64,)


class Data(NamedTuple):
    starts: Integers  # (loci + 1,)
    parents: Integers  # (branches,)
    touching: Integers  # (nodes, most branches at a node): padded with -1
    samples: NDArray[np.int32]  # (tips, sites, 2): the pattern or -1, and its number in the locus
    likely: NDArray[np.uint64]  # (tips, sites): the ancestors that are summed over, as bits
    commonest: Codons  # (tips, sites): -1 without data
    kinds: Codons  # (sites,)
    plausible: NDArray[np.uint64]  # (sites,): the codons that an inner node mostly has, as bits
    sense: Integers
    patterns: Patterns


class Prior(NamedTuple):
    leaders: Integers  # (branches,): the first of the branches that share a length and a DFE
    is_free: NDArray[np.bool_]  # (branches, 4), by step
    log_length: tuple[float, float]  # bounds
    log_kappa: tuple[float, float]
    log_theta: tuple[float, float]
    kappa_grid: float
    dfe: Floats  # (classes,): Dirichlet
    p: tuple[float, float]  # Beta
    mean: tuple[float, float]  # of log theta: Normal, with a spread of 0 if fixed and inf if flat
    log_variance: tuple[float, float]


class Chain(NamedTuple):
    """All that is needed to go on sampling."""

    log_theta: Floats  # (branches, loci)
    log_length: Floats  # (branches,)
    log_kappa: Floats  # (branches,)
    dfe: Floats  # (branches, classes)
    p: Floats  # (branches,)
    hyper: Floats  # the mean and the log variance of log theta
    realised: Floats  # (branches, classes): the classes' shares of the codons in the study
    codons: Codons  # (nodes, sites): each node's ancestral codon
    theta_steps: Floats  # (branches, loci)
    steps: Floats  # (branches, 4)
    joint_steps: Floats  # (2,)
    metric: Floats  # (branches, 12, 12): a root of the covariance of the viable DFE and logit p
    classes: Floats  # (branches, sites, classes): probabilities, summed over the sweeps


class Spectra(NamedTuple):
    """Eigensystems of the rate matrices at theta 1, for the values of kappa used last."""

    log_kappas: Floats  # (slots,)
    last_used: Integers  # (slots,)
    vectors: Floats  # (slots, 64 codons, 64, classes)
    values: Floats  # (slots, 64, classes)
    neutral: Floats  # (slots, 129, 64): vectors by codon, their sums over synonyms, and the values


class Tables(NamedTuple):
    """One locus's transition and sample probabilities on each branch, computed when first used."""

    vectors: Floats  # those of `Spectra`
    neutral: Floats
    state: Integers  # (branches, 3): the slot; the rows counted before this locus, and so far
    decay: Floats  # (branches, 64, classes)
    resolvent: Floats  # (branches, 64)
    found: Integers  # (branches, keys): the count at which each key's row was made
    rows: Floats  # (branches, keys, classes)


class Work(NamedTuple):
    """One thread's memory. No result depends on what it held before."""

    spectra: Spectra
    tables: Tables
    emissions: Floats  # (branches, sites, classes)
    proposed: Floats  # the same
    log_likelihood: Floats  # (branches, loci)
    viable: Floats  # (branches, classes): the DFE of windows
    forward: Floats  # (longest locus + 1, classes)
    joint: Floats  # (longest locus, classes, classes)
    windows: Codons  # (branches, longest locus)
    choices: NDArray[np.uint64]  # (longest locus,): the codons among which a node is drawn
    candidates: Integers  # (64,)
    messages: Floats  # (64, 2, classes)
    weights: Floats  # (64,)
