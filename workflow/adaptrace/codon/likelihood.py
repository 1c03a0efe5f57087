"""The likelihood engine: any classes of sites, each with a background and a foreground omega.

Lengths here are unscaled: a branch's transition matrix is exp(Q(omega) length).
"""

from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Floats, Integers
from adaptrace.codon.codons import Process, Symbols
from adaptrace.codon.programs import Block, Classes, Program, Rooting
from adaptrace.codon.pruning import TILE, Links, prune, unprune
from adaptrace.codon.transitions import (
    SCRATCH_ROWS,
    SERIES_ROWS,
    SLOT,
    STATES,
    differentiate,
    fill_matrices,
)
from adaptrace.genetics.trees import Branches, Tree
from adaptrace.stats.simd import Workspace

_LN2 = float(np.log(2.0))


class Rates(NamedTuple):
    kappa: float
    omegas: Floats
    lengths: Floats


class SiteLikelihoods(NamedTuple):
    """The likelihoods are `relative` (classes, patterns) times exp(`log_scale`)."""

    relative: Floats
    log_scale: Floats


class Table(NamedTuple):
    """Site likelihoods, with the row of `relative` for each pair of omegas that was asked for."""

    relative: Floats
    log_scale: Floats
    rows: Integers
    counts: Floats
    pattern_of_site: Integers


