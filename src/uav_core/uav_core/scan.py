"""The level scan and its sectors.

A scan is `BINS` float32 ranges all round `base_link`, counter-clockwise from straight behind. As in
REP 117, +inf means seen and clear, and NaN means unknown.
"""

from __future__ import annotations

import math

import numpy as np

from uav_core.kernel import Array, array_kernel, bearing_of, kernel

BINS = 360
BIN_WIDTH = 2 * math.pi / BINS
BEARINGS = -math.pi + (np.arange(BINS) + 0.5) * BIN_WIDTH
COS, SIN = np.cos(BEARINGS), np.sin(BEARINGS)

SECTORS = 7
SECTOR_WIDTH = math.pi / 6
SECTOR_EDGES = (np.arange(SECTORS + 1) - SECTORS / 2) * SECTOR_WIDTH  # right to left
_SECTOR_BINS = round(SECTOR_WIDTH / BIN_WIDTH)
_FIRST_SECTOR_BIN = (BINS - SECTORS * _SECTOR_BINS) // 2


@kernel
def bin_of(bearing: float) -> int:
    return math.floor((bearing + math.pi) / BIN_WIDTH) % BINS


@array_kernel
def bins_of(bearings: Array) -> Array:
    """`bin_of` for an array of bearings in [-π, π]."""
    return np.minimum(((bearings + math.pi) * (1 / BIN_WIDTH)).astype(np.intp), BINS - 1)


@kernel
def sees_free(scan: Array, apex: float, x: float, y: float) -> bool:
    """Whether the scan shows a body-frame point to be free.

    The cameras sit `apex` metres ahead of the centre, so the point must be in view from there as well:
    that leaves out the vehicle's own flanks.
    """
    reach = scan[bin_of(bearing_of(x, y))]
    return reach * reach > x * x + y * y and not math.isnan(scan[bin_of(bearing_of(x - apex, y))])


@array_kernel
def shadows(scan: Array, apex: float) -> Array:
    """The range at which each bearing from the cameras is blocked.

    The scan is from the centre, from where a near corner seems to hide less than it does from the cameras.
    """
    ranges = np.full(BINS, math.inf)
    last = 0
    for index in range(BINS):
        if scan[index] < math.inf:
            x, y = scan[index] * COS[index] - apex, scan[index] * SIN[index]
            own = bin_of(bearing_of(x, y))
            joined = index > 0 and abs(scan[index] - scan[index - 1]) < 1  # one surface, with no gap to see through
            for filled in range(min(own, last) if joined else own, (max(own, last) if joined else own) + 1):
                ranges[filled] = min(ranges[filled], math.sqrt(x * x + y * y))
            last = own
    return ranges


@kernel
def shadowed(ranges: Array, apex: float, x: float, y: float) -> bool:
    """Whether a body-frame point is behind something, by the `ranges` that `shadows` gave."""
    return ranges[bin_of(bearing_of(x - apex, y))] ** 2 < (x - apex) ** 2 + y * y


@kernel
def nearest_in_sectors(scan: Array, sectors: Array) -> None:
    """Fill `sectors` with a row (d_i, cos φ_i, sin φ_i) for each π/6 sector, right to left.

    d_i is +inf for a clear sector and NaN for one of which nothing is known.
    """
    for sector in range(SECTORS):
        nearest = first = _FIRST_SECTOR_BIN + sector * _SECTOR_BINS
        least, known = math.inf, False
        for index, reach in enumerate(scan[first : first + _SECTOR_BINS]):
            known |= reach == reach
            if reach < least:
                least, nearest = reach, first + index
        sectors[sector, 0] = least if known else math.nan
        sectors[sector, 1] = COS[nearest]
        sectors[sector, 2] = SIN[nearest]


def sectors_of(scan: Array) -> Array:
    sectors = np.empty((SECTORS, 3))
    nearest_in_sectors(scan, sectors)
    return sectors


def resample(ranges: Array, first_bearing: float, increment: float) -> Array:
    """Any scanner's ranges as a scan. A bin takes the nearest of the beams that overlap it."""
    if len(ranges) == BINS and abs(first_bearing - BEARINGS[0]) + BINS * abs(increment - BIN_WIDTH) < 1e-4:
        return ranges
    scan = np.full(BINS, np.nan, np.float32)
    if not (math.isfinite(first_bearing) and abs(increment) <= math.pi):
        return scan
    parts = max(1, math.ceil(abs(increment) / BIN_WIDTH - 1e-3))
    beams = (np.arange(len(ranges) * parts) + 0.5) / parts - 0.5
    bins = bins_of((first_bearing + beams * increment + math.pi) % (2 * math.pi) - math.pi)
    np.fmin.at(scan, bins, np.repeat(ranges, parts))
    return scan


def remounted(scan: Array, mount: Array) -> Array:
    """A level scanner's scan as from the centre. `mount` is [3, 4]: its origin and its axes in `base_link`."""
    bearings, ranges = np.repeat(BEARINGS, 3) + np.tile((-1, 0, 1), BINS) * BIN_WIDTH / 3, np.repeat(scan, 3)
    ways = mount[:2, 1:3] @ (np.cos(bearings), np.sin(bearings))
    moved, hit = np.full(BINS, np.nan, np.float32), np.isfinite(ranges)
    # A bearing stays known if the scanner knows it, even where its hit has moved to another bin.
    moved[bins_of(np.arctan2(ways[1], ways[0]))[~np.isnan(ranges)]] = np.inf
    x, y = mount[:2, :1] + ways[:, hit] * ranges[hit]
    np.fmin.at(moved, bins_of(np.arctan2(y, x)), np.hypot(x, y))
    return moved
