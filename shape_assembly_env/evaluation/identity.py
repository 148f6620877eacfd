"""Hashes of agents, which decide whether stored results may be reused.

A fingerprint is the hash of a value's pickle, extended by the code and the files that the value
refers to. It is the same in every process.
"""

import dis
import hashlib
import io
import os
import pickle
import sys
import sysconfig
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ..internal.compiling import visible_sources
from .agent import AnyAgent
from .registry import BUILT_IN, agent_factory, make_agent, parse_agent

# Formats 1 to 4 have shorter digests, which miss most changes of an agent.
DIGITS = 24
# Maps an agent's fingerprint after playing to its fingerprint before.
_BEFORE_PLAY: dict[bytes, bytes] = {}
_OURS = "shape_assembly_"
_LIBRARIES = tuple(map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib")))


def agent_digest(agent: str | AnyAgent) -> str:
    """A hash of the agent's code, options, data and weights. Playing does not change it."""
    parts = _fingerprints(agent)
    if isinstance(agent, str) and parse_agent(agent)[0] not in BUILT_IN:
        parts += _fingerprints(make_agent(agent))  # Its constructor may load what no option names.
    before = (_BEFORE_PLAY.get(part, part) for part in parts)
    return hashlib.sha256(b"".join(before)).hexdigest()[:DIGITS]


@contextmanager
def ignoring_self_changes(agents: Collection[str | AnyAgent]) -> Iterator[None]:
    """Changes that the agents make to themselves in this block do not affect their digests."""
    before = list(map(_fingerprints, agents))
    try:
        yield
    finally:
        for old, new in zip(before, map(_fingerprints, agents), strict=True):
            if len(old) == len(new) > 1:  # An explicit identity is never mapped.
                _BEFORE_PLAY.update(zip(new, [_BEFORE_PLAY.get(p, p) for p in old], strict=True))


def _fingerprints(agent: str | AnyAgent) -> list[bytes]:
    """Fingerprints of the agent's code and of its options or state, or else its `identity`."""
    if (identity := getattr(agent, "identity", None)) is not None:
        return [str(identity).encode()]
    name, state = parse_agent(agent) if isinstance(agent, str) else ("", agent)
    factory = agent_factory(name) if name else type(agent)
    package = getattr(factory, "__module__", "").partition(".")[0]
    return [_fingerprint(factory, package), _fingerprint(state, package)]


def _fingerprint(value: object, package: str) -> bytes:
    try:
        _Pickler(buffer := io.BytesIO(), package).dump(value)
    except Exception:  # It cannot be pickled, so it never equals anything.
        return uuid.uuid4().bytes
    return hashlib.sha256(buffer.getbuffer()).digest()


class _Pickler(pickle.Pickler):
    """Writes pickles that are never loaded. `package` is the user's code, even if installed."""

    def __init__(self, file: io.BytesIO, package: str) -> None:
        super().__init__(file, protocol=4)
        self._package = package

    def persistent_id(self, value: object) -> object:
        if isinstance(value, str | Path):
            return ascii(value).encode() + file_digest(value)
        if isinstance(value, set | frozenset):  # Its order differs between processes.
            return sorted(_fingerprint(each, self._package) for each in value)
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType | ModuleType):
            parts = self._code_parts(value)
        elif isinstance(value, CodeType):
            parts = [value.co_code, value.co_names, value.co_consts, *self._imported_in(value)]
        elif isinstance(value, property | cached_property):
            parts = [value.fget if isinstance(value, property) else value.func]
        elif isinstance(value, staticmethod | classmethod) or "__wrapped__" in _members(value):
            parts = [value.__wrapped__]  # Caches and compiled functions too.
        elif (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            parts = [value.detach().cpu().to_dense().double().numpy()]
        elif type(value).__module__ == "_thread":  # A lock holds nothing.
            parts = []
        else:
            return NotImplemented
        return id, (), parts  # As its state, the parts may refer back to the value.

    def _code_parts(self, value: Any) -> list[object]:
        """Identify our code by its files, a library's by version, and the user's by bytecode."""
        is_module = isinstance(value, ModuleType)
        home = value.__name__ if is_module else value.__module__ or ""
        package, file = home.partition(".")[0], getattr(sys.modules.get(home), "__file__", None)
        parts: list[object] = [home.encode(), value.__name__.encode()]
        if isinstance(value, FunctionType):
            for cell in value.__closure__ or ():
                with suppress(ValueError):  # It is not filled yet.
                    parts.append(cell.cell_contents)
        if package.startswith(_OURS) and file:
            return [*parts, our_digest(Path(file))]
        if not self._is_users(package, file):
            return [*parts, str(_members(sys.modules.get(package)).get("__version__")).encode()]
        if isinstance(value, FunctionType):
            used = sorted(_names_in(value.__code__) & value.__globals__.keys())
            parts += [value.__code__, value.__defaults__, value.__kwdefaults__]
            return [*parts, {name: value.__globals__[name] for name in used}]
        members = {
            name: member
            for name, member in vars(value).items()
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        }
        return [*parts, members, () if is_module else value.__bases__]

    def _imported_in(self, code: CodeType) -> Iterator[bytes]:
        """The files of the user's modules that a function imports only as it runs."""
        imports = (step for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME")
        for name in (step.argval.partition(".")[0] for step in imports):
            with suppress(ValueError):  # Only a script has no spec.
                # What is not found is imported from the function's own package.
                spec = (name and find_spec(name)) or find_spec(self._package)
                if spec and spec.origin and self._is_users(spec.name, spec.origin):
                    folders = map(Path, spec.submodule_search_locations or ())
                    files = sorted(file for folder in folders for file in folder.rglob("*.py"))
                    yield from map(file_digest, files or [Path(spec.origin)])

    def _is_users(self, package: str, file: str | None) -> bool:
        if package in sys.stdlib_module_names or package.startswith(_OURS):
            return False
        return package == self._package or not (file or "").startswith(_LIBRARIES)


def file_digest(path: str | Path) -> bytes:
    """The SHA-256 of a file, or no bytes if it cannot be read."""
    # Unlike pathlib, os.path takes text that is too long to be a path.
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # noqa: PTH113
        return b""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@cache
def our_digest(module: Path) -> bytes:
    """A hash of one of our modules, the modules that it imports, and the weights beside them."""
    sources = visible_sources(module)
    weights = {file for each in sources for file in each.parent.glob("*.safetensors")}
    return hashlib.sha256(b"".join(sorted(map(file_digest, sources | weights)))).digest()


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _members(value: object) -> dict[str, Any]:
    return getattr(value, "__dict__", {})
