"""The examples, the manual and the package."""

import re
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from helpers import ROOT, command

from shape_assembly_env.cli import COMMANDS
from shape_assembly_env.evaluation.registry import TRAINERS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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


@pytest.mark.parametrize(
    "script", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem
)
def test_examples_reach_the_score_that_they_should(script, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    pattern, least, most = EXAMPLES[script.stem]
    assert least < float(re.search(pattern, capsys.readouterr().out)[1]) <= most


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_the_manuals_snippets_run_and_its_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for snippet in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(snippet, {})
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
        linked = page.parent / link if link else page
        assert linked.exists()
        assert not anchor or anchor in anchors_of(linked), f"{link}#{anchor}"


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
    try:
        command(f"{words} --help")
    except SystemExit as stop:
        assert stop.code == 0
    unwrapped = " ".join(capsys.readouterr().out.split())
    assert f"Example: shape-assembly {words}" in unwrapped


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
