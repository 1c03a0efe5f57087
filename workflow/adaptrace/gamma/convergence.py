"""Posterior summaries, and whether there are enough draws to trust them."""

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats, Mask

NOT_CONVERGED = "not_converged"
_INTERVAL = (0.025, 0.975)


def summarise(draws: Floats) -> pd.DataFrame:
    """A row for each place along the last axis of (chains, draws, n)."""
    low, high = np.quantile(draws, _INTERVAL, axis=(0, 1))
    return pd.DataFrame({"mean": draws.mean(axis=(0, 1)), "low": low, "high": high})


def diagnosed(draws: Floats, is_free: Mask, min_ess: float, max_rhat: float) -> pd.DataFrame:
    """The rank-based measures of Vehtari et al. (2021). A chain that never moved fails them."""
    from arviz_stats.base import array_stats  # noqa: PLC0415 - slow to import

    table, axes = summarise(draws), {"chain_axis": 0, "draw_axis": 1}
    table[["ess", "rhat", "ess_tail"]] = np.nan
    if (moved := is_free & (np.ptp(draws, axis=1).min(axis=0) > 0)).any():
        own = draws[..., moved]
        with np.errstate(all="ignore"):
            table.loc[moved, "ess"] = array_stats.ess(own, **axes)
            table.loc[moved, "rhat"] = array_stats.rhat(own, **axes)
            table.loc[moved, "ess_tail"] = array_stats.ess(
                own, **axes, method="tail", prob=(0.05, 0.95)
            )
    passes = (
        (table["ess"] >= min_ess) & (table["ess_tail"] >= min_ess) & (table["rhat"] <= max_rhat)
    )
    table["sd"] = draws.std(axis=(0, 1)) * is_free
    table["status"] = np.where(is_free, np.where(passes, "ok", NOT_CONVERGED), "fixed")
    return table


def unconverged(parameters: pd.DataFrame, genes: pd.DataFrame) -> list[str]:
    shared = parameters[parameters["status"] == NOT_CONVERGED].sort_values(
        "ess", na_position="first"
    )
    own = genes[genes["theta_status"] == NOT_CONVERGED]
    return [
        *(shared["parameter"] + " of " + shared["lineage"]),
        *("theta of " + own["locus"] + " in " + own["lineage"]),
    ]
