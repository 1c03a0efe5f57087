"""The MK regression likelihood (Huang 2022, eqs 1-8) in count form, with its derivatives.

A row holds n sites with equal features, z of them divergent and y polymorphic. Coefficients have
shape (4, 1 + n_features): a line per linear predictor, in the order of `BLOCKS`, intercept first.
Rows are worked through in tiles that stay in the first-level cache.

The kernels share one file because numba's cache does not notice edits to a callee elsewhere.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from adaptrace.array_types import Floats, Mask

BLOCKS = ("omega_a", "p_func", "d_neut", "p_neut")
OMEGA, P_FUNC, D_NEUT, P_NEUT = range(4)

# Fused multiply-adds only: infinities and NaN keep their meaning.
_kernel = njit(cache=True, error_model="numpy", fastmath={"contract"})
_inlined = njit(forceinline=True, error_model="numpy", fastmath={"contract"})

# A tile is one flat array of lines with constant offsets, which lets LLVM vectorise loops over it.
_TILE = 256
# The first four lines are the predictors.
_SITES, _DIVERGENT, _POLYMORPHIC, _LOG_LIKELIHOOD, _P_DIVERGENT, _P_POLYMORPHIC = range(4, 10)
_GAIN = 10  # 4 lines: the score that one more substitution adds to each predictor
_SCORE = 14  # 4 lines
_INFORMATION = 18  # 16 lines, of which the upper triangle is used
_EXPONENTIAL = 34  # 4 lines: exp of each predictor
_DISTANCE, _DECAY, _DAMPED_DRIFT = range(38, 41)
_LINES = 41

# Beyond this a probability is 0 or 1 to any precision that counts, and squares would overflow.
_PREDICTOR_LIMIT = 100.0

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_EXP_SERIES = tuple(1.0 / float(np.prod(np.arange(1.0, k + 1))) for k in range(13, 0, -1))
_ATANH_SERIES = tuple(2.0 / k for k in range(19, 0, -2))
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


@_inlined
def _exp_parts(x: float) -> tuple[float, float]:
    """(s, m) with exp(x) = s + s m, for |x| < 700. Unlike a call to libm, this vectorises."""
    power = np.rint(x * (1.0 / (_LN2_HIGH + _LN2_LOW)))
    rest = x - power * _LN2_HIGH - power * _LN2_LOW
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = (series + coefficient) * rest
    return np.int64((np.int64(np.int32(power)) + 1023) << 52).view(np.float64), series


@_inlined
def _log(x: float) -> float:
    """ln x for positive normal x, in a form that vectorises."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (power << 52)).view(np.float64)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return np.int32(power) * (_LN2_HIGH + _LN2_LOW) + ratio * series


@_inlined
def _exponentiate(tile: Floats, block: int) -> None:
    for i in range(_TILE):
        predictor = min(max(tile[block * _TILE + i], -_PREDICTOR_LIMIT), _PREDICTOR_LIMIT)
        scale, series = _exp_parts(predictor)
        tile[block * _TILE + i] = predictor
        tile[(_EXPONENTIAL + block) * _TILE + i] = scale + scale * series


@_inlined
def _likelihood(tile: Floats, snp_block: int) -> None:
    """What both site classes share: Jukes-Cantor divergence (eqs 5, 7) and a SNP (eqs 3, 4).

    Short loops let the processor overlap the long chains of the series.
    """
    for i in range(_TILE):
        scale, series = _exp_parts(max(-4.0 / 3.0 * tile[_DISTANCE * _TILE + i], -200.0))
        tile[_DECAY * _TILE + i] = scale + scale * series
        tile[_P_DIVERGENT * _TILE + i] = -0.75 * (scale * series + (scale - 1.0))
    for i in range(_TILE):
        q, z = tile[_P_DIVERGENT * _TILE + i], tile[_DIVERGENT * _TILE + i]
        by_snps = tile[_POLYMORPHIC * _TILE + i] * tile[snp_block * _TILE + i]
        tile[_LOG_LIKELIHOOD * _TILE + i] = z * _log(q / (1.0 - q)) + by_snps
    for i in range(_TILE):
        odds = tile[(_EXPONENTIAL + snp_block) * _TILE + i]
        no_snp = 1.0 / (1.0 + odds)
        unchanged = (1.0 - tile[_P_DIVERGENT * _TILE + i]) * no_snp
        tile[_P_POLYMORPHIC * _TILE + i] = odds * no_snp
        tile[_LOG_LIKELIHOOD * _TILE + i] += tile[_SITES * _TILE + i] * _log(unchanged)


