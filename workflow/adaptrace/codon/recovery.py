"""Count the calls on simulated genes by what was planted in them."""

from pathlib import Path

import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.formats.tables import read_table


def recovery(tests: pd.DataFrame, truth_path: Path) -> pd.DataFrame:
    table = read_table(truth_path, ["selection"])
    truth = pd.DataFrame({name: table.text(table.require(name)) for name in ("gene", "selection")})
    both = tests.merge(truth, on="gene")
    if both.empty:
        raise UserError(
            f"{truth_path} names none of the genes, such as {examples(tests['gene'], 3)}.\n"
            "Use the same names, or remove the input `truth`."
        )
    counts = both.assign(
        n_tests=both["p_value"].notna(),
        n_below_5_percent=both["p_value"] < 0.05,
        n_significant=both["significant"] == "yes",
    )
    return counts.groupby("selection", as_index=False)[list(counts.columns[-3:])].sum()
