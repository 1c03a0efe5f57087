"""Our side of a comparison: an estimate, and the analysis that it is read from."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from scipy import stats

from adaptrace.errors import UserError
from adaptrace.formats.tables import read_result

OWN_DATA, OTHER_DATA, SIMULATION = "paper's data", "other real data", "simulation"


class Estimate(NamedTuple):
    """A number or a name. `low` and `high` are a 95% interval."""

    value: float | str
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    trials: int = 0  # for a share of simulated data sets

    @classmethod
    def of_share(cls, outcomes: pd.Series) -> "Estimate":
        test = stats.binomtest(int(outcomes.sum()), len(outcomes))
        low, high = test.proportion_ci()
        return cls(test.statistic, low, high, trials=len(outcomes))

    @classmethod
    def of_mean(cls, values: pd.Series) -> "Estimate":
        margin = values.sem() * stats.t.ppf(0.975, values.count() - 1)
        return cls(values.mean(), values.mean() - margin, values.mean() + margin)

    @property
    def text(self) -> str:
        if isinstance(self.value, str):
            return self.value
        if math.isnan(self.value):
            return "no estimate"
        interval = "" if math.isnan(self.low) else f" ({_short(self.low)} to {_short(self.high)})"
        test = "" if math.isnan(self.p_value) else f", p = {self.p_value:.2g}"
        return _short(self.value) + interval + test


def _short(number: float) -> str:
    return f"{number:.0f}" if 100 <= abs(number) < 1e6 else f"{number:.3g}"


class Measure(NamedTuple):
    id: str  # of the published value
    ours: Estimate  # under the paper's rules
    with_defaults: Estimate | None = None  # where ours are other rules
    part: str = ""  # of the data, such as a tissue
    size: str = ""  # of a simulation


def size_of(ours: int, papers: int, unit: str) -> str:
    if ours < papers:
        return f"reduced: {ours:,} of {papers:,} {unit}"
    return f"full: {ours:,} {unit}"


@dataclass(frozen=True)
class Results:
    """The tables of one analysis, and through `of` those of the others."""

    analysis: str
    files: Mapping[str, Mapping[str, Path]]
    feature_names: Mapping[str, str]

    def __getitem__(self, key: str) -> pd.DataFrame:
        if key not in self.files.get(self.analysis, {}):
            raise UserError(
                f"The comparison reads the table '{key}' of '{self.analysis}'.\nAdd it under "
                f"`inputs.tables.{self.analysis}`."
            )
        return read_result(self.files[self.analysis][key])

    def of(self, analysis: str) -> "Results":
        return Results(analysis, self.files, self.feature_names)


class Source(NamedTuple):
    analysis: str
    evidence: str
    data: str
    measures: Callable[[Results], Iterable[Measure]]
    also_reads: tuple[str, ...] = ()  # other analyses
