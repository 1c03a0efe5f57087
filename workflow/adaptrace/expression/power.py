"""What the design could detect, so that a lack of calls is not read as a lack of selection."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.expression.calls import Calls
from adaptrace.expression.fit import Fit
from adaptrace.expression.likelihood import Summaries
from adaptrace.expression.null import largest_p
from adaptrace.expression.regimes import Painting
from adaptrace.expression.simulate import evolve, observe, shifted
from adaptrace.expression.species_error import error_limit

SHIFTS = (1, 2, 4, 8, 16, 32)  # in standard deviations among species
HALF_LIVES = (0.5, 0.2, 0.1, 0.03, 0.01)  # in tree heights
SELECTED_SHARE = {"adaptive": 0.05, "constrained": 0.5}  # of genes, for the power after FDR
_GENES = 640
_ROUGH_DRAWS = 10_000  # for a limit on error that no real gene is tested under


class PowerRow(NamedTuple):
    condition: str
    test: str
    regimes: str | None
    effect: float
    power_at_5_percent: float
    power_after_fdr: float


def power_after_fdr(p_values: Floats, share: float, fdr: float) -> float:
    """Of genes with these p-values, if they are this share of many and the rest are null."""
    ordered = np.sort(p_values)
    found = np.arange(1, len(ordered) + 1) / len(ordered)
    return float(found[ordered <= fdr * ((1 - share) * ordered + share * found)].max(initial=0))


def power(calls: Calls, cache: Path | None) -> Iterator[PowerRow]:
    """On complete genes, with the alpha and the noise of real ones."""
    plan, condition = calls.plan, calls.condition
    rng, phylogeny = np.random.default_rng(plan.seed), plan.study.phylogeny
    n = _GENES // 2 if plan.is_each else _GENES
    real = Fit(np.zeros(n), calls.fits["points"][:, rng.integers(len(calls.genes), size=n)])
    counts, noise = np.tile(condition.replicates[:, None], n), real.nugget / (1 + real.nugget)
    within = noise * condition.replicates.sum() / np.count_nonzero(condition.replicates)

    def draw(alpha: Floats, moved: Floats | float = 0.0) -> Summaries:
        return observe(
            evolve(phylogeny, alpha, rng) * np.sqrt(1 - noise) + moved, counts, within, 0.0, rng
        )

    def p_values(genes: Summaries, tests: Sequence[Painting | float]) -> Floats:
        wholes = [
            own
            if own.error_limit in plan.error_limits(condition)
            else replace(own, draws=min(own.draws, _ROUGH_DRAWS))
            for own in (plan.calibrations(condition, test)[0][1] for test in tests)
        ]
        found: Floats = np.max(
            [largest_p(own.tails(cache), own.statistics(genes)) for own in wholes], axis=0
        )
        return found

    def row(test: str, name: str | None, effect: float, found: Floats) -> PowerRow:
        after_fdr = power_after_fdr(found, SELECTED_SHARE[test], plan.settings.fdr)
        return PowerRow(condition.name, test, name, effect, float((found < 0.05).mean()), after_fdr)

    for half_life in HALF_LIVES:
        genes, limit = draw(np.full(n, np.log(2) / half_life)), plan.errors[condition.name].limit
        if plan.settings.max_species_error is None:
            # Constraint sets close species apart too, which would raise the limit on error.
            half = draw(np.log(2) / half_life * (np.arange(n) < SELECTED_SHARE["constrained"] * n))
            limit = max(limit, error_limit(phylogeny, half).limit)
        found = p_values(genes, sorted({0.0, limit}))
        yield row("constrained", None, half_life, found)
    for painting in plan.paintings:
        for shift in SHIFTS if plan.calibrations(condition, painting) else ():
            found = p_values(
                draw(real.alpha, shift * shifted(painting.model, real.alpha)), [painting]
            )
            yield row("adaptive", painting.name, shift, np.minimum(found * len(plan.paintings), 1))
