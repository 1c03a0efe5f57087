"""Counts and raw feature values, in the one form that every kind of input is brought to."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptrace.array_types import Floats, Indices, Mask
from adaptrace.formats.labelled_sites import LabelledSites
from adaptrace.formats.sites import COUNT_COLUMNS
from adaptrace.mk.design import standardise, transformed
from adaptrace.mk.model import Data, Rows

ENOUGH_BLOCKS = 200
LARGEST_BLOCK, SMALLEST_BLOCK = 1_000_000, 10_000  # bases
SITES_PER_RUN = 5_000


class SiteRows(NamedTuple):
    """Where features vary within genes, each class of site has rows of its own."""

    genes: NDArray[np.int32]  # (rows,): each functional row's gene, among the `ok` ones
    neutral_genes: NDArray[np.int32]  # (neutral rows,)
    neutral_values: Floats  # (features, neutral rows)


@dataclass(frozen=True)
class Observations:
    names: list[str]
    values: Floats  # (features, rows), at the functional rows
    functional: Floats  # (3, rows): sites, substitutions, SNPs
    neutral: Floats  # (3, rows) with a row per gene, (3, neutral rows) with `site_rows`, or (3, 1)
    at_neutral_sites: Mask  # (features,)
    units: NDArray[np.int32] | None  # (rows,); None if sites are taken as independent
    clusters: Indices  # (units,)
    clustering: str  # in words
    genes: pd.DataFrame | None = None  # every gene given, with a status; the rows are the `ok` ones
    notes: list[str] = field(default_factory=list)
    site_rows: SiteRows | None = None
    origins: list[str] | None = None  # the feature behind each name, where categories give several
    interactions: dict[str, list[str]] = field(default_factory=dict)  # of pairs of features
    coverage: pd.DataFrame = field(default_factory=pd.DataFrame)
    conservative: tuple[Floats, Floats] | None = None  # both classes, with those changes alone

    @property
    def features(self) -> list[str]:
        return self.origins or self.names

    def all_values(self, number: int) -> Floats:
        """A feature's values at the rows of both classes."""
        if self.site_rows is None:
            return np.asarray(self.values[number])
        return np.concatenate([self.values[number], self.site_rows.neutral_values[number]])

    def data(self, transforms: dict[int, str], seed: int) -> tuple[Data, Floats]:
        """The model's data with some features, standardised; and their means and SDs (2, n)."""
        features = np.empty((len(transforms), self.values.shape[1]))
        scaling = np.empty((2, len(transforms)))
        for row, (number, transform) in enumerate(transforms.items()):
            values = self.values[number]
            scaling[:, row] = standardise(values, transform, self.functional[0], features[row])
        if self.genes is None:
            neutral = Rows(np.zeros((len(features), 1)), self.neutral)
        elif rows := self.site_rows:
            own = rows.neutral_values[list(transforms)]
            for line, transform, mean, sd in zip(own, transforms.values(), *scaling, strict=True):
                line[:] = (transformed(line, transform) - mean) / sd
            neutral = Rows(own, self.neutral, None if self.units is None else rows.neutral_genes)
        else:
            neutral = Rows(features, self.neutral, self.units)
        functional = Rows(features, self.functional, self.units)
        data = Data(functional, neutral, self.at_neutral_sites[list(transforms)], self.clusters)
        return data.with_sketch(seed), scaling


def from_genes(
    genes: pd.DataFrame,
    values: pd.DataFrame,
    at_neutral_sites: Mask,
    clusters: str,
    block_kb: float | None,
) -> Observations:
    """genes: status, the six counts, and optionally contig and start. values: their features."""
    used = genes[genes["status"] == "ok"]
    counts = np.ascontiguousarray(used[COUNT_COLUMNS].to_numpy(float).T.copy())
    units, cluster_of_gene, clustering = (
        np.arange(len(used), dtype=np.int32),
        np.arange(len(used)),
        "genes",
    )
    if clusters == "auto" and "start" in used and used["start"].notna().any():
        cluster_of_gene, clustering = _genomic_blocks(used, block_kb)
    return Observations(
        list(values.columns),
        np.ascontiguousarray(values.loc[used.index].to_numpy(float).T),
        counts[:3],
        counts[3:],
        at_neutral_sites,
        None if clusters == "none" else units,
        cluster_of_gene,
        "sites" if clusters == "none" else clustering,
        pd.concat([genes[["gene", "status", *COUNT_COLUMNS]], values], axis=1),
    )


