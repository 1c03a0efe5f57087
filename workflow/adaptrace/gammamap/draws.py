"""The chains' draws as named parameters, and how far they can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from h5py import string_dtype
from numpy.typing import NDArray

from adaptrace.formats.files import atomic
from adaptrace.gammamap.chains import RECORDED, Run
from adaptrace.gammamap.model import KINDS_OF_SUBSTITUTION, by_cause
from adaptrace.gammamap.packing import Problem, known_values
from adaptrace.gammamap.settings import CLASSES
from adaptrace.stats.simd import Floats

ALL_LINEAGES = "all"
NOT_CONVERGED = "not_converged"
# A locus's theta is one of many, so it needs a quarter of the ESS, and its R-hat is less strict.
_LOCUS_ESS, _LOCUS_RHAT = 0.25, 5
_INTERVAL = (0.025, 0.975)


def named_parameters(
    branches: Sequence[str], length: Floats, kappa: Floats, p: Floats, dfe: Floats, hyper: Floats
) -> dict[tuple[str, str], Floats]:
    """By lineage and parameter. The arrays may have any leading axes; `hyper` is mu and sigma."""
    causes = by_cause(dfe)
    named: dict[tuple[str, str], Floats] = {}
    for i, name in enumerate(branches):
        named |= {
            (name, "T"): length[..., i],
            (name, "kappa"): kappa[..., i],
            (name, "p"): p[..., i],
        }
        named |= {(name, f"lambda_{gamma}"): dfe[..., i, k] for k, gamma in enumerate(CLASSES)}
        named |= {(name, kind): causes[..., i, k] for k, kind in enumerate(KINDS_OF_SUBSTITUTION)}
    return named | {
        (ALL_LINEAGES, "mu_theta"): hyper[..., 0],
        (ALL_LINEAGES, "sigma_theta"): hyper[..., 1],
    }


def summarise(draws: Floats) -> pd.DataFrame:
    """A row for each place along the last axis of (chains, draws, n)."""
    low, high = np.quantile(draws, _INTERVAL, axis=(0, 1))
    return pd.DataFrame({"mean": draws.mean(axis=(0, 1)), "low": low, "high": high})


def _diagnosed(
    draws: Floats, is_free: NDArray[np.bool_], min_ess: float, max_rhat: float
) -> pd.DataFrame:
    """The rank-based measures of Vehtari et al. (2021). A chain that never moved fails them."""
    table, axes = summarise(draws), {"chain_axis": 0, "draw_axis": 1}
    table[["ess", "rhat", "ess_tail"]] = np.nan
    if (moved := is_free & (np.ptp(draws, axis=1).min(axis=0) > 0)).any():
        own = draws[..., moved]
        with np.errstate(all="ignore"):
            table.loc[moved, "ess"] = array_stats.ess(own, **axes)
            table.loc[moved, "rhat"] = array_stats.rhat(own, **axes)
            table.loc[moved, "ess_tail"] = array_stats.ess(
                own, **axes, method="tail", prob=(0.05, 0.95)
            )
    passes = (
        (table["ess"] >= min_ess) & (table["ess_tail"] >= min_ess) & (table["rhat"] <= max_rhat)
    )
    table["sd"] = draws.std(axis=(0, 1)) * is_free
    table["status"] = np.where(is_free, np.where(passes, "ok", NOT_CONVERGED), "fixed")
    return table


@dataclass(frozen=True)
class Draws:
    problem: Problem
    runs: list[Run]

    @cached_property
    def arrays(self) -> dict[str, Floats]:
        """Each is (chains, draws, ...)."""
        flat, first, found = np.array([run.draws for run in self.runs]), 0, {}
        for key in RECORDED:
            like = getattr(self.runs[0].chain, key)
            found[key] = flat[..., first : (first := first + like.size)].reshape(
                *flat.shape[:2], *like.shape
            )
        return {
            "theta": np.exp(found["log_theta"]),
            "T": np.exp(found["log_length"]),
            "kappa": np.exp(found["log_kappa"]),
            "p": found["p"].copy(),
            "lambda": found["dfe"].copy(),
            "mu_theta": found["hyper"][..., 0].copy(),
            "sigma_theta": np.exp(found["hyper"][..., 1] / 2),
        }

    @cached_property
    def named(self) -> dict[tuple[str, str], Floats]:
        arrays = self.arrays
        hyper = np.stack([arrays["mu_theta"], arrays["sigma_theta"]], axis=-1)
        own = (arrays[key] for key in ("T", "kappa", "p", "lambda"))
        return named_parameters(self.problem.study.lineages.branches, *own, hyper)  # type: ignore[call-arg]

    @cached_property
    def parameters(self) -> pd.DataFrame:
        problem, settings = self.problem, self.problem.settings
        lineages = problem.study.lineages
        fixed = dict(zip(lineages.branches, known_values(lineages, settings)[1], strict=True))
        spreads = {"mu_theta": problem.prior.mean[1], "sigma_theta": problem.prior.log_variance[1]}
        is_free = [
            spreads[name] > 0
            if name in spreads
            else getattr(fixed[lineage], name, fixed[lineage].dfe) is None
            for lineage, name in self.named
        ]
        draws = np.stack(list(self.named.values()), axis=-1)
        table = _diagnosed(draws, np.array(is_free), settings.min_ess, settings.max_rhat)
        return pd.DataFrame(list(self.named), columns=["lineage", "parameter"]).join(table)

    @cached_property
    def thetas(self) -> pd.DataFrame:
        """By branch, then by locus."""
        settings, draws = self.problem.settings, self.arrays["theta"]
        draws = draws.reshape(*draws.shape[:2], -1)
        limits = settings.min_ess * _LOCUS_ESS, 1 + (settings.max_rhat - 1) * _LOCUS_RHAT
        return _diagnosed(draws, np.ones(draws.shape[2], bool), *limits)

    @cached_property
    def is_converged(self) -> bool:
        return NOT_CONVERGED not in set(self.parameters["status"]) and NOT_CONVERGED not in set(
            self.thetas["status"]
        )

    def write(self, path: Path | str) -> None:
        """NetCDF with the group `posterior`, as ArviZ expects."""
        study, (n_chains, n_draws) = self.problem.study, self.arrays["mu_theta"].shape
        coordinates = {
            "chain": np.arange(n_chains),
            "draw": np.arange(n_draws),
            "lineage": np.char.encode(study.lineages.branches, "utf-8"),
            "locus": np.char.encode(study.loci, "utf-8"),
            "gamma": np.array(CLASSES),
        }
        with atomic(path) as scratch, h5netcdf.File(scratch, "w") as file:
            group = file.create_group("posterior")
            group.attrs["inference_library"] = "adaptrace"
            group.dimensions = {name: len(values) for name, values in coordinates.items()}
            for name, values in coordinates.items():
                kind = string_dtype() if values.dtype.kind == "S" else values.dtype
                group.create_variable(name, (name,), kind, data=values.astype(kind))
            for name, values in self.arrays.items():
                axes = ("chain", "draw", "lineage", "locus" if name == "theta" else "gamma")
                group.create_variable(name, axes[: values.ndim], data=values)
