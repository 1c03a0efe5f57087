"""One condition's fits and calibrations as p-values, calls and tables."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats, Integers
from adaptrace.expression.estimates import flag_names
from adaptrace.expression.modes import PUBLISHED_LEVEL, Columns, Plan, published_p
from adaptrace.expression.null import largest_p
from adaptrace.expression.regimes import Painting
from adaptrace.expression.study import Condition
from adaptrace.stats.fdr import q_values
from adaptrace.stats.normal import chi_square_p

ESTIMATES = ("alpha", "sigma2", "equilibrium_variance", "within_variance")
_SHOWN_STATISTIC = 3.84  # `each` lists a gene's best branch, and those above this


class Calls:
    """Arrays run over the condition's fitted genes."""

    def __init__(self, plan: Plan, condition: Condition, done: Mapping[object, Any]) -> None:
        self.plan, self.condition, self.done = plan, condition, done
        parts = [done[condition.name, start] for start in plan.chunks(condition)]
        self.fits: Columns = {
            key: np.concatenate([part[key] for part in parts], axis=-1) for key in parts[0]
        }
        self.genes, self.is_simulated = (
            condition.genes[condition.fitted],
            plan.settings.rule == "simulated",
        )

    def simulated_p(self, statistics: Floats, of: Painting | float) -> Floats:
        p_values = np.full(len(statistics), np.nan)
        for places, calibration in self.plan.calibrations(self.condition, of):
            own = largest_p(self.done[calibration.key], statistics[places])
            p_values[places] = np.fmax(p_values[places], own)
        return p_values

    def _adaptive(self, painting: Painting) -> Floats:
        return 2 * (self.fits[painting.name, "lnL_multi"] - self.fits["lnL_ou1"])

    def adaptive_p(self, painting: Painting, constrained: Floats, adaptive: Floats) -> Floats:
        if self.is_simulated:
            return self.simulated_p(adaptive, painting)
        return published_p(painting, self.condition.whole, constrained, adaptive)

    @cached_property
    def by_painting(self) -> dict[str, Floats]:
        """(paintings, genes), or one row of NaN if there are none."""
        constrained, none = self.fits["constrained"], [np.full(len(self.genes), np.nan)]
        pairs = [(painting, self._adaptive(painting)) for painting in self.plan.paintings]
        return {
            "statistic": np.array([own for _, own in pairs] or none),
            "p": np.array([self.adaptive_p(p, constrained, own) for p, own in pairs] or none),
            "p_chi2": np.array(
                [published_p(p, self.condition.whole, constrained, own) for p, own in pairs] or none
            ),
        }

    @cached_property
    def best(self) -> Integers:
        """The painting with the least p-value."""
        best: Integers = np.nan_to_num(self.by_painting["p"], nan=2.0).argmin(axis=0)
        return best

    def _of_best(self, values: Floats) -> Floats:
        return np.take_along_axis(values, self.best[None], axis=0).ravel()

    @cached_property
    def table(self) -> pd.DataFrame:
        fits, plan, own, fdr = self.fits, self.plan, self.by_painting, self.plan.settings.fdr
        chi2 = {
            "constrained": chi_square_p(1, fits["constrained"]),
            "adaptive": np.fmin.reduce(own["p_chi2"]),
        }
        chosen = chi2
        if self.is_simulated:
            each = [
                self.simulated_p(fits["with_error" if limit else "constrained"], limit)
                for limit in plan.error_limits(self.condition)
            ]
            n_tried = np.isfinite(own["p"]).sum(axis=0)
            chosen = {
                "constrained": np.max(each, axis=0),
                "adaptive": np.minimum(self._of_best(own["p"]) * n_tried, 1),
            }
        tests: dict[str, Any] = {}
        for suffix, p_values in (("", chosen), ("_chi2", chi2)):
            for test, values in p_values.items():
                tests |= {f"p_{test}{suffix}": values, f"q_{test}{suffix}": q_values(values)}
            is_corrected = self.is_simulated and not suffix
            calls = [
                tests["q_adaptive"] <= fdr
                if is_corrected
                else p_values["adaptive"] < PUBLISHED_LEVEL,
                tests[f"q_constrained{suffix}"] <= fdr,
            ]
            tests[f"mode{suffix}"] = np.array(["neutral", "constrained", "adaptive"], object)[
                np.select(calls, [2, 1], 0)
            ]
        is_tested = np.isfinite(self._of_best(own["p"]))
        statistic = np.where(is_tested, self._of_best(own["statistic"]), np.nan)
        names = np.array([*(painting.name for painting in plan.paintings), None], object)
        return pd.DataFrame(
            {
                "mode": tests.pop("mode"),
                "lnL_bm": fits["lnL_bm"],
                "lnL_ou1": fits["lnL_ou1"],
                "lnL_multi": fits["lnL_ou1"] + statistic / 2,
                **tests,
                "condition": self.condition.name,
                "regimes": names[np.where(is_tested, self.best, -1)],
                "n_species": self.condition.whole.n_species,
                "statistic_with_error": fits.get("with_error", np.nan),
                **{key: fits[key] for key in ESTIMATES},
                "optimum": fits["optima"][0],
                "flags": flag_names(fits["flags"]),
                **self._weakest(
                    None, list(plan.left_out)[: len(self.condition.means)], "constraint_"
                ),
            },
            index=self.condition.fitted,
        )

    def _weakest(self, painting: str | None, units: list[str], prefix: str = "") -> dict[str, Any]:
        """The species or lineage without which a statistic is lowest."""
        if not units:
            return {f"{prefix}rests_on": None, f"{prefix}statistic_without": np.nan}
        without = np.nan_to_num([self.fits["without", name, painting] for name in units], nan=0.0)
        return {
            f"{prefix}rests_on": np.array(units, object)[without.argmin(axis=0)],
            f"{prefix}statistic_without": without.min(axis=0).astype(float).round(4),
        }

    def shifts(self) -> pd.DataFrame:
        plan, own, frames = self.plan, self.by_painting, []
        is_called = own["p"] < PUBLISHED_LEVEL
        if self.is_simulated:
            highest = self.table.loc[self.table["mode"] == "adaptive", "p_adaptive"].max()
            is_called = own["p"] * np.isfinite(own["p"]).sum(axis=0) <= highest
        for number, painting in enumerate(plan.paintings):
            fits = {
                key: self.fits[painting.name, key]
                for key in (*ESTIMATES, "lnL_multi", "shift", "flags", "optima")
            }
            units = [] if plan.is_each else list(plan.left_out)
            columns = {
                "gene": self.genes,
                "condition": self.condition.name,
                "regimes": painting.name,
                "called": np.where(is_called[number], "yes", "no"),
                "lnL_multi": fits["lnL_multi"],
                "statistic": own["statistic"][number],
                "p_adaptive": own["p"][number],
                "p_adaptive_chi2": own["p_chi2"][number],
                **{key: fits[key] for key in ("shift", *ESTIMATES)},
                "flags": flag_names(fits["flags"]),
                **self._weakest(
                    painting.name,
                    [
                        u
                        for u in units
                        if u in painting.lineages or u in plan.study.phylogeny.species
                    ],
                ),
                "p_without_lineage": self._p_without_lineage(painting) if units else np.nan,
                **{
                    f"optimum_{label}": values
                    for label, values in zip(painting.labels, fits["optima"], strict=True)
                },
            }
            is_shown = (
                (own["statistic"][number] > _SHOWN_STATISTIC)
                | (self.best == number)
                | (not plan.is_each)
            )
            frames.append(pd.DataFrame(columns)[is_shown & np.isfinite(own["p"][number])])
        return (
            pd.concat(frames)
            if frames
            else pd.DataFrame(columns=["gene", "condition", "regimes", "called"])
        )

    def _p_without_lineage(self, painting: Painting) -> Floats | float:
        """The largest p-value without one of several lineages, by the whole design's null."""
        p_values = [
            self.adaptive_p(
                painting,
                *(np.nan_to_num(self.fits["without", name, key]) for key in (None, painting.name)),
            )
            for name in painting.lineages
        ]
        return np.max(p_values, axis=0) if p_values else np.nan

    def left_out(self) -> list[dict[str, object]]:
        """How the statistics and the published calls change without each species or lineage."""
        plan, condition, rows = self.plan, self.condition, []
        for unit, species in ({"none": None} | plan.left_out).items() if plan.left_out else ():
            constrained = (
                self.fits["constrained"]
                if species is None
                else self.fits["without", unit, None].astype(float)
            )
            genes = condition.summaries(condition.fitted, species)
            found: list[tuple[str, str | None, Floats, Any]] = [
                (
                    "constrained",
                    None,
                    constrained,
                    q_values(chi_square_p(1, constrained)) <= plan.settings.fdr,
                )
            ]
            for painting in plan.checked_paintings:
                own = (
                    self._adaptive(painting)
                    if species is None
                    else self.fits["without", unit, painting.name].astype(float)
                )
                found.append(
                    (
                        "adaptive",
                        painting.name,
                        own,
                        published_p(painting, genes, constrained, own) < PUBLISHED_LEVEL,
                    )
                )
            rows += [
                {"condition": condition.name, "test": test, "regimes": name, "left_out": unit}
                | {"mean_statistic": np.nan_to_num(statistics).mean(), "n_called_chi2": calls.sum()}
                for test, name, statistics, calls in found
            ]
        return rows

    def permutations(self) -> list[dict[str, object]]:
        rows: list[dict[str, object]] = []
        for number, painting in enumerate(
            self.plan.checked_paintings if self.plan.settings.permutations else ()
        ):
            called = np.count_nonzero(self.by_painting["p_chi2"][number] < PUBLISHED_LEVEL)
            shuffled = self.fits["shuffled", painting.name].sum() / self.plan.settings.permutations
            rows.append(
                {
                    "condition": self.condition.name,
                    "regimes": painting.name,
                    "n_called_chi2": called,
                }
                | {
                    "mean_when_shuffled": shuffled,
                    "fdr": min(shuffled / called, 1) if called else np.nan,
                }
            )
        return rows
