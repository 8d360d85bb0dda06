"""A sparse grid of cells in odom. Only the blocks of 8 x 8 x `layers` cells that hold something exist.

An occupied cell keeps one point, to a sixteenth of its side.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.kernel import Array, kernel
from uav_core.motion import Point, distance
from uav_core.struct import Struct

MASKS = 4
OCCUPIED, MOVING, PRESUMED, INFLATED = range(MASKS)  # the bit masks; the last is the costmap's
POSITION_BITS = 12  # of a cell's code; the rest counts the views that have missed its point since it was last hit


class Block(Struct):
    x: int  # in blocks
    y: int
    z: int
    next: int  # 1 + the index of the next block in its hash chain, or in the list of spare ones; 0 for none
    used: bool
    filled: bool  # whether it has ever held a point
    changed: bool  # since the costmap last looked
    dirty: bool  # the costmap must work its costs out again


class Pool(Struct):
    cell: float  # m
    layer_bits: int  # a block has 2 ** this layers
    top: int  # the blocks from here on have never been used
    spare: int  # 1 + the index of the first block that was given back
    count: int  # in use


class Voxels(NamedTuple):
    pool: Pool
    heads: Array  # the hash table: 1 + the index of a block
    blocks: Array  # of Block
    masks: Array  # uint64 [block, mask, layer]; bit 8 y + x is a cell's
    codes: Array  # uint16 [block, 64 layer + 8 y + x]
    costs: Array  # uint8, as `codes`; the costmap's


@kernel
def clear_voxels(voxels: Voxels, cell: float) -> None:
    pool = voxels.pool
    pool.cell, pool.layer_bits, pool.top, pool.spare, pool.count = cell, 3 if voxels.masks.shape[2] > 1 else 0, 0, 0, 0
    voxels.heads[:] = 0


@kernel
def _chain(voxels: Voxels, x: int, y: int, z: int) -> np.uintp:
    return np.uintp((x * 73_856_093 + y * 19_349_663 + z * 83_492_791) & (len(voxels.heads) - 1))


@kernel
def find_block(voxels: Voxels, x: int, y: int, z: int) -> int:
    """Its index, or -1."""
    index = voxels.heads[_chain(voxels, x, y, z)] - 1
    while index >= 0:
        block = voxels.blocks[np.uintp(index)]
        if block.x == x and block.y == y and block.z == z:
            break
        index = block.next - 1
    return index


@kernel
def ensure_block(voxels: Voxels, x: int, y: int, z: int) -> int:
    """`find_block`, making the block if there is room for it."""
    index, pool = find_block(voxels, x, y, z), voxels.pool
    if index >= 0 or pool.count == len(voxels.blocks):
        return index
    if pool.spare > 0:
        index, pool.spare = pool.spare - 1, voxels.blocks[pool.spare - 1].next
    else:
        index, pool.top = pool.top, pool.top + 1
    block, chain = voxels.blocks[index], _chain(voxels, x, y, z)
    block.x, block.y, block.z, block.next = x, y, z, voxels.heads[chain]
    block.used, block.filled, block.changed, block.dirty = True, False, False, False
    voxels.heads[chain], pool.count = index + 1, pool.count + 1
    voxels.masks[index] = 0
    voxels.costs[index] = 0
    return index


@kernel
def make_room(voxels: Voxels, here: Point, kept: float) -> None:
    """If the pool is nearly full, give back the further half of its blocks, but none within `kept` metres."""
    pool = voxels.pool
    if pool.count < 0.9 * len(voxels.blocks):
        return
    total = 0.0
    for block in voxels.blocks[: pool.top]:
        total += distance(block_centre(pool, block), here) * block.used
    kept = max(kept, total / pool.count)
    voxels.heads[:] = 0
    for index in range(pool.top):
        block = voxels.blocks[index]
        if block.used and distance(block_centre(pool, block), here) > kept:
            block.used, block.filled, block.next = False, False, pool.spare
            pool.spare, pool.count = index + 1, pool.count - 1
        elif block.used:
            chain = _chain(voxels, block.x, block.y, block.z)
            block.next, voxels.heads[chain] = voxels.heads[chain], index + 1


@kernel
def block_centre(pool: Pool, block: Block) -> Point:
    side = 8 * pool.cell
    return Point((block.x + 0.5) * side, (block.y + 0.5) * side, (block.z + 0.5) * pool.cell * (1 << pool.layer_bits))


@kernel
def block_radius(pool: Pool) -> float:
    return pool.cell * math.sqrt(32 + (1 << pool.layer_bits) ** 2 / 4)


@kernel
def stored_point(pool: Pool, block: Block, place: int, code: int) -> Point:
    """The point of the cell at index `place` in a block."""
    step = pool.cell / 16
    return Point(
        (((block.x << 7) | (place & 7) << 4 | code & 15) + 0.5) * step,
        (((block.y << 7) | (place >> 3 & 7) << 4 | code >> 4 & 15) + 0.5) * step,
        (((block.z << pool.layer_bits | place >> 6) << 4 | code >> 8 & 15) + 0.5) * step,
    )
