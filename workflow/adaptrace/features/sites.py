"""Give each site a value from a genetic map, neutral regions, a track or a table of residues."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptrace.errors import examples
from adaptrace.features.coordinates import Coordinates
from adaptrace.features.joins import Join
from adaptrace.features.residues import read_residues
from adaptrace.features.settings import FeatureSource
from adaptrace.features.windows import Windows
from adaptrace.formats.bed import read_bed
from adaptrace.formats.genetic_maps import read_genetic_map
from adaptrace.formats.sites import SiteColumns, read_site_columns
from adaptrace.formats.tracks import Stretches, bigwig_lengths, read_track, track_contigs
from adaptrace.genetics.codes import BASE_OF, NO_BASE
from adaptrace.genetics.intervals import (
    MAX_POSITION,
    Intervals,
    contigs_of,
    keys,
    positions_of,
    ranges,
    split_at_windows,
)
from adaptrace.population.genome import read_genome

MIN_WINDOW_SHARE = 0.01  # a rate from fewer of a window's bases is noise
_NEARBY = 1000  # bases that are cheaper to read through than to seek past


class SiteFeature(NamedTuple):
    values: NDArray[np.float32]  # for each site; NaN where it has none
    join: Join


def site_feature(
    name: str, source: FeatureSource, sites: Path | SiteColumns, genes: "pd.Series[str]"
) -> SiteFeature:
    if isinstance(sites, Path):
        sites = read_site_columns(sites, genes)
    if source.neutral_regions:
        return _mutation_rate(source, sites)
    if source.track:
        return _track(source, source.track, sites)
    if source.genetic_map:
        blocks = [block for path in source.genetic_map for block in read_genetic_map(path)]
        coordinates = Coordinates(source, sites, lambda: (block.contig for block in blocks))
        return _in_windows(blocks, coordinates, source, sites, MIN_WINDOW_SHARE)
    blocks, join = read_residues(name, source)
    coordinates = Coordinates(source, sites, lambda: (block.contig for block in blocks))
    values, bases = _at_sites(blocks, coordinates, source, sites)
    unmatched, ambiguous = (round(lost / 3) for lost in (bases.unmatched, bases.ambiguous))
    return SiteFeature(
        values, join._replace(unmatched=join.unmatched + unmatched, ambiguous=ambiguous)
    )


def _track(source: FeatureSource, paths: list[Path], sites: SiteColumns) -> SiteFeature:
    coordinates = Coordinates(
        source, sites, lambda: (name for path in paths for name in track_contigs(path))
    )
    lengths = {name: n for path in paths for name, n in (bigwig_lengths(path) or {}).items()}
    if lengths:
        coordinates.require_same(paths[0], lengths)
    places = np.empty(0, np.int64)
    if lengths and not source.window:
        places = np.sort(coordinates.places_in_file(sites.places))

    def wanted(contig: str) -> Intervals:
        if (number := coordinates.assembly.number(contig)) < 0:
            return Intervals(places[:0], places[:0])
        if source.window:
            return Intervals(np.array([0]), np.array([MAX_POSITION]))
        first, last = np.searchsorted(places, keys(np.array([number, number + 1]), 0))
        positions = positions_of(places[first:last])
        return Intervals.merged(positions, positions + 1, _NEARBY)

    blocks = (block for path in paths for block in read_track(path, source.column, wanted))
    if source.window:
        return _in_windows(blocks, coordinates, source, sites, 0.0)
    return _at_sites(blocks, coordinates, source, sites)


def _at_sites(
    blocks: Iterable[Stretches], coordinates: Coordinates, source: FeatureSource, sites: SiteColumns
) -> SiteFeature:
    """A site under several intervals takes their mean."""
    order = np.argsort(sites.places, kind="stable")
    places = sites.places[order]
    totals, counts = np.zeros(len(places)), np.zeros(len(places), np.int32)
    is_unknown = np.zeros(len(places), bool)
    for contig, starts, ends, values in blocks:
        parts = coordinates.lifted(contig, starts, ends)
        firsts, lasts = np.searchsorted(places, [parts.starts, parts.ends])
        under = order[ranges(firsts, lasts - firsts)]
        own = values[parts.rows].repeat(lasts - firsts)
        if (is_na := np.isnan(own)).any():
            is_unknown[under[is_na]] = True
            under, own = under[~is_na], own[~is_na]
        np.add.at(totals, under, own)
        np.add.at(counts, under, np.int32(1))
    means = (totals / np.maximum(counts, 1)).astype(np.float32)
    is_missing, join = counts == 0, coordinates.finish()
    if source.unlisted == "zero":
        in_file = coordinates.places_in_file(sites.places)
        is_missing &= is_unknown | (in_file < 0)
        if absent := coordinates.absent_contigs(in_file):
            join = join._replace(
                caution=f"{coordinates.path.name} lists nothing on {examples(absent, 3)}, where "
                "every site therefore counts as 0. Check the contigs' names."
            )
    means[is_missing] = np.nan
    return SiteFeature(means, join)


def _in_windows(
    blocks: Iterable[Stretches],
    coordinates: Coordinates,
    source: FeatureSource,
    sites: SiteColumns,
    min_share: float,
) -> SiteFeature:
    """Intervals are lifted with their values, so the windows are those of the sites' genome."""
    assert source.window is not None
    windows = Windows(source.window)
    for contig, starts, ends, values in blocks:
        parts = coordinates.lifted(contig, starts, ends)
        known = ~np.isnan(own := values[parts.rows])
        windows.add(parts.starts[known], parts.ends[known], own[known])
    return SiteFeature(windows.means_at(sites.places, min_share), coordinates.finish())


