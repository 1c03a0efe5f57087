"""The chains' draws as named parameters, and as a file for ArviZ."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
from h5py import string_dtype

from adaptrace.array_types import Floats
from adaptrace.formats.files import atomic
from adaptrace.gamma.chains import RECORDED, Run
from adaptrace.gamma.convergence import NOT_CONVERGED, diagnosed
from adaptrace.gamma.model import REALISED, named_parameters
from adaptrace.gamma.packing import Problem, known_values
from adaptrace.gamma.settings import CLASSES

# A locus's theta is one of many, so it needs a quarter of the ESS, and its R-hat is less strict.
_LOCUS_ESS, _LOCUS_RHAT = 0.25, 5
DERIVED = "derived"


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
            "realised": found["realised"].copy(),
            "mu_theta": found["hyper"][..., 0].copy(),
            "sigma_theta": np.exp(found["hyper"][..., 1] / 2),
        }

    @cached_property
    def named(self) -> dict[tuple[str, str], Floats]:
        return named_parameters(self.problem.study.lineages.branches, self.arrays)

    @cached_property
    def parameters(self) -> pd.DataFrame:
        problem, settings = self.problem, self.problem.settings
        lineages = problem.study.lineages
        fixed = dict(zip(lineages.branches, known_values(lineages, settings)[1], strict=True))
        spreads = {"mu_theta": problem.prior.mean[1], "sigma_theta": problem.prior.log_variance[1]}
        labels = pd.DataFrame(list(self.named), columns=["lineage", "parameter"])
        is_free = [
            spreads[name] > 0
            if name in spreads
            else getattr(fixed[lineage], name, fixed[lineage].dfe) is None
            for lineage, name in self.named
        ]
        # In a small study a realised share is often exactly 0, and its ESS then means little.
        is_realised = labels["parameter"].str.startswith(REALISED).to_numpy()
        draws = np.stack(list(self.named.values()), axis=-1)
        table = diagnosed(draws, is_free | is_realised, settings.min_ess, settings.max_rhat)
        return labels.join(table.assign(status=table["status"].mask(is_realised, DERIVED)))

    @property
    def worst(self) -> tuple[float, float]:
        """The lowest ESS and the highest R-hat of the shared parameters, or else of the thetas."""
        table = self.parameters[~self.parameters["status"].isin([DERIVED, "fixed"])]
        table = table if len(table) else self.thetas
        return table[["ess", "ess_tail"]].min().min(), table["rhat"].max()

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
