"""The decorators that compile kernels with numba: serial, without the GIL, and cached on disk.

numba's own threads kill forked workers, so callers put Python threads above the kernels instead.

A compiled kernel holds copies of the kernels, records and constants that it uses, but numba only
watches the kernel's own file. So the cache is keyed on that file and on every file of this project
that it imports, directly or through others.
"""

import gc
import hashlib
import importlib.util
import inspect
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from .linking import LinkedKernel, unchecked_rows

Function = TypeVar("Function", bound=Callable[..., Any])
_OUR_PREFIX = "shape_assembly_"
# Parsing the files whole would slow every start.
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) )?import (\([^)]*\)|[^#\n]*)", re.MULTILINE)
_IMPORTED_NAME = re.compile(r"([\w.]+)(?: as (\w+))?")
_KEY_PREFIX = "_sources_"
_JIT = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]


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
    """Turn the SystemError that Ctrl-C causes inside a kernel back into KeyboardInterrupt.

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


def monomorphic(function: Function) -> Function:
    """Wrap a kernel so that only its first call looks at the arguments' types.

    Later calls must pass the same types. Finding the types of records takes longer than a step.
    """
    compiled: Any = None if _JIT else function

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        compiled = compiled or function.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[attr-defined]
        return compiled(*arguments)

    return cast(Function, call)


def _compile(function: Function, **options: Any) -> Function:
    if not _JIT:  # Compiled code does not warn of overflow or division by zero.
        return np.errstate(all="ignore")(function)
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    # numba names its cache files after the function. With the key in their names, stale files are
    # never opened: even their index can hold a record type that no longer exists.
    function.__qualname__ += _cache_key(Path(inspect.getfile(function)))
    if "inline" in options:
        compiled: Any = numba.njit(**options)(function)
    else:
        compiled = LinkedKernel(function, targetoptions={"nopython": True, **options})
    compiled.compile = partial(_compile_and_save, compiled, compiled.compile)
    return cast(Function, compiled)


def _compile_and_save(compiled: Any, compile_for: Callable[[Any], Any], signature: Any) -> Any:
    if not compiled.signatures:  # Not before, since most kernels are only ever linked into others.
        with suppress(RuntimeError):  # No cache folder is writable.
            compiled.enable_caching()
    collecting = gc.isenabled()
    gc.disable()  # Compiling makes millions of objects that all stay alive.
    try:
        return compile_for(signature)
    except OSError:  # Only saving failed, so the second call finds the code in memory.
        _report_unsaved(compiled.stats.cache_path)
        return compile_for(signature)
    finally:
        if collecting:
            gc.enable()


@cache
def _report_unsaved(folder: str) -> None:
    logging.getLogger(__name__).warning(
        "There is no room for compiled code in %s, so every start will compile it again. "
        "Make room, or set NUMBA_CACHE_DIR to another folder.",
        folder,
    )


@cache
def _cache_key(module: Path) -> str:
    """The cache key for a file's kernels. Cache files with any other key are deleted."""
    digest = hashlib.sha256()
    for text in sorted(map(_text_of, visible_sources(module))):
        digest.update(text.encode())
    key = _KEY_PREFIX + digest.hexdigest()[:12]
    for cached in module.parent.glob(f"__pycache__/{module.stem}.*{_KEY_PREFIX}*.nb[ic]"):
        if key not in cached.name:
            with suppress(OSError):  # Read-only, or deleted by another process.
                cached.unlink()
    return key


def visible_sources(module: Path) -> set[Path]:
    """A source file, and the files of this project that it imports, directly or through others."""
    seen, waiting = set(), {(module, "")}
    while waiting:
        source, name = waiting.pop()
        seen.add((source, name))
        imports = _imports_of(source)
        # For a name that a package re-exports, follow only that import.
        waiting |= (imports.get(name) or set().union(*imports.values())) - seen
    return {source for source, _ in seen}


@cache
def _imports_of(source: Path) -> dict[str, set[tuple[Path, str]]]:
    """Map each name that `source` imports from us to (its file, its name if in a package)."""
    imports: dict[str, set[tuple[Path, str]]] = defaultdict(set)
    for module, names in _IMPORT.findall(_text_of(source)):
        home = _file_of(module, source)
        for name, alias in _IMPORTED_NAME.findall(names):
            if home and home.stem == "__init__":
                submodule = _file_of(f".{name}", home)
                imports[alias or name].add((submodule, "") if submodule else (home, name))
            elif file := home if module else _file_of(name, source):
                imports[alias or name].add((file, ""))
    return imports


def _file_of(module: str, importer: Path) -> Path | None:
    """The file of a module of this project, found without importing it."""
    parts = module.lstrip(".").split(".")
    if level := len(module) - len(module.lstrip(".")):
        path = importer.parents[level - 1].joinpath(*parts)
    elif module.startswith(_OUR_PREFIX) and (spec := importlib.util.find_spec(parts[0])):
        path = Path(spec.origin or "").parent.joinpath(*parts[1:])
    else:
        return None
    return next(filter(Path.is_file, (path / "__init__.py", path.with_suffix(".py"))), None)


@cache
def _text_of(source: Path) -> str:
    return source.read_text(encoding="utf-8")


def _rows(array: NDArray[Any], start: int, stop: int) -> NDArray[Any]:
    """array[start:stop] in a kernel, for 0 <= start <= stop <= len(array)."""
    return array[start:stop]


rows: Callable[..., NDArray[Any]] = unchecked_rows if _JIT else _rows
