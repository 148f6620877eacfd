"""Between a puzzle's own coordinates and a search's, in which each shape is centred."""

import cmath
import math
from dataclasses import dataclass

import shapely

from shape_assembly_env import Pose, Puzzle
from shape_assembly_env.geometry import Shape, box_centre


@dataclass(frozen=True)
class Scaling:
    puzzle: Puzzle
    unit: float  # the search's unit of length, in the puzzle's

    def centred(self, shape: Shape) -> Shape:
        centre = box_centre(shape)
        return shapely.transform(shape, lambda points: (points - centre) / self.unit)

    def pose(self, fragment: int, place: complex, radians: float, flip: bool) -> Pose:
        """The pose of a fragment whose centre the search has put `place` from the target's."""
        puzzle, angle = self.puzzle, math.degrees(radians) % 360
        if puzzle.rotations != "free":
            angle = (
                round(angle / 360 * puzzle.rotations) % puzzle.rotations * 360 / puzzle.rotations
            )
        x, y = (0, 0) if puzzle.target is None else box_centre(puzzle.target)
        placing = Pose(x + self.unit * place.real, y + self.unit * place.imag, angle, flip)
        return Pose(*-box_centre(puzzle.fragments[fragment])).followed_by(placing)

    def motion(self, fragment: int, pose: Pose) -> tuple[complex, complex, float]:
        """Where the pose puts the fragment's centre, its turn, and -1 if it mirrors."""
        assert self.puzzle.target is not None
        centre = pose.move(box_centre(self.puzzle.fragments[fragment]))
        place = complex(*(centre - box_centre(self.puzzle.target))) / self.unit
        return place, cmath.rect(1, math.radians(pose.angle)), -1.0 if pose.flip else 1.0


def turn_step(puzzle: Puzzle) -> float:
    """Between the allowed angles, in radians; 0 if any is allowed."""
    return 0.0 if puzzle.rotations == "free" else 2 * math.pi / puzzle.rotations
