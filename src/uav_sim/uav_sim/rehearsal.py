"""uav_rehearsal: a world's depth images at a simulated autopilot's pose, and whether the vehicle would have hit it."""

from __future__ import annotations

import math
import sys
from functools import partial

import numpy as np
from nav_msgs.msg import Odometry

from uav_core import topics
from uav_core.config import FRAME_PERIOD
from uav_core.kernel import Array
from uav_core.motion import Point
from uav_core.ros.images import ImagePublisher
from uav_core.ros.node import ERROR, OK, StackNode, run_node
from uav_core.ros.readers import state_of
from uav_core.state import NANOSECONDS, State
from uav_core.statuses import FLYING, RehearsalStatus, VehicleStatus
from uav_core.warm_up import warm_up
from uav_sim.catalogue import load_world
from uav_sim.render import render_depth
from uav_sim.scene import build_scene, clearance_now
from uav_sim.site import Site
from uav_sim.stereo import spoil

_TRUTH_PATIENCE = 1.0  # s
_NOTICED = 3.0  # m beyond the vehicle's radius, within which the clearance is measured


class RehearsalNode(StackNode):
    """It renders at `ground_truth` while that comes, and otherwise at `odom`."""

    def __init__(self, site: Site) -> None:
        super().__init__(topics.REHEARSAL, ("cameras", "vehicle", "sim"))
        self._scene, self._origin = (
            build_scene([load_world(site.world, site.seed)], self.config.vehicle.radius + _NOTICED),
            site.origin,
        )
        self._rng, self._vehicle = np.random.default_rng(site.seed), VehicleStatus()
        self._began, self._due, self._true_at, self._least = math.nan, -math.inf, -math.inf, math.inf
        at_rest = State(0, np.zeros(3), np.eye(3), np.zeros(3), np.zeros(3))
        warm_up(lambda: (self._render(at_rest, 0.0), self._clearance(at_rest, 0.0)))
        self._images = ImagePublisher(self)
        self.follow(VehicleStatus, self._take_status)
        self.stream(Odometry, topics.TRUTH, partial(self._take_pose, True))
        self.stream(Odometry, topics.ODOM, partial(self._take_pose, False))
        self.report(OK, "waiting for a pose")

    def _take_status(self, status: VehicleStatus) -> None:
        self._vehicle = status

    def _take_pose(self, true: bool, message: Odometry) -> None:
        state = state_of(message)
        now = state.stamp / NANOSECONDS
        self._true_at = now if true else self._true_at
        if not state.finite() or (not true and abs(now - self._true_at) < _TRUTH_PATIENCE):
            return
        self._began = now if math.isnan(self._began) else self._began
        if self._vehicle.phase == FLYING and self._vehicle.obeying:
            self._least = min(self._least, self._clearance(state, now - self._began))
        if not 0 < self._due - now < 2 * FRAME_PERIOD:
            self._due = self._due + FRAME_PERIOD if abs(now - self._due) < FRAME_PERIOD else now + FRAME_PERIOD
            self._images.publish(state.stamp, self._render(state, now - self._began))
            status = RehearsalStatus(
                "the world" * (self._least < 0), round(self._least, 3) if self._least < math.inf else math.nan
            )
            text = f"rendering at the {'true' if true else 'estimated'} pose"
            self.report(*((ERROR, "collided with the world") if status.collision else (OK, text)), status)

    def _clearance(self, state: State, t: float) -> float:
        radius = self.config.vehicle.radius
        return (
            clearance_now(self._scene, t, Point(*(state.position + self._origin).tolist()), radius + _NOTICED) - radius
        )

    def _render(self, state: State, t: float) -> dict[str, Array]:
        images, position = {}, state.position + self._origin
        for name, camera in self.config.cameras.fitted().items():
            images[name] = render_depth(self._scene, t, camera, position, state.rotation)
            spoil(self.config.sim, camera, images[name], position, state.rotation, self._rng)
        return images


def main() -> int:
    return run_node(lambda: RehearsalNode(Site.from_arguments(sys.argv[1:])))


if __name__ == "__main__":
    sys.exit(main())
