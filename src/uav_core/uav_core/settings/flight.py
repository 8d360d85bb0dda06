"""Settings of the flight nodes."""

from __future__ import annotations

import math
from dataclasses import dataclass

from uav_core.errors import UavnavError
from uav_core.motion import Bounds
from uav_core.settings.autopilots import ARDUPILOT, PX4, RESPONSES, Response
from uav_core.settings.setting import setting

MAX_COORDINATE = 100_000.0  # m
FASTEST = 10.0  # m/s
BOUNDS_FORMAT = "x_min, y_min, x_max, y_max and perhaps z_min, z_max, each minimum below its maximum"


def are_bounds(numbers: tuple[float, ...]) -> bool:
    if len(numbers) not in (4, 6):
        return False
    box = Bounds(*numbers)
    return box.x_min < box.x_max and box.y_min < box.y_max and box.z_min < box.z_max


@dataclass(frozen=True)
class Vehicle:
    radius: float = setting(0.5, "An obstacle this near the centre is a collision (m)", 0.05, 5)
    altitude: float = setting(5.0, "Where the take-off ends, and the height of level flight (m)", 0.7, 500)
    autopilot: str = setting(
        "airsim", "Whose measured response the brake assumes, and the simulator imitates", choices=tuple(RESPONSES)
    )

    @property
    def response(self) -> Response:
        return RESPONSES[self.autopilot]

    @property
    def model(self) -> int:
        """`autopilot` as a number, for kernels."""
        return list(RESPONSES).index(self.autopilot)

    @property
    def real(self) -> bool:
        """Whether it is one that flies hardware, for which the defaults are cautious."""
        return self.model in (PX4, ARDUPILOT)


@dataclass(frozen=True)
class Limits:
    min_speed: float = setting(0.0, "Lowest speed of a policy; the brake may go below it (m/s)", 0, 5)
    max_speed: float = setting(3.5, "Top speed (m/s)", 0.1, FASTEST)
    max_acceleration: float = setting(2.0, "Fastest change of commanded speed, but to brake (m/s^2)", 0.1, 10)
    max_yaw_rate: float = setting(60.0, "Fastest turn (degrees/s)", 5, 180)
    max_slope: float = setting(
        15.0, "Steepest climb or descent of a route; the cameras must see along it (degrees)", 1, 45
    )
    max_turn_acceleration: float = setting(2.0, "Largest speed x yaw rate (m/s^2)", 0.1, 10)

    def __post_init__(self) -> None:
        if self.min_speed >= self.max_speed:
            raise UavnavError("limits.min_speed must be below limits.max_speed")

    @property
    def haste(self) -> float:
        """Where the top speed lies, from 0 at the default one or below to 1 at the highest."""
        return max(self.max_speed - Limits.max_speed, 0.0) / (FASTEST - Limits.max_speed)

    @property
    def gradient(self) -> float:
        """`max_slope` as rise over run."""
        return math.tan(math.radians(self.max_slope))


@dataclass(frozen=True)
class Perception:
    max_range: float = setting(20.0, "Reach of the scan (m)", 3, 1000)
    half_height: float = setting(1.0, "The scan keeps what lies this near flight height (m)", 0.1, 100)
    self_radius: float = setting(0.4, "Returns this near the centre are the airframe (m)", 0, 2)
    despeckle: bool = setting(False, "Drop specks under five pixels long, which stereo cameras invent")


@dataclass(frozen=True)
class Policy:
    name: str = setting("pilot", "A shipped policy's name, or an ONNX file")
    approach_speed: float = setting(1.0, "Speed allowed at the waypoint (m/s), plus 0.8 for each metre ahead", 0.1, 10)


@dataclass(frozen=True)
class Apf:
    enabled: bool = setting(True, "When false, the policy's command passes unchanged", live=True)
    gain: float = setting(1.0, "k of Eq. 11 (m)", 0, 100, live=True)
    range: float = setting(3.0, "d0 of Eq. 11: obstacles further off do not repel (m)", 0.1, 50, live=True)
    turn_gain: float = setting(1.0, "Yaw rate for a unit of force, at top speed (rad/s)", 0, 20, live=True)
    slow_gain: float = setting(1.0, "Share of speed lost for a unit of backward force", 0, 20, live=True)


