"""Batches whose shapes depend on each item alone, so that its company cannot change its result."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from pixeljev_core.runtime.cancellation import raise_if_cancelled

Item = TypeVar("Item")
Result = TypeVar("Result")


def bucket(length: int, smallest: int) -> int:
    """`smallest` times 1, 2, 3, 4, 6, 8, 12 and so on: the first that holds `length`."""
    units = -(-length // smallest)
    step = 1 << max(0, units.bit_length() - 2)
    return -(-units // step) * step * smallest


def in_buckets(
    items: Sequence[Item],
    size_of: Callable[[Item], int],
    run: Callable[[list[Item], int], Iterable[Result]],
    budget: int,
) -> list[Result]:
    """Call `run(batch, size)` on items of one size, with batch times size within `budget`."""
    groups = defaultdict(list)
    for index, item in enumerate(items):
        groups[size_of(item)].append(index)
    results: dict[int, Result] = {}
    for size, indices in groups.items():
        step = max(1, budget // size)
        for start in range(0, len(indices), step):
            raise_if_cancelled()
            batch = indices[start : start + step]
            results.update(zip(batch, run([items[i] for i in batch], size), strict=True))
    return [results[index] for index in range(len(items))]
