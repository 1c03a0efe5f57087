"""Tables as people save them, and result tables as this project writes them."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.formats.files import not_utf8, open_text, write_text
from adaptrace.formats.names import composed, refuse_dates

MISSING = frozenset({"", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
_TRUTH_VALUES = {"true": "1", "yes": "1", "false": "0", "no": "0"}
GENE_COLUMNS = ("gene", "gene_id", "geneid", "id")
SNIFFED_LINES = 100
MAX_CELLS, MAX_LINE = 50_000_000, 10_000_000
csv.field_size_limit(MAX_LINE)  # one cell may list a family of thousands of genes

_GROUPED = r"-?[1-9]\d{{0,2}}(\{}\d{{3}})+"  # with a mark between thousands
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")  # but not a spreadsheet's error, such as #REF!
# A spreadsheet would run text that starts like a formula; an apostrophe keeps it text.
_FORMULA = r"^([=+\-@].)"
_GUARDED = r"^'([=+\-@].)"
# These are text even where they look like a number or like NA.
_NAME_COLUMNS = {"gene", "contig", "feature", "other_feature", "term", "factor", "other_factor"}
_NAME_COLUMNS |= {
    "contrast",
    "id",
    "orthogroup",
    "locus",
    "lineage",
    "other_lineage",
    "collection",
    "set",
    "foreground",
    "branch",
    "condition",
    "regimes",
    "species",
    "left_out",
    "other_species",
    "conditions",
    "sample",
    "taxon",
    "sequence",
}


def folded(name: str) -> str:
    """A column name without the differences that typing makes."""
    return re.sub(r"[\s_-]+", "_", name.strip().lstrip("#").strip()).casefold()


def _rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    for row in csv.reader(map(composed, lines), delimiter=separator, skipinitialspace=True):
        yield [cell.strip() for cell in row]


class Layout(NamedTuple):
    separator: str
    header_line: int  # counted from 1
    names: list[str]


def _is_data(row: list[str]) -> bool:
    return 2 * sum(bool(re.fullmatch(r"[-+]?\d*[.,]\d+", cell)) for cell in row) > len(row)


def sniff(path: Path, expected: Collection[str] = ()) -> Layout:
    """Find the separator and the header, which a title or comments may precede.

    A line that holds one of the `expected` column names is taken as the header.
    """
    with open_text(path) as text:
        lines: list[str] = []
        while len(lines) < SNIFFED_LINES and (line := text.readline(MAX_LINE + 1)):
            if len(line) > MAX_LINE:
                raise UserError(
                    f"{path} has a line of over {MAX_LINE:,} characters.\nCheck that it is a table."
                )
            lines.append(line)
    if any("\0" in line for line in lines):
        raise not_utf8(path)
    if not any(line.strip() for line in lines):
        raise UserError(f"{path} is empty.\nGive a table with a header line and rows below it.")
    for separator in "\t;, ":
        rows = [next(_rows([line[:100_000]], separator), []) for line in lines]
        filled = [row for row in rows if any(row)]
        width = Counter(map(len, reversed(filled))).most_common(1)[0][0] if filled else 0
        if width > 1:
            break
    else:
        raise UserError(
            f"{path} has a single column (its first line is {lines[0].strip()[:60]!r}).\n"
            "Separate the columns by tabs, commas or semicolons."
        )
    wanted = {folded(name) for name in expected}
    used = max(sum(map(bool, row)) for row in filled if len(row) == width)
    # R and pandas leave the first column unnamed, so a header may be one name short.
    candidates = [
        number
        for number, row in enumerate(rows)
        if len(row) <= width + 1
        and any(row)
        and (sum(map(bool, row)) >= max(used - 1, 2) or not row[0] or folded(row[0]) in wanted)
    ]
    named = [number for number in candidates if wanted & set(map(folded, rows[number]))]
    uncommented = [number for number in candidates if not rows[number][0].startswith("#")]
    # A header may start with '#', and then the first line without one holds numbers.
    if uncommented and uncommented[0] - 1 in candidates and _is_data(rows[uncommented[0]]):
        uncommented = [uncommented[0] - 1]
    header = (named or uncommented or candidates or [rows.index(filled[0])])[0]
    names = next(_rows([lines[header]], separator))
    return Layout(separator, header + 1, ["", *names] if len(names) == width - 1 else names)


def _either_mark(mark: str) -> str:
    return (
        f"could have '{mark}' between thousands or before decimals. "
        "Save the numbers without separators for thousands, and with a decimal point"
    )


@dataclass(frozen=True)
class Table:
    """A table's cells as text, indexed by line number, so that errors can point at a place."""

    path: Path
    cells: pd.DataFrame

    def find(self, *names: str) -> str | None:
        """The column called by the first of `names` that is present, in any letter case."""
        for name in names:
            matches = [column for column in self.cells if folded(column) == folded(name)]
            exact = [column for column in matches if column == name]
            if len(exact or matches) > 1:
                raise UserError(
                    f"{self.path} has several columns named '{name}'.\nRename all but one."
                )
            if matches:
                return str((exact or matches)[0])
        return None

    def require(self, name: str) -> str:
        column = self.find(name)
        if column is None:
            raise UserError(
                f"{self.path} has no column '{name}'.\n{suggestion(name, self.cells.columns)}"
            )
        return column

    def gene_column(self, name: str | None = None) -> str:
        column = (
            self.require(name) if name else self.find(*GENE_COLUMNS) or str(self.cells.columns[0])
        )
        refuse_dates(self.path, self._own(column).unique().tolist())
        return column

    def _own(self, column: str) -> "pd.Series[str]":
        if isinstance(cells := self.cells[column], pd.DataFrame):
            named = f"named '{column}'" if column else "without a name"
            raise UserError(f"{self.path} has several columns {named}.\nGive each its own name.")
        return cells

    def text(self, column: str) -> "pd.Series[str]":
        return self._own(column).str.replace(_GUARDED, r"\1", regex=True)

    def is_numeric(self, column: str) -> bool:
        """Whether most cells are numbers; a stray word among them is a fault, not a type."""
        return bool(self._known(column).str.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?").mean() > 0.5)

    def _known(self, column: str) -> "pd.Series[str]":
        """The cells that are not missing, with truth values as 1 and 0."""
        cells = self._own(column).str.replace("−", "-").str.lower()
        return cells[~cells.isin(MISSING)].replace(_TRUTH_VALUES)

    def numbers(self, name: str, *, counts: bool = False) -> "pd.Series[float]":
        """A column as floats, NaN where missing. `counts` are expected to be mostly whole."""
        column = self.require(name)
        with suppress(ValueError):
            plain = self.cells[column].astype("float64[pyarrow]").astype(float)
            if not counts and np.isfinite(plain).all():
                return plain
        cells = self._known(column)
        for mark in ",." if counts else ",":
            marked = cells[cells.str.contains(mark, regex=False)]
            if len(marked) and marked.str.fullmatch(_GROUPED.format(mark)).all():
                raise self.error(marked.index[0], column, _either_mark(mark))
        if not cells.str.contains(".", regex=False).any():
            cells = cells.str.replace(",", ".")
        valid = cells.str.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?")
        values = cells[valid].astype(float).reindex(cells.index)
        if not np.isfinite(values).all():
            line = values.index[~np.isfinite(values)][0]
            raise self.error(line, column, "is not a finite number. Correct it, or write NA")
        return values.reindex(self.cells.index)

    def error(self, line: int, column: str, problem: str) -> UserError:
        found = self.cells.loc[line, column]
        return UserError(f"{self.path}, line {line}, column '{column}': {found!r} {problem}.")


def read_table(path: Path, expected: Collection[str] = ()) -> Table:
    return read_laid_out(path, sniff(path, expected))


def read_rows(path: Path) -> Table:
    """A table that may have no header: its first line is a row too, and columns are numbered."""
    separator, header_line, names = sniff(path)
    numbers = [str(n + 1) if any(names[n:]) else "" for n in range(len(names))]
    return read_laid_out(path, Layout(separator, header_line - 1, numbers))


def read_laid_out(path: Path, layout: Layout) -> Table:
    # Counting lines takes a hundredth of the time that splitting them does.
    n_rows = -layout.header_line
    with open_text(path) as text:
        while block := text.read(1 << 20):
            if (n_rows := n_rows + block.count("\n")) * len(layout.names) > MAX_CELLS:
                raise UserError(
                    f"{path} has over {MAX_CELLS:,} cells.\nKeep only the columns you need."
                )
    return next(table_pieces(path, layout, max(n_rows, 0) + 1))


def table_pieces(path: Path, layout: Layout, size: int, skipped: int = 0) -> Iterator[Table]:
    """A table in pieces of `size` rows, leaving out the `skipped` lines after the header."""
    names, rows = layout.names, _checked_rows(path, layout, skipped)
    piece = dict(islice(rows, size))
    if not piece and not skipped:
        raise UserError(
            f"{path} has a header ({examples(names)}) but no rows.\nCheck that it is complete."
        )
    while piece:
        cells = pd.DataFrame(list(piece.values()), index=list(piece), columns=names, dtype="str")
        in_use = [bool(name) or (cells.iloc[:, i] != "").any() for i, name in enumerate(names)]
        table = Table(path, cells.loc[:, in_use])
        if layout.separator != ",":
            _refuse_mixed_marks(table)
        yield table
        piece = dict(islice(rows, size))


def _refuse_mixed_marks(table: Table) -> None:
    """Beside a column with decimal commas, 1.400 is not safely 1.4."""
    columns = [own for _, own in table.cells.items()]

    def marked(mark: str) -> "Iterator[pd.Series[str]]":
        return filter(len, (own[own.str.contains(mark, regex=False)] for own in columns))

    if any(own.str.fullmatch(r"-?\d+,\d+").all() for own in marked(",")):
        for own in marked("."):
            if own.str.fullmatch(_GROUPED.format(".")).all():
                raise Table(table.path, own.to_frame()).error(
                    own.index[0], str(own.name), _either_mark(".")
                )


def _checked_rows(path: Path, layout: Layout, skipped: int) -> Iterator[tuple[int, list[str]]]:
    """Each row with its line number, as wide as the header."""
    names, number = layout.names, layout.header_line + skipped
    with open_text(path) as text:
        try:
            for row in _rows(islice(text, number, None), layout.separator):
                number += 1
                if not any(row) or _COMMENT.match(row[0]):
                    continue
                if any(row[len(names) :]) or any(names[len(row) :]) or "\n" in "".join(row):
                    raise _ragged(path, number, row, names)
                yield number, (row + [""] * len(names))[: len(names)]
        except csv.Error as error:
            raise UserError(
                f"{path}, line {number + 1}: {error}.\nLook for an unclosed quote."
            ) from None


def _ragged(path: Path, line: int, row: Sequence[str], names: Sequence[str]) -> UserError:
    return UserError(
        f"{path}, line {line}: found {len(row)} fields where the header has {len(names)}.\n"
        "Complete the row (NA stands for a missing value) and close any open quote. If this is "
        "the last line, the file may be truncated."
    )


def format_table(frame: pd.DataFrame) -> str:
    """Tab-separated, one header line, NA for missing."""
    guarded = {
        column: frame[column].str.replace(_FORMULA, r"'\1", regex=True)
        for column in frame.select_dtypes("str")
    }
    header = [re.sub(_FORMULA, r"'\1", column) for column in frame.columns]
    text: str = frame.assign(**guarded).to_csv(
        sep="\t", index=False, header=header, na_rep="NA", float_format="%.12g", lineterminator="\n"
    )
    return text


def format_cell(text: str) -> str:
    """Text as `format_table` writes it, for tables too long to pass through a frame."""
    text = re.sub(_FORMULA, r"'\1", text)
    return '"' + text.replace('"', '""') + '"' if set(text) & set('"\t\r\n') else text


def write_table(frame: pd.DataFrame, path: Path | str) -> None:
    write_text(path, format_table(frame))


def write_results(
    results: Mapping[str, pd.DataFrame | str], paths: Mapping[str, Path | str]
) -> None:
    """Write each table or text to the path with its key."""
    for key, result in results.items():
        write_text(paths[key], result if isinstance(result, str) else format_table(result))


def read_result(source: Path | str | BinaryIO, numbers: Sequence[str] = ()) -> pd.DataFrame:
    """A table that `write_table` wrote. Naming the columns of `numbers` reads a long one faster."""
    types = defaultdict(lambda: "str", dict.fromkeys(numbers, "float64"))
    missing = dict.fromkeys(numbers, "NA")
    frame = pd.read_csv(source, sep="\t", dtype=types, na_values=missing, keep_default_na=False)
    frame = frame.rename(columns=_unguarded)
    for column in frame:
        if column in _NAME_COLUMNS:
            frame[column] = frame[column].str.replace(_GUARDED, r"\1", regex=True)
        elif column not in numbers:
            frame[column] = frame[column].mask(frame[column] == "NA")
            with suppress(ValueError):
                frame[column] = pd.to_numeric(frame[column])
    return frame


def _unguarded(text: str) -> str:
    return re.sub(_GUARDED, r"\1", text)
