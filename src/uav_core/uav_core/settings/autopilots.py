"""How each autopilot responds to a velocity setpoint. docs/autopilots.md gives the measurements."""

from __future__ import annotations

from typing import NamedTuple


class Response(NamedTuple):
    gain: float  # 1/s: its acceleration for each m/s between the setpoint and the velocity
    lag: float  # s from a setpoint until that acceleration
    strongest: float  # m/s^2
    trim_rate: float  # 1/s: how quickly our loop may learn a drift, without swinging
    deceleration: float  # m/s^2. This and the next cover its longest measured stop under our loop, with some to spare.
    latency: float  # s


AIRSIM, PX4, ARDUPILOT, GAZEBO = range(4)
RESPONSES = {
    "airsim": Response(1.113, 0.15, 6.3, 1.2, 1.6, 0.6),
    "px4": Response(1.1, 0.25, 8.0, 0.5, 1.3, 0.8),
    "ardupilot": Response(1.7, 0.35, 2.4, 0.5, 1.5, 0.8),
    "gazebo": Response(2.7, 0.2, 4.0, 1.0, 1.6, 0.6),
}
