"""Jukes and Cantor's model, between substitutions per site and the share of sites that differ."""

import numpy as np

from adaptrace.array_types import Floats

SATURATED = 0.74  # a cap for observed shares: the distance is infinite at 3/4


def share_differing(distance: Floats | float) -> Floats:
    share: Floats = -0.75 * np.expm1(-4 / 3 * distance)
    return share


def distance_of(share: Floats) -> Floats:
    distance: Floats = -0.75 * np.log1p(-share / 0.75)
    return distance
