"""How the posterior varies along genes, between lineages, and with McDonald-Kreitman tables."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import fft

from adaptrace.array_types import Floats
from adaptrace.gamma.settings import CLASSES
from adaptrace.gamma.study import Study

MAX_DISTANCE, _FEWEST_PAIRS = 220, 30
OF_GENES = ("dn_ds", "pn_ps", "odds_ratio", "p_positive", "p_viable", "mean_gamma")


def along_genes(study: Study, classes: Floats) -> pd.DataFrame:
    """The paper's figure 5: for each class, Pearson's r over all pairs of codons of one locus that
    are a distance apart. Zeros between the loci let one Fourier transform serve them all."""
    lengths = np.diff(study.starts)
    places = np.arange(lengths.sum()) + MAX_DISTANCE * np.repeat(np.arange(len(lengths)), lengths)
    size = fft.next_fast_len(int(places[-1]) + MAX_DISTANCE + 1, real=True)

    def spectrum(values: Floats | float) -> Floats:
        spaced = np.zeros(size)
        spaced[places] = values
        return np.asarray(fft.rfft(spaced))

    def sums(earlier: Floats, later: Floats) -> Floats:
        return np.asarray(fft.irfft(earlier.conj() * later, size)[1 : MAX_DISTANCE + 1])

    one = spectrum(1.0)
    pairs = sums(one, one).round()
    n, frames = np.maximum(pairs, 1), []
    for name, own in zip(study.lineages.branches, classes, strict=True):
        for gamma, values in zip(CLASSES, own.T - own.mean(axis=0)[:, None], strict=True):
            plain, squares = spectrum(values), spectrum(values**2)
            first, second = sums(plain, one) / n, sums(one, plain) / n
            variances = np.array([sums(squares, one), sums(one, squares)]) / n
            variances -= [first**2, second**2]
            variances[variances <= 1e-30 + 1e-9 * values.var()] = np.nan  # the transform's rounding
            covariance = sums(plain, plain) / n - first * second
            columns = {
                "lineage": name,
                "gamma": gamma,
                "distance": np.arange(1, MAX_DISTANCE + 1),
                "correlation": covariance / np.sqrt(variances.prod(axis=0)),
                "pairs": pairs.astype(int),
            }
            frames.append(pd.DataFrame(columns)[pairs >= _FEWEST_PAIRS])
    return pd.concat(frames, ignore_index=True).round({"correlation": 5})


def between_lineages(study: Study, classes: Floats) -> pd.DataFrame:
    """The paper's table 2: Pearson's r over codons, for each pair of tips and of classes."""
    tips, n = study.lineages.tips, len(CLASSES)
    rows = []
    for first, second in combinations(range(len(tips)), 2):
        with np.errstate(all="ignore"):
            found = np.corrcoef(classes[first].T, classes[second].T)[:n, n:].round(5)
        rows += [
            (tips[first], tips[second], CLASSES[i], CLASSES[j], value)
            for (i, j), value in np.ndenumerate(found)
        ]
    return pd.DataFrame(
        rows, columns=["lineage", "other_lineage", "gamma", "other_gamma", "correlation"]
    )


def between_genes(genes: pd.DataFrame) -> pd.DataFrame:
    """Spearman's rho between the statistics of each tip's genes."""
    rows = []
    for lineage, own in genes.dropna(subset="dn").groupby("lineage", sort=False):
        found = own[list(OF_GENES)].corr("spearman", min_periods=3)
        rows += [
            (lineage, first, second, found.loc[first, second], len(own[[first, second]].dropna()))
            for first, second in combinations(OF_GENES, 2)
        ]
    return pd.DataFrame(rows, columns=["lineage", "first", "second", "spearman", "loci"])
