"""What the nodes say on `status`. The message is for people; programs read these typed values."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from uav_core import topics
from uav_core.geo import Geo
from uav_core.motion import Point

LANDED, TAKING_OFF, FLYING, LANDING, DISCONNECTED = "landed", "taking off", "flying", "landing", "disconnected"
CONFIGURED = "configured"  # the id of the mission that the parameters give
Self = TypeVar("Self", bound="Status")


@dataclass(frozen=True)
class Status:
    """Each field is a key of the message's `values`, and its default gives its type. NaN is left out."""

    NODES: ClassVar[tuple[str, ...]] = ()  # those that send it

    def values(self) -> dict[str, str]:
        return {key: str(value) for key, value in vars(self).items() if value == value}

    @classmethod
    def read(cls: type[Self], message: Any) -> Self | None:
        """From a DiagnosticStatus; None if that is another node's, or is malformed."""
        if message.name not in cls.NODES:
            return None
        given = {pair.key: pair.value for pair in message.values}
        kinds: dict[str, Any] = {
            item.name: type(item.default) for item in dataclasses.fields(cls) if item.name in given
        }
        try:
            return cls(
                **{key: given[key] == "True" if kind is bool else kind(given[key]) for key, kind in kinds.items()}
            )
        except ValueError:
            return None


@dataclass(frozen=True)
class VehicleStatus(Status):
    NODES = topics.VEHICLE_NODES
    phase: str = ""
    dialect: str = ""  # AirSim's
    collision: str = ""  # what has been hit since take-off
    stale: bool = False  # `cmd_vel` has stopped coming
    fault: str = ""  # why the odometry is not believed
    obeying: bool = True  # false while something else is flying the vehicle
    guided: bool = True  # false while its mode is known to be another than Offboard or Guided
    latched: bool = False  # the emergency stop
    released: bool = False  # and whether its release was the last thing asked for
    interruptions: int = 0  # each ends the goal
    interruption: str = ""  # the cause of the last
    off_altitude: bool = False  # it was handed over in the air, well away from `vehicle.altitude`
    frame: str = ""  # the autopilot's own name for its local frame
    frame_x: float = 0.0  # m: the origin of that, in odom
    frame_y: float = 0.0
    frame_z: float = 0.0
    flies_itself: bool = True  # it can be told to take off and to land
    takeoff_x: float = math.nan  # m in odom: the ground that it last stood on
    takeoff_y: float = math.nan
    takeoff_z: float = math.nan
    latitude: float = math.nan  # of the origin of odom, where the vehicle has a GPS
    longitude: float = math.nan
    altitude: float = math.nan

    @property
    def takeoff_point(self) -> Point | None:
        return None if math.isnan(self.takeoff_x) else Point(self.takeoff_x, self.takeoff_y, self.takeoff_z)

    @property
    def origin(self) -> Geo | None:
        return None if math.isnan(self.latitude) else Geo(self.latitude, self.longitude, self.altitude)

    @property
    def steerable(self) -> bool:
        """Whether commands may be of any use."""
        return self.guided and self.phase not in (LANDED, TAKING_OFF, LANDING)


@dataclass(frozen=True)
class RehearsalStatus(Status):
    NODES = (topics.REHEARSAL,)
    collision: str = ""  # what the vehicle would have hit
    clearance: float = math.nan  # m: the least so far between its sphere and anything


@dataclass(frozen=True)
class PerceptionStatus(Status):
    NODES = (topics.PERCEPTION,)
    problems: str = ""  # empty while all cameras work


@dataclass(frozen=True)
class FusionStatus(Status):
    NODES = (topics.FUSION,)
    stale: bool = False  # the watchdog has stopped the vehicle
    fault: str = ""  # and why
    latched: bool = False  # the emergency stop
    limit: str = ""  # what holds the speed down, of `uav_fusion.brake.LIMITS`
    wanted_speed: float = math.nan  # m/s before the brake
    speed: float = math.nan  # and after it
    configured_goal: int = 0  # how far the configured mission has got, kept for a mission node that restarts
    configured_over: bool = False

    @property
    def stopped(self) -> bool:
        return self.stale or self.latched


@dataclass(frozen=True)
class MissionStatus(Status):
    NODES = (topics.MISSION,)
    id: str = ""
    outcome: str = ""  # of `uav_core.outcome.OUTCOMES`; empty until there is a goal
    stage: str = ""  # of `uav_mission.runner.STAGES`
    paused: bool = False
    index: int = 0  # of the present goal
    count: int = 0  # of goals, a return included
    skipped: str = ""  # the indices of those that could not be reached, with commas between
    refused: str = ""  # the id of the last mission that was refused
    refusal: str = ""  # and why
    time: float = math.nan  # s since the mission began, but for those in which it was held
    distance: float = math.nan  # m left to the present goal
    goal_x: float = math.nan
    goal_y: float = math.nan
    goal_z: float = math.nan
    targets: str = ""  # a search's finds, as JSON rows of x, y, z, the time and the sightings
    covered: float = math.nan  # the share of a search's area that has been seen

    @property
    def goal(self) -> tuple[float, ...]:
        """No numbers, two, or three."""
        return tuple(value for value in (self.goal_x, self.goal_y, self.goal_z) if not math.isnan(value))