@dataclass(frozen=True)
class Fusion:
    speed_weight: float = setting(0.7, "ε1 of Eq. 14: the policy's share of the speed", 0, 1, live=True)
    yaw_weight: float = setting(0.3, "ε2 of Eq. 15: the policy's share of the yaw rate", 0, 1, live=True)


@dataclass(frozen=True)
class Safety:
    deceleration: float = setting(1.6, "Braking that the vehicle is sure to reach (m/s^2)", 0.1, 10)
    latency: float = setting(0.6, "Time from a frame's capture until that braking acts (s)", 0, 3)
    margin: float = setting(0.3, "Room kept beyond vehicle.radius, and from the bounds (m)", 0.05, 5)
    thinnest: float = setting(
        0.1, "The thinnest obstacle that must be seen in time; it can lower the speed (m)", 0.005, 5
    )
    memory: float = setting(3.0, "How long space that was seen free stays free (s)", 0, 10)
    start_radius: float = setting(1.0, "The disc round the take-off point that counts as free (m)", 0, 10)
    timeout: float = setting(0.25, "Input is stale after this, or 2.3 of its periods if longer (s)", 0.05, 5)
    give_up: float = setting(10.0, "`uavnav fly` ends after input has been stale this long (s)", 1, 3600)


@dataclass(frozen=True)
class Control:
    velocity_gain: float = setting(2.5, "Acceleration asked for per m/s of velocity error (1/s)", 0.1, 10)
    max_acceleration: float = setting(2.7, "Largest acceleration asked for; sets the tilt (m/s^2)", 0.1, 10)
    autopilot_gain: float = setting(1.113, "The autopilot's own gain on velocity error (1/s)", 0.1, 10)
    altitude_gain: float = setting(1.0, "Climb rate per metre of altitude error (1/s)", 0.1, 5)
    max_climb_rate: float = setting(2.0, "Fastest climb or descent (m/s)", 0.1, 10)
    position_gain: float = setting(1.5, "Speed asked for per metre from the position that is held (1/s)", 0.1, 5)


@dataclass(frozen=True)
class Mission:
    goal: tuple[float, ...] = setting(
        (), "A first goal: x, y and perhaps z, in odom (m)", -MAX_COORDINATE, MAX_COORDINATE
    )
    plan: str = setting("", "A first mission in place of that goal: a mission file's text")
    bounds: tuple[float, ...] = setting(
        (), "Geofence in odom (m): x_min, y_min, x_max, y_max, and perhaps z_min, z_max", -1e6, 1e6
    )
    goal_radius: float = setting(2.0, "A flight succeeds this near its goal (m)", 0.5, 50)
    time_limit: float = setting(0.0, "Time allowed for a goal (s); 0 for the world's, or none", 0, 1e6)
    use_map: bool = setting(True, "Plan a route over the map; when false, steer for the goal")
    map_resolution: float = setting(0.5, "Side of a map cell (m); it is never more than 5/6 of safety.margin", 0.1, 2)
    map_cells: int = setting(
        768, "The map holds 24 times this many cells squared, and then forgets the furthest", 256, 2048
    )
    lookahead: float = setting(8.0, "How far along the route the waypoint lies (m)", 3, 20)

    def __post_init__(self) -> None:
        if len(self.goal) not in (0, 2, 3):
            raise UavnavError("mission.goal must be two or three numbers: x, y and perhaps z")
        if self.bounds and not are_bounds(self.bounds):
            raise UavnavError(f"mission.bounds must be {BOUNDS_FORMAT}")

    def fence(self) -> Bounds:
        return Bounds(*self.bounds)

    def with_heights(self) -> bool:
        return len(self.goal) == 3 or len(self.bounds) == 6


@dataclass(frozen=True)
class Ros:
    network: bool = setting(False, "Let DDS reach other machines; when false it stays on loopback")
