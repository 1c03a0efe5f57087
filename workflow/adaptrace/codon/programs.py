"""Lay out the steps that prune a tree for a model's classes of sites.

The tree is rooted on a foreground branch, so classes with the same background share all the work
that has no foreground below it.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Floats, Integers
from adaptrace.codon.codons import Symbols
from adaptrace.codon.pruning import ADJOINT, LINK, MESSAGE, SIZE, Links, find_patterns
from adaptrace.genetics.trees import Branches, Tree

Classes = tuple[tuple[int, int], ...]  # of each class, its background and its foreground omega

MAX_ROWS = 1_000_000  # of 512 bytes. A larger gene is pruned in blocks of sites.


class Node(NamedTuple):
    left: int
    right: int
    tip: int  # its row of the alignment, if it has no children
    branch: int  # -1 where a node only joins two messages
    has_foreground: bool


class Block(NamedTuple):
    steps: Integers
    links: Links
    patterns: slice


@dataclass(frozen=True)
class Program:
    blocks: list[Block]
    branches: list[Integers]  # for each omega, the branches that need a matrix
    slots: list[int]  # where each omega's matrices start, and where the last one's end
    n_messages: int
    n_adjoints: int
    pattern_of_site: Integers
    counts: Floats  # of each pattern


class Rooting:
    """A binary form of the tree, with the patterns of its subtrees."""

    def __init__(self, tree: Tree, symbols: Symbols, foreground: Branches) -> None:
        self.tree, self.symbols, self.foreground = tree, symbols, foreground
        self.upward: set[int] = set()  # branches on which messages pass away from the tree's root
        self.nodes = self._binary_nodes()
        self._patterns: dict[int, list[tuple[Links, Integers, Links]]] = {}

    def _binary_nodes(self) -> list[Node]:
        tree, sizes = self.tree, [0] * len(self.tree.parents)
        for node, children in enumerate(tree.children):
            sizes[node] = sum(sizes[child] for child in children) or 1
        # Small subtrees have few patterns, so the root goes as near the middle as it can.
        middle = min(
            sorted(self.foreground) or range(tree.n_branches),
            key=lambda branch: abs(2 * sizes[branch] - sizes[-1]),
        )
        near, far = middle, tree.parents[middle]
        if 2 * sizes[middle] > sizes[-1]:
            near, far = far, near
        visits = [(near, far, middle), (far, near, -1)]
        for node, towards, _ in visits:
            visits += [(child, node, child) for child in tree.children[node] if child != towards]
            if tree.parents[node] not in (-1, towards):
                visits.append((tree.parents[node], node, node))
        self.upward = {branch for node, _, branch in visits if branch not in (-1, node)}
        rows = {node: place for place, node in enumerate(tree.tips.values())}
        nodes: list[Node] = []
        waiting: dict[int, list[int]] = {}

        def join(left: int, right: int, branch: int) -> int:
            is_marked = nodes[left].has_foreground or nodes[right].has_foreground
            nodes.append(Node(left, right, -1, branch, is_marked or branch in self.foreground))
            return len(nodes) - 1

        ends: list[int] = []
        for node, towards, branch in _depth_first(visits):
            if node in rows:
                nodes.append(Node(-1, -1, rows[node], branch, branch in self.foreground))
            else:
                below = sorted(waiting.pop(node), key=lambda other: nodes[other].has_foreground)
                while len(below) > 2:
                    below[:2] = [join(below[0], below[1], -1)]
                join(below[0], below[1], branch)
            (ends if node in (near, far) else waiting.setdefault(towards, [])).append(
                len(nodes) - 1
            )
        join(ends[0], ends[1], -1)
        return nodes

    def patterns(self, n_blocks: int) -> list[tuple[Links, Integers, Links]]:
        if n_blocks not in self._patterns:
            nodes = np.array([node[:3] for node in self.nodes])
            self._patterns[n_blocks] = [
                find_patterns(nodes, np.ascontiguousarray(part))
                for part in np.array_split(self.symbols, n_blocks, axis=1)
            ]
        return self._patterns[n_blocks]

    def program(self, classes: Classes) -> Program:
        branches, slots, steps, of_node, groups = self._steps(classes)
        n_blocks, n_sites = 1 + self.symbols.size // (20 * MAX_ROWS), self.symbols.shape[1]
        while (
            n_blocks < n_sites
            and max(np.diff(starts)[of_node].sum() for _, starts, _ in self.patterns(n_blocks))
            > MAX_ROWS
        ):
            n_blocks = min(2 * n_blocks, n_sites)
        blocks, pattern_of_site, n_patterns = [], [], 0
        for links, starts, at_site in self.patterns(n_blocks):
            own = steps.copy()
            own[:, LINK], own[:, SIZE] = starts[of_node], np.diff(starts)[of_node]
            own[:, MESSAGE] = np.cumsum(own[:, SIZE]) - own[:, SIZE]
            # One background is finished before the next starts, so their adjoints share rows.
            own[:, ADJOINT] = own[:, MESSAGE] - own[groups, MESSAGE]
            blocks.append(Block(own, links, slice(n_patterns, n_patterns + own[-1, SIZE])))
            pattern_of_site.append(at_site.astype(np.int64) + n_patterns)
            n_patterns += own[-1, SIZE]
        patterns = np.concatenate(pattern_of_site)
        n_messages, n_adjoints = (
            max(int((block.steps[:, column] + block.steps[:, SIZE]).max()) for block in blocks)
            for column in (MESSAGE, ADJOINT)
        )
        counts = np.bincount(patterns).astype(float)
        return Program(blocks, branches, slots, n_messages, n_adjoints, patterns, counts)

    def _steps(
        self, classes: Classes
    ) -> tuple[list[Integers], list[int], Integers, list[int], list[int]]:
        """Also returns each step's node, and the first step with its background."""
        backgrounds, foregrounds = (set(side) for side in zip(*classes, strict=True))
        branches = [
            [
                branch
                for branch in range(self.tree.n_branches)
                if omega in (foregrounds if branch in self.foreground else backgrounds)
            ]
            for omega in range(1 + max(backgrounds | foregrounds))
        ]
        slots = [0, *np.cumsum([len(own) for own in branches]).tolist()]
        slot_of = [
            dict(zip(own, range(*span), strict=True))
            for own, span in zip(branches, pairwise(slots), strict=True)
        ]
        root = len(self.nodes) - 1
        spine = [n for n, node in enumerate(self.nodes) if node.has_foreground or n == root]
        steps: list[tuple[int, ...]] = []
        of_node, groups = [], []
        for background in sorted(backgrounds):
            latest, first = {-1: -1}, len(steps)
            for number, (own_background, foreground) in enumerate(classes):
                if own_background != background:
                    continue
                for n in spine if len(steps) > first else range(root + 1):
                    left, right, _, branch, _ = self.nodes[n]
                    omega = foreground if branch in self.foreground else background
                    matrix, completes = slot_of[omega].get(branch, -1), number if n == root else -1
                    steps.append((latest[left], latest[right], matrix, completes, 0, 0, 0, 0))
                    latest[n] = len(steps) - 1
                    of_node.append(n)
                    groups.append(first)
        arrays = [np.array(own, np.int64) for own in branches]
        return arrays, slots, np.array(steps), of_node, groups


def _depth_first(visits: list[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
    """Children just before their parent, so that their messages are still in the cache."""
    below: dict[int, list[tuple[int, int, int]]] = {}
    for visit in visits[2:]:
        below.setdefault(visit[1], []).append(visit)
    order, stack = [], visits[:2]
    while stack:
        order.append(stack.pop())
        stack += below.get(order[-1][0], [])
    return order[::-1]
