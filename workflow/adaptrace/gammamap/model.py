"""The selection classes, and what a distribution of fitness effects implies for substitutions.

Equations are numbered as in Wilson et al. (2011). Time is in units of P Ne generations, gamma is
2 P Ne s, and theta is 2 P Ne mu per codon.
"""

from collections.abc import Sequence

import numpy as np

from adaptrace.gammamap.settings import CLASSES
from adaptrace.stats.simd import Floats

GAMMAS = np.array(CLASSES, float)
N_CLASSES = len(CLASSES)
INVIABLE, NEUTRAL = 0, CLASSES.index(0)
# The rate of fixation, relative to that of a neutral mutation.
OMEGAS = np.array([gamma / -np.expm1(-gamma) if gamma else 1.0 for gamma in GAMMAS])
ALL_LINEAGES = "all"
KINDS_OF_SUBSTITUTION = ("A+", "D+", "D0", "D-")


def of_substitutions(dfe: Floats) -> Floats:
    """Equation 12, along the last axis."""
    weights = dfe * OMEGAS
    shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return shares


def by_cause(dfe: Floats) -> Floats:
    """(..., 4): the substitutions that selection drove, and the good, neutral and bad by drift."""
    is_good = GAMMAS > 0
    kinds = np.array([is_good * (1 - 1 / OMEGAS), is_good / OMEGAS, GAMMAS == 0, GAMMAS < 0])
    shares: Floats = of_substitutions(dfe) @ kinds.T
    return shares


def named_parameters(
    branches: Sequence[str], length: Floats, kappa: Floats, p: Floats, dfe: Floats, hyper: Floats
) -> dict[tuple[str, str], Floats]:
    """By lineage and parameter. The arrays may have any leading axes; `hyper` is mu and sigma."""
    causes = by_cause(dfe)
    named: dict[tuple[str, str], Floats] = {}
    for i, name in enumerate(branches):
        named |= {
            (name, "T"): length[..., i],
            (name, "kappa"): kappa[..., i],
            (name, "p"): p[..., i],
        }
        named |= {(name, f"lambda_{gamma}"): dfe[..., i, k] for k, gamma in enumerate(CLASSES)}
        named |= {(name, kind): causes[..., i, k] for k, kind in enumerate(KINDS_OF_SUBSTITUTION)}
    return named | {
        (ALL_LINEAGES, "mu_theta"): hyper[..., 0],
        (ALL_LINEAGES, "sigma_theta"): hyper[..., 1],
    }
