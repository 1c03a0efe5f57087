"""Tables of samples and their sexes."""

from pathlib import Path

from adaptrace.errors import UserError, examples
from adaptrace.formats.tables import MISSING, read_rows, read_table

MALE, FEMALE = "male", "female"
_SPELLINGS = dict.fromkeys(("m", MALE, "xy", "zz"), MALE)
_SPELLINGS |= dict.fromkeys(("f", FEMALE, "xx", "zw"), FEMALE)
_UNKNOWN = MISSING | {"u", "unknown", "?"}
_SAMPLE_COLUMNS = ("sample", "sample_id", "individual", "iid", "id", "name")


def read_sexes(path: Path) -> dict[str, str]:
    """The samples of known sex. A table of two columns needs no header."""
    table = read_table(path, ["sex"])
    if not (column := table.find("sex")):
        if len(table.cells.columns) != 2:
            raise UserError(
                f"{path} has no column 'sex', only {examples(table.cells.columns)}.\n"
                "Name its columns 'sample' and 'sex'."
            )
        column = table.cells.columns[1]
        if column.casefold() in _SPELLINGS.keys() | _UNKNOWN:
            table = read_rows(path)
            column = table.cells.columns[1]
    samples = table.find(*_SAMPLE_COLUMNS) or next(name for name in table.cells if name != column)
    sexes: dict[str, str] = {}
    for line, sample in table.text(samples).items():
        word = table.cells[column][line].casefold()
        if word in _UNKNOWN:
            continue
        if word not in _SPELLINGS:
            raise table.error(line, column, "is no sex. Write male, female or NA")
        if sexes.setdefault(sample, _SPELLINGS[word]) != _SPELLINGS[word]:
            raise table.error(line, samples, "has another sex on an earlier line. Keep one")
    return sexes
