"""The chains' draws as named parameters, and as a file for ArviZ."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
from h5py import string_dtype

from adaptrace.formats.files import atomic
from adaptrace.gammamap.chains import RECORDED, Run
from adaptrace.gammamap.convergence import NOT_CONVERGED, diagnosed
from adaptrace.gammamap.model import named_parameters
from adaptrace.gammamap.packing import Problem, known_values
from adaptrace.gammamap.settings import CLASSES
from adaptrace.stats.simd import Floats

# A locus's theta is one of many, so it needs a quarter of the ESS, and its R-hat is less strict.
_LOCUS_ESS, _LOCUS_RHAT = 0.25, 5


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
        table = diagnosed(draws, np.array(is_free), settings.min_ess, settings.max_rhat)
        return pd.DataFrame(list(self.named), columns=["lineage", "parameter"]).join(table)

    @cached_property
    def thetas(self) -> pd.DataFrame:
        """By branch, then by locus."""
        settings, draws = self.problem.settings, self.arrays["theta"]
        draws = draws.reshape(*draws.shape[:2], -1)
        limits = settings.min_ess * _LOCUS_ESS, 1 + (settings.max_rhat - 1) * _LOCUS_RHAT
        return diagnosed(draws, np.ones(draws.shape[2], bool), *limits)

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
