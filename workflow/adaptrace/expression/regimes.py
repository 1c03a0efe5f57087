"""Paintings of the tree: which optimum each branch follows."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from adaptrace.array_types import Floats, Integers, Mask
from adaptrace.errors import UserError, examples
from adaptrace.expression.likelihood import Model
from adaptrace.expression.phylogeny import Phylogeny
from adaptrace.expression.study import Study
from adaptrace.formats.tables import read_table
from adaptrace.genetics.choices import Choice, named_choices
from adaptrace.genetics.taxa import branch_names, mark_name, one_node_named
from adaptrace.genetics.trees import Tree

ANCESTRAL = "ancestral"
MAX_REGIMES = 30


@dataclass(frozen=True)
class Painting:
    name: str
    labels: tuple[str, ...]  # the root's first
    model: Model

    @classmethod
    def of(cls, name: str, phylogeny: Phylogeny, of_nodes: list[str]) -> "Painting":
        labels = (of_nodes[-1], *sorted(set(of_nodes) - {of_nodes[-1]}))
        return cls(
            name, labels, Model(phylogeny, np.array([labels.index(own) for own in of_nodes]))
        )

    @cached_property
    def of_species(self) -> Mask:
        """(regimes, species)."""
        return np.equal.outer(
            range(len(self.labels)), self.model.regimes[self.model.phylogeny.tips]
        )

    @cached_property
    def members(self) -> Floats:
        """(regimes, species): 1 where the regime is the species' own or, if it is no species' own,
        that of an ancestor."""
        weights, is_own = self.model.weights(np.ones(1))[..., 0], self.of_species
        return np.where(is_own.any(axis=1, keepdims=True), is_own, weights > 0).astype(float)

    @cached_property
    def lineages(self) -> dict[str, Integers]:
        """The species of each separate origin of a regime that arose more than once."""
        phylogeny, regimes, _ = self.model
        starts = np.flatnonzero(regimes[:-1] != regimes[phylogeny.parents[:-1]])
        origins, names = Counter(regimes[starts]), branch_names(phylogeny.tree)
        lineages = {}
        for node in (own for own in starts if origins[regimes[own]] > 1 and regimes[own]):
            species = np.flatnonzero(phylogeny.below[node] * self.members[regimes[node]])
            is_whole = len(species) == phylogeny.below[node].sum()
            lineages[
                names[node] if is_whole else "+".join(phylogeny.species[n] for n in species)
            ] = species
        return lineages


def paintings_of(study: Study, entries: list[Any] | None) -> list[Painting]:
    """Those with a single regime among the species that have data are left out."""
    given, phylogeny = study.given, study.phylogeny
    if entries == ["each"]:
        return _each(phylogeny)
    if entries and isinstance(entries[0], Path):
        stems = Counter(path.stem for path in entries)
        named = {
            path.stem if stems[path.stem] == 1 else str(path): _read(path, study)
            for path in entries
        }
    elif entries:
        regimes = named_choices(entries)
        named = {"+".join(regimes): _by_taxa(given, regimes, "regimes")}
    else:
        named = {"marks": _by_marks(given)}
    paintings = [
        Painting.of(name, phylogeny, [labels[node] for node in phylogeny.origins])
        for name, labels in sorted(named.items())
    ]
    for painting in paintings:
        if len(painting.labels) > min(MAX_REGIMES, len(phylogeny.species) - 2):
            raise UserError(
                f"The regimes '{painting.name}' have {len(painting.labels)} optima for "
                f"{len(phylogeny.species)} species.\nUse at most {MAX_REGIMES}, and two fewer "
                "than the species."
            )
    if single := [painting.name for painting in paintings if len(painting.labels) == 1 and entries]:
        study.notes.append(f"Only one regime has species with data in {examples(single)}.")
    return [painting for painting in paintings if len(painting.labels) > 1]


def _each(phylogeny: Phylogeny) -> list[Painting]:
    tree, names = phylogeny.tree, branch_names(phylogeny.tree)
    # Above a node with one child, a shift is no new hypothesis.
    chosen = [node for node in range(tree.root) if len(tree.children[node]) != 1]
    paintings = []
    for node in chosen:
        clade = set(tree.clade(node))
        labels = ["shifted" if own in clade else ANCESTRAL for own in range(len(names))]
        paintings.append(Painting.of(names[node], phylogeny, labels))
    return paintings


def _by_marks(tree: Tree) -> list[str]:
    """A mark is a shift, which the branches below inherit."""
    labels = [ANCESTRAL] * len(tree.marks)
    for node in reversed(range(tree.root)):
        labels[node] = mark_name(tree.marks[node]) or labels[tree.parents[node]]
    return labels


def _by_taxa(tree: Tree, regimes: dict[str, list[Choice]], key: str) -> list[str]:
    """An inner branch follows its children if they agree. A small clade wins inside a large one."""
    labels: list[str | None] = [None] * len(tree.marks)
    claims = []
    for name, choices in regimes.items():
        for choice in choices:
            nodes = [one_node_named(tree, taxon, key) for taxon in choice.taxa]
            top = tree.ancestor(nodes)
            groups = (
                [tree.clade(node) for node in nodes]
                if choice.kind == "tips"
                else [tree.clade(top) if choice.kind == "clade" else [top]]
            )
            claims += [(group, name) for group in groups]
    owners: dict[tuple[int, ...], str] = {}
    for group, name in sorted(claims, key=lambda claim: -len(claim[0])):
        if owners.setdefault(tuple(group), name) != name:
            raise UserError(
                f"`{key}` puts {branch_names(tree)[group[0]]} in both {owners[tuple(group)]} and "
                f"{name}.\nKeep it in one."
            )
        for node in group:
            labels[node] = name
    for node, children in enumerate(tree.children[:-1]):
        if labels[node] is None and len(below := {labels[child] for child in children}) == 1:
            labels[node] = below.pop()
    of_tips = Counter(labels[node] for node in tree.tips.values())
    # If every species has a regime, the commonest is taken for the ancestral one.
    rest = (
        ANCESTRAL
        if None in of_tips
        else min(sorted(map(str, of_tips)), key=lambda name: -of_tips[name])
    )
    return [label or rest for label in labels]


def _read(path: Path, study: Study) -> list[str]:
    table, tree = read_table(path, ["regime"]), study.given
    regimes = table.text(table.require("regime"))
    first = table.text(table.find("node", "species") or table.require("node"))
    second = table.text(column) if (column := table.find("node2")) else None
    labels, names = [""] * len(tree.marks), branch_names(tree)
    spellings = {regime.casefold(): regime for regime in sorted(regimes)}
    for line, regime in regimes.items():
        pair = (
            [first[line]]
            if second is None or second[line] in ("", "NA")
            else [first[line], second[line]]
        )
        try:
            node = tree.ancestor([one_node_named(tree, name, str(first.name)) for name in pair])
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
        if labels[node] not in ("", own := spellings[regime.casefold()]):
            raise UserError(
                f"{path}, line {line}: {names[node]} is both {labels[node]} and {own}.\nKeep one "
                "row for it."
            )
        labels[node] = own
    needed = () if second is None else study.phylogeny.origins
    for node in range(tree.root):
        if not labels[node] and len(tree.children[node]) == 1:  # two tips cannot name such a node
            labels[node] = labels[tree.children[node][0]]
    if missing := [
        f"the root, {names[n]}" if n == needed[-1] else names[n] for n in needed if not labels[n]
    ]:
        raise UserError(
            f"{path} gives no regime to {examples(missing, 8)}.\nAdd a row for each: a tip as "
            "`node`, or an ancestor by two of its tips as `node` and `node2`."
        )
    if second is None:
        taxa = {
            own: tuple(tip for tip, node in tree.tips.items() if labels[node] == own)
            for own in sorted(set(labels) - {""})
        }
        return _by_taxa(
            tree, {own: [Choice("tips", tips)] for own, tips in taxa.items()}, "regimes"
        )
    return labels
