"""Is a hit real? What its signal rests on, and whether it survives losing that."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from math import exp, log, nan

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc, betainc

from adaptrace.array_types import Floats, Indices, Mask
from adaptrace.codon.codons import UNKNOWN
from adaptrace.codon.fit import Fit
from adaptrace.codon.foregrounds import Lineages, branches_of
from adaptrace.codon.lrt import CRITICAL, chi_square_p
from adaptrace.codon.models import A_ALT, A_NULL, SELECTED
from adaptrace.codon.posteriors import site_likelihoods
from adaptrace.codon.rows import HitRow, LineageRow
from adaptrace.codon.search import Search, climb_if_better
from adaptrace.codon.shares import FLOOR
from adaptrace.genetics.codes import BASES_OF_CODON, amino_acids
from adaptrace.genetics.trees import Branches, Tree

LIKELY = 0.9  # the BEB probability from which a site counts as selected here
_SATURATED_DS, _SATURATED_DIFFERENCE = 2.0, 0.4
_DOUBLE_MUTATIONS = 0.03  # about the share of mutations that change neighbouring bases at once
_NEAR = 2  # codons
_WINDOWS = (5, 15, 45)
_GAPPY = 0.2  # the share of sequences that a column must lack to count as a gap

_UPPER, _LOWER = BASES_OF_CODON[:, None], BASES_OF_CODON[None]
_DIFFERENCES = (_UPPER != _LOWER).sum(axis=2)
_AT_TO_GC = (np.isin(_UPPER, (0, 3)) & np.isin(_LOWER, (1, 2))).sum(axis=2)


@cache
def _kinds(code: int) -> Floats:
    """For each pair of codons: the changed bases, those from A or T to G or C, and silent ones."""
    is_silent = amino_acids(code)[:, None] == amino_acids(code)
    return np.array([_DIFFERENCES, _AT_TO_GC, _DIFFERENCES * is_silent], float)


def statistic(search: Search, foreground: Branches) -> float:
    return 2 * (search.fit(A_ALT, foreground).lnl - search.fit(A_NULL, foreground).lnl)


def omega2_interval(search: Search, foreground: Branches) -> tuple[float, float]:
    """The 95% profile interval, cut at omega2's bounds."""
    alt, null = search.fit(A_ALT, foreground), search.fit(A_NULL, foreground)
    profile = {log(alt.values["omega2"]): alt, 0.0: null}

    def excess(x: float) -> float:
        """Close to linear in x = ln omega2, and positive outside the interval."""
        if x not in profile:
            surface = search.surface(A_ALT.with_omega2("profile", exp(x)), foreground)
            # The profile may have several ridges: follow that of each neighbour.
            sides = [[k for k in profile if k < x], [k for k in profile if k > x]]
            neighbours = [min(side, key=lambda k: abs(k - x)) for side in sides if side]
            best, *others = sorted(neighbours, key=lambda known: -profile[known].lnl)
            fit = surface.climb(profile[best])
            for start in (
                _rescaled(profile[best], foreground, exp(best - x)),
                *map(profile.get, others),
            ):
                if start and 2 * (alt.lnl - fit.lnl) > CRITICAL - 0.1:
                    fit = climb_if_better(surface, start, fit)
            profile[x] = fit
        return float(np.sqrt(2 * max(alt.lnl - profile[x].lnl, 0.0)) - np.sqrt(CRITICAL))

    def limit(outer: float) -> float:
        inner = log(alt.values["omega2"])
        if excess(outer) <= 0:
            return outer
        for _ in range(20):
            share = min(max(excess(inner) / (excess(inner) - excess(outer)), 0.1), 0.9)
            x = inner + share * (outer - inner)
            if abs(excess(x)) < 0.005 or abs(outer - inner) < 0.01:
                break
            inner, outer = (x, outer) if excess(x) < 0 else (inner, x)
        return x

    return exp(limit(0.0)), min(round(exp(limit(log(SELECTED.high))), 9), SELECTED.high)


def _rescaled(fit: Fit, foreground: Branches, factor: float) -> Fit:
    lengths = fit.lengths.copy()
    lengths[list(foreground)] *= factor
    return replace(fit, lengths=lengths)


