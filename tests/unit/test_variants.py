"""Every reader, on files as people save them."""

import bz2
import csv
import gzip
import io
import lzma
import re
from contextlib import suppress
from datetime import date
from functools import partial
from unicodedata import normalize

import openpyxl
import pytest

from adaptrace import UserError
from tests.unit.readers import READERS, plain


def cells(text):
    return [line.split("\t") for line in text.splitlines()]


def separated(text, separator, **options):
    csv.writer(out := io.StringIO(), delimiter=separator, **options).writerows(cells(text))
    return out.getvalue()


def workbook(*sheets, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append([typed(cell) for cell in row])
        edit(sheet)
    book.save(out := io.BytesIO())
    return out.getvalue()


def typed(cell):
    with suppress(TypeError, ValueError):
        return float(cell)
    return cell or None


def padded(text):
    """As a spreadsheet saves a table with a title above it and empty cells around it."""
    width = len(cells(text)[0]) + 1
    rows = [["Table S1. Genes, and more"], [], *cells(text), []]
    return "".join("\t".join([*row, *[""] * width][:width]) + "\n" for row in rows)


def in_header(change):
    return lambda text: re.sub(r"\A.*", lambda line: change(line[0]), text)


ANY = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "empty lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "spaces at line ends": lambda text: text.replace("\n", " \n"),
    "accents as on macOS": partial(normalize, "NFD"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}
ANY["no last line end"] = lambda text: text.rstrip("\n")
ROWS = ANY | {
    "commas": partial(separated, separator=","),
    "semicolons": lambda text: separated(re.sub(r"(\d)\.(\d)", r"\1,\2", text), ";"),
    "quotes": partial(separated, separator="\t", quoting=csv.QUOTE_ALL),
    "stray spaces": lambda text: text.replace("\t", " \t\xa0"),
    "title": lambda text: "Table S1. Our genes\n\n" + text,
    "padded title": padded,
    "padded title and commas": lambda text: separated(padded(text), ","),
    "Excel's separator line": lambda text: "sep=;\n" + separated(text, ";"),
    "xlsx": lambda text: workbook(cells(text)),
    "xlsx with a title": lambda text: workbook(cells(padded(text))),
    "xlsx from B3": lambda text: workbook([[], [], *(["", *row] for row in cells(text))]),
}
FORMS = {
    "text": ANY,
    "rows": ROWS,
    "table": ROWS | {"capitals": in_header(str.upper)},
}
REFUSED = {
    "Excel's Unicode text": (lambda text: text.encode("utf-16"), "not UTF-8"),
    "cut gzip": (lambda text: gzip.compress(text.encode())[:-12], "truncated|cannot be read"),
}


def read(name, folder, content):
    path = folder / "Zoë's files (2)" / READERS[name].file
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return plain(READERS[name].read(path))
