"""Each model as a description for the engine: its omegas, its classes and their proportions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import exp, log

import numpy as np
from scipy.special import betaincinv

from adaptrace.array_types import Floats
from adaptrace.codon.programs import Classes

Values = Mapping[str, float]

BETA_CLASSES = 10
_BETA_MEDIANS = (np.arange(BETA_CLASSES) + 0.5) / BETA_CLASSES


@dataclass(frozen=True)
class Parameter:
    """With codeml's bounds. The search moves in (value + shift)^power, or its logarithm for power
    0, where lnL is closer to a parabola; `stiffness` is a first guess at its curvature there."""

    name: str
    low: float
    high: float
    power: float
    shift: float = 0.0
    stiffness: float = 1.0

    def coordinate(self, value: float) -> float:
        moved = min(max(value, self.low), self.high) + self.shift
        return float(moved**self.power / self.power) if self.power else log(moved)

    def value(self, x: float) -> tuple[float, float]:
        """The value at a coordinate, and its derivative."""
        moved = (x * self.power) ** (1 / self.power) if self.power else exp(x)
        value = moved - self.shift
        for bound in (self.low, self.high):
            value = bound if abs(value - bound) < 1e-9 * bound else value
        return value, moved ** (1 - self.power)


KAPPA = Parameter("kappa", 1e-4, 999.0, 0)
CONSERVED = Parameter("omega0", 1e-6, 1.0, 0.5, 0.02, 20.0)
SELECTED = Parameter("omega2", 1.0, 999.0, -0.25)
_FREE_BACKGROUND = Parameter("omega0", 1e-4, 999.0, 0, 0.01, 50.0)
_FREE_FOREGROUND = Parameter("omega2", 1e-4, 999.0, 0, 0.05, 3.0)
_BETA = tuple(Parameter(name, 0.005, 99.0, 0) for name in ("beta_p", "beta_q"))


@dataclass(frozen=True)
class Model:
    """`omegas` are numbers or names of parameters; "beta" stands for the medians of ten classes.

    `corners` has the classes' proportions at the shares (u, v) = (0, 0), (1, 0), (0, 1), (1, 1).
    """

    name: str
    parameters: tuple[Parameter, ...]
    omegas: tuple[str | float, ...]
    classes: Classes
    corners: tuple[tuple[float, ...], ...]

    @cached_property
    def corner_matrix(self) -> Floats:
        return np.array(self.corners, float)

    @property
    def has_foreground(self) -> bool:
        return any(background != foreground for background, foreground in self.classes)

    def proportions(self, u: float, v: float) -> Floats:
        return self.corner_matrix.T @ [(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v]

    def omegas_at(self, values: Values) -> Floats:
        omegas: list[float] = []
        for source in self.omegas:
            if source == "beta":
                quantiles = betaincinv(values["beta_p"], values["beta_q"], _BETA_MEDIANS)
                omegas += np.maximum(quantiles, 1e-12).tolist()
            else:
                omegas.append(values[source] if isinstance(source, str) else source)
        return np.array(omegas)

    def slope(self, name: str, values: Values, by_omegas: Floats) -> float:
        """dlnL by a parameter, from dlnL by the omegas."""
        if name in self.omegas:
            return float(by_omegas[self.omegas.index(name) - len(self.omegas)])
        # Quantiles of the beta have no closed derivative.
        step = 1e-6 * values[name]
        above, below = (
            self.omegas_at({**values, name: values[name] + change}) for change in (step, -step)
        )
        return float(by_omegas @ (above - below)) / (2 * step)

    def mean_omegas(self, values: Values, u: float, v: float) -> Floats:
        """On background and on foreground branches."""
        means: Floats = self.proportions(u, v) @ self.omegas_at(values)[np.array(self.classes)]
        return means

    def with_omega2(self, name: str, omega2: float) -> "Model":
        return replace(
            self,
            name=name,
            parameters=tuple(own for own in self.parameters if own.name != "omega2"),
            omegas=tuple(omega2 if source == "omega2" else source for source in self.omegas),
        )


def _site_classes(n: int) -> Classes:
    return tuple((number, number) for number in range(n))


_TENTHS = (1 / BETA_CLASSES,) * BETA_CLASSES
_ONLY_LAST = (*(0.0,) * BETA_CLASSES, 1.0)

# u is the conserved share of the sites that are not selected; v is the share of selected sites.
M0 = Model("M0", (_FREE_BACKGROUND,), ("omega0",), _site_classes(1), ((1,),) * 4)
M1A = Model("M1a", (CONSERVED,), ("omega0", 1.0), _site_classes(2), ((0, 1), (1, 0)) * 2)
M2A = Model(
    "M2a",
    (CONSERVED, SELECTED),
    ("omega0", 1.0, "omega2"),
    _site_classes(3),
    ((0, 1, 0), (1, 0, 0), (0, 0, 1), (0, 0, 1)),
)
M7 = Model("M7", _BETA, ("beta",), _site_classes(BETA_CLASSES), (_TENTHS,) * 4)
M8 = Model(
    "M8",
    (*_BETA, SELECTED),
    ("beta", "omega2"),
    _site_classes(BETA_CLASSES + 1),
    ((*_TENTHS, 0), (*_TENTHS, 0), _ONLY_LAST, _ONLY_LAST),
)
M8A = M8.with_omega2("M8a", 1.0)
TWO_RATIO = Model(
    "two_ratio", (_FREE_BACKGROUND, _FREE_FOREGROUND), ("omega0", "omega2"), ((0, 1),), ((1,),) * 4
)
TWO_RATIO_NULL = TWO_RATIO.with_omega2("two_ratio_null", 1.0)
# Classes 0, 1, 2a and 2b of Zhang, Nielsen and Yang (2005), table 1.
_A_CORNERS = ((0, 1, 0, 0), (1, 0, 0, 0), (0, 0, 0, 1), (0, 0, 1, 0))
A_ALT = Model(
    "A_alt",
    (CONSERVED, SELECTED),
    ("omega0", 1.0, "omega2"),
    ((0, 0), (1, 1), (0, 2), (1, 2)),
    _A_CORNERS,
)
# With omega2 = 1, class 2b is class 1.
A_NULL = Model(
    "A_null",
    (CONSERVED,),
    ("omega0", 1.0),
    ((0, 0), (1, 1), (0, 1)),
    ((0, 1, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)),
)

MODELS = {
    model.name: model
    for model in (M0, M1A, M2A, M7, M8A, M8, TWO_RATIO_NULL, TWO_RATIO, A_NULL, A_ALT)
}
