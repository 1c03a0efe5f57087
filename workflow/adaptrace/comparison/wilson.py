"""Our side of Wilson et al. (2011)."""

import math
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from adaptrace.comparison.measures import (
    OTHER_DATA,
    OWN_DATA,
    SIMULATION,
    Estimate,
    Measure,
    Results,
    Source,
    size_of,
)

_LINEAGES, _LOCI = ("mel", "sim"), 100
_SHARES = {
    "inviable": ("mutations", -500, -500),
    "weak": ("mutations", -1, 1),
    "moderate": ("mutations", 5, 10),
    "strong": ("mutations", 50, 100),
    "beneficial_fixed": ("substitutions", 5, 100),
}


def _posterior(table: pd.DataFrame, *key: object) -> Estimate:
    return Estimate(*table.loc[key, ["mean", "low", "high"]])


def _parameter(results: Results, lineage: str, name: str) -> tuple[Estimate, Estimate | None]:
    """Beside a share of substitutions by the paper's equation goes the realised one."""
    table = results["parameters"].set_index(["lineage", "parameter"])
    realised = (lineage, f"realised_{name}")
    beside = _posterior(table, *realised) if realised in table.index else None
    return _posterior(table, lineage, name), beside


def _correlation(rho: float, n: int) -> Estimate:
    """With the interval of Fisher's transform, widened for ranks (Fieller et al. 1957)."""
    if n <= 3 or not abs(rho) < 1:
        return Estimate(rho)
    margin = 1.96 * math.sqrt(1.06 / (n - 3))
    return Estimate(rho, math.tanh(math.atanh(rho) - margin), math.tanh(math.atanh(rho) + margin))


def _estimates(results: Results) -> Iterator[Measure]:
    dfe = results["dfe"].set_index(["lineage", "of", "gamma_from", "gamma_to"])
    ranks = results["correlations"].set_index(["lineage", "first", "second"])
    for lineage in _LINEAGES:
        for name in ("T", "kappa", "p"):
            yield Measure(f"{lineage}_{name}", *_parameter(results, lineage, name))
        for name, classes in _SHARES.items():
            yield Measure(f"{lineage}_{name}", _posterior(dfe, lineage, *classes))
        for name in ("A+", "D-"):
            yield Measure(f"{lineage}_{name}", *_parameter(results, lineage, name))
        for name in ("dn_ds", "pn_ps"):
            rho, n = ranks.loc[(lineage, name, "p_positive"), ["spearman", "loci"]]
            yield Measure(f"{lineage}_{name}", _correlation(rho, n))
    mu, sigma = (_parameter(results, "all", f"{key}_theta")[0] for key in ("mu", "sigma"))
    # The mean of a lognormal, from codons to kb. The interval leaves out the error of sigma.
    per_kb = np.exp(np.array(mu[:3]) + float(sigma.value) ** 2 / 2) * 1000 / 3
    yield Measure("theta", Estimate(*per_kb))


def _simulated(results: Results) -> Iterator[Measure]:
    size = size_of(results["genes"]["locus"].nunique(), _LOCI, "loci")
    ess = results["parameters"].query("status != 'derived'")["ess"].min()
    size += f"; effective sample size from {ess:.0f}"
    return (measure._replace(size=size) for measure in _estimates(results))


def _by_gene(table: pd.DataFrame) -> pd.DataFrame:
    """The names of the loci hold those of their genes."""
    genes = table["locus"].str.extract(r"(CG\d+)", flags=re.IGNORECASE)[0].str.upper()
    return table.assign(gene=genes.fillna(table["locus"]))[table["lineage"].isin(_LINEAGES)]


def _ranked_genes(results: Results) -> pd.Index:
    genes = _by_gene(results["genes"]).dropna(subset="p_positive")
    return genes.groupby("gene")["p_positive"].mean().sort_values().index


def _top_gene(results: Results) -> Iterator[Measure]:
    yield Measure("top_gene", Estimate(_ranked_genes(results)[-1]))
    for row in _by_gene(results["genes"]).query("gene == 'CG32568'").itertuples():
        yield Measure("top_gene_codons", Estimate(row.positive_codons), part=row.lineage)


def _all_loci(results: Results) -> Iterator[Measure]:
    yield from _estimates(results)
    yield from _top_gene(results)
    yield Measure("bottom_gene", Estimate(_ranked_genes(results)[0]))
    codons = _by_gene(results["sites"]).query("gene == 'CG1824'")
    for lineage, codon in (("mel", 13), ("sim", 112)):
        own = codons[(codons["lineage"] == lineage) & (codons["codon"] == codon)]
        yield Measure(f"codon_{codon}", Estimate(own["p_positive"].mean()))


def _mosquitoes(results: Results) -> Iterator[Measure]:
    for lineage in ("gambiae", "funestus"):
        for key, name in (("most_inviable", "lambda_-500"), ("most_adaptive", "A+")):
            yield Measure(key, *_parameter(results, lineage, name), part=lineage)


SOURCES = [
    Source("fly_loci", OWN_DATA, "2 of the 100 loci", _top_gene),
    Source("fly_x_loci", OWN_DATA, "the 100 loci", _all_loci),
    Source("mosquitoes", OTHER_DATA, "11 Anopheles genes", _mosquitoes),
    Source("gammamap_simulations", SIMULATION, "at the paper's estimates", _simulated),
]
