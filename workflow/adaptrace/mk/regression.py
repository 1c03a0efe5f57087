"""The whole analysis: choose transforms, fit every model, and collect the result tables."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.errors import UserError, examples
from adaptrace.mk import conservative, design, tables
from adaptrace.mk.correlations import correlations
from adaptrace.mk.fit import Fit, Status, assess
from adaptrace.mk.inputs import read_observations, source_of, source_path
from adaptrace.mk.interactions import describe_products, with_products
from adaptrace.mk.model import Data, Model
from adaptrace.mk.observations import Observations
from adaptrace.mk.pooled import pooled_table
from adaptrace.mk.predict import gene_table
from adaptrace.mk.search import search
from adaptrace.mk.settings import Inputs, Settings
from adaptrace.mk.summary import summarise
from adaptrace.mk.tables import NamedFit

MIN_EVENTS = 10
MIN_CLUSTERS = 10
MAX_VARIANCE_INFLATION = 1000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Regression:
    """The result tables of `mk_regression`, and the same findings in words."""

    fits: pd.DataFrame
    coefficients: pd.DataFrame
    maxima: pd.DataFrame
    features: pd.DataFrame
    correlations: pd.DataFrame
    pooled: pd.DataFrame
    gc_conservative: pd.DataFrame
    genes: pd.DataFrame
    coverage: pd.DataFrame
    summary: str


def run(inputs: Inputs, settings: Settings, seed: int) -> Regression:
    observations = read_observations(inputs, settings, with_conservative=settings.gc_conservative)
    transforms: list[str] = []
    for number, name in enumerate(observations.features):
        source = source_of(inputs, name)
        transforms.append(
            "none" if source.is_categorical else source.transform or settings.transform
        )
        if transforms[-1] == "log" and (lowest := observations.all_values(number).min()) < 0:
            raise UserError(
                f"Feature '{name}' from {source_path(inputs, name)} goes down to {lowest:g}, "
                "so it has no logarithm.\nSet its `transform` to none or auto."
            )
    return regress(observations, transforms, settings, seed)


def regress(
    observations: Observations, transforms: list[str], settings: Settings, seed: int
) -> Regression:
    fitter = _Fitter(observations, settings, seed)
    data, features = fitter.predictors(transforms)
    observations = fitter.observations
    fits = fitter.fit_all(data, features)
    fit_table, coefficients = tables.fits(fits, observations), tables.coefficients(fits)
    pooled = pooled_table(data)
    by_changes = conservative.estimates(conservative.ALL, pooled, coefficients)
    if observations.conservative:
        del data  # with features of sites, it is as large as the one that follows
        repeated = _repeat(observations, features, fits[0].model, settings, seed)
        by_changes = pd.concat([by_changes, repeated], ignore_index=True)
    findings, cautions = conservative.describe(by_changes)
    if not settings.standardize:
        features = features.assign(center=0.0, scale=1.0)
    genes = gene_table(observations, coefficients, features)
    return Regression(
        fit_table,
        coefficients,
        tables.maxima(fits),
        features,
        correlations(observations.names, observations.values, seed),
        pooled,
        by_changes,
        genes,
        observations.coverage,
        summarise(
            fit_table,
            coefficients,
            features,
            pooled,
            genes,
            findings,
            observations.notes + cautions,
        ),
    )


def _repeat(
    observations: Observations, features: pd.DataFrame, model: str, settings: Settings, seed: int
) -> pd.DataFrame:
    """The same sites, transforms and kind of model, with GC-conservative changes alone."""
    assert observations.conservative is not None
    log.info("Repeating the estimates on GC-conservative changes")
    functional, neutral = observations.conservative
    observations = replace(observations, functional=functional, neutral=neutral)
    data, _ = observations.data(features["transform"].to_dict(), seed)
    settings = settings.model_copy(update={"models": [model.partition(":")[0]]})
    coefficients = tables.coefficients(
        _Fitter(observations, settings, seed).fit_all(data, features)
    )
    return conservative.estimates(conservative.CONSERVATIVE, pooled_table(data), coefficients)


class _Fitter:
    def __init__(self, observations: Observations, settings: Settings, seed: int) -> None:
        self.observations, self.settings, self.seed = observations, settings, seed
        # The headline comes last, so that it can start from the fit nested in it.
        self.neutral_rates = ["shared", "local"]
        if observations.genes is None:
            self.neutral_rates = ["shared"]
        elif settings.neutral_rates != "both":
            self.neutral_rates = [settings.neutral_rates]

    def predictors(self, transforms: list[str]) -> tuple[Data, pd.DataFrame]:
        """The data with every feature standardised, and the table that says how."""
        chosen = [self._choose_transform(*pair) for pair in enumerate(transforms)]
        features = pd.DataFrame(chosen, columns=["transform", "lnL_none", "lnL_log"])
        features.insert(0, "feature", self.observations.names)
        if self.observations.interactions:
            transforms = list(features["transform"])
            products = describe_products(self.observations, transforms)
            self.observations = with_products(self.observations, transforms, products)
            products = products.drop(columns="origin").assign(transform="none")
            features = pd.concat([features, products], ignore_index=True)
        data, (means, sds) = self.observations.data(features["transform"].to_dict(), self.seed)
        features.insert(2, "center", means)
        features.insert(3, "scale", sds)
        inflation = design.variance_inflation(data.functional.features, data.functional.counts[0])
        features.insert(6, "vif", inflation)
        return data, features

    def _choose_transform(self, number: int, wanted: str) -> tuple[str, float, float]:
        """The transform, and lnL without and with the logarithm where those decided."""
        values = self.observations.all_values(number)
        logarithm = None if wanted == "none" else design.log_transform(values)
        if logarithm is None or (wanted == "auto" and design.is_binary(values)):
            return "none", np.nan, np.nan
        if wanted == "log":
            return logarithm, np.nan, np.nan
        plain, logged = (self._simple_likelihood(number, t) for t in ("none", logarithm))
        return logarithm if logged > plain else "none", plain, logged

    def _simple_likelihood(self, number: int, transform: str) -> float:
        data, _ = self.observations.data({number: transform}, self.seed)
        if self._scarcity(data):
            return np.nan
        model = Model.of(data, local=self.neutral_rates[-1] == "local")
        return search(model, self.settings.search_effort, self.seed)[0].point.log_likelihood

    def _models(self) -> dict[str, slice]:
        """Each model's features, smaller models first."""
        names, wanted = self.observations.features, self.settings.models
        models = {}
        if "intercept_only" in wanted or not names:
            models["intercept_only"] = slice(0, 0)
        if "simple" in wanted:
            # A product means little without its factors, so it has no model of its own.
            models |= {
                f"simple:{name}": slice(names.index(name), names.index(name) + names.count(name))
                for name in names
                if name not in self.observations.interactions
            }
        if "multiple" in wanted and names:
            models["multiple"] = slice(0, len(names))
        return models

    def fit_all(self, data: Data, features: pd.DataFrame) -> list[NamedFit]:
        """Every model asked for, the headline first. Larger ones also start from smaller ones."""
        fitted: list[tuple[slice, NamedFit]] = []
        for label, columns in self._models().items():
            subset, described = data.select(columns), features.iloc[columns]
            names, reporting = list(described["feature"]), np.eye(1 + len(described))
            if not self.settings.standardize:
                reporting = design.to_raw_units(*described[["center", "scale"]].to_numpy(float).T)
            for rates in self.neutral_rates:
                log.info("Fitting %s with %s neutral rates", label, rates)
                model = Model.of(subset, local=rates == "local")
                fit = self._fit(model, described, reporting, _best_nested(fitted, columns, rates))
                fitted.append((columns, NamedFit(label, rates, names, fit, reporting)))
        fitted.sort(key=lambda pair: _place_in_tables(*pair))
        return [named for _, named in fitted]

    def _fit(
        self, model: Model, features: pd.DataFrame, reporting: Floats, hints: list[Floats]
    ) -> Fit:
        if scarcity := self._scarcity(model.data):
            return Fit(model, Status.TOO_FEW_EVENTS, scarcity)
        redundant = features["feature"][features["vif"] > MAX_VARIANCE_INFLATION]
        if len(features) > 1 and len(redundant):
            detail = f"these features repeat one another, so drop one: {examples(redundant, 10)}"
            return Fit(model, Status.COLLINEARITY, detail)
        maxima = search(model, self.settings.search_effort, self.seed, hints)
        return assess(model, maxima, reporting)

    def _scarcity(self, data: Data) -> str:
        """Why these data are too thin to fit, or nothing."""
        (n_func, dn, pn), (n_neut, ds, ps) = data.totals
        if min(dn, pn, ds, ps) < MIN_EVENTS:
            return (
                f"dn, pn, ds, ps are {dn:g}, {pn:g}, {ds:g}, {ps:g}; each must reach {MIN_EVENTS}"
            )
        if max(dn / n_func, ds / n_neut, pn / n_func, ps / n_neut) >= 0.74:
            return "nearly all sites of a class have changed, which leaves too few unchanged ones"
        clusters = data.clusters.max() + 1
        if data.functional.units is not None and clusters < MIN_CLUSTERS:
            return (
                f"{clusters} independent {self.observations.clustering}; {MIN_CLUSTERS} are needed"
            )
        return ""


def _place_in_tables(columns: slice, named: NamedFit) -> tuple[int, int, str]:
    kind = ["multiple", "simple", "intercept_only"].index(named.model.partition(":")[0])
    return kind, columns.start, named.neutral_rates


def _best_nested(fitted: list[tuple[slice, NamedFit]], columns: slice, rates: str) -> list[Floats]:
    """The best fit so far that is a special case of this model, as coefficients of this model."""
    nested = [
        (inner, named.fit)
        for inner, named in fitted
        if named.fit.maxima
        and columns.start <= inner.start < inner.stop <= columns.stop
        and named.neutral_rates in (rates, "shared")
    ]
    if not nested:
        return []
    inner, fit = max(nested, key=lambda pair: pair[1].log_likelihood)
    start = np.zeros((4, 1 + columns.stop - columns.start))
    terms = [0, *range(1 + inner.start - columns.start, 1 + inner.stop - columns.start)]
    start[:, terms] = fit.maxima[0].point.coefficients
    return [start]
