"""The tables in R's .rda and .rds files."""

import warnings
from pathlib import Path

import pandas as pd

from adaptrace.errors import UserError, examples

R_SUFFIXES = (".rda", ".rdata", ".rds")


def read_r_tables(path: Path) -> dict[str, pd.DataFrame]:
    """Each data frame, and each matrix with names. Row names become the first column."""
    import rdata  # noqa: PLC0415 - slow to import, and seldom needed

    try:
        with warnings.catch_warnings(action="ignore"):
            is_single = path.suffix.lower() == ".rds"
            objects = {path.stem: rdata.read_rds(path)} if is_single else rdata.read_rda(path)
    except Exception as error:  # rdata has no error of its own
        raise UserError(
            f"{path} cannot be read as R data ({error}).\nSave the table from R with write.csv."
        ) from None
    tables = {}
    for name, value in objects.items():
        frame = value.to_pandas() if hasattr(value, "to_pandas") else value
        if isinstance(frame, pd.DataFrame):
            numbers = [str(number) for number in range(len(frame) + 1)]
            is_numbered = frame.index.astype(str).tolist() in (numbers[1:], numbers[:-1])
            frame = frame if is_numbered else frame.rename_axis("").reset_index()
            tables[str(name)] = frame.set_axis(range(1, len(frame) + 1)).rename(columns=str)
    if not tables:
        raise UserError(
            f"{path} holds no table, only {examples(objects)}.\nSave a data frame, or a matrix "
            "with names for its rows and columns."
        )
    return tables
