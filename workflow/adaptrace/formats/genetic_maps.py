"""Genetic maps in the forms of HapMap, PLINK, SHAPEIT and panMap."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from adaptrace.errors import UserError, examples
from adaptrace.formats.tables import Table, folded, read_rows
from adaptrace.formats.tracks import Stretches

_HEADINGS = {
    "contig": r"chr|chrom|chromosome|contig",
    "position": r"(physical_)?pos(ition)?(_?\(?[kb][bp]\)?)?|bp|kb|pposition",
    "distance": r"((genetic_)?(map|distance|pos(ition)?)_?)?\(?(cm|4ner)\)?|gposition",
    "rate": r".*(cm/mb|4ner/kb).*|r?rate",
    "filtered": r"filter(ed)?",
}
_WHOLE = r"\d+|\d(\.\d+)?[eE]\+\d+"  # R writes 100000 as 1e+05
_PLINK = {"contig": "1", "distance": "3", "position": "4"}


def read_genetic_map(path: Path) -> Iterator[Stretches]:
    """The rate between each marker and the next: in cM/Mb, or for panMap in 4Ner/kb.

    It comes from the cumulative map where there is one, since the rate column is rounded.
    """
    table, columns, headings = _columns(read_rows(path))
    scale = 1000 if "kb" in headings.get("position", "") else 1
    positions = table.numbers(columns["position"], counts=scale == 1) * scale
    key = "distance" if "distance" in columns else "rate"
    values = table.numbers(columns[key])
    rows = positions.round().to_frame("position").assign(value=values, is_kept=True)
    if "filtered" in columns:
        rows["is_kept"] = table.numbers(columns["filtered"]) != 1
    rows["contig"] = table.text(columns["contig"]) if "contig" in columns else _contig_of(path)
    rows = rows.dropna(subset=["position", "value"] if key == "distance" else "position")
    if not (rows["value"] > 0).any():
        raise UserError(f"{path} has no genetic {key} above zero.\nGive a map that has them.")
    per_base = 1e3 if "4ner" in headings.get(key, "") else 1e6
    for contig, own in rows.groupby("contig", sort=False):
        _require_sorted(table, own["position"].to_numpy(), own.index, columns["position"])
        edges = np.maximum(own["position"].to_numpy(np.int64) - 1, 0)
        rates, lengths = own["value"].to_numpy(), np.diff(edges)
        if key == "distance":
            _require_sorted(table, rates, own.index, columns[key])
            rates = np.diff(rates) * per_base / np.maximum(lengths, 1)
        rates = rates[: len(lengths)]
        kept = (lengths > 0) & (rates >= 0) & own["is_kept"].to_numpy()[:-1]
        yield Stretches(contig, edges[:-1][kept], edges[1:][kept], rates[kept])


def _columns(table: Table) -> tuple[Table, dict[str, str], dict[str, str]]:
    """The rows below any header, and the column and the heading of each part."""
    first = table.cells.iloc[0]
    columns = {
        key: column
        for column, cell in first[::-1].items()
        for key, pattern in _HEADINGS.items()
        if re.fullmatch(pattern, folded(cell))
    }
    if "position" in columns and columns.keys() & {"distance", "rate"}:
        headings = {key: folded(first[column]) for key, column in columns.items()}
        return replace(table, cells=table.cells[1:]), columns, headings
    # Without its header, a HapMap file has positions where PLINK has names, and cM in place of bp.
    if len(first) in (4, 6) and table.cells["4"].str.fullmatch(_WHOLE).all():
        return table, _PLINK, {}
    raise UserError(
        f"{table.path} is not a genetic map of a known form. Its first row is: {examples(first)}.\n"
        "Give PLINK's four columns, or a header such as: chr, position, cM."
    )


def _contig_of(path: Path) -> str:
    found: list[str] = re.findall(r"(?i)(?<![a-z])chr(?:om(?:osome)?)?[_-]?([0-9a-z]+)", path.name)
    if not found:
        raise UserError(
            f"{path} has no column of chromosomes.\nAdd one, or name the file like map_chr2a.txt."
        )
    return found[-1]


def _require_sorted(table: Table, values: np.ndarray, lines: np.ndarray, column: str) -> None:
    if len(falls := np.flatnonzero(np.diff(values) < 0)):
        before, after = lines[falls[0]], lines[falls[0] + 1]
        shown = "\n".join(
            f"  line {line}: {' '.join(table.cells.loc[line])}" for line in (before, after)
        )
        raise UserError(
            f"{table.path} is not sorted: column {column} falls between two markers of a "
            f"chromosome.\n{shown}\nSort it by chromosome and position. If it was lifted to this "
            "assembly, give the original map and a `chain`."
        )
