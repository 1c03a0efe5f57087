"""The best proportions of the site classes, given each class's likelihood of each pattern.

Every model's proportions are bilinear in two shares u and v, each from 0 to 1. They leave the
transition matrices alone, so they are maximised out at every evaluation, at almost no cost.
`corners` (4, patterns) has the likelihoods at (u, v) = (0, 0), (1, 0), (0, 1) and (1, 1).
"""

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.stats.simd import inlined, kernel, summing

FLOOR = 1e-100  # of a site's likelihood over its best class's. It keeps squared ratios finite


@summing
def _slopes(
    corners: Floats, counts: Floats, u: float, v: float
) -> tuple[float, float, float, float, float]:
    """dlnL/du and dlnL/dv, then the negated second derivatives uu, uv and vv."""
    by_u = by_v = uu = uv = vv = 0.0
    for p in range(len(counts)):
        a, b, c, d = corners[0, p], corners[1, p], corners[2, p], corners[3, p]
        near, far = (1 - u) * a + u * b, (1 - u) * c + u * d
        inverse = 1.0 / max((1 - v) * near + v * far, FLOOR)
        of_u, of_v = ((1 - v) * (b - a) + v * (d - c)) * inverse, (far - near) * inverse
        by_u += counts[p] * of_u
        by_v += counts[p] * of_v
        uu += counts[p] * of_u * of_u
        uv += counts[p] * (of_u * of_v - (d - c - b + a) * inverse)
        vv += counts[p] * of_v * of_v
    return by_u, by_v, uu, uv, vv


@inlined
def _advance(
    x: float, slope: float, bend: float, low: float, high: float
) -> tuple[float, float, float]:
    """A Newton step within 0 to 1 and within the bracket, which it narrows. x stays once done."""
    if abs(slope) < 1e-9 or slope * slope < 1e-15 * bend or x == (1.0 if slope > 0 else 0.0):
        return x, low, high
    low, high = (x, high) if slope > 0 else (low, x)
    step = min(max(x + (slope / bend if bend > 0 else np.sign(slope)), 0.0), 1.0)
    # Beside a pole Newton's steps only double, and then halving is quicker.
    if not low < step < high or (abs(step - x) < 1e-7 and slope * slope > 0.5 * bend):
        step = (max(low, 0.0) + min(high, 1.0)) / 2
    return step, low, high


@kernel
def best_shares(corners: Floats, counts: Floats, u: float, v: float) -> tuple[float, float, float]:
    """The maximum that is uphill from (u, v): its lnL, u and v."""
    low, high = -1.0, 2.0
    for _ in range(60):
        u_low, u_high = -1.0, 2.0
        for _ in range(60):
            by_u, by_v, uu, uv, vv = _slopes(corners, counts, u, v)
            before = u
            u, u_low, u_high = _advance(u, by_u, uu, u_low, u_high)
            if u == before:
                break
        before = v
        v, low, high = _advance(v, by_v, vv - uv * uv / uu if 0 < u < 1 and uu else vv, low, high)
        if v == before:
            break
    lnl, product = 0.0, 1.0
    for p in range(len(counts)):
        near = (1 - u) * corners[0, p] + u * corners[1, p]
        far = (1 - u) * corners[2, p] + u * corners[3, p]
        mixed = max((1 - v) * near + v * far, FLOOR)
        if counts[p] == 1.0 and product > FLOOR:
            product *= mixed
        else:
            lnl, product = lnl + counts[p] * np.log(mixed) + np.log(product), 1.0
    return lnl + np.log(product), u, v


@kernel
def best_on_grid(corners: Floats, counts: Floats) -> Floats:
    """(points, 3): lnL, u and v for `corners` (points, 4, patterns). lnL is concave in each share
    but not in both, so the climb starts from both ends of v."""
    best = np.empty((len(corners), 3))
    for point in range(len(corners)):
        low = best_shares(corners[point], counts, 0.5, 0.0)
        high = best_shares(corners[point], counts, 0.5, 1.0)
        best[point] = high if high[0] > low[0] + 1e-9 else low
    return best
