"""MAVLink as a back end of the vehicle layer."""

from __future__ import annotations

import math
import time

from pymavlink.dialects.v20 import common as mavlink

from uav_control.backend import STILL, Backend, Reading
from uav_core.motion import Point
from uav_core.state import State
from uav_hardware.autopilot import NAMES, Autopilot
from uav_hardware.telemetry import GUIDED, OFFBOARD

_VELOCITY_AND_YAW_RATE = 0b0101_1100_0111  # the fields to ignore are set
_REPEAT = 0.5  # s between requests that have had no effect
_LIFTED = 0.4  # m


class MavlinkBackend(Backend):
    """It changes mode and arms only in `lift`, which runs only in a take-off that was asked for."""

    estimated = True

    def __init__(self, autopilot: Autopilot) -> None:
        self._autopilot, self._telemetry = autopilot, autopilot.telemetry
        self._height, self._ground, self._asked_at = 0.0, math.nan, 0.0

    def send(self, velocity: Point, yaw_rate: float, state: State | None) -> None:
        """Nothing goes to an autopilot that cannot be heard: its own failsafe then holds the position."""
        if self._autopilot.connected:
            north_east_down = (velocity.y, velocity.x, -velocity.z)
            self._autopilot.link.mav.set_position_target_local_ned_send(
                0, *self._telemetry.source, mavlink.MAV_FRAME_LOCAL_NED, _VELOCITY_AND_YAW_RATE,
                0, 0, 0, *north_east_down, 0, 0, 0, 0, -yaw_rate,
            )  # fmt: skip

    def begin_takeoff(self, height: float) -> None:
        self._height, self._ground, self._telemetry.complaint = height, math.nan, ""
        self._asked_at = time.monotonic()  # PX4 enters Offboard only once setpoints have been coming

    def lift(self, reading: Reading) -> bool:
        """PX4 takes off on a climbing setpoint. ArduPilot needs a command, which any setpoint would cancel."""
        telemetry, z = self._telemetry, float(reading.state.position[2])
        px4 = telemetry.kind == "px4"
        if not telemetry.guided:
            self._ask(
                "change mode",
                mavlink.MAV_CMD_DO_SET_MODE,
                mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED,
                OFFBOARD if px4 else GUIDED,
            )
        elif not telemetry.armed:
            self._ask("arm", mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1)
        elif px4 or not self._height or (not reading.landed and z - self._ground > min(_LIFTED, self._height / 2)):
            self.refusal = ""
            return True
        else:
            self._ground = z if math.isnan(self._ground) else self._ground
            self._ask("take off", mavlink.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, self._height)
        if px4:
            self.send(STILL, 0.0, None)
        return False

    def disarm(self, reading: Reading) -> bool:
        """Only once the autopilot itself says that it is on the ground, and never by force."""
        if reading.landed and self._telemetry.armed:
            self._ask("disarm", mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 0)
        return not self._telemetry.armed

    def _ask(self, what: str, command: int, *parameters: float) -> None:
        telemetry = self._telemetry
        self.refusal = (
            f"{NAMES[telemetry.kind]} would not {what}: {telemetry.complaint or 'a ground station shows why'}"
        )
        if time.monotonic() - self._asked_at > _REPEAT:
            self._asked_at = time.monotonic()
            self._autopilot.command(command, *parameters)
