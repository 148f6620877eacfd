"""How kernels are compiled: serial, free of the GIL, and cached where the disk allows.

numba's own threads kill forked workers, so callers put Python threads above the kernels instead.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that may allocate arrays."""
    return _compile(function, _nrt=True)


def tight_kernel(function: Function) -> Function:
    """Compile a function that allocates nothing, and so need not count references to arrays.

    Counting them is atomic, and costs more than the geometry when records of arrays pass between
    small functions.
    """
    return _compile(function, _nrt=False)


def view_kernel(function: Function) -> Function:
    """Inline a function that returns a view, as tight kernels require."""
    return _compile(function, inline="always")


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable.
        return cast(Function, numba.njit(**options)(function))
