"""What joining two groups by a candidate would gain."""

import math
from typing import NamedTuple

import numpy as np

from shape_assembly_env.arrays import Array, Floats, Ints, Record
from shape_assembly_env.compiling import tight_kernel

from . import tuning
from .candidates import count_bits
from .contact import are_apart, collides, contact_of, is_featureless
from .corrections import told
from .motions import STILL, Motion, chained, dot, load, moved, squared, turned, undone
from .noise import Noise
from .outlines import Outlines
from .rings import SECTORS
from .settling import add_pull, clear, stepped
from .sides import Tiles, fits_frame
from .table import Table, boxed, list_near

IMPOSSIBLE = -np.inf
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
        ("told", float),  # what a person's correction adds to its evidence
        ("repeated", float),  # what twins reach too, which is left out of its evidence
        ("join", np.int64),  # the number of the join that made it; 0 if it was found later
        ("lead", float),  # of that join, over its best rival
    ]
)


class Workspace(NamedTuple):
    pairs: Ints  # (room, 2) bodies of the moving and of the fixed group that come near each other
    seams: Array  # (room,) of SEAM
    equations: Floats  # (3, 4)
    near: Ints  # (bodies,)


def new_workspace(bodies: int) -> Workspace:
    room = tuning.NEAR_PAIRS_EACH * bodies
    pairs, near = np.empty((room, 2), np.int64), np.empty(bodies, np.int64)
    return Workspace(pairs, np.empty(room, SEAM), np.empty((3, 4)), near)


@tight_kernel
def weigh_joins(
    outlines: Outlines,
    noise: Noise,
    table: Table,
    candidates: Array,
    chosen: Ints,
    evidence: Floats,
    work: Workspace,
) -> None:
    """Write the evidence of all the seams that each chosen candidate would make."""
    for index in chosen:
        evidence[index] = try_join(outlines, noise, table, candidates[index], work)[0]


@tight_kernel
def try_join(
    outlines: Outlines, noise: Noise, table: Table, candidate: Record, work: Workspace
) -> tuple[float, int, Motion, int]:
    """The join's evidence, the group that moves, its motion, and the number of `work.seams`."""
    first, second = candidate["first"], candidate["second"]
    moving, fixed = table.group[first], table.group[second]
    taken = _shares(candidate["first_sectors"], table.used[first])
    taken |= _shares(candidate["second_sectors"], table.used[second])
    # A loose sliver may belong inside what seems to be a seam already.
    for body in (first, second):
        is_loose = table.sizes[table.group[body]] == 1
        taken &= not (is_loose and outlines.bodies[body]["width"] < tuning.SLIVER * noise.tolerance)
    if moving == fixed or taken:
        return IMPOSSIBLE, moving, STILL, 0
    motion = _motion_of(table, candidate)
    anchor = moved(load(table.poses[second]), candidate["middle"])
    if _stays(outlines, table, moving, fixed):
        moving, fixed, motion = fixed, moving, undone(motion)
        anchor = moved(motion, anchor)
    if outlines.tiles.pitch and _is_past_frame(outlines.tiles, table, moving, fixed, motion):
        return IMPOSSIBLE, moving, motion, 0
    pairs = _near_pairs(outlines, noise, table, (moving, fixed), motion, anchor, work)
    if pairs < 0:
        return IMPOSSIBLE, moving, motion, 0
    if pairs > 1 and not outlines.tiles.pitch:
        motion = _settled(
            outlines, noise, table, motion, anchor, work.pairs[:pairs], work.equations
        )
    count = 0
    for pair in range(pairs):
        own, other = work.pairs[pair, 0], work.pairs[pair, 1]
        between = chained(chained(load(table.poses[own]), motion), undone(load(table.poses[other])))
        seam = work.seams[count]
        count += measure_seam(outlines, noise, own, other, between, seam)
        if own < other:  # From the second body's frame to the fixed group's.
            seam["normal"] = turned(load(table.poses[other]), seam["normal"])
        else:
            seam["normal"] = -turned(motion, turned(load(table.poses[own]), seam["normal"]))
    return _evidence_of(work.seams[:count], noise), moving, motion, count


