"""The decorators that compile numerical kernels, with a disk cache that notices edits across files."""

import hashlib
import inspect
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

# fastmath assumes that no value is NaN or infinite, so kernels take gaps as masks.
OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy"}


@cache
def _fingerprint(module_name: str) -> str:
    """A digest of a module's source and of every kernel module that it imports from."""
    module = sys.modules[module_name]
    imported = {value.py_func.__module__ for value in vars(module).values() if numba.extending.is_jitted(value)}
    parts = [repr(OPTIONS), inspect.getsource(module), *map(_fingerprint, sorted(imported - {module_name}))]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Import other files' kernels by name, so that edits to them count."""
    configured = numba.config.CACHE_DIR
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("phasetrack"))
    # numba reads the folder once, while decorating, and would otherwise key the cache on this one file.
    numba.config.CACHE_DIR = str(root / _fingerprint(function.__module__))
    try:
        return cast(Function, numba.njit(cache=True, **OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = configured


def helper(function: Function) -> Function:
    """Compile a function that only kernels call; LLVM inlines it, so that their loops still vectorise."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function)
    )
