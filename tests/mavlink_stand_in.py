"""An autopilot on a UDP port, with the habits that tests/data/autopilots shows PX4 and ArduPilot to have."""

import math
import socket
import struct
import threading
import time

from pymavlink.dialects.v20 import common as mavlink

from support import config_with
from uav_core.motion import Point, point_of
from uav_sim.autopilots import advance_as
from uav_sim.dynamics import Body

MODES = {"px4": {"ours": 6 << 16, "other": 4 << 16 | 3 << 24}, "ardupilot": {"ours": 4, "other": 5}}
SAFE = {"px4": {"COM_OF_LOSS_T": 0.3, "COM_OBL_RC_ACT": 5}, "ardupilot": {"GUID_TIMEOUT": 0.3}}
STEP = 0.02  # s


class StandIn:
    """It stands 20 m from its estimator's origin. `reset` is added to the position that it reports."""

    def __init__(self, kind, parameters=None, vehicle_type=mavlink.MAV_TYPE_QUADROTOR):
        self.kind, self.parameters, self.type = kind, SAFE[kind] | (parameters or {}), vehicle_type
        self.config, self.body = config_with(vehicle__autopilot=kind), Body.new()
        self.reset, self.mode, self.armed, self.cut = Point(20.0, -5.0, 1.5), "other", False, False
        self.commands, self.lifting_to, self.running = [], 0.0, True
        self.setpoint, self.heard = (Point(0.0, 0.0, 0.0), 0.0), -math.inf
        self.streams = {0: 1.0} | ({30: 50.0, 32: 30.0} if kind == "px4" else {})  # ArduPilot sends nothing unasked
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(STEP / 4)
        self.address, self.peer = f"udpout:127.0.0.1:{self.socket.getsockname()[1]}", None
        self.mav, self.booted, self.t = mavlink.MAVLink(self, 7, 1), time.monotonic() - 100, 100.0
        self.thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.running = False
        self.thread.join()
        self.socket.close()

    def write(self, data):
        if self.peer and not self.cut:
            self.socket.sendto(data, self.peer)

    def speed(self):
        return math.hypot(self.body.vx, self.body.vy, self.body.vz)

    def _run(self):
        while self.running:
            try:
                data, self.peer = self.socket.recvfrom(1000)
                for message in [] if self.cut else self.mav.parse_buffer(data):
                    self._take(message)
            except TimeoutError:
                pass
            while self.t < time.monotonic() - self.booted:
                self._step()

    def _take(self, message):
        name = message.get_type()
        if name == "TIMESYNC":
            self.mav.timesync_send(round((time.monotonic() - self.booted) * 1e9), message.ts1)
        elif name == "PARAM_REQUEST_READ" and (value := self.parameters.get(message.param_id)) is not None:
            packed = self.kind == "px4" and isinstance(value, int)
            number = struct.unpack("<f", struct.pack("<i", value))[0] if packed else value
            self.mav.param_value_send(message.param_id.encode(), number, 6 if packed else 9, 1, 0)
        elif name == "SET_POSITION_TARGET_LOCAL_NED":
            assert (message.target_system, message.coordinate_frame, message.type_mask) == (7, 1, 1479)
            self.setpoint = (Point(message.vy, message.vx, -message.vz), -message.yaw_rate)
            self.heard, self.lifting_to = self.t, 0.0
        elif name == "COMMAND_LONG" and message.command == 511:
            self.streams[int(message.param1)] = 1e6 / message.param2
        elif name == "COMMAND_LONG":
            self._command(message)

    def _command(self, message):
        self.commands.append(message.command)
        if message.command == 176 and (self.kind == "ardupilot" or self.t - self.heard < 0.3):
            assert message.param2 == (6 if self.kind == "px4" else 4)
            self.mode = "ours"
        elif message.command == 400 and self.body.z == 0:
            self.armed = message.param1 == 1
        elif message.command == 22 and self.armed:
            self.lifting_to = message.param7

    def _step(self):
        body, fresh = self.body, self.t - self.heard < 0.3 + 1.0 * (not self.cut)  # a busy machine is no lost link
        self.t += STEP
        if self.kind == "px4" and self.cut and not fresh:
            self.mode = "other"
        velocity, yaw_rate = self.setpoint if fresh and self.mode == "ours" else (Point(0.0, 0.0, 0.0), 0.0)
        if self.lifting_to:
            velocity = Point(0.0, 0.0, min(self.lifting_to - body.z, 2.0))
        if self.armed and (body.z > 0 or self.lifting_to or (self.kind == "px4" and velocity.z > 0.3)):
            advance_as(self.config, body, velocity, yaw_rate, STEP, 1.0, math.nan)
        if body.z <= 0:
            body.z = body.vx = body.vy = body.vz = 0.0
        for number, rate in self.streams.items():
            if int(self.t * rate) != int((self.t - STEP) * rate):
                self._send(number)

    def _send(self, number):
        body, mav, now = self.body, self.mav, round(self.t * 1000)
        if number == 0:
            mav.heartbeat_send(
                self.type, 12 if self.kind == "px4" else 3, 1 | 128 * self.armed, MODES[self.kind][self.mode], 4
            )
        elif number == 30:
            mav.attitude_send(
                now, body.roll, -body.pitch, math.pi / 2 - body.yaw, body.roll_rate, -body.pitch_rate, -body.yaw_rate
            )
        elif number == 32:
            east, north, up = (a + b for a, b in zip(point_of(body), self.reset))
            mav.local_position_ned_send(now, north, east, -up, body.vy, body.vx, -body.vz)
        elif number == 245:
            mav.extended_sys_state_send(0, 2 if body.z > 0 else 1)
        elif number == 1:
            mav.sys_status_send(1 << 16, 1 << 16, 1 << 16, *[0] * 10)  # a working radio
