"""Install the last commit as a user would, from a wheel and from a git URL, and solve a photo.

Run: make check-install. It works in a new environment outside the checkout, which takes a few
minutes and the room for torch, so `make test` leaves it out.
"""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SAMPLE = "photo"


def run(*words, folder):
    """With no way to import the checkout."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        words, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True
    )
    return done.stdout


def missing_files(clone, site_packages):
    """Those of the packages' files, code or data, that were not installed as they are."""
    settings = tomllib.loads((clone / "pyproject.toml").read_text(encoding="utf-8"))
    missing = []
    for package, folder in settings["tool"]["setuptools"]["package-dir"].items():
        for name in run("git", "ls-files", folder=clone / folder).splitlines():
            source, copy = clone / folder / name, site_packages / package / name
            if not copy.is_file() or copy.read_bytes() != source.read_bytes():
                missing.append(f"{folder}/{name}")
    return missing


def check(source, clone, folder):
    pip, program = (folder / "venv" / "bin" / name for name in ("pip", "shape-assembly"))
    run(pip, "install", "--quiet", "--constraint", clone / "constraints.txt", source, folder=folder)
    if missing := missing_files(clone, next(folder.glob("venv/lib/*/site-packages"))):
        sys.exit(f"{source} lacks {', '.join(missing)}.")
    for out in (folder / "solved.png", folder / "guide.html"):
        said = run(program, "solve", SAMPLE, "-o", out, folder=folder)
        if not (re.search(r"pieces in 1 group;", said) and out.stat().st_size):
            sys.exit(f"{source} did not solve {SAMPLE}:\n{said}")
        out.unlink()
    print(f"{source}: every file is installed, and {said.splitlines()[0]}", flush=True)
    run(pip, "uninstall", "--quiet", "--yes", "shape-assembly", folder=folder)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run("git", "clone", "--quiet", ROOT, clone := folder / "clone", folder=folder)
        run(sys.executable, "-m", "build", "--outdir", folder, clone, folder=folder)
        venv.create(folder / "venv", with_pip=True)
        for source in (next(folder.glob("*.whl")), f"git+{clone.as_uri()}"):
            check(source, clone, folder)


if __name__ == "__main__":
    main()
