"""MK estimates from GC-conservative changes alone."""

import numpy as np
import pandas as pd
import pytest

import adaptrace
from tests.unit.lift_data import lines, written
from tests.unit.tiny import count, differences


def test_only_changes_between_complements_count(tmp_path):
    calls = "11 T A 0/1 1/1", "12 G C 1/1 1/1", "14 T C 0/1 1/1"
    files = {"ancestral": {9: "A", 17: "A", 20: "G"}}
    assert differences(count(tmp_path, *calls, **files)) == {"dn": 2, "ds": 2, "ps": 2}
    result = count(tmp_path, *calls, **files, settings={"changes": "gc_conservative"})
    assert differences(result) == {"dn": 1, "ds": 1, "ps": 1}


@pytest.mark.parametrize("by_site", [False, True])
def test_the_repeat_equals_an_analysis_of_those_changes(
    tmp_path, study, raw_files, counted, by_site
):
    sources = {"tau": study["gene_table"]}
    if by_site:
        rng = np.random.default_rng(0)
        rows = [
            (contig, start, start + 100, rng.random())
            for contig, length in counted.contigs.items()
            for start in range(0, length - 100, 110)
        ]
        sources["score"] = {"track": written(tmp_path, "score.bg", lines(rows))}
    options = {"feature_sources": sources, "transform": "none", "models": "multiple"}
    both = adaptrace.mk_regression(sites=counted, **options)
    alone = adaptrace.mk_regression(
        sites=adaptrace.population_sites(**raw_files, changes="gc_conservative"),
        gc_conservative=False,
        **options,
    )
    table = both.gc_conservative.set_index("changes")
    assert table.loc["gc_conservative", "estimate"].notna().all()
    pd.testing.assert_frame_equal(
        table.loc["gc_conservative"].reset_index(drop=True),
        alone.gc_conservative.drop(columns="changes"),
    )
    assert table.loc["all", "estimate"].iloc[:10].tolist() == both.pooled["estimate"].tolist()
    assert "From GC-conservative changes alone, alpha is" in both.summary
    assert "GC-conservative" not in alone.summary
