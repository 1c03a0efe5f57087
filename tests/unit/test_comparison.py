"""The rules of the verdicts, and the table that they go into."""

import math
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import adaptrace
from adaptrace import UserError
from adaptrace.comparison import plots
from adaptrace.comparison.measures import Estimate, size_of
from adaptrace.comparison.published import Published, published_values
from adaptrace.comparison.settings import PAPERS
from adaptrace.comparison.verdicts import judge
from adaptrace.config.papers import NOT_AT_HAND
from adaptrace.config.stamps import code_files
from adaptrace.formats.tables import format_table

NAN = math.nan


def published(value, p_value="", replicates=""):
    return Published("paper", "id", "quantity", value, p_value, replicates, "where", "")


def share(count, trials):
    return Estimate.of_share(pd.Series(range(trials)) < count)


@pytest.mark.parametrize(
    ("printed", "ours", "verdict"),
    [
        (("100",), Estimate(104.9), "agrees"),
        (("100",), Estimate(105.1), "differs"),
        (("-0.310",), Estimate(-0.3), "agrees"),
        (("0.002",), Estimate(0.0024), "agrees"),  # as rounded
        (("0.0020",), Estimate(0.0024), "differs"),
        (("0",), Estimate(0.3), "differs"),  # a whole number is exact
        (("0",), Estimate(0.3, -0.1, 0.7), "within_error"),
        (("100",), Estimate(120, 106, 134), "differs"),
        (("> 0",), Estimate(0.0), "differs"),
        (("< 0.2",), Estimate(0.19), "agrees"),
        (("0 to 0.05",), share(10, 200), "agrees"),
        (("0 to 0.05",), share(14, 200), "within_error"),
        (("0 to 0.05",), share(20, 200), "differs"),
        (("0.015", "", "200"), share(9, 200), "within_error"),  # Fisher's p is 0.14
        (("0.015", "", "200"), share(13, 200), "differs"),  # and here 0.019
        (("Testis",), Estimate("testis"), "agrees"),
        (("Testis",), Estimate("Ovary"), "differs"),
        (("0.347", "6e-12"), Estimate(5, p_value=0.01), "agrees"),
        (("0.347", "6e-12"), Estimate(0.347, p_value=0.06), "differs"),
        (("-0.310", "3e-10"), Estimate(0.3, p_value=0.01), "differs"),
        (("0.002", "0.975"), Estimate(-3, p_value=0.2), "agrees"),
        (("", "> 0.05"), Estimate(1, p_value=0.04), "differs"),
        (("> 0", "< 0.01"), Estimate(1, p_value=0.02), "differs"),
    ],
)
def test_verdicts(printed, ours, verdict):
    assert judge(published(*printed), ours, is_own_data=False)[1] == verdict


def test_the_papers_own_data_must_give_its_number_too():
    slope = published("0.347", "6e-12")
    assert judge(slope, Estimate(5, p_value=0.01), True) == ("finding and value", "differs")
    assert judge(slope, Estimate(0.35, p_value=0.01), True) == ("finding and value", "agrees")


@pytest.mark.parametrize("paper", PAPERS)
def test_a_withheld_estimate_agrees_with_nothing_published(paper):
    for value in published_values(paper).values():
        assert value.where
        assert value.needs in ("", *NOT_AT_HAND)
        ours = Estimate(NAN) if value.span or value.p_value else Estimate("none")
        if not value.replicates:
            assert judge(value, ours, is_own_data=True)[1] == "differs", value


@given(st.floats(-1e6, 1e6), st.integers(0, 6))
def test_a_value_agrees_with_itself_however_it_is_rounded(value, decimals):
    text = f"{value:.{decimals + 1}f}"
    nudged = value + (float(text) - value) * 1e-3  # off the very edge of the rounding
    assert judge(published(text), Estimate(nudged), True)[1] == "agrees"


def test_sizes_say_whether_they_are_reduced():
    assert size_of(100, 1000, "replicates") == "reduced: 100 of 1,000 replicates"
    assert size_of(200, 200, "replicates") == "full: 200 replicates"


def test_a_table_from_frames_has_verdicts_and_what_was_not_run():
    tables = {
        "tests": pd.DataFrame({"statistic": [1.47], "p_value": [0.22], "n_beb_95": [2]}),
        "other_tests": pd.DataFrame({"test": ["test_1"], "statistic": [9.0], "p_value": [0.011]}),
    }
    found = adaptrace.comparison(paper="zhang_2005", tables={"lysozyme": tables})
    assert found.comparison["verdict"].tolist() == ["agrees", *["differs"] * 2, *["not_run"] * 6]
    assert found.comparison["ours"][0] == "1.47, p = 0.22"
    assert "of 3 published values, 1 agree, 0 more are within sampling error" in found.summary
    assert "adaptrace reproduce phytochromes" in found.summary
    assert plots.comparison(found.comparison).axes[0].get_legend_handles_labels()[1] == [
        "agrees",
        "differs",
        "not run",
    ]
    with pytest.raises(UserError, match="reads the table 'other_tests' of 'lysozyme'"):
        adaptrace.comparison(paper="zhang_2005", tables={"lysozyme": {"tests": tables["tests"]}})
    with pytest.raises(UserError, match="Did you mean 'lysozyme'"):
        adaptrace.comparison(paper="zhang_2005", tables={"lysozym": tables})


def test_the_papers_rule_is_judged_and_the_default_is_shown_beside_it():
    coefficients = pd.DataFrame(
        {
            "model": "simple:expression",
            "neutral_rates": ["local", "shared"],
            "block": "omega_a",
            "term": "expression",
            "estimate": [0.1, -0.5],
            "se_model": 0.1,
            "p_value": [0.7, 0.3],
            "p_wald_model": [0.3, 1e-6],
        }
    )
    found = adaptrace.comparison(
        paper="huang_2022", tables={"human": {"coefficients": coefficients}}
    )
    row = found.comparison.iloc[0]
    assert row["ours"] == "−0.5 (−0.696 to −0.304), p = 1e-06"
    assert row[["with_defaults", "verdict"]].tolist() == ["0.1, p = 0.7", "agrees"]
    assert not re.search("\t'", format_table(found.comparison))


def test_a_changed_published_value_reruns_the_comparison():
    assert "published.tsv" in {path.name for path in code_files("compare_published")}


def test_organs_whose_p_values_tie_are_ranked_by_their_counts():
    overlaps = pd.DataFrame({"organ": ["TX", "HD"], "n_both": [900, 950], "p_value": 1e-300})
    overlaps = overlaps.assign(test="adaptive", n_genes=6000, n_male=1200, n_female=1200)
    tables = {"fly_grimshawi": {"sex_overlaps": overlaps.assign(expected=240)}}
    table = adaptrace.comparison(paper="pal_2020", tables=tables).comparison.set_index("id")
    assert table.loc["top_organ", "ours"] == "head"
    assert table.loc["thorax_overlap", "estimate"] == 660
