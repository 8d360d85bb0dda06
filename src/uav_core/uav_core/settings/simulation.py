"""Settings of the fast simulator and of the reward."""

from __future__ import annotations

from dataclasses import dataclass

from uav_core.settings.setting import setting


@dataclass(frozen=True)
class Sim:
    dynamics: str = setting(
        "airsim", "The model fitted to vehicle.autopilot, or an ideal one", choices=("airsim", "unicycle")
    )
    brake: bool = setting(True, "Brake and geofence in the fast simulator; the nodes always have them")
    render: bool = setting(False, "Render whole depth images, even where a quicker way gives the same")
    latency: float = setting(0.05, "Delay from a frame to its command, in steps of 0.05 (s)", 0, 0.5)
    latency_spread: float = setting(0.0, "Each flight adds up to this much latency (s)", 0, 0.2)
    response: float = setting(1.0, "How quickly the vehicle responds, as a multiple of its autopilot's", 0.3, 3)
    response_spread: float = setting(0.0, "Each flight's response differs by up to this share", 0, 0.6)
    camera: str = setting("ideal", "Exact depth, or with a stereo camera's faults", choices=("ideal", "stereo"))
    stereo_range: float = setting(30.0, "The stereo camera gives no return from further off (m)", 2, 60)
    depth_noise: float = setting(0.0, "Standard deviation of depth, as a share of it", 0, 0.2)
    frame_loss: float = setting(0.0, "Share of frames that never arrive", 0, 1)
    odometry_drift: float = setting(0.0, "Odometry error, as a share of the distance flown", 0, 0.1)

    @property
    def ideal(self) -> bool:
        return self.dynamics == "unicycle"

    @property
    def slowest_response(self) -> float:
        """Of any flight's vehicle. The brake never counts on more than the autopilot's own."""
        return min(self.response * (1 - self.response_spread), 1.0)

    @property
    def stereo(self) -> bool:
        return self.camera == "stereo"


@dataclass(frozen=True)
class Reward:
    progress: float = setting(0.2, "Eq. 5: reward for a metre gained on the waypoint", 0, 1000)
    relative_progress: bool = setting(False, "Eq. 5: divide that by the mission's initial distance")
    position: float = setting(0.0, "α_p of Eq. 9, on distance from the line from start to goal", 0, 100)
    position_scale: float = setting(10.0, "D of Eq. 6 (m)", 0.1, 1000)
    action: float = setting(0.01, "α_a of Eq. 9, on yaw rate", 0, 100)
    obstacle: float = setting(0.2, "α_o of Eq. 9", 0, 100)
    safe_distance: float = setting(3.0, "d_safe of Eq. 8 (m)", 0.1, 50)
    mover: float = setting(0.0, "Cost of being within d_safe of a moving obstacle, squared", 0, 100)
    time: float = setting(0.02, "Cost of each step", 0, 100)
    jerk: float = setting(0.0, "Cost of the squared change of action, for smooth flight", 0, 100)
    success: float = setting(10.0, "Reward for reaching the goal", 0, 1000)
    out_of_bounds: float = setting(10.0, "Cost of leaving the bounds", 0, 1000)
    collision: float = setting(20.0, "Cost of a collision", 0, 1000)
