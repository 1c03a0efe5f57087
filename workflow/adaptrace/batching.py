"""Share work among jobs."""

import heapq
from collections.abc import Callable, Iterable
from typing import TypeVar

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
