"""Counts are corrected for depth, composition and length, and raw ones do not pass as they are."""

import numpy as np
import pandas as pd
import pytest

import adaptrace
from adaptrace import UserError
from adaptrace.expression.settings import CommonInputs, CommonSettings
from adaptrace.expression.study import read_study

SPECIES = ["ant", "bee", "cod", "doe", "eel"]


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "tree.nwk").write_text("(((ant:1,bee:1):1,cod:2):1,(doe:2,eel:2):1);")
    return tmp_path / "tree.nwk"


def table(seed, depths=(1, 2, 1, 3, 1), spread=0.3, n_genes=120):
    rng = np.random.default_rng(seed)
    levels = rng.normal(9, 1, (n_genes, 1)) + rng.normal(0, spread, (n_genes, 5))
    lengths = rng.integers(900, 1100, (n_genes, 5))
    columns = {"gene": [f"g{n:03}" for n in range(n_genes)]}
    for place, tip in enumerate(SPECIES):
        rates = 2 ** levels[:, place] * lengths[:, place] / 1000 * depths[place]
        columns |= {f"{tip}_R{n}": rng.poisson(rates) for n in (1, 2)}
        columns[f"length_{tip}"] = lengths[:, place]
    return pd.DataFrame(columns)


def values(frame, tree):
    frame.to_csv(tree.with_name("counts.csv"), index=False)
    inputs = CommonInputs(matrix=tree.with_name("counts.csv"), tree=tree)
    study = read_study(inputs, CommonSettings(transform="counts"))
    own = study.conditions[0]
    return pd.DataFrame(own.values.T, columns=own.samples).sort_index(axis=1), study.notes


@pytest.mark.parametrize("seed", range(3))
def test_normalising_equals_its_plain_twin_in_wide_and_long_tables(tree, seed):
    frame = table(seed)
    samples = sorted(frame.filter(like="_R"))
    lengths = frame[[f"length_{name[:3]}" for name in samples]].to_numpy()
    rates = frame[samples].to_numpy() / lengths * np.exp(np.log(lengths).mean(axis=1))[:, None]
    ratios = np.log(rates) - np.log(rates).mean(axis=1)[:, None]
    expected = np.log2(rates / np.exp(np.median(ratios, axis=0)) + 1)
    np.testing.assert_allclose(values(frame, tree)[0], expected)
    long = frame.melt("gene", samples, "sample").assign(length=lengths.T.ravel())
    np.testing.assert_allclose(values(long, tree)[0], expected)


def test_missing_lengths_are_never_passed_over(tree):
    frame = table(1)
    assert "no columns such as length_" in values(frame.filter(regex="^(?!len)"), tree)[1][0]
    with pytest.raises(UserError, match="none for bee"):
        values(frame.drop(columns="length_bee"), tree)
    found, notes = values(frame.assign(length_bee=[0, *frame["length_bee"][1:]]), tree)
    assert found.isna().sum().sum() == 2
    assert "no length were left out, in 1 genes: g000" in notes[0]


@pytest.mark.parametrize("transform", ["none", "log2"])
def test_doubled_depth_is_refused_even_where_species_differ_much(tree, transform):
    frame = table(2, (2, 2, 1, 1, 1), spread=1.0, n_genes=180).filter(regex="^(?!len)")
    options = {"matrix": frame, "tree": tree, "transform": transform}
    with pytest.raises(UserError, match=r"look like raw counts.*\n.*transform: counts"):
        adaptrace.expression_modes(**options)
    for method in (adaptrace.expression_modes, adaptrace.expression_landscape):
        assert "look like raw counts" in method(**options, rule="published").summary


def test_even_values_get_no_caution(tree):
    frame = table(3, (1,) * 5).filter(regex="^(?!len)").set_index("gene") / 7
    found = adaptrace.expression_modes(matrix=frame, tree=tree, transform="log2", rule="published")
    assert "depth" not in found.summary
