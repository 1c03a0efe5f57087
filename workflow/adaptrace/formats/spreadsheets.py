"""A workbook's one sheet as tab-separated text, which every reader of tables then takes."""

import csv
import io
import re
import zipfile
import zlib
from functools import lru_cache
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from adaptrace.errors import UserError, examples

# Many programs call their tab-separated files .xls, so the name says nothing.
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_SHEET_CELLS = 10_000_000
MAX_UNPACKED_BYTES = 500_000_000
_READ_ERRORS = CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')


def sheet_text(path: Path) -> bytes:
    """A row's line is its number in the sheet."""
    status = path.stat()
    return _sheet_text(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)  # readers open a table several times
def _sheet_text(path: Path, *_version: int) -> bytes:
    try:
        sheets = _filled_sheets(path)
    except _READ_ERRORS as error:
        raise UserError(
            f"{path} is an archive or an office document, and cannot be read as a spreadsheet "
            f"({error}).\nUnpack it, or save it again as text, or as .xlsx without a password."
        ) from None
    if len(sheets) > 1:
        raise UserError(
            f"{path} has several sheets with data: {examples(own.name for own in sheets)}.\n"
            "Save the one to read in a file of its own."
        )
    text = io.StringIO()
    for sheet in sheets:
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(_rows(sheet))
    return text.getvalue().encode()


def _filled_sheets(path: Path) -> list[CalamineSheet]:
    is_open_document = False
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _check_size(path, archive)
            is_open_document = "content.xml" in archive.namelist()
    with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        sheets = [
            book.get_sheet_by_name(own.name, load_merged_cells=not is_open_document)
            for own in book.sheets_metadata
            if own.typ == SheetTypeEnum.WorkSheet and own.visible == SheetVisibleEnum.Visible
        ]
    if any(sheet.height * sheet.width > MAX_SHEET_CELLS for sheet in sheets):
        raise _too_large(path)
    return [sheet for sheet in sheets if sheet.height]


def _check_size(path: Path, archive: zipfile.ZipFile) -> None:
    """A sheet is held as one block, so a stray cell in a far corner could exhaust the memory."""
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise _too_large(path)
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").match, archive.namelist()):
        with archive.open(name) as sheet:
            if last := _LAST_CELL.search(sheet.read(4096)):
                width = sum((letter - 64) * 26**n for n, letter in enumerate(last[1][::-1]))
                # Formatting alone often stretches a sheet some way beyond its data.
                if width * int(last[2]) > 5 * MAX_SHEET_CELLS:
                    raise _too_large(path)


def _too_large(path: Path) -> UserError:
    return UserError(
        f"{path} is past the limits of a spreadsheet: {MAX_SHEET_CELLS:,} cells, and "
        f"{MAX_UNPACKED_BYTES // 10**6} MB unpacked.\nDelete stray cells far from the table, or "
        "save it as 'CSV UTF-8'."
    )


def _rows(sheet: CalamineSheet) -> list[list[str]]:
    top, left = sheet.start or (0, 0)
    rows = [list(map(_shown, row)) for row in sheet.to_python()]
    # A cell merged downwards, such as the species of three samples, holds for each of its rows.
    for (first, column), (last, _) in _merged(sheet):
        if 0 <= first - top < len(rows) and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return [[]] * top + rows


def _merged(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except CalamineError:  # .ods files do not tell
        return []


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e15 else repr(cell)
    return " ".join(str(cell).split())
