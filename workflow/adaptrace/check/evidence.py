"""`evidence`: the gene ids of its analyses, before any of them has run."""

import pandas as pd

from adaptrace.check.findings import Findings, Names
from adaptrace.evidence.findings import read_findings
from adaptrace.evidence.names import pair_ids
from adaptrace.evidence.settings import Inputs, Settings
from adaptrace.formats.tables import read_rows


def check_evidence(inputs: Inputs, settings: Settings, findings: Findings) -> None:
    ids = {}
    for source in inputs.analyses:
        if findings.has(source.genes, source.tests, source.shifts):
            with findings.step():
                ids[source.name] = read_findings(source, settings).genes
        elif (names := findings.foreseen.get(source.genes, Names())).has_all_genes:
            ids[source.name] = pd.Series(names.genes, dtype="str").drop_duplicates()
    if inputs.id_map and not findings.has(inputs.id_map):
        return
    with findings.step():
        # An analysis whose genes are unknown may be the one that joins the others.
        if len(ids) == len(inputs.analyses):
            rows, cautions = pair_ids(ids, inputs.id_map)
            findings.facts.append(f"{rows['gene'].nunique():,} genes")
            findings.cautions += cautions
        elif inputs.id_map:
            read_rows(inputs.id_map)
