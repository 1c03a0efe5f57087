"""The codon counts of all loci, and the unrooted tree of the lineages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptrace.array_types import Integers
from adaptrace.errors import UserError, examples, tally
from adaptrace.formats.newick import read_tree
from adaptrace.gamma.settings import MAX_LINEAGES
from adaptrace.genetics.taxa import branch_names, one_node_named
from adaptrace.genetics.trees import Tree

Counts = NDArray[np.uint16]  # (lineages, codons, 64)

NOT_CHOSEN = "not_chosen"
MAX_SAMPLE = 10_000
MAX_BRANCH_CODONS = 6_000_000


class Locus(NamedTuple):
    name: str
    counts: Counts | None
    status: str = "ok"
    reason: str = ""
    stops: Sequence[int] = ()  # masked, in each lineage


@dataclass(frozen=True)
class Lineages:
    """The tips come first. A branch has the number of its lower node, and the root is last."""

    branches: tuple[str, ...]
    parents: tuple[int, ...]
    n_tips: int

    @property
    def tips(self) -> tuple[str, ...]:
        return self.branches[: self.n_tips]

    @classmethod
    def of(cls, names: Sequence[str], tree: Tree | None = None) -> "Lineages":
        if not 2 <= len(names) <= MAX_LINEAGES:
            raise UserError(
                f"gammaMap takes 2 to {MAX_LINEAGES} lineages, but there are {len(names)}: "
                f"{examples(names)}.\nName species or populations, not single sequences."
            )
        if len(names) <= 3:
            return cls(tuple(names), (len(names),) * len(names), len(names))
        if tree is None:
            raise UserError(
                f"There are {len(names)} lineages: {examples(names)}.\nGive their `tree`."
            )
        tips = [tree.names[one_node_named(tree, name, "lineages")] for name in names]
        if len(set(tips)) < len(tips) or not set(tips) <= set(tree.tips):
            raise UserError(
                f"The lineages {examples(names, 10)} do not each fit a tip of their own, of "
                f"{examples(tree.tips, 10)}.\nGive them the tips' names."
            )
        tree = tree.unrooted(tips)[0]
        inner = [node for node, below in enumerate(tree.children) if below]
        order, labels = [tree.tips[tip] for tip in tips] + inner, branch_names(tree)
        return cls(
            (*names, *(labels[node] for node in inner[:-1])),
            tuple(order.index(tree.parents[node]) for node in order[:-1]),
            len(names),
        )

    @classmethod
    def read(cls, names: Sequence[str], path: Path | None) -> "Lineages":
        tree = read_tree(path) if path else None
        return cls.of(names or (list(tree.tips) if tree else []), tree)


@dataclass(frozen=True)
class Study:
    lineages: Lineages
    loci: list[str]
    starts: Integers  # (loci + 1,)
    counts: Counts
    code: int
    given: pd.DataFrame  # every locus and lineage: status, reason, codons, sequences, stops_masked

    @classmethod
    def of(cls, lineages: Lineages, loci: Iterable[Locus], code: int) -> "Study":
        kept: dict[str, Counts] = {}
        rows, size = [], 0
        for name, counts, status, reason, stops in loci:
            sizes = np.zeros((lineages.n_tips, 0)) if counts is None else counts.sum(axis=2)
            if status == "ok" and np.count_nonzero(sizes.any(axis=1)) < 2:
                status, reason = "one_lineage", "Fewer than two lineages have a whole codon."
            if status == "ok" and counts is not None:
                kept[name], size = counts, size + counts.shape[1] * len(lineages.branches)
            if size > MAX_BRANCH_CODONS:
                raise UserError(
                    f"The loci up to {name} have over {MAX_BRANCH_CODONS:,} codons times branches, "
                    "which is the limit.\nChoose some with `loci` or `random_loci`."
                )
            rows += [
                (name, lineage, status, reason)
                + ((None,) * 3 if counts is None else (len(own), own.max(initial=0), masked))
                for lineage, own, masked in zip(
                    lineages.tips, sizes, [*stops] or [0] * lineages.n_tips, strict=True
                )
            ]
        numbers = ["codons", "sequences", "stops_masked"]
        given = pd.DataFrame(rows, columns=["locus", "lineage", "status", "reason", *numbers])
        given = given.astype(dict.fromkeys(numbers, "Int64"))
        _check(given, lineages)
        lengths = [0, *(counts.shape[1] for counts in kept.values())]
        counts = np.concatenate(list(kept.values()), axis=1)
        return cls(lineages, list(kept), np.cumsum(lengths), counts, code, given)


def _check(given: pd.DataFrame, lineages: Lineages) -> None:
    loci = given.drop_duplicates("locus")
    largest = given[given["status"] == "ok"].groupby("lineage")["sequences"].max()
    if loci.empty:
        raise UserError("There is no locus to analyse.\nCheck the inputs, and the setting `loci`.")
    if largest.empty:
        first = loci.iloc[(loci["status"] != NOT_CHOSEN).argmax()]
        raise UserError(
            f"No locus can be used: {tally(loci['status'])}.\n{first['locus']}: {first['reason']}"
        )
    if absent := [name for name in lineages.tips if not largest[name]]:
        raise UserError(
            f"No usable locus has a sequence of {examples(absent)}.\n"
            "Check the lineage's pattern, or remove the lineage."
        )
    if largest.max() < 2:
        raise UserError(
            "Every lineage has one sequence, so there is no polymorphism.\n"
            "Add a population's sequences, or use `branch_site`."
        )
