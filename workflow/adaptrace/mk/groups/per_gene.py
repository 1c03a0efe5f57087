"""Each gene on its own: the MK test, and the linear regression of gene-level omega_a."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from adaptrace.array_types import Floats
from adaptrace.mk.groups.estimators import finite, rates
from adaptrace.mk.groups.genes import Genes
from adaptrace.stats.fdr import q_values
from adaptrace.stats.fisher import fisher_exact
from adaptrace.stats.normal import SMALLEST_P_VALUE

LINEAR_COLUMNS = ["term", "estimate", "se", "p_value", "status", "n_genes", "transform", "scale"]


@np.errstate(all="ignore")
def gene_tests(genes: Genes) -> pd.DataFrame:
    """Fisher's test of each gene's four counts, and the direction of selection.

    The latter is dn / (dn + ds) - pn / (pn + ps) (Stoletzki and Eyre-Walker 2011).
    """
    counts = np.where(genes.is_usable[:, None], genes.counts, np.nan)
    _, dn, pn, _, ds, ps = counts.T
    tables = np.column_stack([dn, ds, pn, ps])
    status = np.select(
        [
            ~genes.is_usable,
            dn + ds == 0,
            pn + ps == 0,
            dn + pn == 0,
            ds + ps == 0,
            (tables % 1 != 0).any(axis=1),
        ],
        [
            genes.table["status"].to_numpy(object),
            "no_substitutions",
            "no_snps",
            "no_functional_changes",
            "no_neutral_changes",
            "fractional_counts",
        ],
        "ok",
    )
    p_values = np.full(len(counts), np.nan)
    p_values[status == "ok"] = fisher_exact(tables[status == "ok"])
    alpha, omega_a = rates(counts)
    return genes.table.assign(
        status=status,
        alpha=alpha,
        omega_a=omega_a,
        direction_of_selection=finite(dn / (dn + ds) - pn / (pn + ps)),
        p_value=p_values,
        q_value=q_values(p_values),
    )


def linear_regression(
    genes: Genes, names: list[str], omega_a: Floats
) -> tuple[pd.DataFrame, Floats]:
    """Ordinary least squares on standardised features, and each gene's residual."""
    rows = np.flatnonzero(np.isfinite(omega_a) & genes.values[names].notna().all(axis=1))
    transforms = ["log" if name in genes.logged else "none" for name in names]
    table = pd.DataFrame(
        {"term": ["intercept", *names], "transform": [None, *transforms], "n_genes": len(rows)}
    ).reindex(columns=LINEAR_COLUMNS)
    residuals, freedom = np.full(len(omega_a), np.nan), len(rows) - len(names) - 1
    if freedom < 2:
        return table.assign(status="too_few_genes"), residuals
    values = genes.covariates(names, rows)
    scale = values.std(axis=0)
    scaled = (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0) > 0, scale, np.inf)
    design = np.column_stack([np.ones(len(rows)), scaled])
    estimates, _, rank, _ = np.linalg.lstsq(design, omega_a[rows], rcond=1e-6)
    if rank < design.shape[1]:
        return table.assign(status="collinearity"), residuals
    if np.ptp(omega_a[rows]) == 0:
        return table.assign(status="no_variation"), residuals
    residuals[rows] = omega_a[rows] - design @ estimates
    se = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * np.nansum(residuals**2) / freedom)
    p_values = np.maximum(2 * stdtr(freedom, -np.abs(estimates / se)), SMALLEST_P_VALUE)
    fitted = {"estimate": estimates, "se": se, "p_value": p_values, "scale": [np.nan, *scale]}
    return table.assign(status="ok", **fitted), residuals
