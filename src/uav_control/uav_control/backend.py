"""What the vehicle layer needs of a back end."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

from uav_core.errors import UavnavError
from uav_core.geo import Geo
from uav_core.motion import Point
from uav_core.state import State

STILL = Point(0.0, 0.0, 0.0)


class Reading(NamedTuple):
    state: State  # in the autopilot's own local frame: east, north and up
    landed: bool | None  # None where the back end cannot tell
    guided: bool | None = True  # whether it is in the mode in which it takes our setpoints
    geo: Geo | None = None  # where it is by GPS


class Backend(ABC):
    estimated = False  # its state is an estimator's, so a jump in position is not the vehicle's own
    rest_height = 0.0  # m of the centre above the ground, when it stands there
    refusal = ""  # why it will not take off

    @abstractmethod
    def send(self, velocity: Point, yaw_rate: float, state: State | None) -> None:
        """A setpoint in m/s and rad/s. `state` is the one that it was made for; None if there is none to believe."""

    def begin_takeoff(self, height: float) -> None:
        """Get ready for a take-off of `height` metres."""
        raise UavnavError("this back end neither arms nor takes off")

    def lift(self, reading: Reading) -> bool:
        """Go on with that, and say whether setpoints will now climb the rest."""
        return True

    def disarm(self, reading: Reading) -> bool:
        """The vehicle has stopped sinking. Returns whether the landing is over."""
        return True

    def last_hit(self, state: State) -> str:
        """What has been hit since the last call, where that can be known."""
        return ""
