"""Making the best join again and again. After each, only candidates near it are weighed anew."""

import math
from typing import NamedTuple

import numpy as np

from shape_assembly_env.arrays import Array, Flags, Floats, Ints
from shape_assembly_env.compiling import tight_kernel

from . import tuning
from .joining import IMPOSSIBLE, Workspace, are_rivals, try_join
from .motions import Motion, squared
from .noise import Noise
from .outlines import Outlines
from .table import Table, list_near, merge

# Joins that are weighed between two readings of the clock.
_AT_ONCE = 4000
# The places in `Queue.counts`.
_WAITING, _SEAMS, _JOINS = range(3)


class Options(NamedTuple):
    """The joins that could be made."""

    candidates: Array  # of CANDIDATE
    listed: Ints  # each body's candidates, body after body,
    starts: Ints  # (bodies + 1,) and where each body's begin
    evidence: Floats  # of all the seams that each would make,
    stale: Flags  # unless something has changed since


class Prices(NamedTuple):
    """What is taken off a join's evidence to give its gain."""

    handicaps: Floats  # for each candidate
    usual: float
    to_main: float  # for a join with the group of the body `main`
    main: int
    cost: float  # a join leads by no more than its evidence is above this


class Queue(NamedTuple):
    gains: Floats  # of each candidate
    tree: Floats  # a tournament: each node has the greater gain of its two children
    waiting: Ints  # a stack of the stale candidates
    shortlist: Ints
    seams: Array  # of SEAM: those made so far, and room for more
    counts: Ints


class Pause(NamedTuple):
    is_over: bool
    fits: int  # the joins that were weighed
    seams: int  # the number of `Queue.seams`,
    loose: int  # and how many of the last closed a loop, and should be relaxed


def options_of(candidates: Array, stale: Flags, bodies: int) -> Options:
    ends = np.concatenate([candidates["first"], candidates["second"]])
    starts = np.append(0, np.bincount(ends, minlength=bodies).cumsum())
    listed = ends.argsort(kind="stable") % max(1, len(candidates))
    return Options(candidates, listed, starts, candidates["evidence"].copy(), stale)


def queue_of(table: Table, options: Options, prices: Prices, seams: Array) -> Queue:
    """For options of which none is stale."""
    count, room = len(options.candidates), tuning.NEAR_PAIRS_EACH * len(table.group)
    ledger = np.empty(len(seams) + room, seams.dtype)
    ledger[: len(seams)] = seams
    counts = np.array([0, len(seams), seams["join"].max(initial=0)])
    tree, shortlist = np.zeros(2 << count.bit_length()), np.empty(tuning.SHORTLIST, np.int64)
    queue = Queue(np.empty(count), tree, np.empty(count, np.int64), shortlist, ledger, counts)
    _rank_all(table, options, prices, queue)
    return queue


@tight_kernel
def make_joins(
    outlines: Outlines,
    noise: Noise,
    table: Table,
    options: Options,
    prices: Prices,
    queue: Queue,
    work: Workspace,
) -> Pause:
    """Until none gains anything, one must be relaxed, or it is time to read the clock."""
    fits, counts = 0, queue.counts
    while fits < _AT_ONCE:
        is_weighing = counts[_WAITING] > 0
        if is_weighing:
            counts[_WAITING] -= 1
            index, lead = queue.waiting[counts[_WAITING]], 0.0
        elif queue.tree[1] > 0:
            index, lead = _best_join(outlines, table, options, queue)
        else:
            return Pause(True, fits, counts[_SEAMS], 0)
        candidate, expected = options.candidates[index], options.evidence[index]
        evidence, moving, motion, made = try_join(outlines, noise, table, candidate, work)
        fits += evidence > IMPOSSIBLE
        has_room = counts[_SEAMS] + made <= len(queue.seams)
        options.evidence[index], options.stale[index] = evidence if has_room else IMPOSSIBLE, False
        _rank(table, options, prices, queue, index)
        # Something far away may have changed it since it was weighed.
        if is_weighing or options.evidence[index] <= expected - tuning.LEAST_PROGRESS:
            continue
        _record(table, queue, work.seams[:made], min(lead, evidence - prices.cost))
        fixed = table.group[candidate["first"]] + table.group[candidate["second"]] - moving
        _join(outlines, table, options, queue, (moving, fixed), motion, made, work.near)
        if made > 1 and not outlines.tiles.pitch:
            return Pause(False, fits, counts[_SEAMS], made)
    return Pause(False, fits, counts[_SEAMS], 0)


@tight_kernel
def mark_around(outlines: Outlines, table: Table, bodies: Ints, near: Ints, marks: Flags) -> None:
    for body in bodies:
        for other in near[: _list_around(outlines, table, body, near)]:
            marks[other] = True


@tight_kernel
def _list_around(outlines: Outlines, table: Table, body: int, near: Ints) -> int:
    """The bodies of its group that one new neighbour could touch together with this fragment."""
    if body == outlines.target:
        return 0
    count, place = 0, table.poses[body, 0]
    for i in range(list_near(table, table.group[body], place, near)):
        other = near[i]
        reach = outlines.bodies[body]["radius"] + outlines.bodies[other]["radius"]
        if other == outlines.target or squared(place - table.poses[other, 0]) < reach * reach:
            near[count], count = other, count + 1
    return count


