"""GPS positions, and metres east, north and up from one. The earth is flat here, which is true to 1 m within 2 km."""

from __future__ import annotations

import math
from typing import NamedTuple

from uav_core.motion import Point

_DEGREE = math.radians(6_378_137.0)  # m, as AirSim and ArduPilot have it


class Geo(NamedTuple):
    latitude: float  # degrees
    longitude: float
    altitude: float  # m above sea level

    def offset_to(self, other: Geo) -> Point:
        east = math.remainder(other.longitude - self.longitude, 360) * _DEGREE * math.cos(math.radians(self.latitude))
        return Point(east, (other.latitude - self.latitude) * _DEGREE, other.altitude - self.altitude)

    def moved(self, east: float, north: float, up: float) -> Geo:
        longitude = self.longitude + east / (_DEGREE * math.cos(math.radians(self.latitude)))
        return Geo(self.latitude + north / _DEGREE, math.remainder(longitude, 360), self.altitude + up)


SIMULATED_ORIGIN = Geo(47.641468, -122.140165, 122.0)  # AirSim's default
