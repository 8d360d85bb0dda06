"""Where a flight takes place, as a node that simulates it is told on its command line."""

from __future__ import annotations

from typing import NamedTuple

from uav_core.errors import UavnavError
from uav_core.motion import Point


class Site(NamedTuple):
    world: str  # a name, or a file
    seed: int
    origin: Point  # of odom, in the world's frame
    yaw: float  # rad, at the start

    def arguments(self) -> list[str]:
        return [self.world, *map(str, (self.seed, *self.origin, self.yaw))]

    @classmethod
    def from_arguments(cls, words: list[str]) -> Site:
        try:
            x, y, z, yaw = map(float, words[2:6])
            return cls(words[0], int(words[1]), Point(x, y, z), yaw)
        except ValueError:
            raise UavnavError("give WORLD SEED X Y Z YAW first: the take-off point in metres, and radians") from None
