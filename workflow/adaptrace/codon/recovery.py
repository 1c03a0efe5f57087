"""Count the calls on simulated genes by what was planted in them."""

from pathlib import Path

import pandas as pd

from adaptrace.formats.truth import with_truth


def recovery(tests: pd.DataFrame, truth_path: Path) -> pd.DataFrame:
    both = with_truth(tests, truth_path)
    counts = both.assign(
        n_tests=both["p_value"].notna(),
        n_below_5_percent=both["p_value"] < 0.05,
        n_significant=both["significant"] == "yes",
    )
    return counts.groupby("selection", as_index=False)[list(counts.columns[-3:])].sum()
