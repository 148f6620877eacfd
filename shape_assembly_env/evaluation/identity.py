"""The digest that says whether stored results were made by the same agent."""

import hashlib
import inspect
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib

from .agent import AnyAgent
from .registry import BUILT_IN, FIRST_REVISION, REVISIONS, agent_factory, parse_agent

_DIGITS = 16


def agent_digest(agent: str | AnyAgent) -> str:
    """Changes with the agent's code, options and weights, but not with what it has played."""
    parts = _parts_of_name(agent) if isinstance(agent, str) else _parts_of_object(agent)
    return hashlib.sha256(b"".join(parts)).hexdigest()[:_DIGITS]


def pickled_digest(agent: str | AnyAgent) -> str | None:
    """What results of format 1 hold for an agent that was given as an object."""
    with suppress(Exception):  # Whatever stops it from being pickled, it has no such results.
        return str(joblib.hash(agent))[:_DIGITS]
    return None


def _parts_of_name(text: str) -> Iterator[bytes]:
    name, options = parse_agent(text)
    yield REVISIONS.get(name, FIRST_REVISION).encode()
    yield text.encode()
    yield from _named_files(options.values())
    if ":" in name:
        module = inspect.getmodule(agent_factory(name))
        yield from _named_files([getattr(module, "__file__", None)])


def _parts_of_object(agent: AnyAgent) -> Iterator[bytes]:
    if (identity := getattr(agent, "identity", None)) is not None:
        yield str(identity).encode()
        return
    yield type(agent).__qualname__.encode()
    for kind in type(agent).__mro__:
        yield _code_of(kind).encode()
    options = _constructor_options(agent) | getattr(agent, "_made_with", {})
    plain = {name: value for name, value in sorted(options.items()) if _is_plain(value)}
    yield repr(plain).encode()
    yield from _named_files(plain.values())
    for member in [agent, *getattr(agent, "__dict__", {}).values()]:
        yield from _weights_of(member)


def _code_of(kind: type) -> str:
    """A built-in agent's revision, or the source of a user's class where Python has it."""
    for name, home in BUILT_IN.items():
        if home == f"{kind.__module__}:{kind.__qualname__}":
            return REVISIONS.get(name, FIRST_REVISION)
    if not kind.__module__.startswith(("shape_assembly_", "torch.", "typing")):
        with suppress(OSError, TypeError):
            return inspect.getsource(kind)
    return ""


def _constructor_options(agent: AnyAgent) -> dict[str, Any]:
    """The attributes that are named after the constructor's parameters."""
    names = inspect.signature(type(agent).__init__).parameters
    found = {name: getattr(agent, name, getattr(agent, f"_{name}", None)) for name in names}
    return {name: value for name, value in found.items() if value is not None}


def _is_plain(value: object) -> bool:
    """Whether the value cannot be written to during play."""
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | Path)


def _named_files(values: Iterable[object]) -> Iterator[bytes]:
    for value in values:
        # Unlike pathlib, os.path takes text that is too long to be a path.
        if isinstance(value, str | Path) and os.path.isfile(value):  # noqa: PTH113
            yield Path(value).read_bytes()


def _weights_of(member: Any) -> Iterator[bytes]:
    """The parameters of a torch module, known by its methods since torch is slow to import."""
    if hasattr(member, "state_dict") and hasattr(member, "parameters"):
        for parameter in member.parameters():
            yield parameter.detach().cpu().float().numpy().tobytes()
