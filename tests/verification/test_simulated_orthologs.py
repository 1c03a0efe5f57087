"""Short versions of the checks in `ortholog_levels`."""

import pytest

import adaptrace
from tests.locations import PRIMATES
from tests.verification import ortholog_levels as levels


def test_masking_takes_foreign_codons_and_leaves_true_ones(tmp_path):
    found = levels.families(["none", "relaxed", "positive"] * 5, seed=7)
    prepared = adaptrace.orthologs(**levels.write_sequences(tmp_path, levels.annotated(found)))
    foreign, true = levels.masked_shares(found, prepared)
    assert foreign > 0.98
    assert true < 0.02


@pytest.mark.usefixtures("shared")
def test_realigned_primates_agree_with_the_published_alignments(tmp_path):
    files = sorted((PRIMATES["tree"].parent / "genes").iterdir())[:12]
    published, ours, _ = levels.realigned(tmp_path, files)
    assert (ours["status"] == "ok").all()
    assert (ours["statistic"] - published["statistic"]).abs().median() < 0.2


def test_depth_composition_and_length_make_no_shifts(tmp_path):
    matrix, is_null = levels.counts_without_shifts(tmp_path, 600, seed=7)
    options = {"matrix": matrix, "tree": levels.fish_tree(tmp_path), "null_draws": 5000}
    found = adaptrace.expression_modes(**options, transform="counts", checks=False).genes
    assert (found["p_adaptive"][is_null] < 0.05).mean() < 0.075
    assert (found["mode"][~is_null] == "adaptive").all()
    with pytest.raises(adaptrace.UserError, match="not on one scale"):
        adaptrace.expression_modes(**options, transform="log2")
