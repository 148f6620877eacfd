"""Examples as a batch: of padded vertices and their labels, or of a teacher's pictures."""

import math
from collections.abc import Sequence

import numpy as np

from ..episodes.batch import Episodes
from ..episodes.source import PuzzleSource
from ..generation.compiled.loading import write_outlines
from ..internal.arrays import Array, Flags, Floats, Ints
from ..kernels.boards import POSE_FIELDS
from ..scores.contacts import ring_neighbours
from .examples import Example
from .labels import (
    NO_MATE,
    anchor_of,
    anchored_on,
    nearest_mates,
    place_rings,
    place_samples,
    resampled,
    ring_areas,
)

Batch = dict[str, Array]
# A point's colours are read so many steps inside the outline.
_COLOUR_DEPTHS = np.array([0, 0.5, 1])
# The bits of a draw's last uniform after this many choose how far the teacher has played.
_USED_BITS = 24


def vertex_batch(
    examples: Sequence[Example], source: PuzzleSource, step: float | None, anchored: bool
) -> Batch:
    count, slots, solved = len(examples), source.num_fragments, examples[0].placements is not None
    outlines = np.zeros((count, slots + 1, source.max_vertices, 2), np.float32)
    sizes = np.zeros((count, slots + 1), np.int64)
    for i, (points, starts, _, _) in enumerate(examples):
        write_outlines(points, starts, outlines[i])
        sizes[i, : len(starts) - 1] = starts[1:] - starts[:-1]
    masks = np.arange(source.max_vertices) < sizes[..., None]
    batch = {
        "vertices": outlines[:, 1:].copy(),
        "vertex_mask": masks[:, 1:].copy(),
        "fragment_mask": sizes[:, 1:] > 0,
        "target": outlines[:, 0].copy(),
        "target_mask": masks[:, 0].copy(),
    }
    if anchored:
        anchors = [anchor_of(example.points, example.starts[1:]) for example in examples]
        batch["anchor"] = np.arange(slots) == np.array(anchors)[:, None]
    if solved:
        for name in ("poses", "relative_poses")[: 1 + anchored]:
            batch[name] = np.zeros((count, slots, POSE_FIELDS), np.float32)
        batch["neighbours"] = np.zeros((count, slots, slots), bool)
    contacts = [_labelled(each, batch, i) if solved else None for i, each in enumerate(examples)]
    if step:
        rows = [_point_arrays(*each, step) for each in zip(examples, contacts, strict=True)]
        if len({len(row) for row in rows}) > 1:
            raise ValueError("Some of these puzzles have faces and some none. Give only one kind.")
        for name in rows[0]:
            batch[name] = _stacked([row[name] for row in rows], slots, NO_MATE * (name == "mates"))
    return batch


def _labelled(example: Example, batch: Batch, index: int) -> tuple[Flags, float]:
    """Write the example's labels into its row of the batch. Return its neighbours and reach."""
    points, starts, placements = example.points, example.starts[1:], example.placements
    assert placements is not None
    laid = place_rings(points, starts, placements, batch["poses"][index])
    neighbours, reach = ring_neighbours(laid, starts)
    batch["neighbours"][index, : len(placements), : len(placements)] = neighbours
    if "anchor" in batch:
        relative = anchored_on(int(batch["anchor"][index].argmax()), laid, starts, placements)
        place_rings(points, starts, relative, batch["relative_poses"][index])
    return neighbours, reach


def _point_arrays(example: Example, contacts: tuple[Flags, float] | None, step: float) -> Batch:
    step *= math.sqrt(ring_areas(example.points, example.starts[1:]).mean())
    samples, counts = resampled(example.points, example.starts[1:], step)
    mask = np.arange(samples.shape[1]) < counts[:, None]
    rounded = samples.astype(np.float32)
    arrays = {"points": rounded[..., :2], "normals": rounded[..., 2:], "point_mask": mask}
    if example.faces:
        inwards = -step * _COLOUR_DEPTHS[:, None] * samples[..., None, 2:]
        places = zip(example.faces, samples[..., None, :2] + inwards, strict=True)
        colours = np.array([face.colours_at(own) for face, own in places])
        arrays["colours"] = (colours * mask[..., None, None]).round().astype(np.uint8)
    if contacts and example.placements is not None:
        neighbours, reach = contacts
        laid = place_samples(samples, example.points, example.starts[1:], example.placements)
        arrays["mates"] = nearest_mates(laid, counts, neighbours, step, reach)
    return arrays


def _stacked(arrays: list[Array], fragments: int, padding: int) -> Array:
    """Stack the arrays, padded to `fragments` rows and to the most points that any has."""
    shape = (fragments, max(each.shape[1] for each in arrays), *arrays[0].shape[2:])
    batch = np.full((len(arrays), *shape), padding, arrays[0].dtype)
    for row, array in zip(batch, arrays, strict=True):
        row[: len(array), : array.shape[1]] = array
    return batch


def teacher_batch(episodes: Episodes, examples: Sequence[Example], draws: Floats) -> Batch:
    """Play part of the solution, largest fragment first, on boards that have just begun."""
    boards, slots = np.arange(len(draws)), episodes.source.num_fragments
    placements = np.zeros((len(draws), slots, 4))
    for row, example in zip(placements, examples, strict=True):
        assert example.placements is not None
        row[: len(example.placements)] = example.placements
    views, actions = episodes.observer.views, _nearest_actions(episodes, placements)
    present = views["available"] != 0
    actions = actions[..., : episodes.action_length] * present[..., None]
    pictures = (board.reshape(slots, -1) for board in views["fragments"])
    spans = np.array([[np.count_nonzero(each) for each in row] for row in pictures])
    order = np.argsort(np.where(present, -spans, 1), axis=1, kind="stable")
    played = (draws[:, -1] * 2**_USED_BITS % 1 * present.sum(1)).astype(int)
    for step in range(played.max()):
        episodes.step_only(actions[boards, order[:, step]], step < played)
    obs = episodes.observer.copy(slice(None))
    return {**obs, "action": actions[boards, order[boards, played]], "actions": actions}


def _nearest_actions(episodes: Episodes, placements: Floats) -> Ints:
    x, y, degrees, flip = np.moveaxis(placements, -1, 0)
    side, rotations = episodes.source.resolution, episodes.source.rotations
    row, column = np.rint([(0.5 - y) * side, (0.5 + x) * side]).clip(0, side - 1)
    orientation = np.rint(degrees / 360 * rotations) % rotations + rotations * flip
    fragment = np.broadcast_to(np.arange(x.shape[1]), x.shape)
    return np.stack([fragment, row, column, orientation], axis=-1).astype(np.int64)