@tight_kernel
def measure_seam(
    outlines: Outlines, noise: Noise, own: int, other: int, between: Motion, seam: Record
) -> bool:
    """Fill in the seam of two bodies, and say whether they touch, overlap or nearly touch."""
    first, second = min(own, other), max(own, other)
    contact = contact_of(
        outlines, noise, first, second, between if own < other else undone(between)
    )
    least = tuning.LEAST_CONTACT * min(
        outlines.bodies[first]["size"], outlines.bodies[second]["size"]
    )
    touches = contact.length > least
    seam["first"], seam["second"] = first, second
    seam["evidence"] = contact.evidence if touches else min(contact.evidence, 0.0)
    seam["length"], seam["on_line"] = contact.length * touches, contact.on_line * touches
    seam["normal"] = contact.normal
    seam["told"] = told(outlines.corrections, first, second) if touches else 0.0
    seam["first_sectors"] = contact.first_sectors * touches
    seam["second_sectors"] = contact.second_sectors * touches
    seam["repeated"] = _repeated(outlines, seam)
    seam["evidence"] -= seam["repeated"]
    return bool(touches or seam["evidence"] < 0)


@tight_kernel
def _repeated(outlines: Outlines, seam: Record) -> float:
    if not len(outlines.repeated) or seam["second"] == outlines.target:
        return 0.0
    if is_featureless(seam["length"], seam["normal"]):
        return 0.0
    both = 0.0
    for sector in range(SECTORS):
        both += outlines.repeated[seam["first"], sector] * (seam["first_sectors"] >> sector & 1)
        both += outlines.repeated[seam["second"], sector] * (seam["second_sectors"] >> sector & 1)
    sectors = count_bits(seam["first_sectors"]) + count_bits(seam["second_sectors"])
    length, rivals = seam["length"], seam["length"] * both / max(sectors, 1)
    most = max(0.0, seam["evidence"]) - tuning.TWIN_FLOOR * length
    return float(min(rivals - tuning.TWIN_LEAD * length, most))


@tight_kernel
def _evidence_of(seams: Array, noise: Noise) -> float:
    """Any two straight sides can be laid together, so a line counts once, for all its seams."""
    evidence, most = 0.0, 2 * math.log(1 + tuning.MOST_CHANCE / noise.tolerance)
    for i in range(len(seams)):
        counted = 0.0
        for j in range(i if seams[i]["on_line"] else 0):
            if dot(seams[i]["normal"], seams[j]["normal"]) > tuning.SAME_LINE:
                counted += seams[j]["on_line"]
        on_line = seams[i]["on_line"]
        evidence += seams[i]["evidence"] - on_line + min(on_line, max(0.0, most - counted))
        evidence += seams[i]["told"]
    return evidence


@tight_kernel
def _motion_of(table: Table, candidate: Record) -> Motion:
    """From the frame of the first body's group to that of the second's."""
    to_second = chained(undone(load(table.poses[candidate["first"]])), load(candidate["motion"]))
    return chained(to_second, load(table.poses[candidate["second"]]))


@tight_kernel
def _shares(sectors: int, others: int) -> bool:
    """Whether a good part of the sectors are among the others. Seams may meet in one."""
    return 3 * count_bits(sectors & others) > count_bits(sectors) + 3


@tight_kernel
def _stays(outlines: Outlines, table: Table, group: int, other: int) -> bool:
    """The target never moves, and otherwise the larger group does not."""
    if outlines.target >= 0 and table.group[outlines.target] in (group, other):
        return bool(table.group[outlines.target] == group)
    return bool(table.sizes[group] > table.sizes[other])


