"""The costmap: the occupied cells of the model of space, inflated into the distance to the nearest of them.

A cell's cost is 255 (1 - (distance / reach)²), and so 0 in the open. Unknown space costs nothing: the route may lead
towards it, and the brake keeps the vehicle out until it has been seen.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.jit import inlined
from uav_core.kernel import Array, kernel, lowest_bit
from uav_core.motion import Point, between, distance
from uav_perception.voxels import INFLATED, MOVING, OCCUPIED, PRESUMED, Voxels, ensure_block, find_block, stored_point

_SOFT_PENALTY = 3.0  # metres of cost for a metre flown at the edge of the lethal zone, beyond the metre itself
_NO_GO_PENALTY = 20.0  # the same, where the vehicle has lately been stuck


class Costmap(NamedTuple):
    voxels: Voxels
    level: float  # m: the height of a level flight, the only one that is inflated; NaN to inflate them all
    band: float  # m above and below `level` within which obstacles count, as if they were at it
    reach: float  # m from an obstacle at which the cost ends
    lethal: float  # m from an obstacle within which no route goes
    here: Point  # the vehicle. Round it, a route may be as near to obstacles as the vehicle is already:
    room: float  # m
    no_go: Array  # [n, 3]: places to keep away from


@kernel
def inflation_reach(config: Config) -> float:
    return config.clear_radius + min(2.4 * config.vehicle.radius, 1.5)


@inlined
def make_costmap(config: Config, voxels: Voxels, level: float, here: Point, no_go: Array, squeeze: float) -> Costmap:
    """`squeeze` is the share of the margin that routes keep."""
    lethal, band = config.vehicle.radius + squeeze * config.safety.margin, config.clear_radius + 0.05
    room = clearance_at(Costmap(voxels, level, band, inflation_reach(config), lethal, here, 0.0, no_go), here)
    return Costmap(voxels, level, band, inflation_reach(config), lethal, here, room, no_go)


@kernel
def clearance_at(costmap: Costmap, point: Point) -> float:
    """The distance (m) from a point's cell to the nearest obstacle, up to `reach`."""
    pool, height = costmap.voxels.pool, point.z if math.isnan(costmap.level) else costmap.level
    x, y, z = math.floor(point.x / pool.cell), math.floor(point.y / pool.cell), math.floor(height / pool.cell)
    index = find_block(costmap.voxels, x >> 3, y >> 3, z >> pool.layer_bits)
    if index < 0:
        return costmap.reach
    place = (z & (1 << pool.layer_bits) - 1) << 6 | (y & 7) << 3 | x & 7
    return costmap.reach * math.sqrt(1 - costmap.voxels.costs[np.uintp(index), np.uintp(place)] / 255)


@kernel
def is_lethal(costmap: Costmap, point: Point, clearance: float) -> bool:
    if clearance >= costmap.lethal:
        return False
    return clearance < costmap.room - costmap.voxels.pool.cell / 4 or distance(point, costmap.here) > 2 * costmap.lethal


@kernel
def cost_rate(costmap: Costmap, point: Point, clearance: float) -> float:
    """The cost of a metre here."""
    rate = 1 + _SOFT_PENALTY * ((costmap.reach - clearance) / (costmap.reach - costmap.lethal)) ** 2
    for place in range(len(costmap.no_go)):
        spot = Point(costmap.no_go[place, 0], costmap.no_go[place, 1], costmap.no_go[place, 2])
        rate += _NO_GO_PENALTY * max(1 - distance(point, spot) / costmap.lethal, 0.0)
    return rate


@kernel
def stride(costmap: Costmap, clearance: float) -> float:
    """How far a line can go on from a point with this clearance before it must be checked again."""
    return max(clearance - costmap.lethal, costmap.voxels.pool.cell)


@kernel
def line_cost(costmap: Costmap, start: Point, end: Point) -> float:
    """Infinity if the line enters the lethal zone."""
    whole = distance(start, end)
    total, done, clearance = 0.0, 0.0, clearance_at(costmap, start)
    while done < whole:
        step = min(stride(costmap, clearance), whole - done)
        done += step + 1e-9
        point = between(start, end, done / whole)
        before, clearance = clearance, clearance_at(costmap, point)
        if is_lethal(costmap, point, clearance):
            return math.inf
        total += step * cost_rate(costmap, point, (before + clearance) / 2)
    return total


@kernel
def in_sight(costmap: Costmap, start: Point, end: Point) -> bool:
    """Whether no known surface lies between two points. The end itself may be right beside one."""
    cell, whole = costmap.voxels.pool.cell, distance(start, end)
    for step in range(int(2 * whole / cell) - 2):
        if clearance_at(costmap, between(start, end, step * cell / 2 / whole)) < 0.8 * cell:
            return False
    return True


@kernel
def reset_inflation(voxels: Voxels) -> None:
    """Call this when the level changes, or whether presumed obstacles count."""
    for index in range(voxels.pool.top):
        voxels.costs[index] = 0
        voxels.masks[index, INFLATED] = 0
        voxels.blocks[index].changed = voxels.blocks[index].filled