class Likelihood:
    """Of one gene with one foreground. `symbols` has a row for each tip, in the tree's order."""

    def __init__(
        self,
        tree: Tree,
        symbols: Symbols,
        process: Process,
        foreground: Branches,
        workspace: Workspace,
    ) -> None:
        self.process, self.foreground, self._workspace = process, foreground, workspace
        self.rooting = Rooting(tree, symbols, foreground)
        self._programs: dict[Classes, Program] = {}
        self._frequencies = process.frequencies.reshape(1, STATES)
        self._tile = workspace.rows("tile", TILE)
        self._scratch = workspace.rows("scratch", SCRATCH_ROWS)
        self._shifts = np.empty(0, np.int32)

    def program(self, classes: Classes) -> Program:
        if classes not in self._programs:
            self._programs[classes] = self.rooting.program(classes)
        return self._programs[classes]

    def of_classes(
        self, classes: Classes, rates: Rates, allowed: Floats | None = None
    ) -> SiteLikelihoods:
        """(classes, patterns). `allowed` (64, 64) keeps only some changes on the foreground."""
        program = self._start(classes)
        self._rates = rates
        for number, omega in enumerate(rates.omegas):
            self._fill(number, rates.kappa, omega, rates.lengths, number)
        if allowed is not None:
            for slot, branch in enumerate(np.concatenate(program.branches)):
                if branch in self.foreground:
                    self._matrix(self._matrices, slot)[...] *= allowed
        likelihoods, exponents = self._prune_all(len(classes))
        sites, self._factors = _on_one_scale(likelihoods, exponents)
        return sites

    def gradient(self, by_relative: Floats) -> Rates:
        """dlnL by ln kappa, the omegas and the lengths, from dlnL by `of_classes`' result."""
        program, (kappa, omegas, lengths) = self._program, self._rates
        adjoints = self._unprune_all(by_relative)
        by_kappa, by_omegas, by_lengths = 0.0, np.zeros(len(omegas)), np.zeros(len(lengths))
        for number, branches in enumerate(program.branches):
            of_kappa, by_omegas[number], of_lengths = differentiate(
                self.process.parts,
                self._frequencies,
                kappa,
                omegas[number],
                lengths[branches],
                program.slots[number],
                self._matrices,
                adjoints,
                self._workspace.rows(number, SERIES_ROWS),
                self._scratch,
            )
            by_kappa += of_kappa
            by_lengths[branches] += of_lengths
        return Rates(by_kappa, by_omegas, by_lengths)

    def expected_ends(self, by_relative: Floats, kinds: Floats) -> Floats:
        """(branches, n): on each branch, the posterior sum over sites of `kinds` (n, 64, 64),
        which are indexed by the codon at its upper end and the codon at its lower end."""
        program, adjoints = self._program, self._unprune_all(by_relative)
        sums = np.zeros((len(self._rates.lengths), len(kinds)))
        for slot, branch in enumerate(np.concatenate(program.branches)):
            pairs = self._matrix(adjoints, slot) * self._matrix(self._matrices, slot)
            pairs *= self._frequencies
            pairs = pairs if branch in self.rooting.upward else pairs.T
            sums[branch] += kinds.reshape(len(kinds), -1) @ pairs.ravel()
        return sums

    def of_omegas(self, kappa: float, lengths: Floats, pairs: Floats) -> Table:
        """For many `pairs` (..., 2) of a background and a foreground omega, with no gradient.

        Each background takes one pass, and the foregrounds add only the work near their branches.
        """
        differs = pairs[..., 0] != pairs[..., 1]
        backgrounds, foregrounds = np.unique(pairs[..., 0]), np.unique(pairs[differs, 1])
        classes = tuple((0, number) for number in range(1 + len(foregrounds)))
        program, results = self._start(classes), []
        for number, omega in enumerate(foregrounds, 1):
            self._fill(number, kappa, omega, lengths, 0)
        for omega in backgrounds:
            self._fill(0, kappa, omega, lengths, 0)
            results.append(self._prune_all(len(classes)))
        sites, _ = _on_one_scale(*(np.concatenate(part) for part in zip(*results, strict=True)))
        rows = len(classes) * np.searchsorted(backgrounds, pairs[..., 0])
        rows += differs * (1 + np.searchsorted(foregrounds, pairs[..., 1]))
        return Table(*sites, rows, program.counts, program.pattern_of_site)

    def _start(self, classes: Classes) -> Program:
        self._program = program = self.program(classes)
        self._matrices = self._workspace.rows("matrices", program.slots[-1] * SLOT)
        self._messages = self._workspace.rows("messages", program.n_messages)
        if len(self._shifts) < program.n_messages:
            self._shifts = np.empty(program.n_messages, np.int32)
        return program

    @staticmethod
    def _matrix(rows: Floats, slot: int) -> Floats:
        return rows[slot * SLOT : slot * SLOT + STATES]

    def _fill(self, number: int, kappa: float, omega: float, lengths: Floats, series: int) -> None:
        fill_matrices(
            self.process.parts,
            kappa,
            omega,
            lengths[self._program.branches[number]],
            self._program.slots[number],
            self._matrices,
            self._workspace.rows(series, SERIES_ROWS),
            self._scratch,
        )

    def _prune(self, block: Block, n_classes: int) -> tuple[Floats, Links]:
        shape = (n_classes, block.patterns.stop - block.patterns.start)
        likelihoods, exponents = np.empty(shape), np.empty(shape, np.int32)
        prune(
            block.steps,
            block.links,
            self.process.sets,
            self._frequencies,
            self._matrices,
            self._messages,
            self._shifts,
            self._tile,
            likelihoods,
            exponents,
        )
        return likelihoods, exponents

    def _prune_all(self, n_classes: int) -> tuple[Floats, Links]:
        parts = [self._prune(block, n_classes) for block in self._program.blocks]
        if len(parts) == 1:
            return parts[0]
        return np.hstack([part[0] for part in parts]), np.hstack([part[1] for part in parts])

    def _unprune_all(self, by_relative: Floats) -> Floats:
        program, seeds = self._program, by_relative * self._factors
        adjoints = self._workspace.rows("adjoints", program.slots[-1] * SLOT)
        started = np.zeros(program.slots[-1], np.bool_)
        for block in reversed(program.blocks):
            if block is not program.blocks[-1]:  # only the last block's messages are still there
                self._prune(block, len(seeds))
            unprune(
                block.steps,
                block.links,
                self.process.sets,
                self._matrices,
                self._messages,
                self._shifts,
                self._tile,
                np.ascontiguousarray(seeds[:, block.patterns]),
                self._workspace.rows("outside", program.n_adjoints),
                adjoints,
                started,
            )
        return adjoints


def _on_one_scale(likelihoods: Floats, exponents: Links) -> tuple[SiteLikelihoods, Floats]:
    """With the best class of each pattern at 1. Also returns what each value was multiplied by."""
    least = exponents.min(axis=0)
    factors = np.ldexp(1.0, least - exponents)
    best = np.maximum((likelihoods * factors).max(axis=0), 1e-300)
    factors /= best
    return SiteLikelihoods(likelihoods * factors, np.log(best) - _LN2 * least), factors
