"""Which genes are in which group: OrthoFinder's tables, or a table with a row per gene."""

import re
from pathlib import Path

import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.formats.files import open_text
from adaptrace.formats.names import refuse_dates
from adaptrace.formats.tables import GENE_COLUMNS, MISSING, Table, folded, read_rows, read_table

_GROUP_COLUMNS = ("hog", "orthogroup", "orthogroup_id", "og", "group", "group_id", "family")
_ID_COLUMNS = (*GENE_COLUMNS, "protein", "protein_id", "transcript", "transcript_id")
_NOT_SPECIES = ("og", "gene_tree_parent_clade", "")
_LIST = re.compile(r"[^\s,;]+:( [^\s,;]+)+\s*")  # a line of Orthogroups.txt


def read_orthogroups(path: Path) -> pd.DataFrame:
    """The columns orthogroup, species and id. The species is "" if the file names none."""
    with open_text(path) as text:
        is_list = _LIST.fullmatch(text.readline())
    cells = _lists(path) if is_list else _cells(read_table(path, _GROUP_COLUMNS))
    if (unnamed := cells["orthogroup"] == "").any():
        raise UserError(
            f"{path}, line {cells.index[unnamed][0]}: the group has no name.\nName it, or remove "
            "the row."
        )
    refuse_dates(path, cells["id"].tolist())
    genes = cells.assign(id=cells["id"].str.split(r"\s*[,;]\s*|\s+", regex=True)).explode("id")
    genes = genes.astype("str")
    genes = genes[~genes["id"].str.lower().isin(MISSING | {"*"})].drop_duplicates()
    if genes.empty:
        raise UserError(f"{path} lists no genes.\nGive OrthoFinder's Orthogroups.tsv or N0.tsv.")
    return genes.reset_index(drop=True)


def _frame(groups: object, species: object, ids: object) -> pd.DataFrame:
    return pd.DataFrame({"orthogroup": groups, "species": species, "id": ids}, dtype="str")


def _lists(path: Path) -> pd.DataFrame:
    with open_text(path) as text:
        rows = pd.Series({n: line.strip() for n, line in enumerate(text, 1) if line.strip()})
    parts = rows.str.partition(":")
    return _frame(parts[0], "", parts[2])


def _cells(table: Table) -> pd.DataFrame:
    """A cell may list several genes."""
    names, group = list(table.cells), table.find(*_GROUP_COLUMNS)
    gene, species = table.find(*_ID_COLUMNS), table.find("species", "taxon", "organism")
    if gene and (group or len(names) == 2 + bool(species)):
        group = group or next(name for name in names if name not in (gene, species))
        return _frame(table.text(group), table.text(species) if species else "", table.text(gene))
    if len(names) == 2:
        table = table if group else read_rows(table.path)
        groups, ids = sorted(map(table.text, table.cells), key=lambda column: column.nunique())
        return _frame(groups, "", ids)
    return _wide(table, group or names[0])


def _wide(table: Table, group: str) -> pd.DataFrame:
    groups = table.text(table.require(group))
    species = [name for name in table.cells if name != group and folded(name) not in _NOT_SPECIES]
    if table.find("total") and table.is_numeric(species[0]):
        raise UserError(
            f"{table.path} holds numbers of genes, not their ids.\nGive Orthogroups.tsv or N0.tsv."
        )
    if (repeats := groups.duplicated() & (groups != "")).any():
        raise UserError(
            f"{table.path}, line {groups.index[repeats][0]}: column '{group}' repeats "
            f"{examples(groups[repeats].unique(), 3)}.\nGive a row for each group and a column for "
            "each species; or a row for each gene, under the header gene, orthogroup, species."
        )
    return pd.concat(_frame(groups, name, table.text(table.require(name))) for name in species)
