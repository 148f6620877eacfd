"""From a drawing to a puzzle that holds no trace of its solution."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ...canvas import rotation_steps
from ...face import Face
from ...generation.scramble import scramble_puzzle
from ...geometry import Shape, box_centre, longer_side
from ...internal.limits import check_face_pixels, check_shape_count
from ...internal.wording import listed
from ...puzzle import Assembly, Pose, Puzzle, Rotations, moved_face
from ...scans.scan import Scan
from ..contents import Drawing, Region, Unused
from .choosing import NO_TARGET, choose
from .cleaning import check_valid, repaired
from .layout import lie_assembled
from .roles import Evidence, describe_roles

Placing = TypeVar("Placing", bound=Assembly)
# The fragments' area over the target's. Outside the first range it gets a note, and outside the
# second it is refused.
_EXPECTED_AREA = (0.9, 1.1)
_ALLOWED_AREA = (0.3, 3.0)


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
    """A puzzle, and how it was read.

    If its fragments are not where the file has them, `drawn` is the puzzle with the file's own
    shapes and faces, and `to_file` has the poses that take each fragment there.
    """

    puzzle: Puzzle
    solution: Assembly | None
    note: str
    unused: Sequence[Unused] = ()
    scan: Scan | None = None
    drawn: Puzzle | None = None
    to_file: Sequence[Pose | None] = ()


def read(drawing: Drawing, request: Request) -> Reading:
    # A scan's outlines are valid, and must keep matching its photos.
    drawing = drawing if drawing.scan else repaired(drawing)
    roles = choose(drawing, request.target, request.pieces)
    check_shape_count(len(roles.fragments))
    target = roles.target.shape if roles.target else None
    shapes, poses = [f.shape for f in roles.fragments], [f.solution for f in roles.fragments]
    solved = any(poses) and request.target in (None, NO_TARGET)
    never_assembled = drawing.no_target or drawing.shuffled
    assembled = not (solved or never_assembled) and (
        lie_assembled(target, shapes) if target else roles.evidence == Evidence.ASSEMBLED
    )
    stated = drawing.rotations is not None
    rotations, flips = (
        (drawing.rotations, drawing.flips) if stated else (request.rotations, request.flips)
    )
    # Loose shapes may have been drawn face down. Assembled ones cannot, and real ones are not.
    flips = not (assembled or never_assembled) if flips is None else flips
    of_whole = (roles.target.properties if roles.target else {}) | drawing.properties
    properties = [of_whole, *(fragment.properties for fragment in roles.fragments)]
    rules = (1 if drawing.shuffled else "free") if rotations is None else rotations, flips
    puzzle = Puzzle(
        target, shapes, *rules, drawing.name, properties=properties, faces=_faces(roles.fragments)
    )
    plain = (stated or never_assembled) and not roles.unused and not roles.cuts
    notes = [roles.why if plain else describe_roles(roles), *drawing.notes]
    if target and not solved:
        notes.append(_area_note(target, shapes))
    if any(poses) and not solved:
        notes.append("The file's solution is for its own target, and is left out.")
    if assembled:
        notes.append(f"The pieces lie assembled, so seed {request.seed} scrambles them.")
    solution = Assembly(puzzle, poses) if solved else None
    reading = Reading(puzzle, solution, " ".join(filter(None, notes)), roles.unused, drawing.scan)
    if assembled:
        return _scrambled(reading, request.seed)
    return _centred(reading) if drawing.shuffled else reading


def _faces(fragments: Sequence[Region]) -> list[Face] | None:
    faces = [fragment.face for fragment in fragments if fragment.face]
    if faces and (bare := [f.source.label for f in fragments if not f.face]):
        raise ValueError(
            f"Some pieces have a face, but not {listed(bare)}. Give each one, or none."
        )
    return faces or None


def _scrambled(reading: Reading, seed: int) -> Reading:
    puzzle = reading.puzzle
    # Faces are drawn anew at their own scale, however few pixels the file has for them.
    pairs = zip(puzzle.fragments, puzzle.faces or (), strict=False)
    spans = (longer_side(shape) * np.abs(face.transform[:, :2]).max() for shape, face in pairs)
    check_face_pixels(int(sum(span**2 for span in spans)))
    numbered = replace(puzzle, properties=[{"at": at} for at in range(-1, len(puzzle.fragments))])
    # Whole steps, so that the environment can turn every fragment back.
    solution = scramble_puzzle(numbered, rotation_steps(puzzle), seed)
    order = [each["at"] for each in solution.puzzle.properties[1:]]
    properties = [puzzle.properties[at + 1] for at in (-1, *order)]
    played = replace(solution.puzzle, properties=properties)
    faces = puzzle.faces and [puzzle.faces[at] for at in order]
    drawn = replace(played, fragments=[puzzle.fragments[at] for at in order], faces=faces)
    poses = solution.poses
    return replace(
        reading, puzzle=played, solution=Assembly(played, poses), drawn=drawn, to_file=poses
    )


def _centred(reading: Reading) -> Reading:
    """Centre each tile. Left in the frame, they would look assembled when saved and read again."""
    drawn = reading.puzzle
    to_file = [Pose(*box_centre(tile)) for tile in drawn.fragments]
    moves = [pose.inverse() for pose in to_file]
    faces = drawn.faces and list(map(moved_face, drawn.faces, moves))
    puzzle = replace(drawn, fragments=list(map(Pose.apply, moves, drawn.fragments)), faces=faces)
    return replace(reading, puzzle=puzzle, drawn=drawn, to_file=to_file)


def stated_puzzle(drawing: Drawing) -> tuple[Puzzle, Assembly | None]:
    """A puzzle that we stored ourselves, exactly as it was: nothing is inferred or scrambled."""
    target, *fragments = regions = repaired(drawing).regions
    for region in regions:
        check_valid(region)
    shapes, poses = [f.shape for f in fragments], [f.solution for f in fragments]
    rules = drawing.rotations or 1, bool(drawing.flips)
    puzzle = Puzzle(target.shape, shapes, *rules, drawing.name, faces=_faces(fragments))
    return puzzle, Assembly(puzzle, poses) if any(poses) else None


def as_drawn(assembly: Placing, reading: Reading) -> Placing:
    """The same assembly, with the file's own shapes and faces, and poses that move those."""
    if reading.drawn is None:
        return assembly
    pairs = zip(reading.to_file, assembly.poses, strict=True)
    poses = [to_file and pose and to_file.inverse().followed_by(pose) for to_file, pose in pairs]
    puzzle = replace(assembly.puzzle, fragments=reading.drawn.fragments, faces=reading.drawn.faces)
    return replace(assembly, puzzle=puzzle, poses=poses)


def _area_note(target: Shape, fragments: Sequence[Shape]) -> str:
    share = sum(fragment.area for fragment in fragments) / target.area
    remark = f"The pieces have {share:.3g} times the target's area."
    if not _ALLOWED_AREA[0] <= share <= _ALLOWED_AREA[1]:
        raise ValueError(
            f"{remark} Check that both are in the same unit: their lengths differ by a factor of "
            f"{max(share, 1 / share) ** 0.5:.3g}. Or choose them by --target and --pieces."
        )
    return "" if _EXPECTED_AREA[0] <= share <= _EXPECTED_AREA[1] else remark
