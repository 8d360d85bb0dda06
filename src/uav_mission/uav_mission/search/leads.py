"""Detections, gathered into leads until one is confirmed or looking there shows nothing."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import Config
from uav_core.geometry import length, rotate
from uav_core.kernel import Array, kernel
from uav_core.scan import sees_free
from uav_mission.search.aims import Situation

LEADS = 16
_SAME = 1.5  # m between detections of one thing
_FRUITLESS = 1.5  # s of looking at a lead, with no new detection, that dismiss it
_WORTH = 30.0  # s after which one that has not been looked at lapses, if the sweep has not come back to it

# In odom (m). `hits` is 0 in a free slot; `quiet` is the time (s) spent on it since its last detection.
LEAD = np.dtype([(name, "f8") for name in ("x", "y", "hits", "quiet")])


@kernel
def add_detection(leads: Array, x: float, y: float) -> None:
    slot = 0
    for index in range(len(leads)):
        lead = leads[index]
        if lead["hits"] > 0 and length(lead["x"] - x, lead["y"] - y) < _SAME:
            lead["hits"], lead["quiet"] = lead["hits"] + 1, 0.0
            share = 1 / min(lead["hits"], 10.0)
            lead["x"], lead["y"] = lead["x"] + share * (x - lead["x"]), lead["y"] + share * (y - lead["y"])
            return
        if lead["hits"] < leads[slot]["hits"]:
            slot = index
    leads[slot]["x"], leads[slot]["y"], leads[slot]["hits"], leads[slot]["quiet"] = x, y, 1.0, 0.0


@kernel
def best_lead(config: Config, now: Situation, leads: Array, scan: Array, confirmations: int) -> int:
    """Dismiss the leads that looking has not borne out, and return the one with most hits; or -1."""
    best, motion = -1, now.motion
    cos, sin = math.cos(motion.yaw), math.sin(motion.yaw)
    for index in range(len(leads)):
        lead = leads[index]
        if 0 < lead["hits"] < confirmations:
            forward, left = rotate(lead["x"] - motion.x, lead["y"] - motion.y, cos, -sin)
            looking = length(forward, left) <= now.reach and sees_free(scan, config.cameras.apex, forward, left)
            lead["quiet"] += now.dt * (1.0 if looking else _FRUITLESS / _WORTH)
            lead["hits"] *= lead["quiet"] < _FRUITLESS
        if lead["hits"] > (leads[best]["hits"] if best >= 0 else 0.0):
            best = index
    return best
