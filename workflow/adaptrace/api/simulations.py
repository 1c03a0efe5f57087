"""All the steps of a `simulate` design in one process, without the figures."""

from pathlib import Path

import pandas as pd

from adaptrace.codon import experiments
from adaptrace.config.claims import claim, read_claims
from adaptrace.config.document import defaults
from adaptrace.demo.alignments import write_alignments
from adaptrace.demo.bird import write_bird
from adaptrace.demo.clade import write_study
from adaptrace.demo.databases import write_databases
from adaptrace.demo.expression import write_expression
from adaptrace.demo.fish import write_fish
from adaptrace.demo.settings import Inputs, Settings, n_batches
from adaptrace.errors import UserError, examples
from adaptrace.expression.experiments import SIMULATIONS
from adaptrace.formats.tables import write_results
from adaptrace.gamma.experiments import write_flies
from adaptrace.mk import simulate as mk_simulate


def write_design(
    folder: Path | str, inputs: Inputs, settings: Settings, seed: int
) -> dict[str, Path]:
    paths = _claimed_paths(folder, settings.design)
    if settings.design == "clade":
        write_study(settings, seed, paths)
        write_databases(settings, seed, paths)
        write_alignments(settings, seed, paths)
        write_expression(settings, seed, paths)
    elif settings.design == "bird":
        write_bird(settings, seed, paths)
    elif settings.design == "fish":
        write_fish(settings.orthogroups, seed, paths)
    elif settings.design == "gammamap":
        write_flies(settings.loci, settings.scenario, seed, paths)
    elif settings.design in SIMULATIONS:
        write_results(SIMULATIONS[settings.design](inputs.tree, settings.replicates, seed), paths)
    elif settings.design == "branch_site":
        replicates = pd.concat(
            experiments.run_experiment(number, settings.replicates, seed)
            for number in range(n_batches(settings, {}))
        )
        write_results(experiments.results(replicates), paths)
    else:
        estimates = pd.concat(
            mk_simulate.run_experiment(number, settings.replicates, settings.sites, seed)
            for number in range(n_batches(settings, {}))
        )
        write_results(mk_simulate.results(estimates), paths)
    return paths


def _claimed_paths(folder: Path | str, design: str) -> dict[str, Path]:
    names = {
        key: name
        for step in defaults().steps["simulate"].values()
        for key, name in step.results.items()
        if step.design == design and not name.startswith("figures/")
    }
    paths = {key: Path(folder, name) for key, name in names.items()}
    folder = Path(folder).resolve()
    targets = {folder / name for name in names.values()}
    if foreign := sorted(path for path in targets - read_claims(folder).paths if path.exists()):
        raise UserError(f"simulate would replace {examples(foreign, 3)}.\nChoose another folder.")
    claim(folder, "simulate", targets)
    return paths
