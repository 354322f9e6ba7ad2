"""A thread-safe cache that is bounded in bytes and can fill many gaps in one batch."""

import hashlib
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from pixeljev_core.runtime.forking import at_work

Value = TypeVar("Value")
Item = TypeVar("Item")

_ENTRY_BYTES = 500  # the key and the bookkeeping


def content_key(pixels: NDArray[np.uint8]) -> Hashable:
    return pixels.shape, hashlib.sha256(np.ascontiguousarray(pixels).data).digest()


class Cache(Generic[Value]):
    def __init__(self, most_bytes: int, size_of: Callable[[Value], int]) -> None:
        self._entries: LRUCache[Hashable, Value] = LRUCache(
            most_bytes, lambda value: size_of(value) + _ENTRY_BYTES
        )
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        return self.get_many([key], lambda _: [make()])[0]

    def get_many(
        self,
        items: Sequence[Item],
        make: Callable[[list[Item]], Iterable[Value]],
        key: Callable[[Item], Hashable] = lambda item: item,
    ) -> list[Value]:
        """A value for each item. `make` is called at most once, with the distinct new items."""
        keys = [key(item) for item in items]
        with at_work(), self._lock:
            found = {k: self._entries[k] for k in keys if k in self._entries}
        if new := {k: item for k, item in zip(keys, items, strict=True) if k not in found}:
            found |= zip(new, make(list(new.values())), strict=True)
            with at_work(), self._lock:
                for k in new:
                    if self._entries.getsizeof(found[k]) <= self._entries.maxsize:
                        self._entries[k] = found[k]
        return [found[k] for k in keys]

    def __len__(self) -> int:
        return len(self._entries)

    def clear(self) -> None:
        with at_work(), self._lock:
            self._entries.clear()
