"""The results of those functions whose methods have no result class of their own."""

from dataclasses import dataclass

import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.mk import regression


@dataclass(frozen=True)
class MkRegression(regression.Regression):
    """The result tables of `mk_regression`. `sites` is None unless it was asked for."""

    sites: pd.DataFrame | None


@dataclass(frozen=True)
class BranchSite:
    """The result tables of `branch_site`."""

    tests: pd.DataFrame
    fits: pd.DataFrame
    sites: pd.DataFrame
    genes: pd.DataFrame
    hits: pd.DataFrame
    lineages: pd.DataFrame
    selected_sites: pd.DataFrame
    other_tests: pd.DataFrame
    site_model_sites: pd.DataFrame
    sequences: pd.DataFrame
    stops: pd.DataFrame
    branches: pd.DataFrame
    summary: str


@dataclass(frozen=True)
class GammaMap:
    """The result tables of `gammamap`. Each array of `draws` is (chains, draws, ...)."""

    parameters: pd.DataFrame
    sites: pd.DataFrame
    genes: pd.DataFrame
    dfe: pd.DataFrame
    correlations: pd.DataFrame
    autocorrelation: pd.DataFrame
    lineage_correlations: pd.DataFrame
    traces: pd.DataFrame
    summary: str
    converged: bool
    draws: dict[str, Floats]


@dataclass(frozen=True)
class ExpressionModes:
    """The result tables of `expression_modes`."""

    genes: pd.DataFrame
    shifts: pd.DataFrame
    samples: pd.DataFrame
    left_out: pd.DataFrame
    power: pd.DataFrame
    permutations: pd.DataFrame
    overlaps: pd.DataFrame
    sex_overlaps: pd.DataFrame
    enrichment: pd.DataFrame
    pca: pd.DataFrame
    clusters: pd.DataFrame
    divergence: pd.DataFrame
    divergence_fits: pd.DataFrame
    summary: str


@dataclass(frozen=True)
class ExpressionLandscape:
    """The result tables of `expression_landscape`. `parameters` is the file summary.tsv."""

    parameters: pd.DataFrame
    genes: pd.DataFrame
    pairs: pd.DataFrame
    windows: pd.DataFrame
    samples: pd.DataFrame
    summary: str


@dataclass(frozen=True)
class Comparison:
    """The result of `comparison`."""

    comparison: pd.DataFrame
    summary: str
