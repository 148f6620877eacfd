"""Photos of a puzzle whose solution is known, read by the finder as a user's would be."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely
from PIL import Image

from shape_assembly_agents.finder.photos import camera, textures
from shape_assembly_agents.finder.photos.pieces import Sprite, paint_prints
from shape_assembly_env import Assembly, Pose, Puzzle, load_puzzles

# In widths of the table, so the lens is about as wide as a phone's.
CAMERA_HEIGHT = 1.1
# Each further photo is taken from so much further away.
STEP_BACK = 1.1


@dataclass(frozen=True)
class Photographed:
    """`puzzle` is what was found. `seen` has each true fragment's sheet, and its outline there."""

    puzzle: Puzzle
    solution: Assembly
    seen: list[tuple[str, shapely.Polygon]]

    def with_true_fragments(self, answer):
        """The true fragments where the answer lays the found ones, so that it can be scored.

        A piece that the finder missed is not placed.
        """
        fragments, poses = self.solution.puzzle.fragments, [None] * len(self.seen)
        found = {true: self._found_at(*each) for true, each in enumerate(self.seen)}
        laid = {true: i for true, i in found.items() if i is not None and answer.poses[i]}
        ratios = [fragments[true].area / answer.placed[i].area for true, i in laid.items()]
        scale = np.sqrt(np.median(ratios or 1))
        for true, index in laid.items():
            outline = shapely.transform(answer.placed[index], lambda points: scale * points)
            poses[true] = pose_onto(fragments[true], outline, answer.poses[index].angle)
        return Assembly(self.solution.puzzle, poses)

    def _found_at(self, sheet, outline):
        for index, fragment in enumerate(self.puzzle.fragments):
            on_sheet = Path(self.puzzle.properties[index + 1]["sheet"]).name == sheet
            if on_sheet and (fragment & outline).area > (fragment | outline).area / 2:
                return index
        return None


def pose_onto(fragment, outline, angle):
    """The pose near `angle` that covers most of the outline. Perspective turns pieces a little."""
    centred = Pose(*-shapely.get_coordinates(fragment.centroid)[0])
    x, y = outline.centroid.coords[0]
    poses = [centred.followed_by(Pose(x, y, angle + turn)) for turn in range(-12, 13)]
    return max(poses, key=lambda pose: (pose.apply(fragment) & outline).area)


def photographed(solution, rng, piece_pixels, tilt, sheets):
    """The printed fragments, shared among `sheets` photos that are `tilt` degrees off vertical."""
    puzzle, seen = solution.puzzle, []
    scale = piece_pixels / np.sqrt(shapely.area(puzzle.fragments).mean())
    with tempfile.TemporaryDirectory() as folder:
        for number, own in enumerate(np.array_split(range(len(puzzle.fragments)), sheets)):
            pieces, side = laid_out([(puzzle.fragments[i], puzzle.faces[i]) for i in own], scale)
            view, name = table_to_photo(rng, side, tilt, STEP_BACK**number), f"{number + 1}.png"
            scene = on_a_table(rng, pieces, (side, side), piece_pixels)
            scene = cv2.warpPerspective(scene, view, (side, side), borderMode=cv2.BORDER_REPLICATE)
            Image.fromarray(camera.expose(rng, scene, 0.6)).save(Path(folder, name))
            for piece in pieces:
                ring = cv2.perspectiveTransform(piece.ring[None] - 0.5, view)[0] + 0.5
                seen.append((name, shapely.Polygon(ring * (1, -1) + (0, side))))
        return Photographed(load_puzzles(folder)[0], solution, seen)


def laid_out(fragments_and_faces, scale):
    """The pieces in rows on a square table, in pixels with y down, and the table's side."""
    bounds = shapely.bounds([fragment for fragment, _ in fragments_and_faces]).reshape(-1, 2, 2)
    room = 1.05 * scale * np.ptp(bounds, axis=1).max()
    columns, pieces = int(np.ceil(len(bounds) ** 0.5)), []
    for index, (fragment, face) in enumerate(fragments_and_faces):
        axes = np.array([scale, -scale])
        origin = (np.array(divmod(index, columns)) + 1) * room - bounds[index].mean(axis=0) * axes
        to_fragment = np.vstack([np.column_stack([np.diag(1 / axes), -origin / axes]), (0, 0, 1)])
        ring = shapely.get_coordinates(fragment)[:-1] * axes + origin
        pieces.append(Sprite(ring, face.image, face.transform @ to_fragment))
    return pieces, round((columns + 1) * room)


def on_a_table(rng, pieces, extent, piece_pixels):
    ground = textures.surface(rng, extent, piece_pixels, textures.any_colour(rng))
    tops = paint_prints(pieces, extent, [np.eye(3, 4)] * len(pieces))
    edges = camera.random_relief(rng, piece_pixels, is_scan=False)
    scene = camera.add_relief(rng, ground, tops, [piece.ring for piece in pieces], edges)
    return camera.relight(rng, scene, piece_pixels)


def table_to_photo(rng, side, tilt, distance):
    """The homography of a pinhole camera that looks at the table's middle."""
    turn, _ = cv2.Rodrigues(np.radians(tilt) * np.append(textures.heading(rng), 0))
    focal_length, middle = CAMERA_HEIGHT * side, side / 2
    lens = np.array([[focal_length, 0, middle], [0, focal_length, middle], [0, 0, 1]])
    centred = np.array([[1, 0, -middle], [0, 1, -middle], [0, 0, 1]])
    return lens @ np.column_stack([turn[:, :2], (0, 0, 1.05 * distance * focal_length)]) @ centred
