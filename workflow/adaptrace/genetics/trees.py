"""Trees as arrays, and their restriction to the taxa that a gene has."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

Branches = frozenset[int]


@dataclass(frozen=True)
class Tree:
    """Children come before their parent, so the root is last. A branch has its lower node's number.

    Unnamed nodes and unmarked branches have "". A length that is not known is NaN.
    """

    parents: tuple[int, ...]  # -1 at the root
    names: tuple[str, ...]
    lengths: tuple[float, ...]
    marks: tuple[str, ...]

    @property
    def root(self) -> int:
        return len(self.parents) - 1

    @property
    def n_branches(self) -> int:
        return len(self.parents) - 1

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.parents]
        for node, parent in enumerate(self.parents[:-1]):
            children[parent].append(node)
        return children

    @cached_property
    def tips(self) -> dict[str, int]:
        """Each tip's node, in the order of the nodes."""
        return {self.names[node]: node for node, below in enumerate(self.children) if not below}

    def clade(self, node: int) -> list[int]:
        """A node and all below it."""
        nodes = [node]
        for member in nodes:
            nodes += self.children[member]
        return nodes

    def ancestor(self, nodes: Collection[int]) -> int:
        """The most recent common ancestor."""
        open_nodes = set(nodes)
        while len(open_nodes) > 1:
            open_nodes.remove(lowest := min(open_nodes))
            open_nodes.add(self.parents[lowest])
        return open_nodes.pop()

    def unrooted(self, taxa: Collection[str]) -> tuple["Tree", list[list[int]]]:
        """The unrooted, unmarked tree of three or more of the tips.

        Also returns, for each of its branches, the branches of this tree that it is made of.
        """
        below: dict[int, list[int]] = {}  # the children of each node that stays
        paths: dict[int, list[int]] = {}
        heirs: dict[int, int] = {}  # the nearest node that stays, at or under a node
        for node, children in enumerate(self.children):
            kept = [heirs[child] for child in children if child in heirs]
            if len(kept) == 1:
                heirs[node] = kept[0]
                paths[kept[0]].append(node)
            elif kept or (not children and self.names[node] in taxa):
                heirs[node], below[node], paths[node] = node, kept, [node]
        root = heirs[self.root]
        if len(below[root]) == 2:
            other, top = sorted(below.pop(root), key=lambda node: (bool(below[node]), node))
            below[top] = sorted([*below[top], other])
            paths[other] += paths[top]
            root = top
        order = [*(node for node in below if node != root), root]
        number = {node: place for place, node in enumerate(order)}
        parent_of = {child: number[node] for node in order for child in below[node]}
        made_of = [paths[node] for node in order[:-1]]
        tree = Tree(
            tuple(parent_of.get(node, -1) for node in order),
            tuple(self.names[node] for node in order),
            (*(sum(self.lengths[part] for part in path) for path in made_of), float("nan")),
            ("",) * len(order),
        )
        return tree, made_of
