"""A thread-safe cache, bounded by bytes."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cachetools import LRUCache

T = TypeVar("T")


class ByteCache(Generic[T]):
    def __init__(self, max_bytes: int, bytes_of: Callable[[T], int]) -> None:
        self._items: LRUCache[Hashable, T] = LRUCache(max_bytes, getsizeof=bytes_of)
        self._lock = threading.Lock()

    def find(self, key: Hashable) -> T | None:
        with self._lock:
            return self._items.get(key)

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The cached value, or `compute()`. A value larger than the whole cache is not kept."""
        with self._lock:
            if key in self._items:
                return self._items[key]
        value = compute()
        if self._items.getsizeof(value) <= self._items.maxsize:
            with self._lock:
                self._items[key] = value
        return value
