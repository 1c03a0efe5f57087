"""From a function's keyword arguments to checked inputs and settings."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import pandas as pd
from threadpoolctl import threadpool_limits

from adaptrace.config.methods import METHODS
from adaptrace.config.validation import Problems
from adaptrace.errors import UserError
from adaptrace.formats.files import atomic
from adaptrace.orthologs.pipeline import Orthologs
from adaptrace.population.pipeline import PopulationSites


@contextmanager
def prepared(
    name: str, arguments: Mapping[str, object], **own_inputs: object
) -> Iterator[tuple[Any, Any]]:
    """Checked inputs and settings. Frames become files, so that one reader checks every table."""
    method, problems = METHODS[name], Problems()
    input_keys = set(method.inputs.model_fields) - set(own_inputs)
    given = {key: value for key, value in arguments.items() if key in input_keys} | own_inputs
    rest = {key: value for key, value in arguments.items() if key not in input_keys}
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        settings = problems.validate(method.settings, rest, "")
        inputs = problems.validate(method.inputs, _as_files(given, Path(folder)), "")
        if not problems.found:
            try:
                method.check(inputs, settings)
            except ValueError as error:
                problems.add("", error)
        try:
            problems.raise_any(f"The call of {name}")
            yield inputs, settings
        except UserError as error:
            # Name a frame by its argument, not by the file that it became.
            raise UserError(str(error).replace(f"{folder}/", "the frame ")) from None


def _as_files(value: object, path: Path) -> object:
    if isinstance(value, list):
        return [
            _as_files(item, path.with_name(f"{path.name}_{n}")) for n, item in enumerate(value, 1)
        ]
    if isinstance(value, dict):
        return {key: _as_files(item, path / quote(str(key), " ")) for key, item in value.items()}
    if isinstance(value, PopulationSites):
        (value.write_codons if path.parent.name == "populations" else value.write_sites)(path)
        return path
    if isinstance(value, Orthologs):
        if path.name == "alignments":
            return value.write_alignments(path.with_suffix(".zip"))
        value = value.id_map if path.name == "id_map" else value.matrix
    if isinstance(value, pd.Series):
        value = value.rename_axis("gene").to_frame(unquote(path.name))
    if isinstance(value, pd.DataFrame):
        keeps_ids = value.index.name is not None or not pd.api.types.is_integer_dtype(value.index)
        with atomic(path) as scratch:
            value.to_csv(scratch, sep="\t", index=keeps_ids, na_rep="NA")
        return path
    return value