def _changes(search: Search, foreground: Branches, descendants: Mask) -> Floats:
    """(branches, 3): the expected `_kinds` of differences between each branch's ends.

    On the foreground they lead towards the `descendants` among the tips, and are counted only at
    sites with data on both sides.
    """
    likelihood, alt = search.likelihood(foreground), search.fit(A_ALT, foreground)
    patterns, kinds = likelihood.program(A_ALT.classes).pattern_of_site, _kinds(search.process.code)
    proportions, kinds = (
        A_ALT.proportions(*alt.shares),
        np.vstack([kinds, kinds.transpose(0, 2, 1)]),
    )

    @cache
    def at_sites(counted: bytes) -> Floats:
        relative, _ = likelihood.of_classes(A_ALT.classes, alt.rates(A_ALT))
        weights = np.bincount(patterns, np.frombuffer(counted, bool)) / np.maximum(
            proportions @ relative, FLOOR
        )
        return likelihood.expected_ends(np.outer(proportions, weights), kinds)

    has_data = search.symbols != UNKNOWN
    changes = at_sites(has_data.any(axis=0).tobytes())[:, :3].copy()
    for branch in foreground:
        below = _tips_below(search.tree, [branch])
        both = at_sites((has_data[below].any(axis=0) & has_data[~below].any(axis=0)).tobytes())[
            branch
        ]
        changes[branch] = both[:3] if descendants[below].all() else both[3:]
    return changes


def _tips_below(tree: Tree, branches: Iterable[int]) -> Mask:
    return np.isin(list(tree.tips.values()), [node for b in branches for node in tree.clade(b)])


def _changed_sites(search: Search, foreground: Branches, bases: int) -> Mask:
    """Where, more likely than not, a foreground branch's ends differ at that many bases or more."""
    likelihood, alt = search.likelihood(foreground), search.fit(A_ALT, foreground)
    rates, proportions = alt.rates(A_ALT), A_ALT.proportions(*alt.shares)
    fewer = likelihood.of_classes(A_ALT.classes, rates, (bases > _DIFFERENCES).astype(float))
    every = likelihood.of_classes(A_ALT.classes, rates)
    odds = proportions @ fewer.relative * np.exp(fewer.log_scale - every.log_scale)
    is_changed: Mask = 2 * odds < proportions @ every.relative
    return is_changed[likelihood.program(A_ALT.classes).pattern_of_site]


def _p_clustered(is_changed: Mask) -> float:
    """Roughly, the chance that changes at random sites would crowd any window as they crowd one."""
    chances = [1.0]
    for width in (w for w in _WINDOWS if 2 * w <= len(is_changed)):
        most = np.convolve(is_changed, np.ones(width, int)).max()
        if most >= 3:
            chances.append(len(is_changed) * float(bdtrc(most - 1, width, is_changed.mean())))
    return min(chances)


def _beside_gaps(missing: Mask, own: Mask) -> Floats:
    is_gap = (missing.mean(axis=0) >= _GAPPY) | (missing[own].mean(axis=0) >= _GAPPY)
    near: Floats = np.convolve(is_gap, np.ones(2 * _NEAR + 1))[_NEAR:-_NEAR]
    return near


def _longest_run(sites: Indices) -> int:
    ends = np.flatnonzero(np.diff(sites, prepend=-2 * _NEAR, append=np.inf) > _NEAR)
    return int(np.diff(ends).max(initial=0))


def _lineages(search: Search, lineages: Lineages, changes: Floats) -> list[LineageRow]:
    rows = []
    for name, own in lineages.items():
        rest = branches_of(lineages) - own
        alone, without = statistic(search, own), statistic(search, rest) if rest else 0.0
        search.forget(own)
        search.forget(rest)
        count = changes[list(own), 0].sum()
        rows.append(
            LineageRow(
                "", "", name, count, alone, chi_square_p(alone), without, chi_square_p(without)
            )
        )
    return rows