def _mutation_rate(source: FeatureSource, sites: SiteColumns) -> SiteFeature:
    """Differences between reference and ancestor per 1,000 neutral bases.

    On that scale ln(1 + x), which a window without a substitution forces, is still a logarithm.
    """
    assert source.neutral_regions is not None
    assert source.reference is not None
    assert source.ancestor is not None
    assert source.window is not None
    rows = read_bed(source.neutral_regions)
    coordinates = Coordinates(source, sites, lambda: rows["contig"].cat.categories)
    starts, ends = map(np.concatenate, zip(*_lifted_regions(rows, coordinates), strict=True))
    join = coordinates.finish()
    names = pd.Series(list(sites.contigs)).map(coordinates.aliases.canonical)
    pieces = pd.DataFrame(
        {
            "contig": names.array.take(contigs_of(starts)),
            "start": positions_of(starts),
            "end": positions_of(ends),
        }
    )
    genome, _ = read_genome(source.reference, coordinates.aliases, pieces, {})
    coordinates.genome.require_same(genome.assembly, "the genome of")
    letters = genome.read_aligned(source.ancestor)
    ancestor = BASE_OF[letters]
    is_known = (ancestor != NO_BASE) & (genome.bases != NO_BASE)
    if source.ancestor_lower_case == "low_confidence":
        is_known &= letters < ord("a")
    _, starts, _ = split_at_windows(*genome.coding, source.window)
    firsts = genome.coding.rank(starts)
    differences, bases = (
        np.add.reduceat(flags, firsts, dtype=np.int32)
        for flags in (is_known & (ancestor != genome.bases), is_known)
    )
    contigs = coordinates.genome.numbers(genome.names)[contigs_of(starts)]
    windows = Windows(source.window)
    windows.add_sums(keys(contigs, positions_of(starts)), 1000.0 * differences, bases)
    return SiteFeature(windows.means_at(sites.places, MIN_WINDOW_SHARE), join)


def _lifted_regions(rows: pd.DataFrame, coordinates: Coordinates) -> Iterator[Intervals]:
    for contig, own in rows.groupby("contig", observed=True):
        merged = Intervals.merged(own["start"].to_numpy(), own["end"].to_numpy())
        parts = coordinates.lifted(contig, *merged)
        yield Intervals(parts.starts, parts.ends)
