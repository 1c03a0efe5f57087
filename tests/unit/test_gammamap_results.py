"""The result tables and figures, and the simulators."""

import h5netcdf
import numpy as np
import pandas as pd
import pytest

import adaptrace
from adaptrace import UserError
from adaptrace.gamma import correlations, forward, gene_plots
from adaptrace.gamma.experiments import simulate_flies, write_alignments
from adaptrace.gamma.figures import figures
from adaptrace.gamma.model import GAMMAS, OMEGAS
from adaptrace.gamma.packing import Problem
from adaptrace.gamma.sampler import sample
from adaptrace.gamma.settings import Settings
from adaptrace.genetics.codes import STOP, amino_acids
from tests.unit.gammamap_kernels import study_of
from tests.unit.gammamap_twin import TRIPLETS

BRIEF = {"warmup": 30, "max_sweeps": 30, "chains": 2}


@pytest.fixture(scope="module")
def drawn():
    return simulate_flies(5, "model", 2)[0]


@pytest.fixture(scope="module")
def flies(drawn, tmp_path_factory):
    folder = tmp_path_factory.mktemp("flies")
    write_alignments(drawn.study, folder / "loci.zip", np.random.default_rng(0))
    (folder / "=broken.fa").write_text(">mel\nATGA\n>sim\nATGA\n")
    return {"alignments": folder, "lineages": ["mel", "sim", "yak"]}


@pytest.fixture(scope="module")
def found(flies):
    return adaptrace.gammamap(**flies, **BRIEF)


def test_the_tables_agree_with_each_other(found, drawn):
    sites, genes = found.sites, found.genes.set_index(["locus", "lineage"])
    assert " ".join(found.parameters.columns[:7]) == "lineage parameter mean low high ess rhat"
    assert " ".join(sites.columns[:6]) == "locus lineage codon p_positive p_viable mean_gamma"
    assert len(sites) == drawn.classes.size
    classes = sites.filter(like="p_gamma_").to_numpy()
    np.testing.assert_allclose(classes.sum(axis=1), 1, atol=1e-4)
    np.testing.assert_allclose(sites["p_positive"], classes[:, GAMMAS > 0].sum(axis=1), atol=1e-4)
    np.testing.assert_allclose(
        sites["mean_gamma"] * sites["p_viable"], classes[:, 1:] @ GAMMAS[1:], atol=5e-3
    )
    means = sites.groupby(["locus", "lineage"])["p_positive"].mean()
    np.testing.assert_allclose(genes.loc[means.index, "p_positive"], means, atol=1e-5)
    assert genes.loc["=broken", "status"].tolist() == ["out_of_frame"] * 3
    assert genes.at[("locus2", "sim"), "theta"] == pytest.approx(
        found.draws["theta"][..., 1, 1].mean()
    )
    single = found.dfe.query("gamma_from == gamma_to")
    np.testing.assert_allclose(single.groupby(["lineage", "of"])["mean"].sum(), 1)
    means = found.parameters.set_index("parameter").query("lineage == 'mel'")["mean"]
    assert means[["A+", "D+", "D0", "D-"]].sum() == pytest.approx(1)
    assert means.filter(like="realised").sum() == pytest.approx(1)


def test_substitutions_are_those_that_were_simulated(found, drawn):
    true = drawn.ancestors[0] != drawn.ancestors[-1]
    own = found.sites.query("lineage == 'mel'")
    assert np.mean(((own["dn"] + own["ds"]) > 0.5) == true) > 0.97
    assert (own["dn"] + own["ds"]).sum() == pytest.approx(true.sum(), rel=0.3)


def test_the_figure_of_genes_has_a_scale_and_no_ratio_of_nothing(found):
    genes = found.genes.dropna(subset="dn").assign(dn=1.0, ds=1.0, pn_ps=np.nan)
    genes["dn_ds"] = np.linspace(0.8, 1.2, len(genes))
    genes.loc[genes["locus"] == genes["locus"].iloc[0], ["dn", "ds"]] = 0
    axes = gene_plots.genes(genes, found.sites, found.correlations).axes[0]
    low, high = axes.get_ylim()
    assert [tick for tick in axes.get_yticks() if low < tick < high] == [0.5, 1, 2]
    assert np.isnan(axes.lines[0].get_ydata()).sum() == 1


def test_a_short_budget_is_said_in_tables_summary_and_figures(found):
    assert not found.converged
    assert "NOT CONVERGED" in found.summary
    assert (found.parameters.query("parameter == 'T'")["status"] == "not_converged").all()
    assert not found.sites["converged"].any()
    for _, figure in figures(vars(found)):
        assert figure.get_suptitle().startswith("Not converged: ")


@pytest.mark.parametrize(("model", "p"), [("sitewise", 1), ("genewise", 0)])
def test_the_models_without_sliding_windows(flies, model, p):
    found = adaptrace.gammamap(**flies, **BRIEF, model=model, loci=["locus1", "locus2"])
    rows = found.parameters.query("parameter == 'p'")
    assert set(zip(rows["mean"], rows["status"], strict=True)) == {(p, "fixed")}
    spread = found.sites.query("locus == 'locus1' and lineage == 'yak'")["mean_gamma"].std()
    assert spread > 5 if model == "sitewise" else spread < 5


