"""The targets of a search that goes on after a find."""

from __future__ import annotations

import math
from dataclasses import dataclass

from uav_core.motion import Point, between, level_distance

SAME_TARGET = 2.5  # m: a detection this near a find is of that
_LAPSE = 30.0  # s after which a place with too few sightings is forgotten


@dataclass
class Find:
    place: Point  # the mean of its detections, in odom
    time: float  # s into the search, when it was first seen
    sightings: int = 0


class Finds:
    def __init__(self, confirmations: int) -> None:
        self._confirmations, self._places = confirmations, list[Find]()

    @property
    def confirmed(self) -> list[Find]:
        return [find for find in self._places if find.sightings >= self._confirmations]

    def add(self, point: Point, time: float) -> bool:
        """Returns whether the detection is of a confirmed target."""
        self._places = [f for f in self._places if f.sightings >= self._confirmations or time - f.time < _LAPSE]
        point = point._replace(z=0.0) if math.isnan(point.z) else point
        find = min(self._places, key=lambda find: level_distance(find.place, point), default=None)
        if find is None or level_distance(find.place, point) > SAME_TARGET:
            self._places.append(find := Find(point, time))
        find.sightings += 1
        find.place = between(find.place, point, 1 / find.sightings)
        return find.sightings >= self._confirmations
