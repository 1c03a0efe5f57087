"""Named sets of genes, such as GO terms."""

import re
from itertools import islice
from pathlib import Path

import pandas as pd

from adaptrace.errors import UserError
from adaptrace.formats.files import open_text
from adaptrace.formats.names import composed, refuse_dates
from adaptrace.formats.r_data import R_SUFFIXES, read_r_tables
from adaptrace.formats.tables import GENE_COLUMNS, Table, folded, read_table

_SET_COLUMNS = ("set", "gene_set", "term", "go_id", "pathway")
_DESCRIPTIONS = ("description", "name", "name_1006")
_WEIGHT = r",\d*\.\d+$"  # Enrichr writes TP53,1.0
_OPENING_LINES = 20


def read_gene_sets(path: Path) -> pd.DataFrame:
    """Rows of set, description and gene, from a GMT file or a table with a row per member."""
    if _is_gmt(path):
        with open_text(path) as text:
            lines = [[cell.strip() for cell in line.split("\t")] for line in text]
        rows = [(*line[:2], gene) for line in lines for gene in line[2:] if gene]
        members = pd.DataFrame(rows, columns=["set", "description", "gene"], dtype="str")
        members["gene"] = members["gene"].str.replace(_WEIGHT, "", regex=True)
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
    members = members.map(composed)
    refuse_dates(path, members["gene"].unique().tolist())
    return members.drop_duplicates(["set", "gene"])


def _is_gmt(path: Path) -> bool:
    """By its name or, as Enrichr calls its files .txt, by rows of many lengths and no header."""
    if ".gmt" in [suffix.lower() for suffix in path.suffixes]:
        return True
    if path.suffix.lower() in R_SUFFIXES:
        return False
    with open_text(path, errors="replace") as text:
        rows = [line.strip().split("\t") for line in islice(text, _OPENING_LINES)]
    has_header = any(folded(cell.strip('"')) in _SET_COLUMNS for row in rows for cell in row)
    return not has_header and len({len(row) for row in rows if len(row) > 2}) > 1


def read_gene_list(path: Path, column: str | None = None) -> "pd.Series[str]":
    """The first word of each line or, where a header names one, a table's column of genes."""
    with open_text(path) as text:
        rows = [re.split(r"[\t,;]", composed(line).replace('"', "").strip("\r\n")) for line in text]
    rows = [
        row for row in rows if any(map(str.strip, row)) and not row[0].startswith(("#", "sep="))
    ]
    headers = {*GENE_COLUMNS, "genes"}
    if column or any(headers & set(map(folded, row[1:])) for row in rows[:5]):
        table = read_table(path, [column] if column else GENE_COLUMNS)
        genes = table.text(table.gene_column(column)).tolist()
    else:
        cells = [row[0] for row in rows]
        if len(rows) == 1:
            cells = rows[0] if len(rows[0]) > 1 else rows[0][0].split()
        elif rows and len(rows[0]) == 2 and not rows[0][0]:  # R and pandas number the rows
            cells = [row[-1] for row in rows[1:]]
        elif all(not row[-1].strip() and row[1].startswith(" ") for row in rows[:-1]):
            cells = [cell for row in rows for cell in row]  # "a, b," runs on to the next line
        refuse_dates(path, map(str.strip, cells))
        if len(cells) > 2 and [" " in cell.strip() for cell in cells[:3]] == [True, False, False]:
            cells = cells[1:]  # a title, such as "TP53 targets"
        genes = [cell.split()[0] for cell in cells if cell.strip() and folded(cell) not in headers]
    if not any(genes):
        raise UserError(f"{path} lists no gene.\nGive a file with a gene id on each line.")
    return pd.Series(list(dict.fromkeys(filter(None, genes))), dtype="str")
