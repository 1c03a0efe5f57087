"""The codon models against codeml: its recorded values, and the program itself."""

import shutil

import numpy as np
import pandas as pd
import pytest

import adaptrace
from adaptrace.codon.codons import Process, codon_frequencies
from adaptrace.codon.fit import Fit
from adaptrace.codon.foregrounds import design_of
from adaptrace.codon.likelihood import Likelihood
from adaptrace.codon.models import MODELS
from adaptrace.codon.posteriors import site_likelihoods
from adaptrace.codon.prepare import prepare
from adaptrace.codon.settings import Settings
from adaptrace.stats.simd import Workspace
from tests import peers
from tests.unit.codon_data import evolve, tree_of, with_codon, write_scan


def reference(shared, name):
    return pd.read_csv(shared / "reference/codon" / f"{name}.tsv", sep="\t")


@pytest.mark.parametrize("number", range(14))
def test_likelihoods_at_fixed_parameters(shared, number):
    case = reference(shared, "fixed_lnL").iloc[number]
    settings = Settings(
        codon_frequencies=case["codon_freq"],
        genetic_code=int(case["ncbi_code"]),
        clean_data=bool(case["cleandata"]),
    )
    design = design_of(tree_of(case["tree"]), settings)
    data = prepare((shared / "data/codon" / case["alignment"]).read_bytes(), design, settings)
    symbols = np.ascontiguousarray(data.symbols[:, data.columns])
    process = Process(codon_frequencies(symbols, settings.codon_frequencies, data.code), data.code)
    model, foreground = (
        MODELS[case["model"]],
        frozenset().union(*design.foregrounds["marked"].values()),
    )
    values = case[["kappa", "omega0", "omega2"]].to_dict()
    shares = np.nan_to_num([case["p0"] / (case["p0"] + case["p1"]), 1 - case["p0"] - case["p1"]])
    means = model.mean_omegas(values, *shares)[
        [int(b in foreground) for b in range(data.tree.root)]
    ]
    lengths = np.array(data.tree.lengths[:-1]) / process.rate(case["kappa"], means)
    likelihood = Likelihood(data.tree, symbols, process, foreground, Workspace())
    lnl = site_likelihoods(likelihood, model, Fit(values, lengths, tuple(shares)))[0].sum()
    assert lnl == pytest.approx(case["lnL"], abs=1e-4)


def test_default_fits_reach_codemls_and_give_its_site_probabilities(shared):
    posteriors, higher = reference(shared, "site_posteriors"), set()
    for name, known in reference(shared, "fits").groupby("dataset"):
        path = shared / "data/codon" / known["alignment"].iloc[0]
        result = adaptrace.branch_site(
            alignments=path,
            tree=shared
            / "data/codon"
            / known["alignment"].iloc[0].split("/")[0]
            / "foreground.nwk",
            models=known["model"].tolist(),
            genetic_code=int(known["ncbi_code"].iloc[0]),
            diagnose=False,
        )
        both = known.merge(result.fits, on="model", suffixes=("_known", "")).set_index("model")
        gains = both["lnL"] - both["lnL_known"]
        assert len(both) == len(known)
        assert gains.min() > -0.01, name
        assert both["np"].tolist() == both["n_parameters"].tolist()
        if gains["A_alt"] > 0.01:
            higher.add(name)
            continue
        sites = posteriors[posteriors["dataset"] == name]
        np.testing.assert_allclose(
            result.sites["beb"], sites["beb_2a"] + sites["beb_2b"], atol=0.01
        )
        np.testing.assert_allclose(
            result.sites["neb"], sites["neb_2a"] + sites["neb_2b"], atol=0.03
        )
    assert higher == {"scan_ENSG00000168461", "scan_ENSG00000174456"}


@pytest.fixture(scope="module")
def small_gene(tmp_path_factory):
    """With partly known codons, which change the frequencies."""
    if not shutil.which("codeml"):
        pytest.skip("needs codeml, from the package paml")
    newick = "((a,b) #1,c,d);"
    gene = evolve(tree_of(newick), 11, 200, 0.15, omega2=5, share=0.2, on=range(5))
    gene["c"] = with_codon(with_codon(gene["c"], 30, "ACNRCC---"), 60, "GGY")
    files = write_scan(tmp_path_factory.mktemp("gene"), {"g": gene}, newick)
    result = adaptrace.branch_site(**files, models="M2a,M8,two_ratio", codon_frequencies="F1x4")
    return gene, newick, result


# After five lengths and kappa.
CODEML_STARTS = {
    "M0": [0.4],
    "M1a": [0.6, 0.2],
    "M2a": [0.5, 0.3, 0.2, 3.0],
    "M7": [0.015, 0.015],  # near the highest of three maxima; codeml often stops at another
    "M8a": [0.7, 0.5, 1.5],
    "M8": [0.8, 0.5, 1.5, 3.0],
    "two_ratio_null": [0.4],
}


@pytest.mark.parametrize("model", CODEML_STARTS)
def test_site_models_agree_with_codeml(small_gene, model, tmp_path):
    gene, newick, result = small_gene
    peers.write_inputs(tmp_path, list(gene), list(gene.values()), newick)
    start = [0.15] * 5 + [2.0, *CODEML_STARTS[model]]
    theirs = peers.run_codeml(tmp_path, model, frequencies="F1x4", method=0, start=start)
    ours = result.fits.set_index("model").loc[model]
    assert ours["lnL"] == pytest.approx(theirs["lnL"], abs=0.01)
    assert ours["kappa"] == pytest.approx(theirs["kappa"], rel=0.01)
    assert ours["n_parameters"] == theirs["n_parameters"]
    assert ours["tree_length"] == pytest.approx(
        np.nansum(tree_of(theirs["tree"]).lengths), rel=0.01
    )
    if model in ("M2a", "M8"):
        sites = result.site_model_sites.query("model == @model")
        assert ours["omega2"] == pytest.approx(theirs["omegas"][-1], rel=0.01)
        np.testing.assert_allclose(sites["beb"], theirs["beb"], atol=0.01)
        np.testing.assert_allclose(sites["neb"], theirs["neb"], atol=0.01)
