"""From the inputs to a study, and the comparison of its estimates with a known truth."""

from pathlib import Path

import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.formats.tables import read_table
from adaptrace.gammamap.loci import read_alignments
from adaptrace.gammamap.populations import read_populations
from adaptrace.gammamap.settings import Inputs, Settings
from adaptrace.gammamap.study import Lineages, Study


def read_study(inputs: Inputs, settings: Settings, seed: int) -> Study:
    if inputs.alignments:
        lineages = Lineages.read(list(settings.lineages), inputs.tree)
        return read_alignments(inputs.alignments, lineages, settings, seed)
    return read_populations(inputs.populations, inputs.tree, settings, seed)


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
