"""What PX4 or ArduPilot says of itself over MAVLink, in our frames."""

from __future__ import annotations

import math
import struct
from dataclasses import replace
from typing import Any

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from uav_control.backend import Reading
from uav_core.geo import Geo
from uav_core.geometry import euler_from_matrix, matrix_from_euler, matrix_from_quaternion
from uav_core.kernel import Array
from uav_core.state import State
from uav_hardware.timesync import Timesync

KINDS = {mavlink.MAV_AUTOPILOT_PX4: "px4", mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA: "ardupilot"}
OFFBOARD, GUIDED = 6, 4  # PX4's main mode, and ArduCopter's
_MILLISECOND = 1_000_000  # ns
_OLDEST_ATTITUDE = 150  # ms
_METRES = 6_371_000 * math.radians(1e-7)  # in a unit of latitude


class Telemetry:
    """It follows the first autopilot that it hears. Give `take` every message."""

    def __init__(self) -> None:
        self.heartbeat: Any = None
        self.source = (0, 0)  # its system and component
        self.parameters: dict[str, float] = {}
        self.complaint = ""  # its last warning
        self.has_radio = False  # a pilot's receiver is working
        self.truth: State | None = None  # a simulator's own pose, from where it was first heard
        self.geo: Geo | None = None
        self.clock = Timesync()
        self._attitude: Any = None
        self._on_ground, self._stamp_offset = False, 0
        self._home: tuple[int, int, float] | None = None

    @property
    def kind(self) -> str:
        return KINDS.get(self.heartbeat.autopilot, "")

    @property
    def armed(self) -> bool:
        return bool(self.heartbeat.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)

    @property
    def guided(self) -> bool:
        mode = self.heartbeat.custom_mode
        return mode >> 16 & 0xFF == OFFBOARD if self.kind == "px4" else mode == GUIDED

    def take(self, message: Any, now: int) -> Reading | None:
        """Returns a reading with each position. `now` is this machine's time (ns)."""
        name, source = message.get_type(), (message.get_srcSystem(), message.get_srcComponent())
        if name == "HEARTBEAT" and self.heartbeat is None and message.autopilot != mavlink.MAV_AUTOPILOT_INVALID:
            self.source = source
        if source != self.source:
            return None
        match name:
            case "LOCAL_POSITION_NED":
                return self._reading(message, now)
            case "HEARTBEAT":
                self.heartbeat = message
            case "ATTITUDE":
                self._attitude = message
            case "GLOBAL_POSITION_INT" if message.lat or message.lon:
                self.geo = Geo(message.lat * 1e-7, message.lon * 1e-7, message.alt / 1000)
            case "EXTENDED_SYS_STATE":
                self._on_ground = message.landed_state == mavlink.MAV_LANDED_STATE_ON_GROUND
            case "SYS_STATUS":
                working = message.onboard_control_sensors_present & message.onboard_control_sensors_health
                self.has_radio = bool(working & mavlink.MAV_SYS_STATUS_SENSOR_RC_RECEIVER)
            case "TIMESYNC" if message.tc1:
                self.clock.exchange(message.ts1, message.tc1, now)
            case "STATUSTEXT" if message.severity <= mavlink.MAV_SEVERITY_WARNING:
                self.complaint = message.text.strip()
            case "PARAM_VALUE":
                self.parameters[message.param_id] = self._value_of(message)
            case "SIM_STATE":
                self._take_truth(
                    message.lat_int, message.lon_int, message.alt, (message.q1, message.q2, message.q3, message.q4)
                )
            case "HIL_STATE_QUATERNION":
                self._take_truth(message.lat, message.lon, message.alt / 1000, message.attitude_quaternion)
        return None

    def _value_of(self, message: Any) -> float:
        """PX4's integers travel as their bytes in the float."""
        if self.kind == "px4" and message.param_type != mavlink.MAV_PARAM_TYPE_REAL32:
            return struct.unpack("<i", struct.pack("<f", message.param_value))[0]
        return message.param_value

    def _reading(self, place: Any, now: int) -> Reading | None:
        """The attitude is a stream of its own. A stale one would turn both the images and the setpoint."""
        turn = self._attitude
        if turn is None or abs(place.time_boot_ms - turn.time_boot_ms) > _OLDEST_ATTITUDE:
            return None
        stamp = self.clock.stamp(place.time_boot_ms * _MILLISECOND, now)
        self._stamp_offset = stamp - place.time_boot_ms * _MILLISECOND
        state = State(
            turn.time_boot_ms * _MILLISECOND + self._stamp_offset,
            np.zeros(3),
            _rotation(turn.roll, turn.pitch, turn.yaw),
            np.array([place.vy, place.vx, -place.vz]),
            np.array([turn.rollspeed, -turn.pitchspeed, -turn.yawspeed]),
        )
        state = replace(state.at(stamp), position=np.array([place.y, place.x, -place.z]))
        return Reading(state, self._on_ground or not self.armed, self.guided, self.geo)

    def _take_truth(self, latitude: int, longitude: int, height: float, turn: Any) -> None:
        """These messages have no time of their own, and come with the attitude."""
        if self._attitude is None or not self._stamp_offset or not (latitude or longitude):
            return
        home = self._home = self._home or (latitude, longitude, height)
        east = (longitude - home[1]) * _METRES * math.cos(math.radians(latitude * 1e-7))
        position = np.array([east, (latitude - home[0]) * _METRES, height - home[2]])
        rotation = _rotation(*euler_from_matrix(matrix_from_quaternion((turn[1], turn[2], turn[3], turn[0]))))
        stamp = self._attitude.time_boot_ms * _MILLISECOND + self._stamp_offset
        self.truth = State(stamp, position, rotation, np.zeros(3), np.zeros(3))


def _rotation(roll: float, pitch: float, yaw: float) -> Array:
    """From the angles of a forward-right-down body in north-east-down."""
    return (
        matrix_from_euler(roll, -pitch, math.pi / 2 - yaw)
        if math.isfinite(roll + pitch + yaw)
        else np.full((3, 3), np.nan)
    )
