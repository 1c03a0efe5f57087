"""The sampler against posteriors that can be listed, and its stopping, resuming and threads."""

import logging

import numpy as np
import pytest

from adaptrace.gamma import chains, sampler
from adaptrace.gamma.checkpoints import Checkpoint
from adaptrace.gamma.convergence import diagnosed
from adaptrace.gamma.experiments import simulate_flies
from adaptrace.gamma.packing import Problem, workspace
from adaptrace.gamma.settings import Settings
from tests.unit.gammamap_kernels import study_of
from tests.unit.gammamap_twin import GAMMAS, Twin, class_prior, counts_of

THETA, KAPPA, P = 0.25, 2.0, 0.15
DFE = np.array([6, 2, 1, 1, 1, 2, 2, 2, 1, 1, 0.5, 0.5]) / 20
TWIN = Twin(THETA, KAPPA)


def sampled_classes(study, lengths, sweeps, p=P):
    """With every parameter known. Also the chance of positive selection on any branch."""
    known = {"kappa": KAPPA, "p": p, "dfe": DFE.tolist()}
    settings = Settings(
        fixed={
            name: known | {"T": T} for name, T in zip(study.lineages.branches, lengths, strict=True)
        },
        priors={"mu_theta": (np.log(THETA), 0), "log_variance_theta": (-30, 0)},
        tie_two_lineages=False,
        warmup=50,
    )
    problem = Problem.of(study, settings, 1)
    run = chains.start(problem, 0)
    run.chain.log_theta[:] = np.log(THETA)
    run.advance(sweeps, problem, workspace(problem.data))
    realised = np.mean(run.draws, axis=0)[-run.chain.realised.size :].reshape(-1, 12)
    np.testing.assert_allclose(realised, run.chain.classes.mean(axis=1) / sweeps, atol=0.04)
    return run.chain.classes / sweeps, run.anywhere / sweeps * chains.TALLY_EVERY


@pytest.mark.parametrize("p", [0, P, 1])
@pytest.mark.parametrize(
    "samples",
    [
        ("AAA:5,GAA:1;CTG:4", "AGG:1;ATG:1"),
        ("AAA:5,GAA:1;CTG:4", "GAA:2;CTG:2,CTA:1", "CAG:1;-"),
        ("TCA:1;GGG:2", "AGT:2;GGG:1", "TCG:1;GGG:1"),
    ],
)
def test_two_codons_have_their_exact_posterior(samples, p):
    counts, lengths = [counts_of(text) for text in samples], [3.0, 6.0, 1.5][: len(samples)]
    prior = class_prior(DFE, p, 2)
    joints = [
        np.einsum("ij,ai,bj->abij", prior, *TWIN.emissions(own, length))
        for own, length in zip(counts, lengths, strict=True)
    ]
    given_root = [joint.sum(axis=(2, 3)) for joint in joints]
    roots = np.prod(given_root, axis=0) / np.prod(given_root, axis=0).sum()
    ours, anywhere = sampled_classes(study_of(*counts), lengths, 12_000, p)
    nowhere = roots.copy()
    for classes, joint, whole in zip(ours, joints, given_root, strict=True):
        exact = np.einsum("ab,abij->ij", roots / whole, joint)
        np.testing.assert_allclose(classes, [exact.sum(axis=1), exact.sum(axis=0)], atol=0.015)
        nowhere *= joint[:, :, np.array(GAMMAS) <= 0].sum(axis=(2, 3)) / whole
    assert anywhere[0] == pytest.approx(1 - nowhere.sum(), abs=0.02)


@pytest.mark.parametrize(
    "samples",
    [("AAA:3", "GAA:2", "AAA:1", "GAA:3,GAG:1"), ("CTG:3", "CTG:1", "TTA:2", "CTA:1")],
)
def test_four_lineages_have_their_exact_posterior(samples):
    counts, lengths = [counts_of(text) for text in samples], [1.0, 2.0, 1.5, 0.7, 0.4]
    tips = [
        TWIN.emissions(own, length)[0] * DFE for own, length in zip(counts, lengths, strict=False)
    ]
    inner = np.stack([TWIN.transitions(gamma, lengths[4]) for gamma in GAMMAS], axis=2) * DFE
    exact = np.array(
        [np.einsum(f"ui,uj,vk,vl,uvm->{kept}", *tips, inner, optimize=True) for kept in "ijklm"]
    )
    ours, _ = sampled_classes(study_of(*counts, tree="((a,b),(c,d));"), lengths, 20_000)
    np.testing.assert_allclose(ours[:, 0], exact / exact.sum(axis=1, keepdims=True), atol=0.01)