@_inlined
def _site_terms(tile: Floats, i: int, expected: bool) -> tuple[float, float, float, float, float]:
    """The distance's score per substitution, its score and its information; then the score and
    the information of the polymorphism logit."""
    n, z = tile[_SITES * _TILE + i], tile[_DIVERGENT * _TILE + i]
    q, p = tile[_P_DIVERGENT * _TILE + i], tile[_P_POLYMORPHIC * _TILE + i]
    gain = tile[_DECAY * _TILE + i] / (q * (1.0 - q))
    seen = n * q if expected else z
    information = gain * gain * (seen * (1.0 - q) * (1.0 - q) + (n - seen) * q * q)
    information += 4.0 / 3.0 * gain * (seen - n * q)
    snp_score = tile[_POLYMORPHIC * _TILE + i] - n * p
    return gain, gain * (z - n * q), information, snp_score, n * p * (1.0 - p)


@_inlined
def _store(tile: Floats, i: int, block: int, gain: float, score: float) -> None:
    tile[(_GAIN + block) * _TILE + i] = gain
    tile[(_SCORE + block) * _TILE + i] = score


@_inlined
def _store_information(tile: Floats, i: int, first: int, second: int, value: float) -> None:
    tile[(_INFORMATION + 4 * first + second) * _TILE + i] = value


@_kernel
def _functional_terms(tile: Floats, expected: bool) -> None:
    """Fill a tile of functional rows: D_func = D_neut (omega_a + P_func / P_neut), eq. 6."""
    for block in range(4):
        _exponentiate(tile, block)
    for i in range(_TILE):
        d_neut = tile[(_EXPONENTIAL + D_NEUT) * _TILE + i]
        odds = tile[(_EXPONENTIAL + P_FUNC) * _TILE + i]
        neutral_odds = tile[(_EXPONENTIAL + P_NEUT) * _TILE + i]
        # D_neut P_func / P_neut, times 1 - P_neut, is minus the derivative by logit P_neut.
        damped = d_neut * odds / ((1.0 + odds) * neutral_odds)
        adaptive = d_neut * tile[(_EXPONENTIAL + OMEGA) * _TILE + i]
        tile[_DAMPED_DRIFT * _TILE + i] = damped
        tile[_DISTANCE * _TILE + i] = adaptive + damped * (1.0 + neutral_odds)
    _likelihood(tile, P_FUNC)
    for i in range(_TILE):
        not_p = 1.0 - tile[_P_POLYMORPHIC * _TILE + i]
        # The distance's derivatives by the four predictors.
        adaptive = (
            tile[(_EXPONENTIAL + D_NEUT) * _TILE + i] * tile[(_EXPONENTIAL + OMEGA) * _TILE + i]
        )
        by_p_neut = -tile[_DAMPED_DRIFT * _TILE + i]
        by_p_func = -by_p_neut * (1.0 + tile[(_EXPONENTIAL + P_NEUT) * _TILE + i]) * not_p
        distance = tile[_DISTANCE * _TILE + i]
        gain, score, curve, snp_score, snp_curve = _site_terms(tile, i, expected)
        _store(tile, i, OMEGA, gain * adaptive, score * adaptive)
        _store(tile, i, P_FUNC, gain * by_p_func, score * by_p_func + snp_score)
        _store(tile, i, D_NEUT, gain * distance, score * distance)
        _store(tile, i, P_NEUT, gain * by_p_neut, score * by_p_neut)
        misfit = 0.0 if expected else score
        with_d_neut = curve * distance - misfit
        with_p_func = curve * by_p_func - misfit * (2.0 * not_p - 1.0)
        _store_information(tile, i, OMEGA, OMEGA, adaptive * (curve * adaptive - misfit))
        _store_information(tile, i, OMEGA, P_FUNC, adaptive * curve * by_p_func)
        _store_information(tile, i, OMEGA, D_NEUT, adaptive * with_d_neut)
        _store_information(tile, i, OMEGA, P_NEUT, adaptive * curve * by_p_neut)
        _store_information(tile, i, P_FUNC, P_FUNC, by_p_func * with_p_func + snp_curve)
        _store_information(tile, i, P_FUNC, D_NEUT, by_p_func * with_d_neut)
        _store_information(
            tile, i, P_FUNC, P_NEUT, by_p_neut * (curve * by_p_func - misfit * not_p)
        )
        _store_information(tile, i, D_NEUT, D_NEUT, distance * with_d_neut)
        _store_information(tile, i, D_NEUT, P_NEUT, by_p_neut * with_d_neut)
        _store_information(tile, i, P_NEUT, P_NEUT, by_p_neut * (curve * by_p_neut + misfit))


