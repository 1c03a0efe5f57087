"""`orthologs` in one process, or as the steps of the workflow."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd

from adaptrace.batching import read_work, write_work
from adaptrace.formats.files import atomic, zip_writer
from adaptrace.formats.tables import write_results
from adaptrace.orthologs.align import Group, align_groups
from adaptrace.orthologs.plan import make_plan
from adaptrace.orthologs.settings import Inputs, Settings
from adaptrace.orthologs.tables import result_tables


@dataclass(frozen=True)
class Orthologs:
    """The results of `orthologs`. `alignments` has each group's FASTA text."""

    groups: pd.DataFrame
    genes: pd.DataFrame
    species: pd.DataFrame
    masked: pd.DataFrame
    id_map: pd.DataFrame
    matrix: pd.DataFrame
    summary: str
    alignments: dict[str, str] = field(repr=False)

    def write_alignments(self, path: Path | str) -> Path:
        """As a zip, with a file for each group."""
        with zip_writer(path) as add:
            for name, fasta in self.alignments.items():
                add(_file_name(name), fasta)
        return Path(path)


def prepare_orthologs(inputs: Inputs, settings: Settings) -> Orthologs:
    with tempfile.TemporaryFile() as spool:
        plan = make_plan(inputs, settings, spool)
        groups = list(align_groups(plan.genes, spool, settings))
    alignments = {group.name: group.fasta for group in groups if group.fasta}
    return Orthologs(**result_tables(plan, groups, settings), alignments=alignments)


def plan_batches(
    inputs: Inputs, settings: Settings, plan_path: Path, spool: Path, batches: Sequence[str]
) -> None:
    """Batches are runs of groups, so that they can be packed in order, one at a time."""
    with atomic(spool) as scratch, scratch.open("wb") as stream:
        plan = make_plan(inputs, settings, stream)
    sizes = plan.genes.groupby("orthogroup", sort=False)["codons"]
    costs = (1.0 + sizes.sum()) * (1 + sizes.max())  # aligning is quadratic in the length
    numbers = np.floor((costs.cumsum() - costs) / costs.sum() * len(batches))
    of_genes = plan.genes["orthogroup"].map(numbers)
    for number, path in enumerate(batches):
        write_work(plan.genes[of_genes == number], path)
    write_work(plan, plan_path)


def align_batch(chunk: Path, spool: Path, settings: Settings, output: Path | str) -> None:
    with spool.open("rb") as stream:
        write_work(list(align_groups(read_work(chunk), stream, settings)), output)


def gather_batches(
    plan_path: Path, batches: Sequence[str], settings: Settings, paths: Mapping[str, str]
) -> None:
    groups: list[Group] = []
    with zip_writer(paths["alignments"]) as add:
        for batch in batches:
            for group in read_work(batch):
                if group.fasta:
                    add(_file_name(group.name), group.fasta)
                groups.append(replace(group, fasta=""))
    write_results(result_tables(read_work(plan_path), groups, settings), paths)


def _file_name(group: str) -> str:
    return "".join(quote(c, "") if c in "/\\" else c for c in group) + ".fa"
