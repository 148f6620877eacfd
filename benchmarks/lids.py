"""Generated pieces, and their picture as a photo of a lid shows it."""

from typing import NamedTuple

import cv2
import numpy as np
import shapely
from PIL import Image

from shape_assembly_env import Assembly, Face, Puzzle, PuzzleSource
from shape_assembly_env.generation.printing.scenes import generated_picture


class Box(NamedTuple):
    """`truth` has each fragment's x and y on the lid, as `locate` gives them."""

    solution: Assembly
    lid: Image.Image
    truth: np.ndarray


def artwork(side, across, seed):
    packed = generated_picture(side, float(across), seed)
    return np.ascontiguousarray(packed.view(np.uint8).reshape(side, side, 4)[..., :3])


def maze(side, across, seed):
    """Winding stripes of two colours, so that only their pattern tells places apart."""
    rng = np.random.default_rng(seed)
    waves = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side, 1 / side)] * 2)) / across
    band = np.exp(-((waves - rng.uniform(2, 3)) ** 2) / 0.2)
    field = np.fft.ifft2(band * np.fft.fft2(rng.normal(size=(side, side)))).real
    dark = rng.uniform(10, 150, 3)
    return (dark + 50 + 50 * np.tanh(2 * field / field.std())[..., None]).astype(np.uint8)


def box(seed, cuts, count, harshness=1.0, paint=artwork, pixels=40, **wear):
    """With a `harshness` of 0 the lid is the print itself. At 1, it is a careless photo."""
    rng, across = np.random.default_rng(seed), count**0.5
    side = round(pixels * across)
    art = paint(side, across, seed)
    source = PuzzleSource(
        target="square", cuts=cuts, num_fragments=count, rotations="free", split="train", **wear
    )
    solution = source.next_entry(source.seeded(seed)).solution
    left, _, right, top = solution.puzzle.target.bounds
    zoom = side / (right - left)
    to_art = np.array([[zoom, 0, -zoom * left], [0, -zoom, zoom * top], [0, 0, 1]])
    printed = recoloured(rng, art, harshness)
    faces = [
        face_of(rng, printed, to_art, *each, harshness)
        for each in zip(solution.placed, solution.poses, strict=True)
    ]
    puzzle = Puzzle(None, solution.puzzle.fragments, "free", faces=faces)
    lid, to_lid = lid_of(rng, art, harshness)
    centres = shapely.get_coordinates(shapely.centroid(solution.placed))
    truth = cv2.perspectiveTransform(centres[None], to_lid @ to_art)[0] / lid.size
    return Box(Assembly(puzzle, solution.poses), lid, truth)


def face_of(rng, art, to_art, placed, pose, harshness):
    """Each piece has a light of its own, is seen a little askew, and may be badly traced."""
    origin, *ends = pose.move(np.array([[0.0, 0], [1, 0], [0, 1]]))
    moved = np.vstack([np.column_stack([*(ends - origin), origin]), (0, 0, 1)])
    ring = cv2.transform(shapely.get_coordinates(placed)[None], to_art[:2])[0]
    corner, size = ring.min(0).astype(int) - 3, np.ptp(ring, axis=0).astype(int) + 7
    askew = np.eye(2) + rng.normal(0, 0.025 * harshness, (2, 2))
    warp = np.column_stack([askew, corner + size / 2 - askew @ size / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(art, warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    if rng.random() < 0.2 * harshness:  # Its outline has taken in some of the table.
        spot = (ring[rng.integers(len(ring))] - corner).astype(int)
        cv2.circle(crop, spot, int(size.min() * rng.uniform(0.1, 0.2)), rng.uniform(0, 200, 3), -1)
    transform = (to_art @ moved)[:2] - np.column_stack([np.zeros((2, 2)), corner])
    return Face(exposed(rng, crop, 0.3 * harshness, 0.5 + 2 * harshness), transform)


def lid_of(rng, art, harshness):
    """With a margin and a logo, at a slant. Also the homography from the print."""
    side = len(art)
    margin = round(side * harshness * rng.uniform(0, 0.2))
    lid = cv2.copyMakeBorder(art, *[margin] * 4, cv2.BORDER_CONSTANT, value=rng.uniform(0, 255, 3))
    if logo := round(side * harshness * rng.uniform(0.1, 0.3)):
        lid[margin // 2 :][:logo, :logo] = artwork(logo, 2, int(rng.integers(2**31)))
    square = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * len(lid)
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 6 * harshness), 1)[:, :2]
    seen = (square + rng.normal(0, 0.045 * harshness * len(lid), (4, 2))) @ turn
    seen = (seen - seen.min(0)) * (1 - harshness * rng.uniform(0, 0.3))
    slant = cv2.getPerspectiveTransform(square, np.float32(seen))
    size = seen.max(0).round().astype(int)
    photo = cv2.warpPerspective(lid, slant, size, borderValue=rng.uniform(0, 255, 3))
    photo = cv2.GaussianBlur(recoloured(rng, photo, harshness), (0, 0), 0.01 + harshness)
    shift = np.array([[1, 0, margin], [0, 1, margin], [0, 0, 1]])
    return Image.fromarray(exposed(rng, photo, harshness, 2 * harshness)), slant @ shift


def recoloured(rng, image, harshness):
    """As another press or camera would: with its own gamma, saturation and cast."""
    colours = (image / np.float32(255)) ** np.exp(rng.normal(0, 0.2 * harshness))
    saturation = np.exp(rng.normal(0, 0.25 * harshness))
    mixing = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.04 * harshness, (3, 3))
    return (255 * colours @ mixing).clip(0, 255).astype(np.uint8)


def exposed(rng, image, unevenness, noise):
    light = np.exp(rng.normal(0, 0.15 * unevenness, (2, 2)) + rng.normal(0, 0.2 * unevenness))
    light = cv2.resize(light, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None]
    return (image * light + rng.normal(0, noise, image.shape)).clip(0, 255).astype(np.uint8)
