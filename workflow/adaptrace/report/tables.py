"""Result tables as the page's script reads them, and the count of what they left out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from adaptrace.errors import examples
from adaptrace.report.guide import ShownTable

MAX_CELLS = 1_500_000  # of one table, which keeps the page quick to open
_DIGITS = 4


def page_table(table: pd.DataFrame, shown: ShownTable) -> dict[str, Any]:
    if shown.first_by in table:
        table = table.sort_values(shown.first_by, kind="stable")
    if keys := [key for key in shown.most_first if key in table]:
        table = table.sort_values(keys, ascending=False, kind="stable")
    table = table[[column for column in shown.columns or table if column in table]]
    kept = table[: MAX_CELLS // table.shape[1]]
    return {
        "title": shown.title,
        "n_rows": len(table),
        "n_kept": len(kept),
        "data": [{"name": name, **_column(values)} for name, values in kept.items()],
    }


def _column(values: pd.Series) -> dict[str, Any]:
    is_number = pd.api.types.is_numeric_dtype(values)
    cells = values.astype(object).where(values.notna(), None).tolist()
    return {"is_number": is_number, "cells": [*map(_short, cells)] if is_number else cells}


def _short(number: float | None) -> float | str | None:
    """JSON has no infinity, and whole numbers are counts or positions."""
    if number is None:
        return None
    if not np.isfinite(number):
        return "-Infinity" if number < 0 else "Infinity"
    return int(number) if number % 1 == 0 and abs(number) < 1e15 else float(f"{number:.{_DIGITS}g}")


def left_out(table: pd.DataFrame) -> list[Sequence[str]]:
    """For each `status` but ok: the number of rows, and some of their names."""
    others = table[table["status"] != "ok"]
    names = others.iloc[:, 0]
    return [
        (status, f"{count:,}", examples(names[others["status"] == status].unique(), 3))
        for status, count in others["status"].value_counts().items()
    ]
