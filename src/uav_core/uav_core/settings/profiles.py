"""Named sets of settings, applied before a user's own."""

from __future__ import annotations

from uav_core.settings.training import PAPER_TRAINING

PROFILES: dict[str, dict[str, object]] = {
    "default": {},
    # The published method with nothing added. docs/papers.md says which values are assumed.
    "paper": {
        "vehicle.radius": 2.0,
        "limits.min_speed": 0.5,
        "limits.max_yaw_rate": 30.0,
        "policy.name": "paper",
        "policy.approach_speed": 10.0,
        "apf.gain": 3.0,
        "apf.range": 7.0,
        "apf.slow_gain": 2.5,
        "mission.use_map": False,
        "sim.brake": False,
        "reward.progress": 50.0,
        "reward.relative_progress": True,
        "reward.position": 0.1,
        "reward.action": 0.1,
        "reward.safe_distance": 7.0,
        "reward.time": 0.0,
        **PAPER_TRAINING,
    },
}
