"""What keyboards and spreadsheets do to names."""

import re
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

from adaptrace.errors import UserError, examples

# Symbols such as MARCH1, SEPT2, OCT4 and DEC1 turn into dates, and ids such as 2310009E13 into
# numbers.
_MONTH = r"(?:feb|mar|mrz|mär|apr|sept?|set|o[ck]t|nov|de[cz]|dic)\.?"
_MANGLED = re.compile(
    rf"\d\d?(?:[-/]|\. ?){_MONTH}(?:-\d+)?|(?:mar|sep|dec)-0\d|\d{{4}}-\d\d-\d\d(?:[ T][\d:]+)?"
    r"|\d\d?([/.])\d\d?\1(?:19|20)\d\d|\d\d?/\d\d?/\d\d|\d[.,]\d+e\+\d\d",
    re.IGNORECASE,
)


def composed(text: str) -> str:
    """One spelling of accents, which macOS keeps apart from their letters, and of spaces."""
    return text if text.isascii() else normalize("NFC", text).replace("\xa0", " ")


def refuse_dates(path: Path, genes: Iterable[str]) -> None:
    """They cannot be turned back: 1-Mar may have been MARCH1 or MARC1."""
    if dates := list(dict.fromkeys(filter(_MANGLED.fullmatch, genes))):
        raise UserError(
            f"{path} has gene names that a spreadsheet turned into dates or numbers: "
            f"{examples(dates)}.\nTake them again from their source, into a column formatted as "
            "text; or remove their rows."
        )