@_kernel
def _neutral_terms(tile: Floats, expected: bool) -> None:
    """Fill a tile of neutral rows. The lines of the two functional predictors stay zero."""
    _exponentiate(tile, D_NEUT)
    _exponentiate(tile, P_NEUT)
    for i in range(_TILE):
        tile[_DISTANCE * _TILE + i] = tile[(_EXPONENTIAL + D_NEUT) * _TILE + i]
    _likelihood(tile, P_NEUT)
    for i in range(_TILE):
        distance = tile[_DISTANCE * _TILE + i]
        gain, score, curve, snp_score, snp_curve = _site_terms(tile, i, expected)
        misfit = 0.0 if expected else score
        _store(tile, i, D_NEUT, gain * distance, score * distance)
        _store(tile, i, P_NEUT, 0.0, snp_score)
        _store_information(tile, i, D_NEUT, D_NEUT, distance * (curve * distance - misfit))
        _store_information(tile, i, P_NEUT, P_NEUT, snp_curve)


@_kernel
def _predict(weights: Floats, design: Floats, out: Floats) -> None:
    """out (TILE,) = weights (terms,) @ design (terms, TILE)."""
    for i in range(_TILE):
        out[i] = weights[0]
    for term in range(1, weights.size):
        weight, values = weights[term], design[term]
        for i in range(_TILE):
            out[i] += weight * values[i]


@_kernel
def _copy_padded(source: Floats, out: Floats) -> None:
    """Padding rows have no sites, so they add nothing to any sum."""
    for i in range(min(source.size, _TILE)):
        out[i] = source[i]
    for i in range(source.size, _TILE):
        out[i] = 0.0


@_kernel
def _fill_tile(
    coefficients: Floats,
    features: Floats,
    counts: Floats,
    functional: bool,
    expected: bool,
    start: int,
    design: Floats,
    lines: Floats,
) -> None:
    for feature in range(features.shape[0]):
        _copy_padded(features[feature, start:], design[feature + 1])
    for count in range(3):
        _copy_padded(counts[count, start:], lines[_SITES + count])
    for block in range(4):
        _predict(coefficients[block], design, lines[block])
    if functional:
        _functional_terms(lines.reshape(-1), expected)
    else:
        _neutral_terms(lines.reshape(-1), expected)


@njit(cache=True, fastmath={"reassoc", "contract"})
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(_TILE):
        total += left[i] * right[i]
    return total


@_kernel
def add_derivatives(
    coefficients: Floats,
    features: Floats,
    counts: Floats,
    functional: bool,
    expected: bool,
    free: Mask,
    gradient: Floats,
    information: Floats,
) -> float:
    """Return lnL, and add its gradient and information (minus the Hessian) for free coefficients.

    coefficients, free, gradient: (4, terms). features: (terms - 1, rows). counts: (3, rows), the
    sites, substitutions and SNPs. information: (4, terms, 4, terms); only entries [a, s, b, t]
    with a <= b and s <= t are written, since the others repeat them.
    """
    terms = coefficients.shape[1]
    design, lines, product = np.ones((terms, _TILE)), np.zeros((_LINES, _TILE)), np.empty(_TILE)
    first_block = OMEGA if functional else D_NEUT
    log_likelihood = 0.0
    for start in range(0, counts.shape[1], _TILE):
        _fill_tile(coefficients, features, counts, functional, expected, start, design, lines)
        log_likelihood += _dot(lines[_LOG_LIKELIHOOD], design[0])
        for s in range(terms):
            for a in range(first_block, 4):
                if free[a, s]:
                    gradient[a, s] += _dot(lines[_SCORE + a], design[s])
            for t in range(s, terms):
                left, right = design[s], design[t]
                for i in range(_TILE):
                    product[i] = left[i] * right[i]
                for a in range(first_block, 4):
                    for b in range(a, 4):
                        if (free[a, s] and free[b, t]) or (free[a, t] and free[b, s]):
                            information[a, s, b, t] += _dot(
                                lines[_INFORMATION + 4 * a + b], product
                            )
    return log_likelihood


