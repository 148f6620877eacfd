"""Lists what a program may rely on: public names, their members and arguments, flags and ids.

At a release, add its list: python tests/public_surface.py > tests/stored/public-COMMIT.txt
"""

import contextlib
import dataclasses
import importlib
import inspect
import io
import re
import runpy
from pathlib import Path

import gymnasium as gym

import shape_assembly_env
from shape_assembly_env.cli import COMMANDS, main
from shape_assembly_env.evaluation.registry import AGENTS, TRAINERS, agent_factory

ROOT = Path(shape_assembly_env.__file__).parents[1]


def arguments(name, function):
    """A line for each way to give each argument, and one more if it may be left out."""
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name} takes {each.name} at {position}"
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            yield f"{name} takes {each.name} by name"
        if each.default is not each.empty:
            yield f"{name} may omit {each.name}"


def is_ours(value):
    return getattr(value, "__module__", "").startswith("shape_assembly")


def lines_of(name, value):
    yield name
    is_error = inspect.isclass(value) and issubclass(value, Exception)  # It has no signature.
    if callable(value) and is_ours(value) and not is_error:
        yield from arguments(name, value)
    if inspect.isclass(value):
        members = {member for base in value.__mro__ if is_ours(base) for member in vars(base)}
        if dataclasses.is_dataclass(value):
            members |= {field.name for field in dataclasses.fields(value)}
        for member in sorted(each for each in members if not each.startswith("_")):
            yield from lines_of(f"{name}.{member}", getattr(value, member, None))


def flags(words):
    with contextlib.redirect_stdout(io.StringIO()) as shown, contextlib.suppress(SystemExit):
        main([*words.split(), "--help"])
    for flag in sorted(
        set(re.findall(r"(?<![\w-])--[a-z][a-z-]*[a-z](?![\w-])", shown.getvalue()))
    ):
        yield f"shape-assembly {words} {flag}"


def surface():
    modules_with = runpy.run_path(str(ROOT / "docs" / "write_api.py"))["modules_with"]
    for module in map(importlib.import_module, modules_with("__all__")):
        for name in module.__all__:
            yield from lines_of(f"{module.__name__}:{name}", getattr(module, name))
    for field in dataclasses.fields(shape_assembly_env.PuzzleSource().settings):
        yield f"the environment takes {field.name}"
    for name in AGENTS:
        yield f"agent {name}"
        yield from arguments(f"agent {name}", agent_factory(name))
    for words in (*COMMANDS, *(f"train {name}" for name in TRAINERS)):
        yield from flags(words)
    for name, spec in gym.registry.items():
        if name.startswith("ShapeAssembly"):
            yield f"{name} is {spec.entry_point} and {spec.vector_entry_point}"


if __name__ == "__main__":
    print(*surface(), sep="\n")