def test_two_lineages_share_what_they_cannot_tell_apart(flies):
    two = flies | {"lineages": ["mel", "sim"], "ignore_sequences": "yak", "loci": "locus1"}
    for tied in (True, False):
        draws = adaptrace.gammamap(**two, **BRIEF, tie_two_lineages=tied).draws
        for key in ("T", "p", "lambda", "kappa"):
            is_same = np.array_equal(draws[key][:, :, 0], draws[key][:, :, 1])
            assert is_same == (tied and key != "kappa")
    with pytest.raises(UserError, match="they are tied"):
        adaptrace.gammamap(**two, fixed={"mel": {"T": 3}})
    with pytest.raises(UserError, match="Did you mean 'mel'"):
        adaptrace.gammamap(**two, fixed={"mell": {"T": 3}})


def test_unrelated_sequences_give_numbers():
    rng, sense = np.random.default_rng(0), amino_acids(1) != STOP
    counts = rng.multinomial(80, sense / sense.sum(), (3, 30)).astype(np.uint16)
    counts[:, 10:] = 80 * (np.arange(64) == TRIPLETS.index("TGG"))
    draws = sample(Problem.of(study_of(*counts), Settings(**BRIEF), 1))
    assert all(np.isfinite(values).all() for values in draws.arrays.values())
    assert np.isfinite(draws.runs[0].chain.classes).all()
    assert draws.arrays["theta"].mean() > 0.5


def test_draws_are_saved_with_their_names(drawn, tmp_path):
    draws = sample(Problem.of(drawn.study, Settings(warmup=20, max_sweeps=10, chains=2), 1))
    draws.write(tmp_path / "draws.nc")
    with h5netcdf.File(tmp_path / "draws.nc", decode_vlen_strings=True) as file:
        posterior = file["posterior"]
        assert posterior["theta"].dimensions == ("chain", "draw", "lineage", "locus")
        assert posterior["lineage"][:].tolist() == ["mel", "sim", "yak"]
        np.testing.assert_array_equal(posterior["lambda"][:], draws.arrays["lambda"])


def test_autocorrelation_equals_that_of_the_listed_pairs(drawn):
    study = drawn.study
    classes = np.random.default_rng(1).random((3, study.starts[-1], 12)).cumsum(axis=1) % 7
    table = correlations.along_genes(study, classes).set_index(["lineage", "gamma", "distance"])
    locus = np.repeat(study.loci, np.diff(study.starts))
    for distance in (1, 7, 150):
        first = np.flatnonzero(locus[distance:] == locus[:-distance])
        expected = np.corrcoef(classes[1, first, 3], classes[1, first + distance, 3])[0, 1]
        assert table.loc["sim", -10, distance].tolist() == pytest.approx(
            [expected, len(first)], abs=1e-5
        )
    pairs = correlations.between_lineages(study, classes).set_index(
        ["lineage", "other_lineage", "gamma", "other_gamma"]
    )
    expected = pd.Series(classes[0, :, 2]).corr(pd.Series(classes[2, :, 11]))
    assert pairs.at[("mel", "yak", -50, 100), "correlation"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("kind", [5, 6, 8])
def test_a_wright_fisher_population_fixes_mutations_at_the_models_rate(kind):
    """Every change of ATG is a replacement."""
    rng, theta, unit, length, size = np.random.default_rng(kind), 0.004, 100, 30, 200
    root, gammas = np.full(size, TRIPLETS.index("ATG"), np.uint8), np.full(size, GAMMAS[kind])
    sizes = np.full(unit * length, unit)
    changed = [
        forward.evolve(root, gammas, theta, 2.0, 0.5, unit, sizes, amino_acids(1), rng)[0] != root
        for _ in range(15)
    ]
    expected = -np.expm1(-theta / 2 * length * OMEGAS[kind])
    assert np.mean(changed) == pytest.approx(expected, rel=0.22)


def test_codons_that_do_not_vary_have_no_autocorrelation(drawn):
    study = drawn.study
    classes = np.zeros((3, study.starts[-1], 12))
    classes[:, study.starts[:-1]] = 0.9  # so only the earlier codon of a pair varies
    assert correlations.along_genes(study, classes)["correlation"].isna().all()


@pytest.mark.parametrize(
    ("fixed", "segregating", "expected"),
    [
        ("GCC" * 30, "GCT" * 30, "too few replacements to say"),
        ("GAT" * 20 + "GCC" * 10, "GTT" * 20 + "GCC" * 10, "no significant excess"),
    ],
    ids=["silent", "as many SNPs as substitutions"],
)
def test_the_prior_is_not_given_as_a_finding(tmp_path, fixed, segregating, expected):
    rest = "GCT" * 30
    sequences = {"x1": fixed + rest, "x2": fixed + segregating, "y1": rest * 2, "z1": rest * 2}
    text = "".join(f">{name}\n{bases}{'AAA' * 300}\n" for name, bases in sequences.items())
    (tmp_path / "g.fa").write_text(text)
    summary = adaptrace.gammamap(alignments=tmp_path, lineages=["x", "y", "z"], **BRIEF).summary
    assert expected in summary
    assert ("selection drove" in summary) == (expected == "no significant excess")