@_kernel
def unit_sums(
    coefficients: Floats,
    features: Floats,
    counts: Floats,
    functional: bool,
    units: NDArray[np.int32],
    n_units: int,
    directions: Floats,
) -> tuple[Floats, Floats]:
    """Sum rows within units (genes), for variances that allow units to differ.

    units: (rows,). directions: (m, 4, terms), combinations of the coefficients. Returns
    - (units, 5): lnL, then the residual and the expected number of substitutions, then of SNPs;
    - (m, units, 4): the score along each direction, its variance under the model, and how far it
      moves when substitutions, or SNPs, exceed their expectation by 100%.
    """
    terms, rows = coefficients.shape[1], counts.shape[1]
    design, lines = np.ones((terms, _TILE)), np.zeros((_LINES, _TILE))
    along, per_substitution = np.empty((4, _TILE)), np.empty(_TILE)
    values = np.empty((5, _TILE))
    totals, projected = np.zeros((n_units, 5)), np.zeros((directions.shape[0], n_units, 4))
    n, z, y = lines[_SITES], lines[_DIVERGENT], lines[_POLYMORPHIC]
    q, p = lines[_P_DIVERGENT], lines[_P_POLYMORPHIC]
    per_snp = along[P_FUNC if functional else P_NEUT]
    for start in range(0, rows, _TILE):
        _fill_tile(coefficients, features, counts, functional, True, start, design, lines)
        owners = units[start : start + _TILE]
        strangers = 0
        for i in range(owners.size):
            strangers += owners[i] != owners[0]
        one_owner = strangers == 0
        _copy_padded(lines[_LOG_LIKELIHOOD], values[0])
        for channel, seen, chance in ((1, z, q), (3, y, p)):
            residual, mean = values[channel], values[channel + 1]
            for i in range(_TILE):
                mean[i] = n[i] * chance[i]
                residual[i] = seen[i] - mean[i]
        _scatter(values, owners, one_owner, design[0], totals)
        for direction in range(directions.shape[0]):
            per_substitution[:] = 0.0
            for block in range(4):
                _predict(directions[direction, block], design, along[block])
                gain, step = lines[_GAIN + block], along[block]
                for i in range(_TILE):
                    per_substitution[i] += gain[i] * step[i]
            _project(per_substitution, per_snp, lines.reshape(-1), values.reshape(-1))
            _scatter(values, owners, one_owner, design[0], projected[direction])
    return totals, projected


@_kernel
def _project(per_substitution: Floats, per_snp: Floats, tile: Floats, out: Floats) -> None:
    for i in range(_TILE):
        n, by_z, by_y = tile[_SITES * _TILE + i], per_substitution[i], per_snp[i]
        q, p = tile[_P_DIVERGENT * _TILE + i], tile[_P_POLYMORPHIC * _TILE + i]
        z, y = tile[_DIVERGENT * _TILE + i], tile[_POLYMORPHIC * _TILE + i]
        out[i] = by_z * (z - n * q) + by_y * (y - n * p)
        out[_TILE + i] = n * (by_z * by_z * q * (1.0 - q) + by_y * by_y * p * (1.0 - p))
        out[2 * _TILE + i] = by_z * n * q
        out[3 * _TILE + i] = by_y * n * p


@_kernel
def _scatter(
    values: Floats, owners: NDArray[np.int32], one_owner: bool, ones: Floats, sums: Floats
) -> None:
    """Add the columns of values (lines, TILE) to the rows of sums (units, lines)."""
    for line in range(sums.shape[1]):
        if one_owner:
            sums[owners[0], line] += _dot(values[line], ones)
        else:
            for i in range(owners.size):
                sums[owners[i], line] += values[line, i]
