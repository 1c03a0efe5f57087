"""The selection classes, and what a distribution of fitness effects implies for substitutions.

Equations are numbered as in Wilson et al. (2011). Time is in units of P Ne generations, gamma is
2 P Ne s, and theta is 2 P Ne mu per codon.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.gamma.settings import CLASSES

GAMMAS = np.array(CLASSES, float)
N_CLASSES = len(CLASSES)
INVIABLE, NEUTRAL = 0, CLASSES.index(0)
# The rate of fixation, relative to that of a neutral mutation.
OMEGAS = np.array([gamma / -np.expm1(-gamma) if gamma else 1.0 for gamma in GAMMAS])
ALL_LINEAGES = "all"
CAUSES = ("A+", "D+", "D0", "D-")
# The DFE always allows for rare windows of strong selection that the study may have missed, and
# those can make up most of equation 12. Realised shares count only the codons that were studied.
REALISED = "realised_"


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
    branches: Sequence[str], arrays: Mapping[str, Floats]
) -> dict[tuple[str, str], Floats]:
    """By lineage and parameter. The arrays may have any leading axes."""
    named: dict[tuple[str, str], Floats] = {}
    for i, name in enumerate(branches):
        named |= {(name, key): arrays[key][..., i] for key in ("T", "kappa", "p")}
        dfe = arrays["lambda"][..., i, :]
        named |= {(name, f"lambda_{gamma}"): dfe[..., k] for k, gamma in enumerate(CLASSES)}
        for prefix, shares in (("", dfe), (REALISED, arrays["realised"][..., i, :])):
            causes = np.moveaxis(by_cause(shares), -1, 0)
            named |= {(name, prefix + kind): own for kind, own in zip(CAUSES, causes, strict=True)}
    return named | {(ALL_LINEAGES, key): arrays[key] for key in ("mu_theta", "sigma_theta")}
