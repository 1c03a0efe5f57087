"""How near each hot kernel comes to this processor's limit, within a real analysis.

The limits are the rates of multiply-adds within registers and of a copy in memory. Operations are
counted from each call's arguments, and only those that the mathematics needs.
"""

import time
import timeit
from collections import Counter
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from numba import njit
from threadpoolctl import threadpool_limits

import adaptrace
from adaptrace.codon import likelihood as codon
from adaptrace.codon import pruning, transitions
from adaptrace.expression import likelihood as expression
from adaptrace.gamma import chains
from adaptrace.mk import model as mk
from adaptrace.stats import resampling, simd
from tests.benchmarks import inputs, stage_inputs

ROW, PRODUCT = 2 * 64, 2 * 64 * 64  # operations to add a scaled row, and for a row times a matrix


def _prune(steps, *_):
    is_product = (steps[:, pruning.LEFT] >= 0) & (steps[:, pruning.MATRIX] >= 0)
    return PRODUCT * steps[is_product, pruning.SIZE].sum()


def _series(parts, kappa, omega, lengths, sparse_products, squarings):
    mu = transitions._jump_matrix(parts, kappa, omega)[2]
    halvings, weights = transitions._series(mu * lengths)
    rows = 10 * sparse_products * (weights.shape[1] - 1) + weights.size
    return 64 * (ROW * rows + squarings * PRODUCT * halvings.sum())


def _fill_matrices(parts, kappa, omega, lengths, *_):
    return _series(parts, kappa, omega, lengths, 1, 1)


def _differentiate(parts, _frequencies, kappa, omega, lengths, *_):
    return _series(parts, kappa, omega, lengths, 3, 3) + 11 * 64 * ROW * len(lengths)


def _gaussian(parents, _tips, regimes, _pulls, _spreads, gammas, *_):
    width = regimes.max() + 2
    return gammas.size * len(parents) * (12 + width * (width + 4))


def _derivatives(_coefficients, _features, counts, is_functional, _expected, free, *_):
    """An exponential or a logarithm is about 30 operations, and the other terms 40 or 120."""
    n_free = free[0 if is_functional else 2 :].sum()
    each = (7 * 30 + 120 if is_functional else 5 * 30 + 40) + n_free * (n_free + 5)
    return each * counts.shape[1]


def _sweep(_data, _prior, _chain, work, *_):
    """Only the rows of transitions and samples, each a sum over 61 eigenvectors in 12 classes."""
    filled = work.tables.state[:, 2].sum()
    before, _ROWS_FILLED[id(work)] = _ROWS_FILLED[id(work)], filled
    return 3 * 61 * 12 * max(filled - before, 0)


def _bytes_of_weights(bits, *arguments):
    return bits.nbytes + arguments[-1].nbytes


_ROWS_FILLED = Counter()
# For each method, the size of its input, and each kernel's module and count of work.
KERNELS = {
    "branch_site": (
        50,
        {
            "prune": (codon, _prune),
            "unprune": (codon, lambda *arguments: 2 * _prune(*arguments)),
            "fill_matrices": (codon, _fill_matrices),
            "differentiate": (codon, _differentiate),
        },
    ),
    "expression_modes": (5000, {"_prune": (expression, _gaussian)}),
    "mk_regression": (3_000_000, {"add_derivatives": (mk, _derivatives)}),
    "gammamap": (20, {"sweep": (chains, _sweep)}),
    "mk_groups": (
        20_000,
        dict.fromkeys(
            ["_draw_with_replacement", "_choose_in_strata"], (resampling, _bytes_of_weights)
        ),
    ),
}


@njit
def _multiply_adds(values, n):
    first, second, factor = simd.row(values, 0), simd.row(values, 1), values[2, 0]
    term = simd.filled(first, factor)
    for _ in range(n):
        first, second = term + factor * first, term + factor * second
    return simd.total(first + second)


def _limits():
    def least(call):
        return min(timeit.repeat(call, timer=time.process_time, number=1))

    n, values, long = 20_000_000, np.random.default_rng(0).random((3, 64)), np.ones((2, 30_000_000))
    operations = 2 * ROW * n / least(lambda: _multiply_adds(values, n))
    return operations, long.nbytes / least(lambda: np.copyto(*long))


def _watched(method, arguments, watched):
    """Seconds in all, and the seconds and the work of each kernel."""
    seconds, work = Counter(), Counter()

    def timed(name, kernel, count):
        def call(*values):
            start = time.process_time()
            result = kernel(*values)
            end = time.process_time()
            work[name] += float(count(*values))
            seconds.update({name: end - start, "counting": time.process_time() - end})
            return result

        return call

    with ExitStack() as stack:
        for name, (module, count) in watched.items():
            stack.enter_context(
                patch.object(module, name, timed(name, getattr(module, name), count))
            )
        start = time.process_time()
        getattr(adaptrace, method)(**arguments)
    return time.process_time() - start - seconds["counting"], seconds, work


def _arguments(method, size, folder, seed):
    folder.mkdir()
    if method == "mk_regression":  # a feature for each site, so that rows do not collapse
        return inputs.site_files(folder, size, seed)
    files, settings = getattr(stage_inputs, method)(folder, size, seed)
    return files | settings


def measure_kernels(folder, seed):
    threadpool_limits(1)
    operations, moved = _limits()
    print(f"Limits: {operations / 1e9:.0f} GFLOP/s, and {moved / 1e9:.0f} GB/s", flush=True)
    for method, (size, watched) in KERNELS.items():
        _watched(
            method, _arguments(method, max(size // 20, 20), folder / f"{method}_0", 0), watched
        )
        whole, seconds, work = _watched(
            method, _arguments(method, size, folder / method, seed), watched
        )
        for name, (_, count) in watched.items():
            unit, limit = ("GB/s", moved) if count is _bytes_of_weights else ("GFLOP/s", operations)
            rate = work[name] / seconds[name]
            print(
                f"  {method}, {name}: {seconds[name] / whole:.0%} of {whole:.1f} s, "
                f"{rate / 1e9:.1f} {unit}, {rate / limit:.0%} of the limit",
                flush=True,
            )
