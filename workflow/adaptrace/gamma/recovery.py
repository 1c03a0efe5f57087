"""The estimates beside a known truth."""

from pathlib import Path

import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.formats.tables import read_table


def recovery(parameters: pd.DataFrame, path: Path) -> pd.DataFrame:
    table, keys = read_table(path, ["parameter"]), ["lineage", "parameter"]
    truth = pd.DataFrame({key: table.text(table.require(key)) for key in keys})
    truth["truth"] = table.numbers(table.require("value"))
    both = truth.merge(parameters[[*keys, "mean", "low", "high", "status"]], on=keys)
    if both.empty:
        raise UserError(
            f"{path} names no parameter of the lineages {examples(parameters['lineage'].unique())}."
            "\nUse the names of parameters.tsv, or remove the input `truth`."
        )
    return both.assign(covered=both["truth"].between(both["low"], both["high"]))
