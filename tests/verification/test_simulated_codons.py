"""Short runs of the branch-site paper's experiments, and of the check of estimates."""

import numpy as np
import pytest
from scipy.linalg import expm

from adaptrace.codon.experiments import run_experiment
from adaptrace.codon.settings import EXPERIMENTS, Experiment
from adaptrace.codon.simulate import Evolver, even_process
from tests.unit import codon_twin as twin
from tests.unit.codon_data import tree_of
from tests.verification.search_and_estimates import estimates


def run(replicates, *design):
    return run_experiment(EXPERIMENTS.index(Experiment(*design)), replicates, 1)


def test_the_simulator_changes_codons_at_the_models_rates():
    process, n = even_process(), 200_000
    evolver = Evolver(tree_of("(a,b,c);"), np.array([0.0, 2.0, 0.0]), process, 4.0)
    letters = evolver.evolve(np.full((3, n), 0.3), np.random.default_rng(1))
    start, end = np.searchsorted(list(b"ACGT"), letters[:2]).reshape(2, n, 3) @ [16, 4, 1]
    expected = n / 61 * expm(2 * twin.rate_matrix(process.frequencies, 4.0, 0.3)).ravel()
    seen, common = np.bincount(64 * start + end, minlength=4096), expected > 10
    common &= np.repeat(process.frequencies > 0, 64)
    assert np.mean((seen - expected)[common] ** 2 / expected[common]) == pytest.approx(1, abs=0.2)
    assert not seen.reshape(64, 64)[:, process.frequencies == 0].any()


def test_test_2_is_half_zeros_and_holds_its_level():
    statistics = run(40, "calibration", "A_null")["test_2"]
    assert len(statistics) == 200
    assert 0.42 < (statistics < 1e-3).mean() < 0.63
    assert (statistics > 3.84).mean() < 0.06


def test_relaxed_constraint_misleads_test_1_and_neb_only():
    replicates = run(60, "false_positives", "Z")
    assert (replicates["p_test_1"] < 0.05).mean() > 0.4
    assert (replicates["p_test_2"] < 0.05).mean() < 0.1
    called = {
        method: replicates.filter(like=f"{method}_0.95").mean(axis=None)
        for method in ("neb", "beb")
    }
    assert called["beb"] < 0.1 < called["neb"]


def test_estimates_centre_on_the_truth_and_intervals_cover_it():
    found = estimates(range(40))
    assert found["covered"].mean() > 0.85
    np.testing.assert_allclose(found.drop(columns="covered").median(), 1, atol=0.2)
