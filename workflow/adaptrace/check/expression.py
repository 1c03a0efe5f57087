"""The expression methods: samples, species and regimes against the tree, and the genes' ids."""

from pathlib import Path

import pandas as pd

from adaptrace.check.findings import Findings, Names
from adaptrace.expression.depth import check_depth
from adaptrace.expression.landscape import read_protein_rates
from adaptrace.expression.matrix import read_blocks
from adaptrace.expression.phylogeny import Phylogeny
from adaptrace.expression.regimes import paintings_of
from adaptrace.expression.samples import Resolver
from adaptrace.expression.settings import (
    CommonInputs,
    CommonSettings,
    LandscapeInputs,
    LandscapeSettings,
    ModesInputs,
    ModesSettings,
)
from adaptrace.expression.study import Study, read_study, read_timed_tree, require_shared_genes
from adaptrace.formats.gene_sets import read_gene_sets
from adaptrace.formats.r_data import R_SUFFIXES
from adaptrace.formats.tables import read_table
from adaptrace.genetics.taxa import one_node_named


def check_modes(inputs: ModesInputs, settings: ModesSettings, findings: Findings) -> None:
    study = _study(inputs, settings, findings)
    regimes = inputs.regimes or settings.regimes
    files = [entry for entry in regimes or [] if isinstance(entry, Path)]
    for entries in [[path] for path in files if findings.has(path)] if files else [regimes]:
        with findings.step():
            if study:
                paintings_of(study, entries)
            elif files and entries:
                read_table(entries[0], ["regime"]).require("regime")
    if study and settings.reference_species:
        with findings.step():
            one_node_named(study.phylogeny.tree, settings.reference_species, "reference_species")
    if study and settings.check_depth:
        with findings.step():
            check_depth(study, refuses=settings.rule == "simulated")
    if inputs.gene_sets and findings.has(inputs.gene_sets):
        with findings.step():
            _match(inputs.gene_sets, read_gene_sets(inputs.gene_sets)["gene"], findings)
    findings.cautions += study.notes if study else []


def check_landscape(
    inputs: LandscapeInputs, settings: LandscapeSettings, findings: Findings
) -> None:
    study = _study(inputs, settings, findings)
    findings.cautions += study.notes if study else []
    if path := inputs.protein_rates:
        with findings.step():
            if findings.has(path):
                _match(path, read_protein_rates(path).index.to_series(), findings)
            elif genes := findings.foreseen.get(path, Names()).genes:
                _match(path, pd.Series(genes), findings)


def _match(path: Path, genes: "pd.Series[str]", findings: Findings) -> None:
    if findings.names.genes:
        require_shared_genes(path, genes, findings.names.genes)


def _study(inputs: CommonInputs, settings: CommonSettings, findings: Findings) -> Study | None:
    """Where the tables are at fault or not there yet, a study of the tree alone."""
    tables = [path for path in inputs.matrix if findings.has(path)]
    foreseen = findings.foreseen.get(inputs.matrix[0], Names())
    findings.names.genes = list(foreseen.genes)
    has_names = findings.has(inputs.tree) and findings.has(inputs.tree, inputs.samples)
    if has_names and tables == inputs.matrix:
        with findings.step():
            study = read_study(inputs, settings)
            genes = list(dict.fromkeys(gene for own in study.conditions for gene in own.genes))
            findings.names = Names(genes=genes, has_all_genes=True)
            findings.facts += [f"{len(genes):,} genes", f"{len(study.phylogeny.species)} species"]
            findings.facts.append(f"{sum(len(own.samples) for own in study.conditions):,} samples")
            return study
    tree, resolver = None, None
    with findings.step():
        if has_names:
            tree = read_timed_tree(inputs.tree)
            resolver = Resolver(tree.tips, settings.exclude, inputs.samples)
            if foreseen.source and not inputs.samples:
                resolver.tips_of(foreseen.species, foreseen.source, "species")
    for path in tables:
        with findings.step():
            if resolver:
                for block in read_blocks(path, resolver):
                    findings.names.genes += block.genes
            elif path.suffix.lower() not in R_SUFFIXES:
                read_table(path)
    return Study(tree, Phylogeny.of(tree, tree.tips), [], []) if tree else None
