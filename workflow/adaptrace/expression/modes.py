"""The work of `expression_modes` as independent tasks: fits of some genes, and calibrations."""

import logging
import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from adaptrace.batching import balanced
from adaptrace.expression.estimates import estimates
from adaptrace.expression.fit import brownian_and_ou, in_chunks, several_optima, with_species_error
from adaptrace.expression.likelihood import Model, Summaries
from adaptrace.expression.null import Calibration, Test, calibrations
from adaptrace.expression.regimes import Painting, paintings_of
from adaptrace.expression.settings import ModesInputs, ModesSettings
from adaptrace.expression.statistics import ratio
from adaptrace.expression.study import Condition, Study, read_study
from adaptrace.formats.files import atomic
from adaptrace.genetics.taxa import one_node_named
from adaptrace.stats.simd import Floats, Integers

Columns = dict[Any, Floats]  # arrays whose last axis is genes

PUBLISHED_LEVEL = 0.05
_TASK_GENES = 4096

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
        if settings.reference_species:
            one_node_named(study.phylogeny.tree, settings.reference_species, "reference_species")
        return cls(study, paintings_of(study, regimes), regimes == ["each"], settings, seed)

    @cached_property
    def model(self) -> Model:
        return Model.one_optimum(self.study.phylogeny)

    @property
    def constrained_tests(self) -> list[Test]:
        return ["constrained", "constrained_with_error"] if self.fits_error else ["constrained"]

    @property
    def fits_error(self) -> bool:
        return self.settings.species_error and self.settings.rule == "simulated"

    @cached_property
    def left_out(self) -> dict[str, Integers]:
        """Each species, then each lineage of several species."""
        units = {name: np.array([place]) for place, name in enumerate(self.study.phylogeny.species)}
        for painting in self.checked_paintings:
            units |= {name: own for name, own in painting.lineages.items() if name not in units}
        return units if self.settings.checks else {}

    @property
    def checked_paintings(self) -> list[Painting]:
        return [] if self.is_each else self.paintings

    def calibrations(
        self, condition: Condition, test: Test, painting: Painting | None = None
    ) -> list[tuple[Integers, Calibration]]:
        """With the places, among the condition's fitted genes, that each applies to."""
        key = condition.name, test, painting and painting.name
        if key not in self._calibrations:
            genes, places = condition.whole, np.arange(len(condition.fitted))
            if painting:
                places = places[n_regimes(painting, genes) > 1]
            # Each of many branches needs fewer draws, as its p-value is multiplied by their number.
            draws = max(self.settings.null_draws // (5 if painting and self.is_each else 1), 5000)
            model, members = (painting.model, painting.members) if painting else (self.model, None)
            found = calibrations(
                test, model, genes.take(places), condition.replicates, members, draws, self.seed
            )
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
        tests: list[tuple[Test, Painting | None]] = [
            (test, None) for test in self.constrained_tests
        ]
        tests += [("adaptive", painting) for painting in self.paintings]
        needed = {
            own.key: own
            for condition in self.study.conditions
            for test in (tests if settings.rule == "simulated" else ())
            for _, own in self.calibrations(condition, *test)
        }
        return [
            *tasks.values(),
            *(Task(key, own.cost, partial(own.tails, cache)) for key, own in needed.items()),
        ]

    def _fit(self, condition: Condition, genes: Integers) -> Columns:
        whole = condition.summaries(genes)
        columns = in_chunks(whole, self._fit_all)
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
                columns[key] = columns.get(key, 0.0) + (p_values < PUBLISHED_LEVEL)
        return columns

    def _fit_all(self, genes: Summaries) -> Columns:
        brownian, ou = brownian_and_ou(self.model, genes)
        columns: Columns = {
            "lnL_bm": brownian.lnl,
            "lnL_ou1": ou.lnl,
            **estimates(self.model, genes, ou),
        }
        columns |= {"constrained": ratio(brownian, ou), "points": ou.points}
        if self.fits_error:
            columns["constrained_with_error"] = ratio(
                *with_species_error(self.model, genes, brownian, ou)
            )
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


def n_regimes(painting: Painting, genes: Summaries) -> NDArray[np.int64]:
    """Those that each gene has species of; 0 if they would leave nothing to judge them by."""
    count: NDArray[np.int64] = (painting.members @ (genes.counts > 0) > 0).sum(axis=0)
    return count * (genes.n_species >= count + 2)


def published_p(
    painting: Painting, genes: Summaries, constrained: Floats, adaptive: Floats
) -> Floats:
    """EvoGeneX's: the larger chi-square p-value, of the tests against one optimum and against none."""
    count = n_regimes(painting, genes).astype(float)
    count[count < 2] = np.nan
    p_values: Floats = np.maximum(
        chdtrc(count, constrained + adaptive), chdtrc(count - 1, adaptive)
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
    with atomic(path) as scratch, scratch.open("wb") as stream:
        pickle.dump(dict(run_tasks(tasks)), stream)
