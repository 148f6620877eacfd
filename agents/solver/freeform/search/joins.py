"""The score of a join: the evidence of all the seams that it would make between two groups."""

import math
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Floats, Ints, Record
from shape_assembly_env.internal.compiling import tight_kernel

from ...transforms import IDENTITY, Transform, apply, compose, dot, invert, load, rotate, squared
from ..geometry.icp import REACH_FACTOR, add_contact, take_step
from ..geometry.outlines import are_apart, collide
from ..geometry.rings import MOST_RANDOM_MISS, count_sectors
from ..scoring.contact import Model, contact_of

IMPOSSIBLE = -np.inf
JOIN_REACH = 6.0  # ICP draws a join together from so many tolerances away,
_JOIN_STEPS = 4  # in at most so many steps.
_PAIRS_EACH = 40  # There is room for so many near neighbours of each body.
_LEAST_CONTACT = 0.06  # Two bodies share a seam if this share of the smaller one's size touches.
_SAME_LINE = 0.985  # Two straight seams lie on one line if the cosine of their normals is this.
_SLIVER = 6  # A fragment so many tolerances wide could lie unnoticed in another two's seam.
SEAM = np.dtype(
    [
        ("first", np.int64),  # the lower of the two bodies
        ("second", np.int64),
        ("evidence", float),
        ("length", float),  # 0 where they only overlap or nearly touch
        ("first_sectors", np.int64),
        ("second_sectors", np.int64),
        ("on_line", float),  # as in `Contact`
        ("normal", complex),
    ]
)


class Groups(NamedTuple):
    """Where the bodies lie. Each group has a frame of its own."""

    label: Ints  # (bodies,) each one's group: a number below that of the bodies
    poses: Array  # (bodies, 3)
    used: Ints  # (bodies,) the sectors that lie on seams
    sizes: Ints  # (bodies,) of each group
    target: int  # its body, or -1


class Workspace(NamedTuple):
    pairs: Ints  # (room, 2) bodies of the moving and of the fixed group that come near each other
    seams: Array  # (room,) of SEAM
    equations: Floats  # (3, 4)
    members: Ints  # (bodies,) those of the fixed group


def new_workspace(bodies: int) -> Workspace:
    pairs, members = np.empty((_PAIRS_EACH * bodies, 2), np.int64), np.empty(bodies, np.int64)
    return Workspace(pairs, np.empty(len(pairs), SEAM), np.empty((3, 4)), members)


def pairs_of(seams: Array) -> Ints:
    """(S, 2) their bodies."""
    return np.column_stack([seams["first"], seams["second"]])


def touching(pairs: Array, bodies: Flags) -> Flags:
    """Which of these seams or candidates have one of the bodies."""
    return np.asarray(bodies[pairs["first"]] | bodies[pairs["second"]])


@tight_kernel
def score_joins(
    model: Model, groups: Groups, candidates: Array, chosen: Ints, scores: Floats, work: Workspace
) -> None:
    for index in chosen:
        scores[index] = try_join(model, groups, candidates[index], work)[0]


@tight_kernel
def try_join(
    model: Model, groups: Groups, candidate: Record, work: Workspace
) -> tuple[float, int, Transform, int]:
    """The join's score, the group that moves, its transform, and the number of `work.seams`."""
    first, second, poses = candidate["first"], candidate["second"], groups.poses
    moving, fixed = groups.label[first], groups.label[second]
    taken = _overlap(candidate["first_sectors"], groups.used[first])
    taken |= _overlap(candidate["second_sectors"], groups.used[second])
    for body in (first, second):  # A loose sliver may belong inside what seems a seam already.
        is_sliver = model.outlines.bodies[body]["width"] < _SLIVER * model.noise.tolerance
        taken &= not (is_sliver and groups.sizes[groups.label[body]] == 1)
    if moving == fixed or taken:
        return IMPOSSIBLE, moving, IDENTITY, 0
    move, anchor = _move_of(groups, candidate), apply(load(poses[second]), candidate["middle"])
    if _stays(groups, moving, fixed):
        moving, fixed, move = fixed, moving, invert(move)
        anchor = apply(move, anchor)
    pairs = _near_pairs(model, groups, moving, fixed, move, anchor, work)
    if pairs < 0:
        return IMPOSSIBLE, moving, move, 0
    if pairs > 1:
        move = _align_group(model, poses, move, anchor, work.pairs[:pairs], work.equations)
    count = 0
    for pair in range(pairs):
        own, other, seam = work.pairs[pair, 0], work.pairs[pair, 1], work.seams[count]
        between = compose(compose(load(poses[own]), move), invert(load(poses[other])))
        count += _measure_seam(model, own, other, between, seam)
        if seam["length"] and _is_forbidden(model.apart, seam):
            return IMPOSSIBLE, moving, move, 0
        if own < other:  # From the second body's frame to the fixed group's.
            seam["normal"] = rotate(load(poses[other]), seam["normal"])
        else:
            seam["normal"] = -rotate(move, rotate(load(poses[own]), seam["normal"]))
    return _total_evidence(work.seams[:count], model.noise.tolerance), moving, move, count


