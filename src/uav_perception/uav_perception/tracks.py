"""Following narrow obstacles from scan to scan, to tell which of them move and where to."""

from __future__ import annotations

import math
from typing import Annotated

import numpy as np

from uav_core.geometry import length, rotate
from uav_core.kernel import FAR, Array, array_kernel, bearing_of, kernel
from uav_core.motion import Motion
from uav_core.scan import BIN_WIDTH, BINS, bin_of
from uav_core.struct import Struct

_CAPACITY = 64
_RANGE = 15.0  # m
_WIDEST = 1.6  # m of radius; wider things are taken to stand still
_NARROWEST = 0.1  # m of radius; a wall at a slant breaks into slivers, which seem to slide along it
_GATE = 0.8  # m between a track's prediction and the sighting that continues it
_COAST = 2.5  # s for which a moving track outlives its last sighting; it may have passed out of view
_SHORTEST_GAP = 0.08  # s: from quicker cameras, some scans are passed over, or noise would look like speed
_AVERAGED = 8  # sightings that a velocity is fitted to

Column = Annotated[Array, "f8", _CAPACITY]


class Tracks(Struct):
    """In odom: m and m/s at time `t`. A free slot has no sightings."""

    x: Column
    y: Column
    vx: Column
    vy: Column
    radius: Column
    t: Column
    sightings: Column


@array_kernel
def moving(tracks: Tracks) -> Array:
    found = np.empty(_CAPACITY, np.bool_)
    for slot in range(_CAPACITY):
        found[slot] = is_moving(tracks, slot)
    return found


@kernel
def is_moving(tracks: Tracks, slot: int) -> bool:
    """Whether a track is faster than the noise in its number of sightings explains."""
    sightings = tracks.sightings[slot]
    return sightings >= 4 and tracks.vx[slot] ** 2 + tracks.vy[slot] ** 2 > (0.25 + 1.2 / sightings) ** 2


@array_kernel
def update_tracks(tracks: Tracks, scan: Array, motion: Motion) -> None:
    sightings, age = tracks.sightings, motion.t - tracks.t
    if 0 < age[age.argmin()] < _SHORTEST_GAP and sightings.any():
        return
    sightings *= (age < 0.45) | (moving(tracks) & (age < _COAST))
    expected_x = tracks.x + tracks.vx * age + FAR * (sightings == 0)
    expected_y = tracks.y + tracks.vy * age
    ranges = np.fmin(scan, np.float32(2 * _RANGE))
    edges = (np.abs(ranges[1:] - ranges[:-1]) > 0.5 + 0.05 * ranges[1:]).nonzero()[0] + 1
    firsts, ends, sums = edges[:-1], edges[1:], ranges.cumsum()
    # Only a whole outline has a steady centre: both neighbours must be known, and further off.
    whole = (scan[firsts - 1] > scan[firsts]) & (scan[ends] > scan[ends - 1]) & (ranges[firsts] < _RANGE)
    for index in whole.nonzero()[0]:
        first, end = int(firsts[index]), int(ends[index])
        sine = math.sin(min((end - first) * (BIN_WIDTH / 2), 1.0))
        distance = float(sums[end - 1] - sums[first - 1]) / (end - first) / (1 - 0.785 * sine)  # of a circle's centre
        if not _NARROWEST < distance * sine < _WIDEST:
            continue
        bearing = motion.yaw + (first + end) * (BIN_WIDTH / 2) - math.pi
        x, y = motion.x + distance * math.cos(bearing), motion.y + distance * math.sin(bearing)
        squares = (expected_x - x) ** 2 + (expected_y - y) ** 2
        slot = int(squares.argmin())
        if squares[slot] > _GATE**2:
            slot = int(sightings.argmin())
            sightings[slot] = 0
        _sight(tracks, slot, motion.t, x, y, distance * sine)
        expected_x[slot] = FAR


@kernel
def _sight(tracks: Tracks, slot: int, t: float, x: float, y: float, radius: float) -> None:
    """An alpha-beta filter, with the gains of a straight-line fit to the sightings so far."""
    sightings, times = tracks.sightings, tracks.t
    xs, ys, vxs, vys = tracks.x, tracks.y, tracks.vx, tracks.vy
    n, dt = min(float(sightings[slot]) + 1, _AVERAGED), max(t - float(times[slot]), 1e-3)
    vx = vy = 0.0
    if n > 1:
        vx, vy = float(vxs[slot]), float(vys[slot])
        error_x, error_y = x - float(xs[slot]) - vx * dt, y - float(ys[slot]) - vy * dt
        unexplained, beta = 1 - 2 * (2 * n - 1) / (n * (n + 1)), 6 / (n * (n + 1)) / dt
        x, y, vx, vy = x - unexplained * error_x, y - unexplained * error_y, vx + beta * error_x, vy + beta * error_y
    xs[slot], ys[slot], vxs[slot], vys[slot] = x, y, vx, vy
    tracks.radius[slot], times[slot], sightings[slot] = radius, t, n


@array_kernel
def mark_movers(tracks: Tracks, scan: Array, motion: Motion, marks: Array) -> None:
    """Set `marks` to the range in the bins whose return is from something that is seen to move, and else to 0."""
    marks[:] = 0.0
    for slot in np.flatnonzero(moving(tracks)):
        x, y, _, _ = mover(tracks, int(slot), motion)
        distance, radius = max(length(x, y), 0.5), tracks.radius[slot] + _GATE / 2
        middle, half = bin_of(bearing_of(x, y)), int(min(radius / distance, 1.0) / BIN_WIDTH) + 1
        for index in range(middle - half, middle + half + 1):
            if abs(scan[index % BINS] - distance) < radius:
                marks[index % BINS] = scan[index % BINS]


@kernel
def mover(tracks: Tracks, slot: int, motion: Motion) -> tuple[float, float, float, float]:
    """A track's present position and its velocity over the ground, on the body's axes."""
    cos, sin = math.cos(motion.yaw), math.sin(motion.yaw)
    age, vx, vy = motion.t - float(tracks.t[slot]), float(tracks.vx[slot]), float(tracks.vy[slot])
    x, y = rotate(float(tracks.x[slot]) + vx * age - motion.x, float(tracks.y[slot]) + vy * age - motion.y, cos, -sin)
    forward, left = rotate(vx, vy, cos, -sin)
    return x, y, forward, left
