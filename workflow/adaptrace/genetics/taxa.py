"""Which tip of a tree a sequence belongs to, judged from its name."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from adaptrace.errors import UserError, examples


class AmbiguousNameError(UserError):
    """A sequence's name fits several tips equally well."""


def _folded(name: str) -> str:
    return name.casefold().replace(" ", "_")


class TipMatcher:
    def __init__(self, tips: Iterable[str]) -> None:
        self._tips = set(tips)
        self._by_folded: dict[str, list[str]] = {}
        for tip in self._tips:
            self._by_folded.setdefault(_folded(tip), []).append(tip)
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