@tight_kernel
def measure_seams(model: Model, poses: Array, seams: Array) -> None:
    """Score them again, as their bodies now lie."""
    for index in range(len(seams)):
        seam = seams[index]
        first, second, length = seam["first"], seam["second"], seam["length"]
        between = compose(load(poses[first]), invert(load(poses[second])))
        _measure_seam(model, first, second, between, seam)
        if seam["length"] == 0:  # It still holds its group together, with no evidence.
            seam["length"] = length


@tight_kernel
def _measure_seam(model: Model, own: int, other: int, between: Transform, seam: Record) -> bool:
    """Fill in the seam of two bodies, and say whether they touch, overlap or nearly touch."""
    first, second, bodies = min(own, other), max(own, other), model.outlines.bodies
    contact = contact_of(model, first, second, between if own < other else invert(between))
    touches = contact.length > _LEAST_CONTACT * min(bodies[first]["size"], bodies[second]["size"])
    seam["first"], seam["second"], seam["normal"] = first, second, contact.normal
    seam["evidence"] = contact.evidence if touches else min(contact.evidence, 0.0)
    seam["length"], seam["on_line"] = contact.length * touches, contact.on_line * touches
    seam["first_sectors"] = contact.first_sectors * touches
    seam["second_sectors"] = contact.second_sectors * touches
    return bool(touches or seam["evidence"] < 0)


@tight_kernel
def _is_forbidden(apart: Ints, seam: Record) -> bool:
    for pair in range(len(apart)):
        if apart[pair, 0] == seam["first"] and apart[pair, 1] == seam["second"]:
            return True
    return False


@tight_kernel
def _total_evidence(seams: Array, tolerance: float) -> float:
    """Any two straight sides can be laid together, so a line counts once, for all its seams."""
    evidence, most = 0.0, 2 * math.log(1 + MOST_RANDOM_MISS / tolerance)
    for i in range(len(seams)):
        on_line, counted = seams[i]["on_line"], 0.0
        for j in range(i if on_line else 0):
            if dot(seams[i]["normal"], seams[j]["normal"]) > _SAME_LINE:
                counted += seams[j]["on_line"]
        evidence += seams[i]["evidence"] - on_line + min(on_line, max(0.0, most - counted))
    return evidence


@tight_kernel
def _move_of(groups: Groups, candidate: Record) -> Transform:
    """From the frame of the first body's group to that of the second's."""
    first, second = load(groups.poses[candidate["first"]]), load(groups.poses[candidate["second"]])
    return compose(compose(invert(first), load(candidate["transform"])), second)


@tight_kernel
def _overlap(sectors: int, others: int) -> bool:
    """Whether a good part of the sectors are among the others. Seams may meet in one."""
    return 3 * count_sectors(sectors & others) > count_sectors(sectors) + 3


@tight_kernel
def _stays(groups: Groups, group: int, other: int) -> bool:
    """The target never moves, and otherwise the larger group does not."""
    if groups.target >= 0 and groups.label[groups.target] in (group, other):
        return bool(groups.label[groups.target] == group)
    return bool(groups.sizes[group] > groups.sizes[other])


@tight_kernel
def _near_pairs(
    model: Model,
    groups: Groups,
    moving: int,
    fixed: int,
    move: Transform,
    anchor: complex,
    work: Workspace,
) -> int:
    """List in `work.pairs` the bodies that would come near each other. -1 if any would collide."""
    count, members, bodies, noise = 0, 0, model.outlines.bodies, model.noise
    for body in range(len(bodies)):
        work.members[members] = body
        members += groups.label[body] == fixed
    for own in range(len(bodies)):
        if groups.label[own] != moving:
            continue
        pose = compose(load(groups.poses[own]), move)
        # An error in the candidate's angle grows with the distance from it.
        error = 2 * noise.tolerance * (1 + math.sqrt(squared(pose[0] - anchor)))
        margin = abs(noise.gap) + 2 * error
        for other in work.members[:members]:
            reach = bodies[own]["radius"] + bodies[other]["radius"] + max(0.0, noise.gap)
            is_fragment = other != groups.target
            if is_fragment and squared(pose[0] - groups.poses[other, 0]) >= reach * reach:
                continue
            between = compose(pose, invert(load(groups.poses[other])))
            if is_fragment and are_apart(bodies[own], bodies[other], between, margin):
                continue
            if count == len(work.pairs) or collide(model.outlines, own, other, between, error):
                return -1
            work.pairs[count, 0], work.pairs[count, 1] = own, other
            count += 1
    return count


@tight_kernel
def _align_group(
    model: Model, poses: Array, move: Transform, anchor: complex, pairs: Ints, equations: Floats
) -> Transform:
    """The group's move, once ICP has drawn it to all its neighbours."""
    outlines, noise = model.outlines, model.noise
    reach = JOIN_REACH * noise.tolerance
    for _ in range(_JOIN_STEPS):
        equations[:] = 0
        for pair in range(len(pairs)):
            own, other = pairs[pair, 0], pairs[pair, 1]
            both = compose(load(poses[own]), move), load(poses[other])
            add_contact(outlines, noise, (own, other), both, anchor, reach, 2, equations)
        move, distance = take_step(move, anchor, equations, outlines.turn_step == 0)
        if distance < noise.tolerance / 4:
            break
        reach = max(2 * noise.tolerance, reach * REACH_FACTOR)
    return move
