"""One cache for every stage, bounded in bytes and keyed by content, so that it can never serve a stale result."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from threading import Condition
from typing import Any, TypeVar, cast

import numpy as np
from cachetools import LRUCache, cached

Stage = TypeVar("Stage", bound=Callable[..., Any])

# Enough for the longest track that the dashboard makes, with its baseline and modes.
CACHE_BYTES = 176 * 2**20
# Charged for each result, so that a class moving sliders does not fill all of it with small ones.
ENTRY_BYTES = 2**18


def array_bytes(value: object) -> int:
    """The size of all the arrays in a result."""
    if isinstance(value, np.ndarray):
        return value.nbytes
    if is_dataclass(value):
        return array_bytes(list(vars(value).values()))
    return sum(map(array_bytes, value)) if isinstance(value, list | tuple) else 0


_results: LRUCache[Hashable, object] = LRUCache(CACHE_BYTES, getsizeof=lambda value: ENTRY_BYTES + array_bytes(value))
_guard = Condition()


def _identity(argument: object) -> object:
    return (
        hashlib.sha256(np.ascontiguousarray(argument).data).digest() if isinstance(argument, np.ndarray) else argument
    )


def stage(function: Stage) -> Stage:
    """Cache a pure function of positional arguments. Threads that ask for the same result compute it once."""

    def key(*arguments: object) -> Hashable:
        return (function, *map(_identity, arguments))

    return cast(Stage, cached(_results, key, lock=_guard, condition=_guard)(function))
