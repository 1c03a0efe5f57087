"""From the analyses' tables to those of `evidence`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from adaptrace.evidence.codons import compare_codons
from adaptrace.evidence.findings import KEYS, Findings, read_findings, yes_no
from adaptrace.evidence.links import comparisons, link_row, link_table, shown_genes
from adaptrace.evidence.names import align
from adaptrace.evidence.settings import USUAL_CONTROLS, Inputs, Settings
from adaptrace.evidence.summary import summary
from adaptrace.features.genes import read_gene_feature

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evidence:
    """The result tables of `evidence`. `shown` has the points of a figure."""

    genes: pd.DataFrame
    links: pd.DataFrame
    codons: pd.DataFrame
    agreement: pd.DataFrame
    ids: pd.DataFrame
    shown: pd.DataFrame
    summary: str


def run(inputs: Inputs, settings: Settings) -> Evidence:
    found = [read_findings(source, settings) for source in inputs.analyses]
    found, ids, cautions = align(found, inputs.id_map, settings.lineages)
    genes = joined(found)
    names = genes["gene"].drop_duplicates(ignore_index=True)
    controls = pd.DataFrame(
        {name: read_gene_feature(name, source, names) for name, source in inputs.features.items()},
        names.index,
    ).set_axis(names)
    compared, rows = list(comparisons(found, controls)), []
    for number, own in enumerate(compared, 1):
        rows.append(own.names | link_row(own.genes))
        if number % 100 == 0:
            log.info("Tested %d of %d links", number, len(compared))
    links = link_table(rows, settings.fdr)
    codons, agreement = compare_codons(found, settings)
    held = list(dict.fromkeys([*USUAL_CONTROLS, *inputs.features]))
    words = summary(found, genes, links, agreement, held, cautions, settings)
    return Evidence(genes, links, codons, agreement, ids, shown_genes(compared, links), words)


def joined(found: Sequence[Findings]) -> pd.DataFrame:
    """A row for each gene and lineage that an analysis has. Other genes get one with no lineage."""
    table = pd.concat([own.of_lineages[KEYS] for own in found]).drop_duplicates()
    names = pd.concat([own.genes for own in found]).drop_duplicates().to_frame()
    table = names.merge(table, how="left").sort_values(KEYS, ignore_index=True)
    for column, of_expression in (("protein_adaptive", False), ("expression_shifted", True)):
        sides = [own.calls for own in found if own.is_of_expression == of_expression]
        is_called = pd.Series(index=table.index, dtype=float)
        if sides:
            calls = pd.concat(sides).astype({"called": float}).groupby(KEYS)["called"].max()
            is_called = table.join(calls, on=KEYS)["called"]
        table[column] = yes_no(is_called == 1, is_called.notna())
    for own in found:
        for rows, keys in ((own.of_genes, ["gene"]), (own.of_lineages, KEYS)):
            table = table.join(rows.set_index(keys).add_prefix(f"{own.name}."), on=keys)
    return table
