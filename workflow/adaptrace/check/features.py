"""The MK methods: each feature's ids or contigs against those of the counts."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.check.findings import Findings, Names, is_short
from adaptrace.check.population import skim_genome
from adaptrace.errors import MismatchError
from adaptrace.features.coordinates import Coordinates
from adaptrace.features.coverage import LOW_COVERAGE
from adaptrace.features.genes import column_values, gene_feature, read_memberships
from adaptrace.features.residues import read_residues
from adaptrace.features.settings import FeatureSource
from adaptrace.formats.bed import read_bed
from adaptrace.formats.counts import read_counts
from adaptrace.formats.fasta import skim_fasta
from adaptrace.formats.genetic_maps import read_genetic_map
from adaptrace.formats.sites import SiteColumns, read_contigs, read_gene_counts
from adaptrace.formats.tracks import Stretches, bigwig_lengths, read_track
from adaptrace.genetics.intervals import Intervals
from adaptrace.mk import settings as regression
from adaptrace.mk.groups import settings as groups
from adaptrace.mk.groups.inputs import read_genes
from adaptrace.mk.groups.split import split
from adaptrace.mk.inputs import neutral_totals, read_functional, read_observations

_NOTHING = np.empty(0, np.int64)


def check_regression(
    inputs: regression.Inputs, settings: regression.Settings, findings: Findings
) -> None:
    if inputs.functional and inputs.neutral:
        if findings.has(inputs.functional):
            with findings.step():
                shortened = {"functional": findings.opening(inputs.functional)}
                sites = read_functional(inputs.model_copy(update=shortened), settings.features)
                findings.facts.append(f"{len(sites.names)} features")
        if findings.has(inputs.neutral):
            with findings.step():
                neutral_totals(findings.opening(inputs.neutral))
        return
    chosen = inputs.features if settings.features is None else settings.features
    sources = {name: inputs.features.get(name, FeatureSource()) for name in chosen}
    if _can_join([inputs.sites, inputs.counts], sources.values(), findings):
        with findings.step():
            observations = read_observations(inputs, settings)
            assert observations.genes is not None
            findings.facts.append(f"{len(observations.genes):,} genes")
            findings.names = Names(genes=observations.genes["gene"].tolist(), has_all_genes=True)
            findings.cautions += observations.notes
            return
    findings.names = _counts(inputs, settings, sources, findings)
    _features(sources, findings.names, findings)


def check_groups(inputs: groups.Inputs, settings: groups.Settings, findings: Findings) -> None:
    sources = [*inputs.features.values(), *inputs.gene_sets.values()]
    if _can_join([inputs.sites, inputs.counts, inputs.spectra], sources, findings):
        with findings.step():
            genes, settings = read_genes(inputs, settings)
            findings.facts.append(f"{len(genes.table):,} genes")
            findings.names = Names(genes=genes.table["gene"].tolist(), has_all_genes=True)
            findings.cautions += genes.notes
            for name, rule in settings.contrasts.items():
                with findings.step():
                    split(name, rule, genes)
            return
    findings.names = names = _counts(inputs, settings, inputs.features, findings)
    _features(inputs.features, names, findings)
    for name, source in inputs.gene_sets.items():
        _by_gene(read_memberships, name, source, names, findings)


def _can_join(
    counts: list[Path | None], sources: Collection[FeatureSource], findings: Findings
) -> bool:
    """Whether the method can read all as in a run, and quickly. As it stops at its first fault,
    the features are then read one by one if it finds any."""
    files = [path for source in sources for path in _files(source)]
    return findings.has(*counts, *files) and not any(source.is_of_sites for source in sources)


def _counts(
    inputs: regression.Inputs | groups.Inputs,
    settings: regression.Settings | groups.Settings,
    sources: Mapping[str, FeatureSource],
    findings: Findings,
) -> Names:
    path = inputs.sites or inputs.counts
    assert path is not None
    if not findings.has(path):
        return findings.foreseen.get(path, Names())
    with findings.step():
        if inputs.sites:
            genes, contigs = read_gene_counts(path), read_contigs(path)
        else:
            genes, table = read_counts(path, settings.population, settings.min_derived_frequency)
            contigs = {}
            for name, source in sources.items():
                with findings.step():
                    if source.kind == "counts":
                        column_values(table, name, source)
        findings.facts.append(f"{len(genes):,} genes")
        return Names(path, contigs, genes=genes["gene"].tolist(), has_all_genes=True)
    return Names()


def _files(source: FeatureSource) -> list[Path]:
    values = (item for _, own in source for item in (own if isinstance(own, list) else [own]))
    return [value for value in values if isinstance(value, Path)]


def _features(sources: Mapping[str, FeatureSource], names: Names, findings: Findings) -> None:
    for name, source in sources.items():
        if source.is_of_genes:
            _by_gene(_covering(findings, names), name, source, names, findings)
        elif source.is_of_sites and findings.has(*_files(source)):
            positions = source.track or list(filter(None, [source.residues]))
            with findings.step(is_whole=is_short(*(p for p in positions if not bigwig_lengths(p)))):
                _along_genome(name, source, names, findings)


_Read = Callable[[str, FeatureSource, "pd.Series[str]"], object]


def _covering(findings: Findings, names: Names) -> _Read:
    def read(name: str, source: FeatureSource, genes: "pd.Series[str]") -> None:
        values, join = gene_feature(name, source, genes)
        if names.has_all_genes and join.caution:
            findings.cautions.append(join.caution)
        if names.has_all_genes and values.count() < LOW_COVERAGE * len(genes):
            findings.cautions.append(
                f"Feature '{name}' has a value for only {values.count():,} of {len(genes):,} genes."
            )

    return read


def _by_gene(
    read: _Read, name: str, source: FeatureSource, names: Names, findings: Findings
) -> None:
    """With no genes to match, the file is still read for its own faults."""
    if findings.has(*_files(source)):
        ignored = () if names.genes else (MismatchError,)
        with findings.step(is_whole=names.has_all_genes), suppress(*ignored):
            read(name, source, pd.Series(names.genes, dtype="str"))


def _along_genome(name: str, source: FeatureSource, names: Names, findings: Findings) -> None:
    blocks, lengths = _blocks(name, source, findings), dict[str, int]()
    for path in source.track or []:
        lengths |= bigwig_lengths(path) or {}
    if not (names.source and names.contigs and source.path):
        return
    sites = SiteColumns(names.source, names.contigs, *[_NOTHING] * 5)  # type: ignore[arg-type]
    coordinates = Coordinates(source, sites, lambda: (block.contig for block in blocks))
    if lengths:
        coordinates.require_same(source.path, lengths)
    for contig, starts, ends, _ in blocks:
        coordinates.keyed(contig, starts, ends)
    if source.reference and source.ancestor:
        with findings.step():
            genome = skim_genome(source.reference, coordinates.aliases)
            coordinates.genome.require_same(genome.assembly, "the genome of")
            genome.read_aligned(source.ancestor, read=skim_fasta)
    if not lengths:
        coordinates.finish()


def _blocks(name: str, source: FeatureSource, findings: Findings) -> list[Stretches]:
    if source.neutral_regions:
        contigs = read_bed(source.neutral_regions).groupby("contig", observed=True)
        return [
            Stretches(contig, own["start"].to_numpy(), own["end"].to_numpy(), np.empty(0))
            for contig, own in contigs
        ]
    if source.residues:
        shortened = {"residues": findings.opening(source.residues)}
        return read_residues(name, source.model_copy(update=shortened))[0]
    if source.genetic_map:
        return [block for path in source.genetic_map for block in read_genetic_map(path)]
    texts = [findings.opening(path) for path in source.track or [] if not bigwig_lengths(path)]
    nowhere = Intervals(_NOTHING, _NOTHING)
    return [block for path in texts for block in read_track(path, source.column, lambda _: nowhere)]
