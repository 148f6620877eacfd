"""What joining two groups by a candidate would gain, and which join to make next."""

import math
from typing import NamedTuple

import numpy as np

from shape_assembly_env.arrays import Array, Floats, Ints, Record
from shape_assembly_env.compiling import kernel, tight_kernel

from . import tuning
from .candidates import count_bits
from .contact import are_apart, collides, contact_of
from .motions import Motion, chained, dot, load, moved, squared, store, turned, undone
from .noise import Noise
from .outlines import Outlines
from .settling import add_pull, clear, stepped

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
        ("join", np.int64),  # the number of the join that made it; 0 if it was found later
        ("lead", float),  # of that join, over its best rival
    ]
)


class Table(NamedTuple):
    """Where the bodies lie. Each group has a frame of its own."""

    group: Ints  # (bodies,) named after one of its members
    poses: Array  # (bodies, 3)
    used: Ints  # (bodies,) the sectors that lie on seams
    members: Ints  # (bodies,) sorted by group
    starts: Ints  # (bodies + 1,) of each group in `members`


class Workspace(NamedTuple):
    pairs: Ints  # (room, 2) bodies of the moving and of the fixed group that come near each other
    seams: Array  # (room,) of SEAM
    equations: Floats  # (3, 4)


def new_workspace(bodies: int) -> Workspace:
    room = tuning.NEAR_PAIRS_EACH * bodies
    return Workspace(np.empty((room, 2), np.int64), np.empty(room, SEAM), np.empty((3, 4)))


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
    moving, fixed, motion = table.group[first], table.group[second], _motion_of(table, candidate)
    taken = _shares(candidate["first_sectors"], table.used[first])
    taken |= _shares(candidate["second_sectors"], table.used[second])
    # A loose sliver may belong inside what seems to be a seam already.
    for body in (first, second):
        is_loose = table.starts[table.group[body] + 1] - table.starts[table.group[body]] == 1
        taken &= not (is_loose and outlines.bodies[body]["width"] < tuning.SLIVER * noise.tolerance)
    if moving == fixed or taken:
        return IMPOSSIBLE, moving, motion, 0
    anchor = moved(load(table.poses[second]), candidate["middle"])
    if _stays(outlines, table, moving, fixed):
        moving, fixed, motion = fixed, moving, undone(motion)
        anchor = moved(motion, anchor)
    pairs = _near_pairs(outlines, noise, table, (moving, fixed), motion, anchor, work.pairs)
    if pairs < 0:
        return IMPOSSIBLE, moving, motion, 0
    if pairs > 1:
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
    seam["first_sectors"] = contact.first_sectors * touches
    seam["second_sectors"] = contact.second_sectors * touches
    return bool(touches or seam["evidence"] < 0)


@kernel
def best_join(
    outlines: Outlines,
    table: Table,
    candidates: Array,
    of_body: tuple[Ints, Ints],
    gains: Floats,
    shortlist: Ints,
) -> tuple[int, float]:
    """Of a shortlist, strongest first, the join to make next, and its lead over its best rival.

    `of_body` has each body's candidates, and where each body's begin.
    """
    best, best_lead, best_priority = shortlist[0], 0.0, -math.inf
    listed, starts = of_body
    for index in shortlist:
        if (1 + tuning.GAIN_SHARE) * gains[index] <= best_priority:
            break
        candidate, rival = candidates[index], 0.0
        for body in (candidate["first"], candidate["second"]):
            for other in listed[starts[body] : starts[body + 1]]:
                if gains[other] > rival and _are_rivals(
                    outlines, table, candidate, candidates[other], body
                ):
                    rival = gains[other]
        lead = gains[index] - rival
        if lead + tuning.GAIN_SHARE * gains[index] > best_priority:
            best, best_lead, best_priority = index, lead, lead + tuning.GAIN_SHARE * gains[index]
    return best, best_lead


@tight_kernel
def move_group(table: Table, group: int, motion: Motion) -> None:
    for body in table.members[table.starts[group] : table.starts[group + 1]]:
        store(chained(load(table.poses[body]), motion), table.poses[body])


@tight_kernel
def _evidence_of(seams: Array, noise: Noise) -> float:
    """Any two straight sides can be laid together, so a line counts once, for all its seams."""
    evidence, most = 0.0, 2 * math.log(1 + tuning.MOST_CHANCE / noise.tolerance)
    for i in range(len(seams)):
        counted = 0.0
        for j in range(i):
            if dot(seams[i]["normal"], seams[j]["normal"]) > tuning.SAME_LINE:
                counted += seams[j]["on_line"]
        on_line = seams[i]["on_line"]
        evidence += seams[i]["evidence"] - on_line + min(on_line, max(0.0, most - counted))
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
    starts = table.starts
    return bool(starts[group + 1] - starts[group] > starts[other + 1] - starts[other])


@tight_kernel
def _near_pairs(
    outlines: Outlines,
    noise: Noise,
    table: Table,
    groups: tuple[int, int],
    motion: Motion,
    anchor: complex,
    pairs: Ints,
) -> int:
    """List the bodies that would come near each other. -1 if any would collide."""
    count, bodies, members, starts = 0, outlines.bodies, table.members, table.starts
    for own in members[starts[groups[0]] : starts[groups[0] + 1]]:
        pose = chained(load(table.poses[own]), motion)
        # An error in the candidate's angle grows with the distance from it.
        error = 2 * noise.tolerance * (1 + abs(pose[0] - anchor))
        depth, margin = tuning.FATAL_DEPTH + error, abs(noise.gap) + 2 * error
        for other in members[starts[groups[1]] : starts[groups[1] + 1]]:
            reach = bodies[own]["radius"] + bodies[other]["radius"] + max(0.0, noise.gap)
            if other == outlines.target or squared(pose[0] - table.poses[other, 0]) < reach * reach:
                between = chained(pose, undone(load(table.poses[other])))
                if other != outlines.target and are_apart(
                    bodies[own], bodies[other], between, margin
                ):
                    continue
                if count == len(pairs) or collides(outlines, own, other, between, depth):
                    return -1
                pairs[count, 0], pairs[count, 1] = own, other
                count += 1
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
def _are_rivals(outlines: Outlines, table: Table, own: Record, other: Record, body: int) -> bool:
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
