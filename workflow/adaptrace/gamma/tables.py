"""The result tables, from the chains."""

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.gamma import correlations
from adaptrace.gamma.chains import TALLY_EVERY
from adaptrace.gamma.changes import polymorphisms
from adaptrace.gamma.convergence import summarise
from adaptrace.gamma.draws import DERIVED, Draws
from adaptrace.gamma.model import GAMMAS, of_substitutions
from adaptrace.gamma.settings import CLASSES
from adaptrace.gamma.summary import summary

_MK = ["dn", "ds", "pn", "ps"]
_OF_SITES = ["p_positive", "p_viable", "mean_gamma"]
_TRACED, _TRACE_DRAWS = ("T", "kappa", "p", "lambda_-500", "A+", "mu_theta", "sigma_theta"), 400
# Ranges of gamma whose share is better known than that of any one class in them.
_RANGES = [(-100, -5), (-1, 1), (5, 10), (50, 100), (5, 100), (1, 100)]


def result_tables(draws: Draws) -> dict[str, pd.DataFrame | str]:
    study, sweeps = draws.problem.study, draws.runs[0].sweeps
    classes = np.mean([run.chain.classes for run in draws.runs], axis=0) / sweeps
    sites = _sites(draws, classes)
    genes, dfe = _genes(draws, sites), _dfe(draws)
    for table in (sites, genes, dfe):
        table["converged"] = draws.is_converged
    return {
        "parameters": draws.parameters,
        "sites": sites,
        "genes": genes,
        "dfe": dfe,
        "correlations": correlations.between_genes(genes),
        "autocorrelation": correlations.along_genes(study, classes),
        "lineage_correlations": correlations.between_lineages(study, classes),
        "traces": _traces(draws),
        "summary": summary(draws, sites, genes),
    }


def _sites(draws: Draws, classes: Floats) -> pd.DataFrame:
    """By branch, locus and codon."""
    study, tallies = draws.problem.study, draws.runs[0].sweeps // TALLY_EVERY
    names, lengths = study.lineages.branches, np.diff(study.starts)
    n_branches, n_sites = classes.shape[:2]
    viable = classes[..., 1:].sum(axis=2)
    changes = np.full((n_branches, n_sites, 5), np.nan)
    fixed = np.mean([run.changes for run in draws.runs], axis=0) / tallies
    changes[: len(fixed)] = np.dstack([study.counts.sum(axis=2), fixed, polymorphisms(study)])
    anywhere = np.mean([run.anywhere for run in draws.runs], axis=0) / tallies
    positive = classes[..., GAMMAS > 0].sum(axis=2)
    numbers = {
        "p_positive": positive,
        "p_viable": viable,
        "mean_gamma": classes[..., 1:] @ GAMMAS[1:] / viable,
        # From fewer sweeps, so it could fall short of a branch's own by chance.
        "p_positive_anywhere": np.tile(np.maximum(anywhere, positive.max(axis=0)), n_branches),
        **dict(zip(["sequences", *_MK], np.moveaxis(changes, 2, 0), strict=True)),
        **{f"p_gamma_{gamma}": classes[..., k] for k, gamma in enumerate(CLASSES)},
    }
    places = {
        "locus": np.tile(np.repeat(np.array(study.loci, object), lengths), n_branches),
        "lineage": np.repeat(np.array(names, object), n_sites),
        "codon": np.tile(
            np.arange(n_sites) - np.repeat(study.starts[:-1], lengths) + 1, n_branches
        ),
    }
    rounded = {key: values.ravel().round(5) for key, values in numbers.items()}
    return pd.DataFrame(places | rounded).astype({"sequences": "Int64"})


def _genes(draws: Draws, sites: pd.DataFrame) -> pd.DataFrame:
    """A row for each locus given and each branch."""
    study, keys = draws.problem.study, ["locus", "lineage"]
    groups = sites.assign(positive_codons=sites["p_positive"] > 0.5).groupby(keys, sort=False)
    found = groups[_OF_SITES].mean().join(groups["positive_codons"].sum().astype("Int64"))
    found = found.join(groups[_MK].sum(min_count=1))
    # Half a change in every cell keeps the ratios finite.
    found["dn_ds"] = (found["dn"] + 0.5) / (found["ds"] + 0.5)
    found["pn_ps"] = ((found["pn"] + 0.5) / (found["ps"] + 0.5)).where(
        groups["sequences"].max() > 1
    )
    found["odds_ratio"] = found["dn_ds"] / found["pn_ps"]
    thetas = draws.thetas[["mean", "low", "high", "ess", "rhat", "status"]].add_prefix("theta_")
    found = found.round(5).reset_index().join(thetas.rename(columns={"theta_mean": "theta"}))
    loci = study.given.drop_duplicates("locus")[["locus", "status", "reason", "codons"]]
    rows = loci.merge(pd.DataFrame({"lineage": study.lineages.branches}), how="cross")
    genes = rows.merge(found, "left", keys).merge(
        study.given[[*keys, "sequences", "stops_masked"]], "left", keys
    )
    genes["reason"] = genes["reason"].mask(genes["reason"] == "")
    middle = [column for column in genes if column not in (*keys, "reason")]
    return genes[[*keys, *middle, "reason"]]


def _dfe(draws: Draws) -> pd.DataFrame:
    """Each class, then some ranges of classes."""
    ranges = [(gamma, gamma) for gamma in CLASSES] + _RANGES
    members = np.array([(low <= GAMMAS) & (high >= GAMMAS) for low, high in ranges], float).T
    frames = []
    for branch, name in enumerate(draws.problem.study.lineages.branches):
        dfe = draws.arrays["lambda"][:, :, branch]
        for kind, shares in (("mutations", dfe), ("substitutions", of_substitutions(dfe))):
            labels = pd.DataFrame(ranges, columns=["gamma_from", "gamma_to"])
            labels.insert(0, "of", kind)
            labels.insert(0, "lineage", name)
            frames.append(labels.join(summarise(shares @ members)))
    return pd.concat(frames, ignore_index=True)


def _traces(draws: Draws) -> pd.DataFrame:
    """Of the main parameters, and of the one with the lowest ESS."""
    table, thinning = draws.parameters, draws.runs[0].thinning
    ess = table["ess"].mask(table["status"] == DERIVED)
    is_shown = table["parameter"].isin(_TRACED) | (ess == ess.min())
    frames = []
    for key in table.loc[is_shown, ["lineage", "parameter"]].itertuples(index=False, name=None):
        values = draws.named[key]
        kept = np.arange(0, values.shape[1], -(-values.shape[1] // _TRACE_DRAWS))
        columns = {
            "lineage": key[0],
            "parameter": key[1],
            "chain": np.repeat(np.arange(len(values)) + 1, len(kept)),
            "sweep": np.tile((kept + 1) * thinning, len(values)),
            "value": values[:, kept].ravel(),
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)
