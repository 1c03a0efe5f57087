"""Which gene sets are over- or under-represented in a contrast's high group."""

import numpy as np
import pandas as pd

from adaptrace.array_types import Mask
from adaptrace.errors import UserError
from adaptrace.mk.groups.estimators import finite
from adaptrace.mk.groups.genes import Collection, Genes
from adaptrace.mk.groups.settings import Contrast
from adaptrace.mk.groups.split import Groups, meets
from adaptrace.stats.fdr import q_values
from adaptrace.stats.fisher import fisher_exact

COLUMNS = [
    *("contrast", "collection", "set", "description", "in_high", "n_high", "in_background"),
    *("n_background", "fold", "odds_ratio", "p_value", "q_value"),
]


def enrichment(
    groups: Groups, contrast: Contrast, genes: Genes, min_set_size: int
) -> list[pd.DataFrame]:
    """A table for each collection, which is a family of its own for the false discovery rate."""
    is_high, is_low = (np.isin(np.arange(len(genes.table)), rows) for _, rows in groups)
    background = is_low if contrast.background == "low" else genes.is_usable & ~is_high
    if condition := contrast.background_condition:
        background &= meets(genes, condition)
        if not background.any():
            raise UserError(
                f"Contrast '{groups.name}': no gene outside the high group meets the `background` "
                f"'{contrast.background}'.\nLoosen the condition."
            )
    return [
        _test_sets(collection, is_high, background, min_set_size).assign(
            contrast=groups.name, collection=name
        )[COLUMNS]
        for name, collection in genes.collections.items()
    ]


@np.errstate(all="ignore")
def _test_sets(
    collection: Collection, is_high: Mask, background: Mask, min_set_size: int
) -> pd.DataFrame:
    members, is_covered = collection
    rows = members["row"].to_numpy(np.intp)
    sets = (
        members.assign(in_high=is_high[rows], in_background=background[rows])
        .groupby("set", as_index=False)
        .agg({"description": "first", "in_high": "sum", "in_background": "sum"})
    )
    sets = sets[sets["in_high"] + sets["in_background"] >= min_set_size]
    n_high, n_background = (is_high & is_covered).sum(), (background & is_covered).sum()
    a, c = sets["in_high"].to_numpy(int), sets["in_background"].to_numpy(int)
    b, d = n_high - a, n_background - c
    p_values = fisher_exact(np.column_stack([a, b, c, d]))
    return sets.assign(
        n_high=n_high,
        n_background=n_background,
        fold=finite(a / n_high / (c / n_background)),
        odds_ratio=finite(a * d / (b * c)),
        p_value=p_values,
        q_value=q_values(p_values),
    ).sort_values("p_value", kind="stable")