def _genomic_blocks(genes: pd.DataFrame, block_kb: float | None) -> tuple[Indices, str]:
    size = block_kb * 1000 if block_kb else LARGEST_BLOCK
    while True:
        # A gene without a position is a block of its own.
        window = (genes["start"] // size).fillna(
            pd.Series(-1.0 - np.arange(len(genes)), genes.index)
        )
        blocks = genes.groupby([genes["contig"], window]).ngroup().to_numpy()
        if block_kb or blocks.max() + 1 >= ENOUGH_BLOCKS:
            return blocks, f"blocks of {size / 1000:.0f} kb"
        size /= 2
        if size < SMALLEST_BLOCK:
            return np.arange(len(genes)), "genes"


def from_sites(functional: LabelledSites, neutral: Floats, clusters: str) -> Observations:
    """Sites that name no gene. neutral: (3,), the neutral sites, substitutions and SNPs.

    In genome order, runs of consecutive sites stand in for blocks. In any other order, sites that
    share all their features stand in for a gene.
    """
    labels, names, values = functional
    n_sites = labels.shape[1]
    run_length = int(np.clip(n_sites // ENOUGH_BLOCKS, 1, SITES_PER_RUN))
    is_new = np.zeros(n_sites, bool)  # whether a site's features differ from those before it
    for line in values:
        is_new[1:] |= line[1:] != line[:-1]
    is_sorted = any(_is_sorted_by(label, n_sites // run_length) for label in labels)
    is_shuffled = is_new.mean() > 0.9 and not any(map(_follows_on, values[:, :100_000]))
    groups = _equal_features(values) if is_sorted or is_shuffled else None
    if groups is not None:
        counts = np.array([np.bincount(groups, line) for line in (None, *labels)], float)
        representatives = np.empty(counts.shape[1], np.intp)
        representatives[groups] = np.arange(n_sites)
        values, units = (
            values.take(representatives, axis=1),
            np.arange(counts.shape[1], dtype=np.int32),
        )
        clustering = "groups of sites with equal features"
    else:
        values, counts, units = _runs(values, labels, is_new, run_length)
        clustering = "sites" if is_sorted else f"runs of {run_length:,} sites"
    independent = clusters == "none" or clustering == "sites"
    return Observations(
        names,
        values,
        counts,
        neutral[:, None],
        np.zeros(len(names), bool),
        None if independent else units,
        np.arange(units[-1] + 1),
        "sites" if independent else clustering,
    )


def _runs(
    values: Floats, labels: Mask, is_new: Mask, run_length: int
) -> tuple[Floats, Floats, NDArray[np.int32]]:
    """Features, counts and run of each row. Equal neighbours share a row where that pays."""
    n_sites = len(is_new)
    runs = np.repeat(np.arange(-(-n_sites // run_length), dtype=np.int32), run_length)[:n_sites]
    is_new[::run_length] = True
    if np.count_nonzero(is_new) >= n_sites // 2:
        counts = np.ones((3, n_sites))
        counts[1:] = labels
        return values, counts, runs
    first = np.flatnonzero(is_new)
    events = np.add.reduceat(labels, first, axis=1, dtype=float)
    return (
        values.take(first, axis=1),
        np.vstack([np.diff(first, append=n_sites), events]),
        runs[first],
    )


def _is_sorted_by(label: Mask, n_runs: int) -> bool:
    """Whether the marked sites stand in a few long stretches, as they never do along a genome."""
    stretches = np.count_nonzero(label[1:] & ~label[:-1]) + label[0]
    return bool(stretches < n_runs / 4 and np.count_nonzero(label) > 5 * stretches)


def _follows_on(values: Floats) -> bool:
    """Whether neighbours are alike, as they are along a genome."""
    return bool(np.diff(values).var() < 1.9 * values.var())


def _equal_features(values: Floats) -> Indices | None:
    """Each site's group, if the features repeat as those of genes do."""

    def number(chosen: Floats) -> Indices:
        groups = np.zeros(chosen.shape[1], np.intp)
        for line in chosen:
            codes, distinct = pd.factorize(line)
            groups = pd.factorize(groups * len(distinct) + codes)[0]
        return groups

    sample = values[:, :: max(1, values.shape[1] // 50_000)]
    if not ENOUGH_BLOCKS <= number(sample).max() + 1 <= sample.shape[1] / 2:
        return None
    return number(values)
