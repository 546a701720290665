"""Caches that threads can share. None holds a lock while it computes, so none can deadlock."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, ParamSpec, Self, TypeVar, overload

from cachetools import LRUCache

P = ParamSpec("P")
T = TypeVar("T")


class cached_property(Generic[T]):
    """As in `functools`, which on Python 3.11 holds one lock for all instances while it computes.

    Threads that come at once may each compute the value, and all get the first result.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...

    @overload
    def __get__(self, instance: object, owner: type | None = None) -> T: ...

    def __get__(self, instance: object, owner: type | None = None) -> Self | T:
        if instance is None:
            return self
        value: T = vars(instance).setdefault(self._name, self._compute(instance))
        return value


def shared(build: Callable[P, T]) -> Callable[P, T]:
    """Like `functools.cache`, but threads that come at once get the same object.

    Each of them may build one, so it suits things that load their weights later, or hold a lock.
    """
    built: dict[Hashable, T] = {}

    def get(*arguments: P.args, **options: P.kwargs) -> T:
        key = arguments, tuple(options.items())
        return built[key] if key in built else built.setdefault(key, build(*arguments, **options))

    return get


class ByteCache(Generic[T]):
    """Keeps the values that were used last, up to a number of bytes."""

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
