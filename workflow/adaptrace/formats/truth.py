"""What a simulation planted in each gene."""

from pathlib import Path

import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.formats.tables import read_table


def with_truth(results: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The rows of the genes that the file names, with its column `selection`."""
    table = read_table(path, ["selection"])
    truth = pd.DataFrame({name: table.text(table.require(name)) for name in ("gene", "selection")})
    both = results.merge(truth, on="gene")
    if both.empty:
        raise UserError(
            f"{path} names none of the genes, such as {examples(results['gene'], 3)}.\n"
            "Use the same names, or remove the input `truth`."
        )
    return both
