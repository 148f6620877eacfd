"""What is public, and that our own agents and examples need nothing else."""

import ast
import importlib
import inspect
import pkgutil
import subprocess
import sys
from pathlib import Path

import numba
from helpers import ROOT

import shape_assembly_agents
import shape_assembly_baselines
import shape_assembly_env

USERS = [
    path for name in ("agents", "baselines", "examples") for path in (ROOT / name).rglob("*.py")
]


def test_agents_and_examples_import_only_public_names_of_the_environments_package():
    private = []
    for path in USERS:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and "shape_assembly_env" in (node.module or ""):
                public = getattr(importlib.import_module(node.module), "__all__", ())
                private += [(path.name, n.name) for n in node.names if n.name not in public]
    assert not private


def test_kernels_call_only_kernels_that_their_cache_key_covers():
    shared, kernels = Path(shape_assembly_env.__file__).with_name("kernels"), 0
    for package in (shape_assembly_env, shape_assembly_agents, shape_assembly_baselines):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            module = importlib.import_module(found.name)
            compiled = {
                name: Path(inspect.getfile(value.py_func))
                for name, value in vars(module).items()
                if numba.extending.is_jitted(value)
            }
            for name, source in compiled.items():
                used = set(getattr(module, name).py_func.__code__.co_names) & set(compiled)
                if source == Path(module.__file__):
                    kernels += 1
                    assert {compiled[each].parent for each in used} <= {source.parent, shared}
    assert kernels > 50


HELPER = """
from typing import NamedTuple
from shape_assembly_env.compiling import kernel

class {record}(NamedTuple):
    value: int

def wrapped(value):
    return {record}(value)

@kernel
def helper(record):
    return record.value * {factor}
"""
CALLER = """
from helper import helper, wrapped
from shape_assembly_env.compiling import kernel

@kernel
def caller(record):
    return helper(record) + 1

print(caller(wrapped(10)), sum(caller.stats.cache_hits.values()))
"""


def test_an_upgrade_that_changes_only_a_helper_is_not_served_from_the_cache():
    def run():
        done = subprocess.run([sys.executable, "-B", "caller.py"], capture_output=True, check=True)
        return done.stdout.split()

    Path("caller.py").write_text(CALLER)
    Path("helper.py").write_text(HELPER.format(record="Before", factor=2))
    assert [run(), run()] == [[b"21", b"0"], [b"21", b"1"]]
    cached = len(list(Path("__pycache__").iterdir()))
    for record, factor, expected in [("Before", 3, b"31"), ("Renamed", 4, b"41")]:
        Path("helper.py").write_text(HELPER.format(record=record, factor=factor))
        assert run() == [expected, b"0"]
    assert len(list(Path("__pycache__").iterdir())) == cached
