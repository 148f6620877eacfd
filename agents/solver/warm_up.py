"""Each search run once on a toy, which compiles its kernels or loads them from the disk."""

import math
from functools import cache

import shapely

from shape_assembly_env import Answer, Puzzle

from .budget import Budget
from .exact.tolerances import ToleranceSweep
from .packing import packed
from .seams.search import SeamSearch


def compile_searches() -> None:
    compile_exact_search()
    compile_seam_search()
    compile_packing()


@cache
def compile_exact_search() -> None:
    answer = next(ToleranceSweep(_toy(), Budget(math.inf)).try_briefly())
    assert answer.exact


@cache
def compile_seam_search() -> None:
    search = SeamSearch(_toy(), Budget(math.inf), lambda _: None)
    search.run()
    search.answer()


@cache
def compile_packing() -> None:
    packed(Answer(_toy(), [None] * 3), Budget(math.inf))


def _toy() -> Puzzle:
    rim = [(0, 0), (2, 0), (0.7, 1.9)]
    triangles = [shapely.Polygon([rim[i - 1], rim[i], (0.9, 0.7)]) for i in range(3)]
    return Puzzle(shapely.Polygon(rim), triangles)
