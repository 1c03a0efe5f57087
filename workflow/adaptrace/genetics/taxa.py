"""Which tip of a tree a sequence belongs to, judged from its name."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.genetics.trees import Tree

# OrthoFinder names a species after its file of proteins, such as Danio_rerio.GRCz11.pep.all.
_ASSEMBLY = re.compile(r"(?<=[a-z]{3})\.[^.]+.*\.(pep|cds|dna)\b.*")
_FILE_WORDS = re.compile(
    r"(?i)([._-](gz|fa|faa|fna|fasta|aa|pep|prot|proteins?|cds|longest|primary|tsv|csv|txt"
    r"|counts))+$"
)


class AmbiguousNameError(UserError):
    """A sequence's name fits several tips equally well."""


def _folded(name: str) -> str:
    return name.casefold().replace(" ", "_")


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Species without the endings of their files' names, if that still tells them apart."""
    short = {name: _FILE_WORDS.sub("", _ASSEMBLY.sub("", name)) or name for name in names}
    return short if len(set(short.values())) == len(short) else {name: name for name in short}


class TipMatcher:
    def __init__(self, tips: Iterable[str], *, or_short: bool = False) -> None:
        self._tips = set(tips)
        self._by_folded: dict[str, list[str]] = {}
        for tip in self._tips:
            self._by_folded.setdefault(_folded(tip), []).append(tip)
        for tip, short in short_names(sorted(self._tips) if or_short else ()).items():
            self._by_folded.setdefault(_folded(short), [tip])
        self._longest = max(map(len, self._by_folded), default=0)

    def tip_of(self, name: str) -> str | None:
        """The tip that the name is, or else holds as whole words."""
        if name in self._tips:
            return name
        spans = self._outermost_matches(name)
        first_word = len(re.split(r"\s", name, maxsplit=1)[0])
        leading = [(start, end) for start, end in spans if start == 0 or end <= first_word]
        candidates: set[str] = set()
        for start, end in leading or spans:
            part = name[start:end]
            candidates.update([part] if part in self._tips else self._by_folded[_folded(part)])
        if len(candidates) > 1:
            raise AmbiguousNameError(
                f"The sequence {name!r} fits several tips of the tree: "
                f"{examples(sorted(candidates))}. Rename it to one of them."
            )
        return next(iter(candidates), None)

    def _outermost_matches(self, name: str) -> list[tuple[int, int]]:
        breaks = [place for place, character in enumerate(name) if not character.isalnum()]
        ends = [*breaks, len(name)]
        spans, covered = [], 0
        for start in [0, *(place + 1 for place in breaks)]:
            first = bisect_right(ends, max(start, covered))
            for end in reversed(ends[first : bisect_right(ends, start + self._longest)]):
                if _folded(name[start:end]) in self._by_folded:
                    spans.append((start, covered := end))
                    break
        return spans


def branch_names(tree: Tree) -> list[str]:
    """A tip's name, a node's own label, or two tips whose ancestor the node is."""
    names: list[str] = []
    first_tips: list[str] = []
    uses = Counter(tree.names)
    for label, children in zip(tree.names, tree.children, strict=True):
        # In alphabetical order, so that a name does not depend on how the tree was written.
        pair = sorted(first_tips[child] for child in children)[:2] or [label]
        first_tips.append(pair[0])
        is_own = not children or (uses[label] == 1 and label[:1].isalpha())
        names.append(label if is_own else f"stem({pair[0]},{pair[-1]})")
    return names


def mark_name(mark: str) -> str:
    return "marked" if mark == "1" else f"marked_{mark}" if mark.isdigit() else mark


def nodes_named(tree: Tree, name: str) -> list[int]:
    """The node with this name, or else the tips whose names contain it as whole words."""
    if exact := [node for node, own in enumerate(tree.names) if own == name]:
        return exact
    matcher = TipMatcher([name])
    return [node for tip, node in tree.tips.items() if matcher.tip_of(tip)]


def one_node_named(tree: Tree, name: str, key: str) -> int:
    found = nodes_named(tree, name)
    if len(found) > 1:
        tips = examples(tree.names[node] for node in found)
        raise UserError(f"`{key}` names '{name}', which fits several tips: {tips}.\nName one.")
    if not found:
        raise UserError(
            f"`{key}` names '{name}', which is not a tip.\n{suggestion(name, tree.tips)}"
        )
    return found[0]
