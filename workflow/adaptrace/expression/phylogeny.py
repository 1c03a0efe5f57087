"""A rooted tree with lengths, in one form however it was written."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from adaptrace.array_types import Floats, Integers
from adaptrace.genetics.trees import Tree


@dataclass(frozen=True)
class Phylogeny:
    """`origins` has each node's number in the tree that was given."""

    tree: Tree
    origins: tuple[int, ...]

    @classmethod
    def of(cls, given: Tree, species: Collection[str]) -> "Phylogeny":
        """With children in alphabetical order. Other tips go, and the root moves down."""
        first: dict[int, str] = {}
        for node, children in enumerate(given.children):
            below = [first[child] for child in children if child in first]
            if below or (not children and given.names[node] in species):
                first[node] = min(below, default=given.names[node])
        root = given.ancestor([node for name, node in given.tips.items() if name in species])
        order, stack = [], [root]
        while stack:
            order.append(stack.pop())
            stack += sorted(
                (c for c in given.children[order[-1]] if c in first), key=first.__getitem__
            )
        order.reverse()
        number = {node: place for place, node in enumerate(order)}
        tree = Tree(
            tuple(number.get(given.parents[node], -1) for node in order),
            tuple(given.names[node] for node in order),
            (*(given.lengths[node] for node in order[:-1]), 0.0),
            tuple(given.marks[node] for node in order),
        )
        return cls(tree, tuple(order))

    @cached_property
    def species(self) -> list[str]:
        return list(self.tree.tips)

    @cached_property
    def tips(self) -> Integers:
        return np.array(list(self.tree.tips.values()))

    @cached_property
    def parents(self) -> Integers:
        return np.array(self.tree.parents)

    @cached_property
    def depths(self) -> Floats:
        """Of each node, from the root."""
        depths = np.zeros(len(self.parents))
        for node in reversed(range(self.tree.root)):
            depths[node] = depths[self.parents[node]] + self.tree.lengths[node]
        return depths

    @cached_property
    def height(self) -> float:
        """The mean depth of the tips. It is the unit of time in all fits."""
        return float(self.depths[self.tips].mean())

    @cached_property
    def lengths(self) -> Floats:
        """In heights, with 0 for the root."""
        return np.array([length / self.height for length in self.tree.lengths])

    @cached_property
    def below(self) -> Floats:
        """(nodes, species): 1 where the species descends from the node."""
        below = np.zeros((len(self.parents), len(self.tips)))
        below[self.tips, np.arange(len(self.tips))] = 1
        for node, parent in enumerate(self.tree.parents[:-1]):
            below[parent] += below[node]
        return below

    @cached_property
    def distances(self) -> Floats:
        """(species, species), in the tree's own units."""
        apart = (self.below.T * self.tree.lengths) @ (1 - self.below)
        distances: Floats = apart + apart.T
        return distances

    @cached_property
    def shortest(self) -> float:
        """In heights: the least distance over which a species can forget another, or the root."""
        spans = np.append(self.distances, 2 * self.depths[self.tips]) / self.height
        return float(max(spans[spans > 0].min(), 1e-5))
