"""The work of `expression_modes` as independent tasks: fits of some genes, and calibrations."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from adaptrace.array_types import Floats, Integers
from adaptrace.batching import balanced, write_work
from adaptrace.expression.depth import check_depth
from adaptrace.expression.estimates import estimates
from adaptrace.expression.fit import brownian_and_ou, in_chunks, several_optima
from adaptrace.expression.likelihood import Model, Summaries
from adaptrace.expression.null import Calibration, calibrations
from adaptrace.expression.regimes import Painting, paintings_of
from adaptrace.expression.settings import ModesInputs, ModesSettings
from adaptrace.expression.species_error import ErrorLimit, error_limit
from adaptrace.expression.statistics import constrained, ratio
from adaptrace.expression.study import Condition, Study, read_study
from adaptrace.genetics.taxa import one_node_named
from adaptrace.stats.normal import chi_square_p

Columns = dict[Any, Floats]  # arrays whose last axis is genes

PUBLISHED_LEVEL = 0.05
_TASK_GENES = 4096
_ANY_ERROR = 10.0

log = logging.getLogger(__name__)


class Task(NamedTuple):
    key: object
    cost: float
    run: Callable[[], object]


@dataclass(frozen=True)
class Plan:
    study: Study
    paintings: list[Painting]
    is_each: bool
    settings: ModesSettings
    seed: int
    _calibrations: dict[object, list[tuple[Integers, Calibration]]] = field(default_factory=dict)

    @classmethod
    def of(cls, inputs: ModesInputs, settings: ModesSettings, seed: int) -> "Plan":
        study, regimes = read_study(inputs, settings), inputs.regimes or settings.regimes
        if settings.check_depth:
            check_depth(study, refuses=settings.rule == "simulated")
        if settings.reference_species:
            one_node_named(study.phylogeny.tree, settings.reference_species, "reference_species")
        return cls(study, paintings_of(study, regimes), regimes == ["each"], settings, seed)

    @cached_property
    def model(self) -> Model:
        return Model.one_optimum(self.study.phylogeny)

    @cached_property
    def errors(self) -> dict[str, ErrorLimit]:
        """For each condition."""
        given = self.settings.max_species_error if self.settings.rule == "simulated" else 0.0
        return {
            own.name: error_limit(self.study.phylogeny, own.whole)
            if given is None
            else ErrorLimit(given if given < _ANY_ERROR else np.inf)
            for own in self.study.conditions
        }

    def error_limits(self, condition: Condition) -> list[float]:
        """A gene is constrained only if it is so under each of these."""
        return sorted({0.0, self.errors[condition.name].limit})

    @cached_property
    def left_out(self) -> dict[str, Integers]:
        """Each species, then each lineage of several species."""
        units = {name: np.array([place]) for place, name in enumerate(self.study.phylogeny.species)}
        for painting in self.checked_paintings:
            units |= painting.lineages
        return units if self.settings.checks else {}

    @property
    def checked_paintings(self) -> list[Painting]:
        return [] if self.is_each else self.paintings

    def calibrations(
        self, condition: Condition, of: Painting | float
    ) -> list[tuple[Integers, Calibration]]:
        """Of a painting's test, or of constraint under a limit of error. Each comes with the
        places, among the condition's fitted genes, that it applies to."""
        key = condition.name, of.name if isinstance(of, Painting) else of
        if key not in self._calibrations:
            genes, draws = condition.whole, self.settings.null_draws
            complete, places, members = condition.replicates[:, None], np.arange(len(genes)), None
            if isinstance(of, Painting):
                places, members = places[n_regimes(of, genes) > 1], of.members
                # Each of many branches needs fewer draws: its p is multiplied by their number.
                draws = max(draws // 5, 5000) if self.is_each else draws
                whole = Calibration("adaptive", of.model, complete, draws, self.seed)
            else:
                whole = Calibration("constrained", self.model, complete, draws, self.seed, of)
            found = calibrations(whole, genes.take(places), members)
            self._calibrations[key] = [(places[own], each) for own, each in found if len(own)]
        return self._calibrations[key]

    def chunks(self, condition: Condition) -> range:
        return range(0, len(condition.fitted), _TASK_GENES)

    def tasks(self, cache: Path | None) -> list[Task]:
        settings, tasks = self.settings, {}
        fits = 4 + len(self.paintings) + settings.permutations * (1 + len(self.checked_paintings))
        fits += len(self.left_out) * (1 + len(self.checked_paintings))
        for condition in self.study.conditions:
            for start in self.chunks(condition):
                genes, key = condition.fitted[start : start + _TASK_GENES], (condition.name, start)
                tasks[key] = Task(key, fits * len(genes), partial(self._fit, condition, genes))
        needed: dict[str, Calibration] = {}
        for condition in self.study.conditions if settings.rule == "simulated" else ():
            tests: list[Painting | float] = [*self.error_limits(condition), *self.paintings]
            needed |= {own.key: own for of in tests for _, own in self.calibrations(condition, of)}
        return [
            *tasks.values(),
            *(Task(key, own.cost, partial(own.tails, cache)) for key, own in needed.items()),
        ]

    def _fit(self, condition: Condition, genes: Integers) -> Columns:
        whole = condition.summaries(genes)
        columns = in_chunks(whole, partial(self._fit_all, self.errors[condition.name].limit))
        for name, species in self.left_out.items():
            found = self._statistics(condition.summaries(genes, species))
            columns |= {
                ("without", name, key): own.astype(np.float32) for key, own in found.items()
            }
        for shuffle in range(self.settings.permutations if self.checked_paintings else 0):
            order = np.arange(len(whole.means))
            sampled = np.flatnonzero(condition.replicates)
            order[sampled] = np.random.default_rng([self.seed, shuffle]).permutation(sampled)
            shuffled = Summaries(whole.means[order], whole.counts[order], whole.within)
            found = self._statistics(shuffled)
            for painting in self.checked_paintings:
                p_values = published_p(painting, shuffled, found[None], found[painting.name])
                key = "shuffled", painting.name
                columns[key] = np.add(columns.get(key, 0.0), p_values < PUBLISHED_LEVEL)
        return columns

    def _fit_all(self, limit: float, genes: Summaries) -> Columns:
        brownian, ou = brownian_and_ou(self.model, genes)
        columns: Columns = {
            "lnL_bm": brownian.lnl,
            "lnL_ou1": ou.lnl,
            **estimates(self.model, genes, ou),
        }
        columns |= {"constrained": ratio(brownian, ou), "points": ou.points}
        if limit:
            columns["with_error"] = constrained(self.model, genes, (brownian, ou), limit)
        for painting in self.paintings:
            fit = several_optima(painting.model, genes, ou)
            own = {"lnL_multi": fit.lnl, **estimates(painting.model, genes, fit)}
            columns |= {(painting.name, key): values for key, values in own.items()}
        return columns

    def _statistics(self, genes: Summaries) -> Columns:
        """Of constraint, under the key None, and of each painting. NaN where too little is left."""

        def compute(own: Summaries) -> Columns:
            brownian, ou = brownian_and_ou(self.model, own)
            return {None: ratio(brownian, ou)} | {
                painting.name: ratio(ou, several_optima(painting.model, own, ou))
                for painting in self.checked_paintings
            }

        keys = [None, *(painting.name for painting in self.checked_paintings)]
        columns = {key: np.where(genes.n_species > 2, 0.0, np.nan) for key in keys}
        usable = np.flatnonzero(genes.vary & (genes.n_species > 2))
        for key, values in in_chunks(genes.take(usable), compute).items():
            columns[key][usable] = values
        return columns


def n_regimes(painting: Painting, genes: Summaries) -> Integers:
    """Those that each gene has species of; 0 if they would leave nothing to judge them by."""
    count: Integers = (painting.members @ (genes.counts > 0) > 0).sum(axis=0)
    ordered = np.sort(np.where(genes.counts > 0, genes.means, np.inf), axis=0)
    n_distinct = 1 + ((ordered[1:] > ordered[:-1]) & np.isfinite(ordered[1:])).sum(axis=0)
    # Without replicates, tied values such as zeros let the optima fit exactly.
    has_spread = (genes.within > 0) | (n_distinct >= np.maximum(count + 2, 0.75 * genes.n_species))
    count *= (genes.n_species >= count + 2) & has_spread
    return count


def published_p(painting: Painting, genes: Summaries, first: Floats, adaptive: Floats) -> Floats:
    """EvoGeneX's: the larger chi-square p-value of the tests against one optimum and against none.

    `first` is the statistic of one optimum against none.
    """
    count = n_regimes(painting, genes).astype(float)
    count[count < 2] = np.nan
    p_values: Floats = np.maximum(
        chi_square_p(count, first + adaptive), chi_square_p(count - 1, adaptive)
    )
    return p_values


def run_tasks(tasks: list[Task]) -> Iterator[tuple[object, object]]:
    left = total = sum(task.cost for task in tasks)
    for task in tasks:
        yield task.key, task.run()
        left -= task.cost
        if int(10 * left / total) < int(10 * (left + task.cost) / total):
            log.info("%.0f%% of the fits and simulations", 100 * (1 - left / total))


def run_batch(plan: Plan, batch: int, n_batches: int, cache: Path, path: Path) -> None:
    tasks = balanced(plan.tasks(cache), lambda task: task.cost, n_batches)[batch]
    write_work(dict(run_tasks(tasks)), path)
