"""Named sets of genes, such as GO terms."""

from pathlib import Path

import pandas as pd

from adaptrace.errors import UserError
from adaptrace.formats.files import open_text
from adaptrace.formats.r_data import R_SUFFIXES, read_r_tables
from adaptrace.formats.tables import Table, read_table

_SET_COLUMNS = ("set", "gene_set", "term", "go_id", "pathway")
_DESCRIPTIONS = ("description", "name", "name_1006")


def read_gene_sets(path: Path) -> pd.DataFrame:
    """Rows of set, description and gene, from a GMT file or a table with a row per member."""
    if ".gmt" in [suffix.lower() for suffix in path.suffixes]:
        with open_text(path) as text:
            lines = [[cell.strip() for cell in line.split("\t")] for line in text]
        rows = [(*line[:2], gene) for line in lines for gene in line[2:] if gene]
        members = pd.DataFrame(rows, columns=["set", "description", "gene"])
    else:
        if path.suffix.lower() in R_SUFFIXES:
            table = Table(path, next(iter(read_r_tables(path).values())).astype("str").fillna(""))
        else:
            table = read_table(path, _SET_COLUMNS)
        sets = table.find(*_SET_COLUMNS) or table.require("set")
        columns = {"set": sets, "description": table.find(*_DESCRIPTIONS) or sets}
        members = pd.DataFrame({key: table.text(column) for key, column in columns.items()})
        members = members.assign(gene=table.text(table.gene_column())).query("set != ''")
    if members.empty:
        raise UserError(
            f"{path} holds no gene set.\nEach line of a GMT file is a name, a description and "
            "genes, separated by tabs."
        )
    return members.drop_duplicates(["set", "gene"])
