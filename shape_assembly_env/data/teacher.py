"""Batches of pictures, from episodes in which a teacher has played part of the solution."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..episodes.batch import Episodes
from .examples import Example
from .vertex_batches import Batch

# The digits of a draw's last uniform after so many bits say how far the teacher has played.
_USED_BITS = 24


def taught_batch(episodes: Episodes, examples: Sequence[Example], draws: Floats) -> Batch:
    """For boards that have just begun. The teacher places the largest fragment first."""
    boards, slots = np.arange(len(draws)), episodes.source.num_fragments
    placements = np.zeros((len(draws), slots, 4))
    for row, example in zip(placements, examples, strict=True):
        assert example.placements is not None
        row[: len(example.placements)] = example.placements
    views, actions = episodes.views(slice(None)), _nearest_actions(episodes, placements)
    present = views["available"] != 0
    actions = actions[..., : episodes.action_length] * present[..., None]
    pictures = (board.reshape(slots, -1) for board in views["fragments"])
    inked = np.array([[np.count_nonzero(each) for each in row] for row in pictures])
    order = np.argsort(np.where(present, -inked, 1), axis=1, kind="stable")
    played = (draws[:, -1] * 2**_USED_BITS % 1 * present.sum(1)).astype(int)
    for step in range(played.max()):
        episodes.step_only(actions[boards, order[:, step]], step < played)
    obs = episodes.observation(slice(None))
    return {**obs, "action": actions[boards, order[boards, played]], "actions": actions}


def _nearest_actions(episodes: Episodes, placements: Floats) -> Ints:
    x, y, degrees, flip = np.moveaxis(placements, -1, 0)
    side, rotations = episodes.source.resolution, episodes.source.rotations
    row, column = np.rint([(0.5 - y) * side, (0.5 + x) * side]).clip(0, side - 1)
    orientation = np.rint(degrees / 360 * rotations) % rotations + rotations * flip
    fragment = np.broadcast_to(np.arange(x.shape[1]), x.shape)
    return np.stack([fragment, row, column, orientation], axis=-1).astype(np.int64)
