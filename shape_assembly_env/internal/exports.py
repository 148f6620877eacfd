"""A package's public names, each imported on first use, so that a program loads only what it needs.

They are listed once, as the imports under `if TYPE_CHECKING:` in the package's `__init__.py`.
Type checkers and the kernels' cache read those too.
"""

import ast
import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable
from typing import Any


def lazy_exports(name: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """The `__getattr__`, `__dir__` and `__all__` of the package of that name."""
    package = sys.modules[name]
    statements = ast.parse(inspect.getsource(package)).body
    imports: Any = next(each.body for each in statements if isinstance(each, ast.If))
    homes = {alias.name: each.module for each in imports for alias in each.names}

    def load(member: str) -> Any:
        if member in homes:
            setattr(package, member, pkgutil.resolve_name(f"{name}.{homes[member]}:{member}"))
            return getattr(package, member)
        if member in {module.name for module in pkgutil.iter_modules(package.__path__)}:
            return importlib.import_module(f"{name}.{member}")
        raise AttributeError(f"module {name!r} has no attribute {member!r}")

    constants_first = sorted(homes, key=lambda member: (not member.isupper(), member))
    return load, lambda: sorted({*vars(package), *homes}), constants_first
