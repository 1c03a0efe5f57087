"""All the inputs of an expression analysis, checked, transformed and summarised."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptrace.array_types import Floats, Integers
from adaptrace.errors import UserError, examples, suggestion, tally
from adaptrace.expression.likelihood import Summaries, summarised
from adaptrace.expression.matrix import Block, read_blocks
from adaptrace.expression.normalise import evened, per_length
from adaptrace.expression.phylogeny import Phylogeny
from adaptrace.expression.sample_names import sex_and_organ
from adaptrace.expression.samples import Resolver
from adaptrace.expression.settings import CommonInputs, CommonSettings
from adaptrace.formats.newick import read_tree
from adaptrace.genetics.taxa import branch_names
from adaptrace.genetics.trees import Tree

MAX_SPECIES = 2_000


@dataclass(frozen=True)
class Condition:
    """One tissue and sex. Genes are in the order of their names, and species in the tree's."""

    name: str
    sex: str | None
    organ: str
    genes: NDArray[np.object_]
    status: NDArray[np.object_]
    samples: list[str]
    species: Integers  # of each sample
    values: Floats  # (samples, genes), transformed
    levels: Floats  # (species, genes): the means before any log
    means: Floats
    counts: Floats
    squares: Floats
    is_logged: bool  # `values` are logarithms
    looks_raw: bool  # they seem to be counts, and were not normalised here

    @cached_property
    def fitted(self) -> Integers:
        return np.flatnonzero(self.status == "ok")

    @cached_property
    def replicates(self) -> Floats:
        """Of each species, where no value is missing."""
        return np.bincount(self.species, minlength=len(self.means)).astype(float)

    @cached_property
    def _middle(self) -> Floats:
        """The median species' mean in each fitted gene."""
        means = np.where(self.counts > 0, self.means, np.nan)[:, self.fitted]
        return np.nanmedian(means, axis=0) if means.size else np.zeros(0)

    @cached_property
    def shares_above(self) -> Floats:
        """The share of genes in which each sample is above the median species, not below."""
        above, below = (
            (sign * (self.values[:, self.fitted] - self._middle) > 0).sum(axis=1)
            for sign in (1, -1)
        )
        shares: Floats = (above + 0.5) / (above + below + 1)
        return shares

    @property
    def log2_depths(self) -> Floats:
        """Each sample's median ratio to the median species, in the higher half of the genes."""
        is_high = self._middle >= np.median(self._middle)
        values, middle = self.values[:, self.fitted[is_high]], self._middle[is_high]
        if not self.is_logged:
            values, middle = (np.log2(np.maximum(own, 1e-9)) for own in (values, middle))
        ratios = (own[np.isfinite(own)] for own in values - middle)
        return np.array([np.median(own) if len(own) else 0.0 for own in ratios])

    @cached_property
    def whole(self) -> Summaries:
        return self.summaries(self.fitted)

    def rows(self, results: pd.DataFrame | None) -> pd.DataFrame:
        """Every gene, with its `results` if it was fitted. These are indexed by `fitted`."""
        genes = pd.DataFrame({"gene": self.genes, "status": self.status})
        return (genes if results is None else genes.join(results)).assign(condition=self.name)

    def summaries(self, genes: Integers, without: Integers | None = None) -> Summaries:
        parts = [own[:, genes] for own in (self.means, self.counts, self.squares)]
        for part in parts if without is not None else ():
            part[without] = 0.0
        return summarised(*parts)


@dataclass(frozen=True)
class Study:
    given: Tree
    phylogeny: Phylogeny
    conditions: list[Condition]
    notes: list[str]


def described(study: Study) -> list[str]:
    """What was read, so that a misread column's name shows."""
    parts = []
    for own in study.conditions:
        replicates = own.replicates[own.replicates > 0].astype(int)
        span = " to ".join(map(str, sorted({replicates.min(), replicates.max()})))
        parts.append(
            f"{own.name} ({len(own.genes):,} genes, {len(replicates)} species, replicates: {span})"
        )
    skipped = [status for own in study.conditions for status in own.status if status != "ok"]
    lines = [f"Read {examples(parts, 12)}.", *study.notes]
    return lines + [f"Caution: genes not fitted: {tally(skipped)}."] * bool(skipped)


