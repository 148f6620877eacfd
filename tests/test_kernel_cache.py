"""The cache of compiled kernels is keyed on all the source that a kernel can see."""

import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import shape_assembly_agents
import shape_assembly_baselines
import shape_assembly_env
from shape_assembly_env.internal.compiling import visible_sources


def test_the_cache_key_covers_the_kernels_and_records_that_a_kernels_module_holds():
    uses = 0
    for package in (shape_assembly_env, shape_assembly_agents, shape_assembly_baselines):
        folder = Path(package.__file__).parent
        for path in folder.rglob("*.py"):
            if not re.search(r"^@\w*kernel$", path.read_text(encoding="utf-8"), re.MULTILINE):
                continue
            parts = path.relative_to(folder).with_suffix("").parts
            module = importlib.import_module(".".join([package.__name__, *parts]))
            for value in vars(module).values():
                home = inspect.getmodule(getattr(value, "py_func", value))
                if home not in (None, module) and home.__name__.startswith("shape_assembly_"):
                    uses += 1
                    assert Path(home.__file__) in visible_sources(path), (path, value)
    assert uses > 100


PACKAGE = {
    "__init__.py": "from .limits.steps import STEP as STRIDE\nfrom .unseen import OTHER\n",
    "unseen.py": "OTHER = 1\n",
    "limits/__init__.py": "from ..unseen import OTHER\n",
    "limits/base.py": "BASE = 2\n",
    "limits/steps.py": "from . import (\n    base,\n)\nSTEP = base.BASE\n",
    "records.py": """
from typing import NamedTuple
class Before(NamedTuple):
    value: int
Record = Before
""",
    "helpers/scaling.py": """
from shape_assembly_env.internal.compiling import kernel
from shape_assembly_trial import STRIDE  # as a package passes it on
@kernel
def scaled(record):
    return record.value * STRIDE
""",
    "caller.py": """
from shape_assembly_env.internal.compiling import kernel
from .helpers.scaling import scaled
from .records import Record
@kernel
def caller(record):
    return scaled(record) + 1
print(caller(Record(10)), sum(caller.stats.cache_hits.values()))
""",
}


def test_a_kernel_is_compiled_again_after_an_edit_to_what_it_can_see_and_only_then():
    package = Path("shape_assembly_trial")
    for name, text in PACKAGE.items():
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).write_text(text)

    def result_and_cache_hits(name, old, new):
        (package / name).write_text((package / name).read_text().replace(old, new))
        command = [sys.executable, "-B", "-m", "shape_assembly_trial.caller"]
        return tuple(map(int, subprocess.check_output(command).split()))

    assert result_and_cache_hits("unseen.py", "1", "2") == (21, 0)
    cached = len(list(package.glob("__pycache__/*")))
    assert result_and_cache_hits("unseen.py", "2", "3") == (21, 1)
    assert result_and_cache_hits("limits/base.py", "2", "3") == (31, 0)
    assert result_and_cache_hits("helpers/scaling.py", "* STRIDE", "+ STRIDE") == (14, 0)
    assert result_and_cache_hits("records.py", "Before", "Renamed") == (14, 0)
    assert len(list(package.glob("__pycache__/*"))) == cached > 0