@tight_kernel
def _best_join(
    outlines: Outlines, table: Table, options: Options, queue: Queue
) -> tuple[int, float]:
    """Of the strongest few, the join to make next, and its lead over its best rival."""
    best, best_lead, best_priority, taken = 0, 0.0, -math.inf, 0
    gains, candidates = queue.gains, options.candidates
    while taken < len(queue.shortlist) and queue.tree[1] > 0:
        if (1 + tuning.GAIN_SHARE) * queue.tree[1] <= best_priority:
            break
        index, rival = _strongest(queue.tree), 0.0
        queue.shortlist[taken], taken = index, taken + 1
        _set_leaf(queue.tree, index, 0.0)
        for body in (candidates[index]["first"], candidates[index]["second"]):
            for other in options.listed[options.starts[body] : options.starts[body + 1]]:
                if gains[other] > rival and are_rivals(
                    outlines, table, candidates[index], candidates[other], body
                ):
                    rival = gains[other]
        lead = gains[index] - rival
        if lead + tuning.GAIN_SHARE * gains[index] > best_priority:
            best, best_lead, best_priority = index, lead, lead + tuning.GAIN_SHARE * gains[index]
    for index in queue.shortlist[:taken]:
        _set_leaf(queue.tree, index, gains[index])
    return best, best_lead


@tight_kernel
def _record(table: Table, queue: Queue, seams: Array, lead: float) -> None:
    queue.counts[_JOINS] += 1
    for index in range(len(seams)):
        seam = seams[index]
        seam["join"], seam["lead"] = queue.counts[_JOINS], lead
        table.used[seam["first"]] |= seam["first_sectors"]
        table.used[seam["second"]] |= seam["second_sectors"]
        queue.seams[queue.counts[_SEAMS]] = seam
        queue.counts[_SEAMS] += 1


@tight_kernel
def _join(
    outlines: Outlines,
    table: Table,
    options: Options,
    queue: Queue,
    groups: tuple[int, int],
    motion: Motion,
    made: int,
    near: Ints,
) -> None:
    """Merge the groups, and let all the candidates that this may change wait to be weighed."""
    moving, fixed = groups
    movers = table.sizes[moving]
    merge(table, moving, fixed, motion)
    is_small, body = table.sizes[fixed] <= tuning.SMALL_GROUP, table.heads[fixed]
    only_mover = body if movers == 1 and not is_small else -1
    for _ in range(table.sizes[fixed] if is_small else movers):
        if body != outlines.target:
            _outdate(options, queue, body)
        body = table.following[body]
    for seam in queue.seams[queue.counts[_SEAMS] - made : queue.counts[_SEAMS]]:
        for end in (seam["first"], seam["second"]):
            for other in near[: _list_around(outlines, table, end, near)]:
                if other != outlines.target:
                    _outdate(options, queue, other)
    if outlines.target >= 0 and table.group[outlines.target] == fixed:
        _outdate_on_target(outlines, table, options, queue, only_mover)


@tight_kernel
def _outdate(options: Options, queue: Queue, body: int) -> None:
    for index in options.listed[options.starts[body] : options.starts[body + 1]]:
        _let_wait(options, queue, index)


@tight_kernel
def _outdate_on_target(
    outlines: Outlines, table: Table, options: Options, queue: Queue, mover: int
) -> None:
    """If only one `mover` came, the single fragments that would land far from it are spared."""
    target = outlines.target
    for index in options.listed[options.starts[target] : options.starts[target + 1]]:
        candidate = options.candidates[index]
        is_single = mover >= 0 and table.sizes[table.group[candidate["first"]]] == 1
        if not is_single or squared(candidate["motion"][0] - table.poses[mover, 0]) < table.cell**2:
            _let_wait(options, queue, index)


@tight_kernel
def _let_wait(options: Options, queue: Queue, index: int) -> None:
    if options.evidence[index] > IMPOSSIBLE and not options.stale[index]:
        options.stale[index], queue.waiting[queue.counts[_WAITING]] = True, index
        queue.counts[_WAITING] += 1


@tight_kernel
def _rank_all(table: Table, options: Options, prices: Prices, queue: Queue) -> None:
    for index in range(len(queue.gains)):
        _rank(table, options, prices, queue, index)


@tight_kernel
def _rank(table: Table, options: Options, prices: Prices, queue: Queue, index: int) -> None:
    candidate, main = options.candidates[index], table.group[prices.main]
    to_main = main in (table.group[candidate["first"]], table.group[candidate["second"]])
    price = prices.handicaps[index] + (prices.to_main if to_main else prices.usual)
    queue.gains[index] = options.evidence[index] - price
    _set_leaf(queue.tree, index, max(queue.gains[index], 0.0))


@tight_kernel
def _set_leaf(tree: Floats, index: int, gain: float) -> None:
    node = len(tree) // 2 + index
    while node and tree[node] != gain:
        tree[node] = gain
        gain, node = max(gain, tree[node ^ 1]), node // 2


@tight_kernel
def _strongest(tree: Floats) -> int:
    node = 1
    while node < len(tree) // 2:
        node = 2 * node + (tree[2 * node + 1] > tree[2 * node])
    return node - len(tree) // 2