@tight_kernel
def _is_past_frame(tiles: Tiles, table: Table, moving: int, fixed: int, motion: Motion) -> bool:
    """Whether the two groups of tiles would make one that no place in the frame can hold."""
    low, high = table.extents[fixed, 0], table.extents[fixed, 1]
    for corner in range(2):
        low, high = boxed(low, high, moved(motion, table.extents[moving, corner]))
    return not fits_frame(tiles, high - low)


@tight_kernel
def _near_pairs(
    outlines: Outlines,
    noise: Noise,
    table: Table,
    groups: tuple[int, int],
    motion: Motion,
    anchor: complex,
    work: Workspace,
) -> int:
    """List in `work.pairs` the bodies that would come near each other. -1 if any would collide."""
    count, bodies, own = 0, outlines.bodies, table.heads[groups[0]]
    while own >= 0:
        pose = chained(load(table.poses[own]), motion)
        # An error in the candidate's angle grows with the distance from it.
        error = 2 * noise.tolerance * (1 + math.sqrt(squared(pose[0] - anchor)))
        depth, margin = tuning.FATAL_DEPTH + error, abs(noise.gap) + 2 * error
        for other in work.near[: list_near(table, groups[1], pose[0], work.near)]:
            reach = bodies[own]["radius"] + bodies[other]["radius"] + max(0.0, noise.gap)
            if other == outlines.target or squared(pose[0] - table.poses[other, 0]) < reach * reach:
                between = chained(pose, undone(load(table.poses[other])))
                if other != outlines.target and are_apart(
                    bodies[own], bodies[other], between, margin
                ):
                    continue
                if count == len(work.pairs) or collides(outlines, own, other, between, depth):
                    return -1
                work.pairs[count, 0], work.pairs[count, 1] = own, other
                count += 1
        own = table.following[own]
    return count


@tight_kernel
def _settled(
    outlines: Outlines,
    noise: Noise,
    table: Table,
    motion: Motion,
    anchor: complex,
    pairs: Ints,
    equations: Floats,
) -> Motion:
    """The group's motion once it is drawn to all its neighbours."""
    reach = tuning.JOIN_REACH * noise.tolerance
    for _ in range(tuning.JOIN_STEPS):
        clear(equations)
        for pair in range(len(pairs)):
            own, other = pairs[pair, 0], pairs[pair, 1]
            poses = chained(load(table.poses[own]), motion), load(table.poses[other])
            add_pull(outlines, noise, (own, other), poses, anchor, reach, 2, equations)
        motion, distance = stepped(motion, anchor, equations, outlines.step == 0)
        if distance < noise.tolerance / 4:
            break
        reach = max(2 * noise.tolerance, reach * tuning.REACH_FACTOR)
    return motion


@tight_kernel
def are_rivals(outlines: Outlines, table: Table, own: Record, other: Record, body: int) -> bool:
    """Whether two candidates want the same stretch of `body`, and are not the same join."""
    if body == outlines.target:
        if abs(own["middle"] - other["middle"]) > tuning.SIGHT:
            return False
    else:
        mine = own["first_sectors"] if own["first"] == body else own["second_sectors"]
        theirs = other["first_sectors"] if other["first"] == body else other["second_sectors"]
        if not (_shares(mine, theirs) or _shares(theirs, mine) or mine == theirs):
            return False
    groups = table.group[own["first"]], table.group[own["second"]]
    other_groups = table.group[other["first"]], table.group[other["second"]]
    motion, other_motion = _motion_of(table, own), _motion_of(table, other)
    if groups == (other_groups[1], other_groups[0]):
        other_motion = undone(other_motion)
    elif groups != other_groups:
        return True
    point = table.poses[own["first"], 0]
    apart = abs(moved(motion, point) - moved(other_motion, point)) + abs(
        motion[1] - other_motion[1]
    )
    return bool(motion[2] != other_motion[2] or apart > tuning.SAME_JOIN)
