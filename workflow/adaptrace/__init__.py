"""adaptrace finds natural selection in genomes.

The functions of `adaptrace.api` are available here. They load on first use, which keeps the
command line and the Snakefile quick to start.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from adaptrace.errors import UserError

if TYPE_CHECKING:
    from adaptrace.api import (
        branch_site,
        expression_landscape,
        expression_modes,
        gammamap,
        mk_groups,
        mk_regression,
        population_sites,
        simulate,
    )

__all__ = [
    "UserError",
    "branch_site",
    "expression_landscape",
    "expression_modes",
    "gammamap",
    "mk_groups",
    "mk_regression",
    "population_sites",
    "simulate",
]


def __getattr__(name: str) -> object:
    if name in __all__:
        return getattr(import_module("adaptrace.api"), name)
    raise AttributeError(f"module 'adaptrace' has no attribute {name!r}")
