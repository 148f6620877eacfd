"""How kernels are compiled: serial, free of the GIL, and cached where the disk allows.

numba's own threads kill forked workers, so callers put Python threads above the kernels instead.

A compiled kernel holds copies of the kernels, records and constants that it uses, but numba only
watches the kernel's own file. So the cache is keyed on every source file in the kernel's folder and
in this package's `kernels` folder. A kernel may use what is defined in those two, and nothing else.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.registry import CPUDispatcher

from .linking import LinkedKernel

__all__ = ["kernel", "plain_interrupts", "tight_kernel", "view_kernel"]

Function = TypeVar("Function", bound=Callable[..., Any])
_SHARED_SOURCES = (
    Path(__file__),
    Path(__file__).with_name("linking.py"),
    *sorted(Path(__file__).with_name("kernels").glob("*.py")),
)
_KEY_PREFIX = "_sources_"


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


@contextmanager
def plain_interrupts() -> Iterator[None]:
    """Raise Ctrl-C as the KeyboardInterrupt that it is.

    numba calls into Python to return an array, so the interrupt lands there, and comes out as the
    cause of a SystemError, or of a chain of them.
    """
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    # numba names its cache files after the function. With the key in their names, stale files are
    # never opened: even their index can hold a record type that no longer exists.
    function.__qualname__ += _cache_key(Path(inspect.getfile(function)).parent)
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    kind = CPUDispatcher if "inline" in options else LinkedKernel
    compiled = kind(function, targetoptions={"nopython": True, **options})
    with suppress(RuntimeError):  # No cache folder is writable.
        compiled.enable_caching()
    return cast(Function, compiled)


@cache
def _cache_key(folder: Path) -> str:
    """The key for the folder's kernels. What was cached there under other keys is deleted."""
    digest = hashlib.sha256()
    for source in (*_SHARED_SOURCES, *sorted(folder.glob("*.py"))):
        digest.update(source.read_bytes())
    key = _KEY_PREFIX + digest.hexdigest()[:12]
    for cached in folder.glob(f"__pycache__/*{_KEY_PREFIX}*.nb[ic]"):
        if key not in cached.name:
            with suppress(OSError):  # Read-only, or deleted by another process.
                cached.unlink()
    return key
