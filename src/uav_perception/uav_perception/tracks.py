"""Following narrow obstacles from scan to scan, to tell which of them move and where to."""

from __future__ import annotations

import math

import numpy as np

from uav_core.geometry import length, rotate
from uav_core.kernel import Array, Motion, Record, bearing_of, kernel
from uav_core.scan import BEARINGS, BIN_WIDTH, BINS, bin_of

_CAPACITY = 64
_RANGE = 15.0  # m
_WIDEST = 1.6  # m of radius; wider things are taken to stand still
_GATE = 0.8  # m between a track's prediction and the sighting that continues it
_COAST = 2.5  # s for which a moving track outlives its last sighting; it may have passed out of view
_SHORTEST_GAP = 0.08  # s: from quicker cameras, some scans are passed over, or noise would look like speed
_AVERAGED = 8  # sightings that a velocity is fitted to

# In odom: m and m/s at time `t`. A free slot has no sightings.
TRACKS = np.dtype([(name, "f8", _CAPACITY) for name in ("x", "y", "vx", "vy", "radius", "t", "sightings")])


@kernel
def moving(tracks: Record) -> Array:
    """Which tracks are faster than the noise in their number of sightings explains."""
    sightings = tracks["sightings"]
    floor = 0.25 + 1.2 / np.maximum(sightings, 1.0)
    return (sightings >= 4) & (tracks["vx"] ** 2 + tracks["vy"] ** 2 > floor * floor)


@kernel
def update_tracks(tracks: Record, scan: Array, motion: Motion) -> None:
    if 0 < motion.t - tracks["t"].max() < _SHORTEST_GAP and tracks["sightings"].any():
        return
    age = motion.t - tracks["t"]
    tracks["sightings"][:] *= (age < 0.45) | (moving(tracks) & (age < _COAST))
    expected_x = tracks["x"] + tracks["vx"] * age + 1e6 * (tracks["sightings"] == 0)
    expected_y = tracks["y"] + tracks["vy"] * age
    ranges = np.fmin(scan, np.float32(2 * _RANGE))
    edges = np.flatnonzero(np.abs(ranges[1:] - ranges[:-1]) > 0.5 + 0.05 * ranges[1:]) + 1
    firsts, ends, sums = edges[:-1], edges[1:], np.cumsum(ranges)
    sines = np.sin(np.minimum((ends - firsts) * (BIN_WIDTH / 2), 1.0))
    distances = (sums[ends - 1] - sums[firsts - 1]) / (ends - firsts) / (1 - 0.785 * sines)  # of a circle's centre
    bearings = motion.yaw + (BEARINGS[firsts] + BEARINGS[ends - 1]) / 2
    # Only a whole outline has a steady centre: both neighbours must be known, and further off.
    whole = (scan[firsts - 1] > scan[firsts]) & (scan[ends] > scan[ends - 1])
    for index in np.flatnonzero(whole & (ranges[firsts] < _RANGE) & (distances * sines <= _WIDEST)):
        distance, sine, bearing = float(distances[index]), float(sines[index]), float(bearings[index])
        x, y = motion.x + distance * math.cos(bearing), motion.y + distance * math.sin(bearing)
        slot = ((expected_x - x) ** 2 + (expected_y - y) ** 2).argmin()
        if length(expected_x[slot] - x, expected_y[slot] - y) > _GATE:
            slot = tracks["sightings"].argmin()
            tracks["sightings"][slot] = 0
        _sight(tracks, slot, motion.t, x, y, distance * sine)
        expected_x[slot] = 1e6


@kernel
def _sight(tracks: Record, slot: int, t: float, x: float, y: float, radius: float) -> None:
    """An alpha-beta filter, with the gains of a straight-line fit to the sightings so far."""
    sightings, times, xs, ys, vxs, vys = (
        tracks["sightings"],
        tracks["t"],
        tracks["x"],
        tracks["y"],
        tracks["vx"],
        tracks["vy"],
    )
    n, dt = min(float(sightings[slot]) + 1, _AVERAGED), max(t - float(times[slot]), 1e-3)
    vx = vy = 0.0
    if n > 1:
        vx, vy = float(vxs[slot]), float(vys[slot])
        error_x, error_y = x - float(xs[slot]) - vx * dt, y - float(ys[slot]) - vy * dt
        unexplained, beta = 1 - 2 * (2 * n - 1) / (n * (n + 1)), 6 / (n * (n + 1)) / dt
        x, y, vx, vy = x - unexplained * error_x, y - unexplained * error_y, vx + beta * error_x, vy + beta * error_y
    xs[slot], ys[slot], vxs[slot], vys[slot] = x, y, vx, vy
    tracks["radius"][slot], times[slot], sightings[slot] = radius, t, n


@kernel
def mark_movers(tracks: Record, scan: Array, motion: Motion, marks: Array) -> None:
    """Set `marks` for the bins whose return is from something that is seen to move, and clear the rest."""
    marks[:] = False
    for slot in np.flatnonzero(moving(tracks)):
        x, y, _, _ = mover(tracks, int(slot), motion)
        distance, radius = max(length(x, y), 0.5), tracks["radius"][slot] + _GATE / 2
        middle, half = bin_of(bearing_of(x, y)), int(min(radius / distance, 1.0) / BIN_WIDTH) + 1
        for index in range(middle - half, middle + half + 1):
            marks[index % BINS] |= abs(scan[index % BINS] - distance) < radius


@kernel
def mover(tracks: Record, slot: int, motion: Motion) -> tuple[float, float, float, float]:
    """A track's present position and its velocity over the ground, on the body's axes."""
    cos, sin = math.cos(motion.yaw), math.sin(motion.yaw)
    # As floats: the nodes would be several times slower with NumPy's scalars in all that follows.
    age, vx, vy = motion.t - float(tracks["t"][slot]), float(tracks["vx"][slot]), float(tracks["vy"][slot])
    x, y = rotate(
        float(tracks["x"][slot]) + vx * age - motion.x, float(tracks["y"][slot]) + vy * age - motion.y, cos, -sin
    )
    forward, left = rotate(vx, vy, cos, -sin)
    return x, y, forward, left