def test_a_chain_that_is_stuck_or_apart_has_not_converged():
    draws = np.random.default_rng(1).normal(size=(4, 1000, 5))
    draws[0, :, 1] += 0.5
    draws[1, :, 2] = 0
    draws[..., 3] = draws[..., 3].cumsum(axis=1)
    table = diagnosed(draws, np.array([True] * 4 + [False]), 400, 1.01)
    assert table["status"].tolist() == ["ok", *["not_converged"] * 3, "fixed"]


@pytest.fixture(scope="module")
def small():
    return simulate_flies(1, "model", 3)[0].study


def problem_of(study, seed=1, **settings):
    known = {name: {"kappa": 2.5} for name in study.lineages.branches}
    return Problem.of(
        study, Settings(**{"warmup": 30, "chains": 3, "fixed": known} | settings), seed
    )


def assert_same(first, second):
    for one, other in zip(first.runs, second.runs, strict=True):
        np.testing.assert_array_equal(one.draws, other.draws)
        np.testing.assert_array_equal(one.chain.classes, other.chain.classes)
        np.testing.assert_array_equal(one.changes, other.changes)


def test_threads_change_nothing_and_the_seed_does(small):
    problem = problem_of(small, max_sweeps=40, fixed={})
    first = sampler.sample(problem)
    assert_same(first, sampler.sample(problem, threads=3))
    other = sampler.sample(problem_of(small, 2, max_sweeps=40))
    assert not np.array_equal(first.arrays["T"], other.arrays["T"])


def test_sampling_stops_when_it_has_converged(small, tmp_path):
    problem = problem_of(small, min_ess=20, max_rhat=1.2, warmup=150)
    draws = sampler.sample(problem, checkpoint=tmp_path / "saved")
    assert draws.is_converged
    assert draws.runs[0].sweeps < 2000
    assert draws.parameters.query("status == 'ok'")[["ess", "ess_tail"]].min().min() >= 20
    assert_same(draws, sampler.sample(problem, checkpoint=tmp_path / "saved"))


@pytest.mark.parametrize("killed_at", [-12, 25])
def test_a_killed_run_goes_on_to_the_same_draws(small, tmp_path, killed_at, caplog):
    problem = problem_of(small, max_sweeps=40)
    runs = [chains.start(problem, number) for number in range(3)]
    for run in runs:
        run.advance(killed_at, problem, workspace(problem.data))
    Checkpoint(tmp_path / "saved", problem).save(runs)
    with caplog.at_level(logging.INFO, "adaptrace"):
        resumed = sampler.sample(problem, checkpoint=tmp_path / "saved")
    assert "Going on from" in caplog.text
    assert_same(resumed, sampler.sample(problem))


def test_a_larger_budget_goes_on_and_a_smaller_one_starts_afresh(small, tmp_path):
    sampler.sample(problem_of(small, max_sweeps=25), checkpoint=tmp_path / "saved")
    longer = problem_of(small, max_sweeps=40)
    assert Checkpoint(tmp_path / "saved", longer).load()[0].sweeps == 25
    assert_same(sampler.sample(longer, checkpoint=tmp_path / "saved"), sampler.sample(longer))
    assert Checkpoint(tmp_path / "saved", problem_of(small, max_sweeps=30)).load() is None


def test_a_damaged_or_foreign_checkpoint_is_never_resumed(small, tmp_path, caplog):
    path, problem = tmp_path / "saved", problem_of(small, max_sweeps=10)
    sampler.sample(problem, checkpoint=path)
    other_data = simulate_flies(1, "model", 3)[0].study
    other_data.counts[0, 5, 0] += 1
    for other in (
        problem_of(other_data),
        problem_of(small, 2),
        problem_of(small, model="genewise"),
    ):
        assert Checkpoint(path, other).load() is None
    assert caplog.text.count("other inputs") == 3
    whole = path.read_bytes()
    for damaged in (b"", whole[:-1], whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:]):
        path.write_bytes(damaged)
        assert Checkpoint(path, problem).load() is None
    assert caplog.text.count("is damaged") == 3


def test_long_chains_keep_evenly_spaced_draws():
    problem = problem_of(study_of(counts_of("AAA:2"), counts_of("AAG:1")))
    run, work = chains.start(problem, 0), workspace(problem.data)
    run.advance(1999, problem, work)
    early = np.array(run.draws)
    run.advance(4100, problem, work)
    assert (run.thinning, len(run.draws)) == (4, 1025)
    np.testing.assert_array_equal(run.draws[:499], early[3::4])
