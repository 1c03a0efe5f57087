"""What two groups are made of: their balance, and the distributions of features."""

from collections.abc import Iterator

import numpy as np

from adaptrace.mk.groups.estimates import Row
from adaptrace.mk.groups.estimators import finite
from adaptrace.mk.groups.genes import Genes
from adaptrace.mk.groups.settings import Contrast
from adaptrace.mk.groups.split import Groups, Split

BALANCE_COLUMNS = [
    *("contrast", "feature", "stage", "n_high", "n_low", "mean_high", "mean_low"),
    *("standardized_difference", "variance_ratio"),
]
BOX_COLUMNS = ["whisker_lower", "q1", "median", "q3", "whisker_upper"]
DISTRIBUTION_COLUMNS = ["contrast", "group", "feature", "unit", "n", "mean", *BOX_COLUMNS]


def balance(split: Split, contrast: Contrast, genes: Genes) -> Iterator[Row]:
    """Differences are in SDs of the high group before matching, so that both stages compare."""
    for name in contrast.match:
        spread = 0.0
        for stage, groups in (("before", split.candidates), ("after", split.groups)):
            high, low = (genes.covariates([name], rows)[:, 0] for _, rows in groups)
            with np.errstate(all="ignore"):
                of_high, of_low = (np.sum((v - v.mean()) ** 2) / (len(v) - 1) for v in (high, low))
                # A high group of equal values, such as one category, has no spread of its own.
                spread = spread or np.sqrt(of_high if np.ptp(high) else of_low)
                shift, ratio = finite(
                    np.array([(high.mean() - low.mean()) / spread, of_high / of_low])
                )
            values = (len(high), len(low), high.mean(), low.mean(), shift, ratio)
            yield dict(zip(BALANCE_COLUMNS, (groups.name, name, stage, *values), strict=True))


def distributions(groups: Groups, names: list[str], genes: Genes) -> Iterator[Row]:
    """Box plots, over functional sites for a track. Whiskers reach 1.5 interquartile ranges."""
    for name in names:
        for label, rows in groups:
            if track := genes.tracks.get(name):
                is_own = np.isin(track.rows, rows, kind="table")
                unit, values = "sites", track.values[is_own].astype(float)
            else:
                unit, values = "genes", genes.feature(name)[rows]
            values = values[~np.isnan(values)]
            cells = [groups.name, label, name, unit, len(values)]
            if len(values):
                q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75])
                reach = 1.5 * (q3 - q1)
                lowest = min(q1, values[values >= q1 - reach].min())
                highest = max(q3, values[values <= q3 + reach].max())
                cells += [values.mean(), lowest, q1, median, q3, highest]
            yield dict(zip(DISTRIBUTION_COLUMNS, cells, strict=False))
