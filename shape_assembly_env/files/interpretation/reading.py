"""From a drawing to a puzzle that holds no trace of its solution."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from ...canvas import rotation_steps
from ...generation.scramble import scramble_puzzle
from ...geometry import Shape
from ...limits import check_shape_count
from ...puzzle import Assembly, Pose, Puzzle, Rotations
from ...scans.scan import Scan
from ..contents import Drawing, Unused
from .account import account
from .choosing import NO_TARGET, choose
from .mending import check_sound, mended
from .neighbours import lie_assembled
from .roles import Evidence

Placing = TypeVar("Placing", bound=Assembly)
# The fragments' area as a share of the target's: worth a remark, and beyond belief.
_USUAL_AREA = (0.9, 1.1)
_CREDIBLE_AREA = (0.3, 3.0)


@dataclass(frozen=True)
class Request:
    """How a file is to be read: the arguments of `load_puzzles`, with a target's file opened."""

    target: str | Drawing | None = None
    pieces: str | None = None
    rotations: Rotations | None = None
    flips: bool | None = None
    seed: int = 0


@dataclass(frozen=True)
class Reading:
    """A puzzle, and how it was read. If `scrambled`, its solution is where the file drew it."""

    puzzle: Puzzle
    solution: Assembly | None
    note: str
    scrambled: bool
    unused: Sequence[Unused] = ()
    scan: Scan | None = None


def read(drawing: Drawing, request: Request) -> Reading:
    # A scan's outlines are sound, and must stay as its sheets have them.
    drawing = drawing if drawing.scan else mended(drawing)
    roles, cuts, unused = choose(drawing, request.target, request.pieces)
    check_shape_count(len(roles.fragments))
    target = roles.target.shape if roles.target else None
    shapes, poses = [f.shape for f in roles.fragments], [f.solution for f in roles.fragments]
    solved = any(poses) and request.target in (None, NO_TARGET)
    if solved or drawing.no_target:
        assembled = False
    else:
        assembled = (
            lie_assembled(target, shapes) if target else roles.evidence == Evidence.ASSEMBLED
        )
    stated = drawing.rotations is not None
    rotations, flips = (
        (drawing.rotations, drawing.flips) if stated else (request.rotations, request.flips)
    )
    # Loose shapes may have been drawn face down. Assembled ones cannot, and real ones are not.
    flips = not (assembled or drawing.no_target) if flips is None else flips
    of_whole = (roles.target.properties if roles.target else {}) | drawing.properties
    properties = [of_whole, *(fragment.properties for fragment in roles.fragments)]
    rules = "free" if rotations is None else rotations, flips
    puzzle = Puzzle(target, shapes, *rules, drawing.name, properties=properties)
    plain = (stated or drawing.no_target) and not unused and not cuts
    notes = [roles.why if plain else account(roles, cuts, unused), *drawing.notes]
    if target and not solved:
        notes.append(_area_remark(target, shapes))
    if any(poses) and not solved:
        notes.append("The file's solution is for its own target, and is left out.")
    solution = Assembly(puzzle, poses) if solved else None
    if assembled:
        # Whole steps, so that the environment can turn every fragment back.
        solution = scramble_puzzle(puzzle, rotation_steps(puzzle), request.seed)
        notes.append(f"The pieces lie assembled, so seed {request.seed} scrambles them.")
    played, note = solution.puzzle if solution else puzzle, " ".join(filter(None, notes))
    return Reading(played, solution, note, assembled, unused, drawing.scan)


def stated_puzzle(drawing: Drawing) -> tuple[Puzzle, Assembly | None]:
    """A puzzle that we stored ourselves, exactly as it was: nothing is inferred or scrambled."""
    target, *fragments = figures = mended(drawing).figures
    for figure in figures:
        check_sound(figure)
    shapes, poses = [f.shape for f in fragments], [f.solution for f in fragments]
    puzzle = Puzzle(target.shape, shapes, drawing.rotations or 1, bool(drawing.flips), drawing.name)
    return puzzle, Assembly(puzzle, poses) if any(poses) else None


def as_drawn(assembly: Placing, reading: Reading) -> Placing:
    """The same assembly, with poses that move the file's own shapes if those were scrambled."""
    if reading.solution is None or not reading.scrambled:
        return assembly
    poses: list[Pose | None] = []
    for to_drawn_place, pose in zip(reading.solution.poses, assembly.poses, strict=True):
        assert to_drawn_place is not None
        scrambling = to_drawn_place.inverse()
        poses.append(None if pose is None else scrambling.followed_by(pose))
    drawn = [shape for shape in reading.solution.placed if shape]
    return replace(assembly, puzzle=replace(assembly.puzzle, fragments=drawn), poses=poses)


def _area_remark(target: Shape, fragments: Sequence[Shape]) -> str:
    share = sum(fragment.area for fragment in fragments) / target.area
    remark = f"The pieces have {share:.3g} times the target's area."
    if not _CREDIBLE_AREA[0] <= share <= _CREDIBLE_AREA[1]:
        raise ValueError(
            f"{remark} Check that both are in the same unit: their lengths differ by a factor of "
            f"{max(share, 1 / share) ** 0.5:.3g}. Or choose them by --target and --pieces."
        )
    return "" if _USUAL_AREA[0] <= share <= _USUAL_AREA[1] else remark
