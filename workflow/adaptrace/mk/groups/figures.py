"""Every figure of an `mk_groups` analysis, and the tables that each is drawn from."""

from collections.abc import Callable, Iterator, Mapping

import pandas as pd
from matplotlib.figure import Figure

from adaptrace.mk.groups import estimator_plots, plots

_FIGURES: dict[str, tuple[Callable[..., Figure], list[str]]] = {
    "contrasts": (plots.violins, ["contrasts", "bootstrap"]),
    "distributions": (plots.boxes, ["distributions"]),
    "quantiles": (plots.quantiles, ["contrasts", "estimates"]),
    "balance": (plots.balance, ["balance"]),
    "enrichment": (plots.enrichment, ["enrichment"]),
    "asymptotic": (estimator_plots.asymptotic, ["spectra", "estimates"]),
    "genes": (estimator_plots.per_gene, ["genes"]),
}
TABLES = {key for _, keys in _FIGURES.values() for key in keys}


def draw_all(tables: Mapping[str, pd.DataFrame]) -> Iterator[tuple[str, Figure]]:
    for name, (draw, keys) in _FIGURES.items():
        yield name, draw(*(_with_text(tables[key]) for key in keys))


def _with_text(table: pd.DataFrame) -> pd.DataFrame:
    """Read from a file, an empty column has no type."""
    return table.astype(dict.fromkeys(table.columns.intersection(["contrast", "set"]), "str"))
