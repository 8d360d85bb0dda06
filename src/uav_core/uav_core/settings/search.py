"""Settings of the area search."""

from __future__ import annotations

from dataclasses import dataclass

from uav_core.errors import UavnavError
from uav_core.settings.flight import MAX_COORDINATE
from uav_core.settings.setting import setting

MAX_CORNERS = 1000


@dataclass(frozen=True)
class Search:
    enabled: bool = setting(False, "Search an area for a target, in place of flying to a known goal")
    polygon: tuple[float, ...] = setting(
        (), "The area as x1, y1, x2, y2, ... in odom (m); empty for the bounds", -MAX_COORDINATE, MAX_COORDINATE
    )
    last_known: tuple[float, ...] = setting(
        (), "Where to look first: x, y in odom, and a radius (m)", -MAX_COORDINATE, MAX_COORDINATE
    )
    pattern: str = setting("adaptive", "How the area is swept", choices=("adaptive", "lawnmower"))
    range: float = setting(15.0, "How far the detector sees (m)", 3, 50)
    fov: float = setting(
        360.0, "The detector's field of view about the nose, if less than the cameras' (degrees)", 10, 360
    )
    targets: int = setting(
        1, "1 flies to the first target. Any other number is listed and not flown to; 0 is all", 0, 10_000
    )
    confirmations: int = setting(3, "Detections in one place that make a target", 2, 100)
    area_rate: float = setting(25.0, "Without mission.time_limit, a second is allowed for this area (m^2)", 0.1, 1e4)
    object: str = setting("Target", "The name of the AirSim object to detect, with * as a wildcard; empty for none")
    miss_rate: float = setting(0.0, "Simulated detector: share of frames in which it misses the target", 0, 1)
    false_alarm_rate: float = setting(0.0, "Simulated detector: share of frames with a false detection", 0, 1)

    def __post_init__(self) -> None:
        if self.polygon and (len(self.polygon) % 2 or not 3 <= len(self.polygon) // 2 <= MAX_CORNERS):
            raise UavnavError(f"search.polygon must be 3 to {MAX_CORNERS} corners: x1, y1, x2, y2, ...")
        if self.last_known and (len(self.last_known) != 3 or self.last_known[2] <= 0):
            raise UavnavError("search.last_known must be x, y and a radius above 0")

    @property
    def mowing(self) -> bool:
        return self.pattern == "lawnmower"