def diagnose(
    search: Search,
    lineages: Lineages,
    taxa: Collection[str],
    beb: Floats,
    symbols: NDArray[np.int16],
    columns: Indices,
) -> tuple[HitRow, list[LineageRow]]:
    """The rows lack their gene and foreground. `symbols` has the unfitted columns too.

    `taxa` descend from the foreground, which the unrooted tree may not show.
    """
    foreground = branches_of(lineages)
    likelihood, alt = search.likelihood(foreground), search.fit(A_ALT, foreground)
    whole = statistic(search, foreground)
    descendants = (
        np.isin(list(search.tree.tips), list(taxa))
        if taxa
        else _tips_below(search.tree, foreground)
    )
    changes = _changes(search, foreground, descendants)
    is_changed, is_multiple = (_changed_sites(search, foreground, bases) for bases in (1, 2))
    gains = (
        site_likelihoods(likelihood, A_ALT, alt)[0]
        - site_likelihoods(likelihood, A_NULL, search.fit(A_NULL, foreground))[0]
    )
    without = whole if not is_multiple.any() else 0.0
    if 0 < is_multiple.sum() < len(is_multiple):
        without = statistic(search.on_sites(~is_multiple), foreground)
    own = changes[list(foreground)].sum(axis=0)
    rest = changes.sum(axis=0) - own
    usual_share = (rest[1] + 0.5) / (rest[0] + 1)
    selected = columns[beb >= LIKELY]
    run = _longest_run(selected)
    is_beside = _beside_gaps(symbols == UNKNOWN, descendants)[columns] > 0
    beside = np.count_nonzero(is_beside[beb >= LIKELY])
    beside_share = 2 * gains[is_beside].sum() / whole if whole else nan
    p_clustered = _p_clustered(is_changed)
    synonymous = alt.lengths[list(foreground)] * search.process.rate(alt.values["kappa"], 1.0) / 3
    difference = (changes[:, 0] / (3 * search.guess.sites))[list(foreground)]
    n_empty = sum(changes[list(branches), 0].sum() < 0.5 for branches in lineages.values())
    interval = omega2_interval(search, foreground)
    parts = _lineages(search, lineages, changes) if len(lineages) > 1 else []
    chance_runs = len(selected) * (_NEAR * len(selected) / len(columns)) ** (max(run, 1) - 1)
    # True selection also rests on such codons, but gives more of them than mutation could.
    by_mutation = 3 + 2 * _DOUBLE_MUTATIONS * own[0]
    signs = {
        "multiple_changes": without < CRITICAL and 0 < is_multiple.sum() <= by_mutation,
        # The tail of a binomial whose counts need not be whole.
        "gc_bias": own[1] > 0 and betainc(own[1], own[0] - own[1] + 1, usual_share) < 0.01,
        "run_of_sites": (run >= 3 and chance_runs < 0.05) or p_clustered < 0.01,
        "beside_gaps": beside_share > max(0.5, is_beside.mean()) or 0 < len(selected) <= 2 * beside,
        "saturated": synonymous.max() > _SATURATED_DS or difference.max() > _SATURATED_DIFFERENCE,
        "empty_lineage": n_empty > 0,
        "one_lineage": any(part.statistic_without < CRITICAL for part in parts),
    }
    hit = HitRow(
        "",
        "",
        ",".join(sign for sign, is_seen in signs.items() if is_seen) or "none",
        whole,
        *interval,
        n_multiple_changes=int(is_multiple.sum()),
        multiple_changes_share=2 * gains[is_multiple].sum() / whole if whole else nan,
        statistic_without=without,
        p_without=chi_square_p(without),
        changes=own[0],
        synonymous_changes=own[2],
        at_to_gc_share=own[1] / own[0] if own[0] > 0 else nan,
        background_at_to_gc_share=rest[1] / rest[0] if rest[0] > 0 else nan,
        n_selected=len(selected),
        longest_run=run,
        p_clustered=p_clustered,
        n_beside_gaps=int(beside),
        beside_gaps_share=beside_share,
        max_ds=synonymous.max(),
        n_lineages=len(lineages),
        n_empty_lineages=int(n_empty),
    )
    return hit, parts
