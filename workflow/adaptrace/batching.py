"""Share work among jobs, and pass objects between them."""

import heapq
import pickle
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from adaptrace.formats.files import atomic

Item = TypeVar("Item")


def balanced(
    items: Iterable[Item], cost: Callable[[Item], float], n_batches: int
) -> list[list[Item]]:
    """The dearest item first, each to the batch that has least work."""
    batches: list[list[Item]] = [[] for _ in range(n_batches)]
    loads = [(0.0, number) for number in range(n_batches)]
    for item in sorted(items, key=cost, reverse=True):
        load, number = heapq.heappop(loads)
        batches[number].append(item)
        heapq.heappush(loads, (load + cost(item), number))
    return batches


def write_work(value: object, path: Path | str) -> None:
    with atomic(path) as scratch, scratch.open("wb") as stream:
        pickle.dump(value, stream)


def read_work(path: Path | str) -> Any:
    """Only for files that an earlier step wrote: unpickling runs code."""
    with Path(path).open("rb") as stream:
        return pickle.load(stream)