def samples_table(study: Study) -> pd.DataFrame:
    """How each sample was read."""
    rows = [
        (name, study.phylogeny.species[species], own.name, above)
        for own in study.conditions
        for name, species, above in zip(own.samples, own.species, own.shares_above, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["sample", "species", "condition", "share_above"])
    return table.sort_values(["condition", "species", "sample"], ignore_index=True)


def require_shared_genes(path: Path, theirs: Iterable[str], ours: Iterable[str]) -> None:
    theirs, ours = dict.fromkeys(theirs), dict.fromkeys(ours)
    if theirs.keys().isdisjoint(ours):
        raise UserError(
            f"{path} has genes such as {examples(theirs, 3)}, and none of {examples(ours, 3)}.\n"
            "Use the same kind of id in both."
        )


def read_timed_tree(path: Path) -> Tree:
    tree = read_tree(path)
    lengths, names = np.array(tree.lengths[:-1]), branch_names(tree)
    if len(bad := np.flatnonzero(~(lengths >= 0))) or not lengths.any():
        which = "any branch" if len(bad) in (0, len(lengths)) else examples(names[n] for n in bad)
        raise UserError(
            f"{path} has no length, or a negative one, for {which}.\nGive a rooted tree with "
            "branch lengths, in time or in substitutions."
        )
    return tree


def read_study(inputs: CommonInputs, settings: CommonSettings) -> Study:
    given = read_timed_tree(inputs.tree)
    resolver = Resolver(given.tips, settings.exclude, inputs.samples)
    blocks = [block for path in inputs.matrix for block in read_blocks(path, resolver)]
    notes = resolver.finish()
    phylogeny = Phylogeny.of(given, {tip for block in blocks for tip in block.species})
    _check_tree(phylogeny, inputs.tree)
    if len(phylogeny.tree.children[-1]) > 2:
        notes.append("The tree's root has over two branches. It is taken as the true root.")
    if unused := sorted(given.tips.keys() - phylogeny.species):
        notes.append(f"Tips with no data: {examples(unused)}.")
    conditions = [
        _condition(name, block, phylogeny, settings, notes)
        for name, block in sorted(zip(_condition_names(blocks), blocks, strict=True))
    ]
    if not any(len(condition.fitted) for condition in conditions):
        reasons = tally(status for condition in conditions for status in condition.status)
        found = (f"{own.name} with {len(set(own.species))} species" for own in conditions)
        raise UserError(
            f"No gene of {examples(inputs.matrix, 3)} can be fitted: {reasons}.\nA gene needs "
            f"values that differ, for {settings.min_species} species in one tissue. Found "
            f"{examples(found)}. A tissue's species must be in one table."
        )
    known = (
        {gene for condition in conditions for gene in condition.genes}
        if settings.plot_genes
        else set()
    )
    if unknown := [gene for gene in settings.plot_genes if gene not in known]:
        raise UserError(
            f"`plot_genes` names {examples(unknown)}, which no table has.\n"
            f"{suggestion(unknown[0], known)}"
        )
    return Study(given, phylogeny, conditions, list(dict.fromkeys(notes)))


def _check_tree(phylogeny: Phylogeny, path: Path) -> None:
    species = phylogeny.species
    if len(species) > MAX_SPECIES:
        raise UserError(
            f"{path}: {len(species):,} species have data.\nGive at most {MAX_SPECIES:,}."
        )
    if len(same := np.argwhere(np.triu(phylogeny.distances == 0, 1))):
        raise UserError(
            f"{path} has no distance between {species[same[0, 0]]} and {species[same[0, 1]]}, so "
            "they could not differ.\nGive their branches a length, or treat them as one species."
        )


def _condition_names(blocks: list[Block]) -> list[str]:
    """A table with one tissue gives it its own name."""
    parts = Counter((block.path, block.table) for block in blocks)
    names = [block.label if parts[block.path, block.table] > 1 else block.table for block in blocks]
    for step in range(2):
        uses = Counter(names)
        for place, block in enumerate(blocks):
            if uses[names[place]] > 1:
                table = f"{block.path.parent.name}/{block.path.name}" if step else block.table
                names[place] = f"{table}_{block.label}".strip("_")
    if repeats := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"`matrix` holds {examples(repeats)} twice.\nGive each table once.")
    return names


def _condition(
    name: str, block: Block, phylogeny: Phylogeny, settings: CommonSettings, notes: list[str]
) -> Condition:
    genes = np.array(block.genes, object)
    by_gene, values = np.argsort(genes), block.values
    if settings.transform != "none" and len(negative := np.argwhere(values < 0)):
        sample, gene = negative[0]
        raise UserError(
            f"{block.path}: {len(negative):,} values are negative, such as "
            f"{values[sample, gene]:g} for {genes[gene]} in {block.samples[sample]}.\nIf they are "
            "logarithms already, set `transform: none`."
        )
    given = values[np.isfinite(values)]
    is_linear = bool(given.min(initial=0) >= 0 and given.max(initial=0) >= 100)
    is_counted = block.lengths is not None or not (given % 1).any()
    if settings.transform == "counts":
        values = per_length(block, notes)
    number = {tip: place for place, tip in enumerate(phylogeny.species)}
    species, values = np.array([number[tip] for tip in block.species]), values[:, by_gene]
    # Sums then round alike, in whatever order the columns came.
    order = sorted(range(len(species)), key=lambda place: (species[place], values[place].tobytes()))
    species, values = species[order], values[order]
    plain = evened(values, block) if settings.transform == "counts" else values
    values = plain if settings.transform == "none" else np.log2(plain + settings.pseudocount)
    counts, levels, means, squares = np.zeros((4, len(number), len(genes)))
    for own in np.unique(species):
        rows = species == own
        counts[own] = np.isfinite(values[rows]).sum(axis=0)
        levels[own], means[own] = (
            np.nansum(v[rows], axis=0) / np.maximum(counts[own], 1) for v in (plain, values)
        )
        squares[own] = np.nansum((values[rows] - means[own]) ** 2, axis=0)
    whole = summarised(means, counts, squares)
    reasons = {
        "no_data": whole.n_species == 0,
        "too_few_species": whole.n_species < settings.min_species,
        "constant": ~whole.vary,
        "low_expression": (
            plain <= (-np.inf if settings.min_expression is None else settings.min_expression)
        ).any(axis=0),
    }
    status = np.select(list(reasons.values()), list(reasons), "ok").astype(object)
    sex, organ = sex_and_organ(block.label if sex_and_organ(block.label)[0] else name)
    return Condition(
        name,
        sex,
        organ,
        genes[by_gene],
        status,
        [block.samples[place] for place in order],
        species,
        values,
        levels,
        means,
        counts,
        squares,
        is_logged=settings.transform != "none" or not is_linear,
        looks_raw=settings.transform != "counts" and is_linear and is_counted,
    )
