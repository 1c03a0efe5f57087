"""adaptrace finds natural selection in genomes.

The functions of `adaptrace.api` are available here. They load on first use, which keeps the
command line and the Snakefile quick to start.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from adaptrace.errors import UserError

if TYPE_CHECKING:
    from adaptrace.api import (
        branch_site,
        comparison,
        evidence,
        expression_landscape,
        expression_modes,
        gammamap,
        mk_groups,
        mk_regression,
        orthologs,
        population_sites,
        simulate,
    )

__all__ = [
    "UserError",
    "branch_site",
    "comparison",
    "evidence",
    "expression_landscape",
    "expression_modes",
    "gammamap",
    "mk_groups",
    "mk_regression",
    "orthologs",
    "population_sites",
    "simulate",
]


class _Package(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        """Importing a subpackage must not hide the function of the same name."""
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package


def __getattr__(name: str) -> object:
    if name in __all__:
        return getattr(import_module("adaptrace.api"), name)
    raise AttributeError(f"module 'adaptrace' has no attribute {name!r}")