@kernel
def inflate(costmap: Costmap, presuming: bool) -> None:
    """Add the costs of newly occupied cells, and mark the blocks whose costs have outlived their cells."""
    voxels = costmap.voxels
    for index in range(voxels.pool.top):
        block, masks = voxels.blocks[index], voxels.masks[index]
        if not (block.changed and block.used):
            continue
        block.changed = False
        for layer in range(masks.shape[1]):
            still = masks[OCCUPIED, layer] & ~masks[MOVING, layer] | (
                masks[PRESUMED, layer] if presuming else np.uint64(0)
            )
            bits, masks[INFLATED, layer] = still ^ masks[INFLATED, layer], still
            while bits:
                place = 64 * layer + lowest_bit(bits)
                added = still >> np.uint64(place & 63) & np.uint64(1)
                bits &= bits - np.uint64(1)
                _spread(costmap, stored_point(voxels.pool, block, place, voxels.codes[index, place]), added > 0)


@kernel
def _blocks_round(costmap: Costmap, low: Point, high: Point) -> tuple[int, int, int, int, int, int]:
    """The first and the last block along x, y and z that a box overlaps."""
    side = 8 * costmap.voxels.pool.cell
    height = costmap.voxels.pool.cell * (1 << costmap.voxels.pool.layer_bits)
    x, y, z = math.floor(low.x / side), math.floor(low.y / side), math.floor(low.z / height)
    return x, math.floor(high.x / side), y, math.floor(high.y / side), z, math.floor(high.z / height)


@kernel
def _spread(costmap: Costmap, point: Point, added: bool) -> None:
    reach, level, voxels = costmap.reach, costmap.level, costmap.voxels
    if abs(point.z - level) > costmap.band:
        return
    low, high = (point.z - reach, point.z + reach) if math.isnan(level) else (level, level)
    x0, x1, y0, y1, z0, z1 = _blocks_round(
        costmap, Point(point.x - reach, point.y - reach, low), Point(point.x + reach, point.y + reach, high)
    )
    for z in range(z0, z1 + 1):
        for y in range(y0, y1 + 1):
            for x in range(x0, x1 + 1):
                index = ensure_block(voxels, x, y, z)
                if index >= 0 and added:
                    _raise_costs(costmap, index, point)
                elif index >= 0:
                    voxels.blocks[index].dirty = True


@kernel
def _raise_costs(costmap: Costmap, index: int, point: Point) -> None:
    """Of one block, for one obstacle point."""
    pool, block = costmap.voxels.pool, costmap.voxels.blocks[index]
    cell, scale = pool.cell, math.sqrt(255) / costmap.reach  # so that squared distances come out as costs
    x, y = ((8 * block.x + 0.5) * cell - point.x) * scale, ((8 * block.y + 0.5) * cell - point.y) * scale
    step = cell * scale
    nearest = max(x, -x - 7 * step, 0.0) ** 2 + max(y, -y - 7 * step, 0.0) ** 2
    for layer in range(1 << pool.layer_bits):
        z = (block.z << pool.layer_bits) + layer
        if math.isnan(costmap.level):
            left = 255 - (((z + 0.5) * cell - point.z) * scale) ** 2
        else:
            left = 255.0 if z == math.floor(costmap.level / cell) else 0.0
        if left > nearest:
            costs = costmap.voxels.costs[index, 64 * layer : 64 * layer + 64]
            _raise_layer(costs, np.float32(x), np.float32(y), np.float32(step), np.float32(left + 0.5))


_COLUMN, _ROW = (np.indices((8, 8))[axis].ravel().astype(np.float32) for axis in (1, 0))


@kernel
def _raise_layer(costs: Array, x: np.float32, y: np.float32, step: np.float32, left: np.float32) -> None:
    for place in range(64):
        dx, dy = x + step * _COLUMN[place], y + step * _ROW[place]
        costs[place] = max(costs[place], np.uint8(max(np.int32(left - dx * dx - dy * dy), np.int32(0))))


@kernel
def deflate(costmap: Costmap) -> None:
    """Work out again the costs of the blocks near which something has been seen through."""
    voxels, pool, reach = costmap.voxels, costmap.voxels.pool, costmap.reach
    side, height = 8 * pool.cell, pool.cell * (1 << pool.layer_bits)
    for index in range(pool.top):
        block = voxels.blocks[index]
        if not (block.dirty and block.used):
            continue
        block.dirty = False
        voxels.costs[index] = 0
        low, high = block.z * height - reach, (block.z + 1) * height + reach
        if not math.isnan(costmap.level):
            low, high = costmap.level - costmap.band, costmap.level + costmap.band
        x0, x1, y0, y1, z0, z1 = _blocks_round(
            costmap,
            Point(block.x * side - reach, block.y * side - reach, low),
            Point((block.x + 1) * side + reach, (block.y + 1) * side + reach, high),
        )
        for z in range(z0, z1 + 1):
            for y in range(y0, y1 + 1):
                for x in range(x0, x1 + 1):
                    _raise_from(costmap, index, find_block(voxels, x, y, z))


@kernel
def _raise_from(costmap: Costmap, index: int, source: int) -> None:
    """Of one block, for all the points of another."""
    voxels = costmap.voxels
    for layer in range(voxels.masks.shape[2] if source >= 0 else 0):
        bits = voxels.masks[source, INFLATED, layer]
        while bits:
            place = 64 * layer + lowest_bit(bits)
            bits &= bits - np.uint64(1)
            point = stored_point(voxels.pool, voxels.blocks[source], place, voxels.codes[source, place])
            if not abs(point.z - costmap.level) > costmap.band:
                _raise_costs(costmap, index, point)
