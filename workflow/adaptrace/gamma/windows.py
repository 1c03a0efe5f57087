"""The sliding windows of one locus on one branch, as a hidden Markov chain.

A new window starts at each codon with probability p and draws a viable class. Each codon follows
its window or, with the first probability of the DFE, is inviable. `emissions` is (sites, classes).
"""

from typing import Any

import numpy as np

from adaptrace.gamma.arrays import Codons
from adaptrace.gamma.model import INVIABLE, N_CLASSES
from adaptrace.stats.simd import (
    Floats,
    bare,
    bare_inlined,
    filled,
    lane,
    put_row,
    short_row,
    total,
)

LEAST_P = 1e-100  # stands for 0, so that no class underflows along a gene
_SMALL, _LARGE = 1e-30, 1e30


@bare_inlined
def in_window(emission: Any, inviable: float) -> Any:
    """The likelihood under each class of window."""
    return inviable * lane(emission, INVIABLE) + (1 - inviable) * emission


@bare
def set_viable(dfe: Floats, out: Floats) -> None:
    whole = 0.0
    for kind in range(1, N_CLASSES):
        whole += dfe[kind]
    for kind in range(N_CLASSES):
        out[kind] = dfe[kind] / whole if kind != INVIABLE else 0.0


@bare
def forward(emissions: Floats, viable: Floats, inviable: float, p: float, out: Floats) -> float:
    """The log likelihood. Row s of `out` is proportional to the window's class before site s."""
    prior = short_row(viable, 0)
    fresh = max(p, LEAST_P) * prior
    state, whole, log_scale = prior, 1.0, 0.0
    for site in range(len(emissions)):
        put_row(out, site, state)
        likelihood = in_window(short_row(emissions, site), inviable)
        state = ((1 - p) * state + whole * fresh) * likelihood
        whole = total(state)
        if not _SMALL < whole < _LARGE:
            log_scale += np.log(whole)
            state, whole = (1 / whole) * state, 1.0
    put_row(out, len(emissions), state)
    return float(log_scale + np.log(whole))


@bare
def backward(
    emissions: Floats,
    viable: Floats,
    inviable: float,
    p: float,
    before: Floats,
    slopes: Floats,
    classes: Floats,
) -> None:
    """Add to `slopes` (3, classes) the derivatives by `viable`, by the viable share and by logit p,
    the last two spread over their rows. Add the sites' probabilities to `classes`, if it has rows.
    """
    prior = short_row(viable, 0)
    p = max(p, LEAST_P)
    by_class = by_share = filled(prior, 0.0)
    after = 1.0 + by_class
    for site in range(len(emissions) - 1, -1, -1):
        emission, previous = short_row(emissions, site), short_row(before, site)
        ahead = after * in_window(emission, inviable)
        whole, fresh = total(previous), total(prior * ahead)
        predicted = (1 - p) * previous + (p * whole) * prior
        inverse = 1 / total(predicted * ahead)
        weights = inverse * predicted * after
        by_share += weights * (-lane(emission, INVIABLE) + emission)
        if len(classes):
            kept = (1 - inviable) * weights * emission
            put_row(classes, site, short_row(classes, site) + kept)
            classes[site, INVIABLE] += max(1 - total(kept), 0.0)
        if site:
            by_class += (p * whole * inverse) * ahead
            after = p * fresh + (1 - p) * ahead
            if not _SMALL < fresh < _LARGE:
                after = (1 / total(after)) * after
        else:
            put_row(slopes, 0, short_row(slopes, 0) + by_class + (whole * inverse) * ahead)
    put_row(slopes, 1, short_row(slopes, 1) + by_share)
    # The expected new windows, less those expected beforehand.
    put_row(slopes, 2, short_row(slopes, 2) + prior * (-p * (len(emissions) - 1) + by_class))


@bare
def pick(weights: Floats, chance: float) -> int:
    """An index drawn in proportion to the weights, by a uniform number."""
    left = 0.0
    for weight in weights:
        left += weight
    left *= chance
    chosen = 0
    for index in range(len(weights)):
        if weights[index] > 0:
            chosen = index
            left -= weights[index]
            if left < 0:
                break
    return chosen


@bare
def draw(before: Floats, viable: Floats, p: float, out: Codons, rng: np.random.Generator) -> None:
    """Draw each site's class of window, from the rows that `forward` left."""
    kind = out[-1] = pick(before[len(out)], rng.random())
    for site in range(len(out) - 2, -1, -1):
        stays = (1 - p) * before[site + 1, kind]
        moves = max(p, LEAST_P) * viable[kind] * total(short_row(before, site + 1))
        if rng.random() * (stays + moves) >= stays:
            kind = pick(before[site + 1], rng.random())
        out[site] = kind
