"""The report of a run with 20,000 genes, in a browser."""

import re

import numpy as np
import pandas as pd
import pytest

from adaptrace.config.document import defaults
from adaptrace.config.methods import METHODS
from adaptrace.formats.tables import read_result
from adaptrace.report import tables
from adaptrace.report.guide import ShownTable, guide_of
from adaptrace.report.page import render
from tests.unit.evidence_data import both_sources, draw_genes, write_folders
from tests.workflow.browser import column, opened
from tests.workflow.runner import adaptrace

MARKUP = "</script><b>bold</b><!-- $x$ {{ 7 }} &amp;"
LINEAGE = "<i>$a_$</i>"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "a #1 100%"
    genes = draw_genes(20_000, np.random.default_rng(1), link=0.2)
    genes.loc[genes["p_protein"].idxmin(), ["gene", "p_shift"]] = MARKUP, 1e-250
    analyses = write_folders(both_sources(genes, genes[30:]), folder)
    adaptrace("evidence", "--analyses", *analyses, "--lineages", f"{LINEAGE}=marked", cwd=folder)
    return folder / "results"


def test_search_sorting_and_names_with_20000_genes(results):
    genes = read_result(results / "evidence/genes.tsv")
    with opened(results / "report.html") as page:
        headings = page.locator("h2").all_text_contents()
        assert headings[:2] + headings[-1:] == ["What was found", "What needs caution", "Methods"]
        assert f"(liver) on {LINEAGE}" in page.locator("#found").inner_text()
        assert "false discovery rate of 0.05" in page.locator("#methods").inner_text()
        assert re.search(r"in_no_other_analysis\s+30\s+g0, g1", page.inner_text(".filtered"))
        assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == 3
        for address in page.evaluate("[...document.links].filter(a => !a.hash).map(a => a.href)"):
            assert address in {path.as_uri() for path in results.rglob("*")}

        table = page.locator("[data-file='genes.tsv']")
        count, search = table.locator("output"), table.locator("input")
        assert count.inner_text() == "1 to 15 of 20,000"
        assert (
            column(table, "protein_adaptive") + column(table, "expression_shifted") == ["yes"] * 30
        )
        header = table.get_by_role("button", name="organs.p_adaptive")
        for is_ascending in (True, False):
            header.click()
            expected = genes["organs.p_adaptive"].sort_values(ascending=is_ascending)[:15]
            shown = [float(cell) for cell in column(table, "organs.p_adaptive")]
            assert shown == pytest.approx(expected.tolist(), rel=1e-3, abs=0)
        table.get_by_role("button", name="gene", exact=True).click()
        search.fill(" G1999 ")
        expected = ["g1999", *(f"g1999{n}" for n in range(10))]
        assert column(table, "gene") == expected
        search.fill("g77")
        table.get_by_role("button", name="Next").click()
        assert count.inner_text() == "16 to 30 of 111"
        search.fill("g12 adaptive")
        n_both = (genes["gene"].str.contains("g12") & (genes["organs.mode"] == "adaptive")).sum()
        assert count.inner_text().endswith(f" of {n_both}")
        search.fill("(.*")
        assert count.inner_text() == "No row matches"
        search.fill("</script>")
        assert column(table, "gene") == [MARKUP]
        assert page.locator("main i, td b, p b:text('bold')").count() == 0


def test_the_findings_say_when_they_did_not_converge(results, tmp_path):
    (summary := tmp_path / "summary.txt").write_text("1 locus.\nNOT CONVERGED. Raise `<max>`.\n")
    files = {"summary": summary, "provenance": results / "evidence/provenance.yaml"}
    text = render([{"name": "a", "method": "other", "files": files}], tmp_path)
    found, cautions = text.split('<section id="cautions">')
    assert "Not converged: do not rely" in found
    assert "Raise <code>&lt;max&gt;</code>." in cautions


def test_a_long_table_keeps_its_strongest_rows(monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 6)
    frame = pd.DataFrame(
        {"p": [0.5, np.nan, 1.23456e-9, 0.9, 0.1], "n": [123456, 1, np.inf, 1, None]}
    )
    table = tables.page_table(frame, ShownTable(title="", first_by="p"))
    assert (table["n_kept"], table["n_rows"]) == (3, 5)
    assert [own["cells"] for own in table["data"]] == [
        [1.235e-9, 0.1, 0.5],
        ["Infinity", None, 123456],
    ]


@pytest.mark.parametrize("method", METHODS)
def test_every_figure_has_a_caption_and_a_pdf(method):
    outputs = {k: v for step in defaults().steps[method].values() for k, v in step.results.items()}
    guide = guide_of(method)
    assert guide.methods
    assert {*guide.tables, guide.units, guide.filters} - {None} <= set(outputs)
    for key, path in outputs.items():
        if path.endswith(".png"):
            assert guide.caption(key)[1], f"{key} needs a caption in report/guide.yaml"
            assert outputs[key.replace("_figure", "_pdf")] == path.replace(".png", ".pdf")
