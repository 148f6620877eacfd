"""The examples, the manual and the package."""

import importlib
import inspect
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from helpers import ROOT, command

from shape_assembly_env.cli import COMMANDS, main
from shape_assembly_env.evaluation.registry import TRAINERS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
INDEX = ROOT / "benchmarks" / "results" / "README.md"
PACKAGES = {
    "shape_assembly_env": "shape_assembly_env",
    "agents": "shape_assembly_agents",
    "baselines": "shape_assembly_baselines",
}


# The range of the IoU that each example prints. Random play gets up to about 0.55.
EXAMPLES = {
    "language_model": (r"Final IoU (\S+)", 0.7, 1),
    "own_agent": (r"BigFirst.*? (0\.\d+) ±", 0.7, 1),
    "own_learner": (r"IoU (\S+)", 0.7, 1),
    "own_target": (r"IoU ([\d.]+)", 0.9, 1),
    "pose_network": (r"PoseAgent.*? (0\.\d+) ±", 0.75, 1),
    "random_rollout": (r"IoU (\S+)", 0.3, 0.6),
    "train_joins": (r"and (\S+) after", 0.4, 1),
    "train_sb3": (r"IoU (\S+)", 0.7, 1),
    "train_tiles": (r"and (\S+) after", 0.6, 1),
    "tree_search": (r"IoU (\S+)", 0.8, 1),
}
# Shorter training than the default, which must still reach the score.
SHORTER = {
    "pose_network": ["200"],
    "train_joins": ["1536"],
    "train_sb3": ["256"],
    "train_tiles": ["60"],
}


@pytest.mark.parametrize(
    "script", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem
)
def test_examples_reach_the_score_that_they_should(script, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(script), *SHORTER.get(script.stem, [])])
    runpy.run_path(str(script), run_name="__main__")
    pattern, least, most = EXAMPLES[script.stem]
    assert least < float(re.search(pattern, capsys.readouterr().out)[1]) <= most


def help_of(words, capsys):
    try:
        command(f"{words} --help")
    except SystemExit as stop:
        assert stop.code == 0
    return " ".join(capsys.readouterr().out.split())


def blocks_of(page):
    """Each fenced block's language and text."""
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def check_console(block, capsys, monkeypatch):
    """Run the command after `$`. Each further line must be printed, with any text for `...`."""
    line, *shown = block.splitlines()
    program, *words = shlex.split(line.removeprefix("$ "))
    capsys.readouterr()
    if program == "python":
        monkeypatch.syspath_prepend((ROOT / words[0]).parent)
        monkeypatch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(str(ROOT / words[0]), run_name="__main__")
        assert not stop.value.code
    else:
        assert program == "shape-assembly"
        main(words)
    printed = "".join(capsys.readouterr())
    for each in shown:
        pattern = ".*".join(re.escape(part.strip()) for part in each.split("..."))
        assert re.search(pattern, printed), f"{each!r} is not in:\n{printed}"


def apply_diff(block, monkeypatch):
    """Insert the added lines above the last one, in the loaded functions but not in the file."""
    header, *added, anchor = block.splitlines()
    folder, *parts = Path(header.removeprefix("--- ")).with_suffix("").parts
    module = importlib.import_module(".".join([PACKAGES[folder], *parts]))
    lines = inspect.getsource(module).splitlines()
    assert lines.count(anchor[1:]) == 1
    at = lines.index(anchor[1:])
    lines[at:at] = [line.removeprefix("+") for line in added]
    name = re.findall(r"^def (\w+)", "\n".join(lines[:at]), re.MULTILINE)[-1]
    edited = dict(vars(module))
    exec("\n".join(lines), edited)
    monkeypatch.setattr(getattr(module, name), "__code__", edited[name].__code__)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_the_manuals_snippets_and_walk_throughs_run(page, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    for language, block in blocks_of(page):
        if language == "python":
            exec(block, {"__name__": "__main__"})
        elif language == "console":
            check_console(block, capsys, monkeypatch)
        elif language == "diff":
            apply_diff(block, monkeypatch)


def test_the_manuals_other_commands_have_only_flags_that_exist(capsys):
    manual = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    lines = re.findall(r"(?:^|`)shape-assembly (train \S+|\w+)([^`#\n]*)", manual, re.MULTILINE)
    assert len(lines) > 20
    for words, options in lines:
        flags = set(re.findall(r"--[a-z-]+", options))
        if flags:
            assert flags <= set(re.findall(r"--[a-z-]+", help_of(words, capsys))), words


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", INDEX], ids=lambda path: str(path.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
        linked = page.parent / link if link else page
        assert linked.exists(), link
        assert not anchor or anchor in anchors_of(linked), f"{link}#{anchor}"


def test_the_index_lists_every_stored_result():
    listed = re.findall(r"\]\(([\w-]+\.csv)\)", INDEX.read_text(encoding="utf-8"))
    assert set(listed) == {path.name for path in INDEX.parent.glob("*.csv")}


def test_the_manuals_tables_are_those_of_the_stored_results():
    filled = runpy.run_path(str(ROOT / "docs" / "fill_tables.py"))["filled"]
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    emptied, tables = re.subn(r"(<!-- table:.*\n)\n(\|.*\n)+", r"\1", manual)
    assert tables == manual.count("<!-- table:") > 0
    assert filled(emptied).splitlines() == manual.splitlines()


def test_the_api_reference_is_current_and_every_public_name_has_a_docstring():
    script = runpy.run_path(str(ROOT / "docs" / "write_api.py"))
    page = script["page"]()
    entries = page.split("\n### ")
    assert not [entry.split()[0] for entry in entries if script["UNDOCUMENTED"] in entry]
    is_current = script["PAGE"].read_text(encoding="utf-8") == page
    assert is_current, "docs/api.md is out of date. Run: python docs/write_api.py"


@pytest.mark.parametrize("words", ["", *COMMANDS, *(f"train {name}" for name in TRAINERS)])
def test_every_help_has_an_example(words, capsys):
    assert f"Example: shape-assembly {words}" in help_of(words, capsys)


def test_the_wheel_made_from_the_sdist_holds_every_file():
    ignored = shutil.ignore_patterns("__pycache__")
    for folder in PACKAGES:
        shutil.copytree(ROOT / folder, Path("source", folder), ignore=ignored)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "source")
    expected = {
        f"{package}/{path.relative_to('source', folder).as_posix()}"
        for folder, package in PACKAGES.items()
        for path in Path("source", folder).rglob("*.*")
    }
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", "source"]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(Path("dist").glob("*.whl"))) as wheel:
        sizes = {info.filename: info.file_size for info in wheel.infolist()}
    assert {name for name in sizes if ".dist-info/" not in name} == expected
    assert any(name.endswith("licenses/LICENSE") for name in sizes)
    weights = [size for name, size in sizes.items() if name.endswith(".safetensors")]
    assert len(weights) == len([*TRAINERS, "confidence"]) and sum(weights) < 25e6
