"""One group's alpha and omega_a by each estimator, with gene-bootstrap intervals."""

from collections.abc import Iterator

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.errors import UserError
from adaptrace.formats.sites import COUNT_COLUMNS
from adaptrace.mk.groups.asymptotic import alpha_by_frequency, fit_asymptotes
from adaptrace.mk.groups.compare import interval
from adaptrace.mk.groups.estimators import Rates, rates, ratios
from adaptrace.mk.groups.settings import Settings
from adaptrace.stats.resampling import bootstrap_totals

Row = dict[str, object]
SPECTRUM_RESAMPLES = 1000  # each needs a curve fitted
ESTIMATE_COLUMNS = [
    *("contrast", "group", "estimator", "cutoff", "status", "n_genes"),
    *("alpha", "alpha_lower", "alpha_upper", "omega_a", "omega_a_lower", "omega_a_upper"),
    *COUNT_COLUMNS,
    *("a", "b", "c"),
]
SPECTRUM_COLUMNS = ["contrast", "group", "frequency", "pn", "ps", "alpha", "fitted"]
_SNPS = [COUNT_COLUMNS.index("pn"), COUNT_COLUMNS.index("ps")]


def _row(estimator: str, found: Rates, draws: Rates | None, failure: str) -> Row:
    row: Row = {"estimator": estimator, "status": failure if np.isnan(found).any() else "ok"}
    for place, key in enumerate(Rates._fields):
        row[key] = float(found[place])
        if draws is not None:
            row[f"{key}_lower"], row[f"{key}_upper"] = interval(draws[place])
    return row


def pooled_row(totals: Floats, draws: Rates | None, estimator: str = "pooled") -> Row:
    row = _row(estimator, rates(totals), draws, "zero_count")
    return row | dict(zip(COUNT_COLUMNS, totals, strict=True))


def _first_bin_above(cutoff: float, n_bins: int) -> int:
    if not np.isclose(cutoff * n_bins, round(cutoff * n_bins)):
        raise UserError(
            f"The spectra have {n_bins} bins, so they cannot be cut at {cutoff:g}.\n"
            f"Give multiples of {1 / n_bins:g} in the setting `cutoffs`."
        )
    return round(cutoff * n_bins)


def from_spectra(
    counts: Floats, spectra: Floats, settings: Settings, rng: np.random.Generator
) -> tuple[list[Row], list[Row]]:
    """The frequency-cutoff and asymptotic estimates, and alpha in each bin.

    counts: (genes, 6). spectra: (genes, 2, bins).
    """
    n_bins = spectra.shape[2]
    columns = np.hstack([counts, spectra.reshape(len(counts), -1)])
    drawn = bootstrap_totals(columns, min(settings.resamples, SPECTRUM_RESAMPLES), rng)
    sums = np.vstack([columns.sum(axis=0), drawn])  # the data, then its bootstrap samples
    totals, snps = sums[:, :6], sums[:, 6:].reshape(-1, 2, n_bins)

    def cutoff_rows() -> Iterator[Row]:
        for cutoff in settings.cutoffs:
            above = totals.copy()
            above[:, _SNPS] = snps[:, :, _first_bin_above(cutoff, n_bins) :].sum(axis=2)
            yield pooled_row(above[0], rates(above[1:]), "cutoff") | {"cutoff": cutoff}

    x = (np.arange(n_bins) + 0.5) / n_bins
    in_range = (x >= settings.asymptotic_range[0]) & (x <= settings.asymptotic_range[1])
    _, dn, _, _, ds, _ = totals.T
    alphas = alpha_by_frequency(dn, ds, snps[:, 0], snps[:, 1])
    curves = fit_asymptotes(x[in_range], alphas[:, in_range])
    both = np.array([curves.alpha, curves.alpha * ratios(totals)[0]])
    asymptotic = _row("asymptotic", Rates(*both[:, 0]), Rates(*both[:, 1:]), "too_few_bins")
    a, b, c = curves.a[0], curves.b[0], curves.c[0]
    fitted = a + b * (x if np.isnan(c) else np.exp(-c * x))
    bins = zip(
        x,
        *snps[0],
        alphas[0],
        np.where(x >= settings.asymptotic_range[0], fitted, np.nan),
        strict=True,
    )
    return (
        [*cutoff_rows(), asymptotic | {"a": a, "b": b, "c": c}],
        [dict(zip(SPECTRUM_COLUMNS[2:], values, strict=True)) for values in bins],
    )
