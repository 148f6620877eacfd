"""Write docs/api.md from the docstrings of the names in `__all__` of each public module.

Signatures come from the source text, so the page is the same under any version of any library.
"""

import ast
import copy
import importlib
import inspect
from dataclasses import is_dataclass
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path

PAGE = Path(__file__).with_name("api.md")
PACKAGES = ("shape_assembly_env", "shape_assembly_agents", "shape_assembly_baselines")
PUBLIC_MODULES = (
    "shape_assembly_env",
    "shape_assembly_env.evaluation.protocols",
    "shape_assembly_env.language",
    "shape_assembly_env.numbering",
    "shape_assembly_env.pictures",
    "shape_assembly_env.wrappers",
    "shape_assembly_env.wrappers.vector",
    "shape_assembly_agents",
    "shape_assembly_agents.networks",
)
INTRODUCTION = """# API reference

This page lists every public name, with its signature and a summary. Anything else may change \
between releases. Python's `help()` gives the types and the full description, as in \
`help(shape_assembly_env.Canvas)`.
"""
UNDOCUMENTED = "**This has no docstring.**"


@cache
def definitions_in(module_name):
    """The module's top-level statements that define a name, each with its docstring."""
    source = Path(importlib.import_module(module_name).__file__).read_text(encoding="utf-8")
    return documented(ast.parse(source).body)


def documented(body):
    """By name. An assignment's docstring is the string on the next line."""
    found = {}
    for node, following in pairwise([*body, None]):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node, ast.get_docstring(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            text = following.value if isinstance(following, ast.Expr) else None
            docstring = inspect.cleandoc(text.value) if isinstance(text, ast.Constant) else None
            found[ast.unparse(target)] = node, docstring
    return found


def modules_with(text):
    """The names of our modules whose source has a line that starts with `text`."""
    for package in PACKAGES:
        root = Path(importlib.import_module(package).__file__).parent
        names = [
            ".".join([package, *path.relative_to(root).with_suffix("").parts])
            for path in root.rglob("*.py")
            if f"\n{text}" in path.read_text(encoding="utf-8")
        ]
        yield from sorted(name.removesuffix(".__init__") for name in names)


def home_of(module, name):
    """The name of the module that defines what `module` exports as `name`."""
    if name in definitions_in(module.__name__):
        return module.__name__
    value = getattr(module, name)
    if callable(value):
        return value.__module__
    return next(home for home in modules_with(name) if name in definitions_in(home))


def signature(name, function):
    """As it is called: without `self`, and without the types of its parameters."""
    parameters = copy.deepcopy(function.args)
    parameters.args = [each for each in parameters.args if each.arg not in ("self", "cls")]
    for node in ast.walk(parameters):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"{name}({ast.unparse(parameters)})"


def usage(name, function):
    is_property = any("property" in ast.unparse(each) for each in function.decorator_list)
    return name if is_property else signature(name, function)


def summary(docstring):
    return " ".join((docstring or UNDOCUMENTED).split("\n\n")[0].split())


def members_of(kind):
    """Those that it defines, or inherits from classes of ours that have no entry of their own."""
    members, listed = {}, importlib.import_module(PUBLIC_MODULES[0]).__all__
    bases = takewhile(lambda base: base is kind or base.__name__ not in listed, kind.__mro__)
    for base in reversed(list(bases)):
        if base.__module__.startswith(PACKAGES):
            members |= documented(definitions_in(base.__module__)[base.__name__][0].body)
    return members


def constructor(kind, node, members):
    if "__init__" in members:
        return signature(node.name, members["__init__"][0])
    has_public_members = any(not name.startswith("_") for name in members)
    if has_public_members and (is_dataclass(kind) or issubclass(kind, tuple)):
        fields = inspect.signature(kind).parameters.values()
        untyped = inspect.Signature([each.replace(annotation=each.empty) for each in fields])
        return f"{node.name}{untyped}"
    return f"class {node.name}({', '.join(map(ast.unparse, node.bases))})".removesuffix("()")


def class_entry(kind, node, docstring):
    """A method that a library's base class explains, such as `step`, gets no summary."""
    members = members_of(kind)
    foreign = [base for base in kind.__mro__ if not base.__module__.startswith(PACKAGES)]
    items, overridden = [], []
    for name, (member, text) in members.items():
        if name.startswith("_") or not isinstance(member, ast.FunctionDef):
            continue
        if text and any(hasattr(base, name) for base in foreign):
            overridden.append(f"`{usage(name, member)}`")
        else:
            items.append(f"- `{usage(name, member)}`: {summary(text)}")
    overrides = f" It overrides {', '.join(overridden)}." if overridden else ""
    return [
        f"`{constructor(kind, node, members)}`",
        summary(docstring) + overrides,
        "\n".join(items),
    ]


def entry(module, name):
    node, docstring = definitions_in(home_of(module, name))[name]
    if isinstance(node, ast.ClassDef):
        return class_entry(getattr(module, name), node, docstring)
    if isinstance(node, ast.FunctionDef):
        return [f"`{signature(name, node)} -> {ast.unparse(node.returns)}`", summary(docstring)]
    return [summary(docstring)]


def page():
    modules = [importlib.import_module(name) for name in PUBLIC_MODULES]
    contents = [f"- [`{name}`](#{name.replace('.', '')})" for name in PUBLIC_MODULES]
    paragraphs = [INTRODUCTION.strip(), "\n".join(contents)]
    for module in modules:
        paragraphs += [f"## {module.__name__}", inspect.getdoc(module).split("\n\n")[0]]
        for name in module.__all__:
            paragraphs += [f"### {name}", *entry(module, name)]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
