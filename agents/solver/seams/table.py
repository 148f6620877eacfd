"""Where the bodies lie, kept so that a join costs no more in a large group than in a small one."""

import math
from typing import NamedTuple

import numpy as np

from shape_assembly_env.arrays import Array, Ints
from shape_assembly_env.compiling import tight_kernel

from .motions import Motion, chained, load, store

# A group of up to this many is quicker to list than to look up.
_FEW = 16
# Bodies move a little as they settle.
_MARGIN = 0.1


class Table(NamedTuple):
    """Each group has a frame of its own. A spatial hash finds its members near any point."""

    group: Ints  # (bodies,) named by a number below that of the bodies
    poses: Array  # (bodies, 3)
    used: Ints  # (bodies,) the sectors that lie on seams
    sizes: Ints  # (bodies,) of each group
    extents: Array  # (bodies, 2) complex: the corners of the box around each group's origins
    heads: Ints  # (bodies,) each group's first member,
    following: Ints  # (bodies,) and each body's next, or -1
    buckets: Ints  # the hash: each bucket's first body,
    chain: Ints  # (bodies,) each body's next, or -1,
    keys: Ints  # (bodies,) and what each is filed under
    cell: float  # bodies that touch lie in neighbouring cells
    target: int  # its body, which is near everything in its group; or -1


def table_of(group: Ints, poses: Array, used: Ints, reach: float, target: int) -> Table:
    """Fragments are out of touch if their origins are more than `reach` apart."""
    count = len(group)
    heads, following, chain, keys = np.full((4, count), -1)
    buckets = np.full(2 ** (4 * count).bit_length(), -1)
    sizes, extents = np.zeros(count, np.int64), np.zeros((count, 2), complex)
    lists = heads, following, buckets, chain, keys
    table = Table(group.copy(), poses, used, sizes, extents, *lists, reach + _MARGIN, target)
    _enter_all(table)
    return table


@tight_kernel
def merge(table: Table, moving: int, fixed: int, motion: Motion) -> None:
    """Move one group into another. Its members come first among that one's."""
    body = table.heads[moving]
    while body >= 0:
        after = table.following[body]
        _unfile(table, body)
        store(chained(load(table.poses[body]), motion), table.poses[body])
        table.group[body] = fixed
        _enter(table, body)
        body = after
    table.heads[moving], table.sizes[moving] = -1, 0


@tight_kernel
def refile(table: Table, bodies: Ints) -> None:
    """After they have moved."""
    for body in bodies:
        _unfile(table, body)
        _file(table, body)


@tight_kernel
def list_near(table: Table, group: int, point: complex, found: Ints) -> int:
    """List the group's members within a cell of the point, and some more. Returns their number."""
    count = 0
    if table.sizes[group] <= _FEW:
        body = table.heads[group]
        while body >= 0:
            found[count], count, body = body, count + 1, table.following[body]
        return count
    for across in range(-1, 2):
        for up in range(-1, 2):
            key = _key(table, group, point, across, up)
            body = table.buckets[_bucket(table, key)]
            while body >= 0:
                if table.keys[body] == key and body != table.target:
                    found[count], count = body, count + 1
                body = table.chain[body]
    if table.target >= 0 and table.group[table.target] == group:
        found[count], count = table.target, count + 1
    return count


@tight_kernel
def boxed(low: complex, high: complex, point: complex) -> tuple[complex, complex]:
    """The corners of a box, grown to hold the point."""
    return (
        complex(min(low.real, point.real), min(low.imag, point.imag)),
        complex(max(high.real, point.real), max(high.imag, point.imag)),
    )


@tight_kernel
def _enter_all(table: Table) -> None:
    for body in range(len(table.group) - 1, -1, -1):
        _enter(table, body)


@tight_kernel
def _enter(table: Table, body: int) -> None:
    group, place = table.group[body], table.poses[body, 0]
    low, high = table.extents[group, 0], table.extents[group, 1]
    low, high = boxed(low, high, place) if table.sizes[group] else (place, place)
    table.extents[group, 0], table.extents[group, 1] = low, high
    table.following[body], table.heads[group] = table.heads[group], body
    table.sizes[group] += 1
    _file(table, body)


@tight_kernel
def _file(table: Table, body: int) -> None:
    table.keys[body] = _key(table, table.group[body], table.poses[body, 0], 0, 0)
    bucket = _bucket(table, table.keys[body])
    table.chain[body], table.buckets[bucket] = table.buckets[bucket], body


@tight_kernel
def _unfile(table: Table, body: int) -> None:
    bucket = _bucket(table, table.keys[body])
    before = table.buckets[bucket]
    if before == body:
        table.buckets[bucket] = table.chain[body]
        return
    while table.chain[before] != body:
        before = table.chain[before]
    table.chain[before] = table.chain[body]


@tight_kernel
def _key(table: Table, group: int, point: complex, across: int, up: int) -> int:
    column, row = math.floor(point.real / table.cell), math.floor(point.imag / table.cell)
    return int(group << 32 | (column + across & 0xFFFF) << 16 | row + up & 0xFFFF)


@tight_kernel
def _bucket(table: Table, key: int) -> int:
    mixed = (key >> 32) * 83_492_791 + (key >> 16 & 0xFFFF) * 19_349_663 + (key & 0xFFFF)
    return int(mixed & len(table.buckets) - 1)
