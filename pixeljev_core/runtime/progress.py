"""Progress bars for long jobs, shown only on a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def tracked(items: Iterable[Item], what: str) -> Iterable[Item]:
    return tqdm(items, what, disable=None, leave=False)


def in_chunks(items: Sequence[Item], what: str, size: int = 16) -> Iterator[Sequence[Item]]:
    with tqdm(total=len(items), desc=what, disable=None, leave=False) as bar:
        for start in range(0, len(items), size):
            yield (chunk := items[start : start + size])
            bar.update(len(chunk))
