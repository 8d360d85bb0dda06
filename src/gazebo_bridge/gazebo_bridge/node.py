"""gazebo_bridge: starts Gazebo on a world; `cmd_vel` in; depth images, `odom` and the clock out."""

from __future__ import annotations

import sys
import time

import numpy as np

from gazebo_bridge.backend import GazeboBackend
from uav_control.backend import Reading
from uav_control.frames import FramePublisher, Lockstep
from uav_control.node import VehicleNode
from uav_core import topics
from uav_core.config import CONTROL_PERIOD
from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_core.ros.node import run_node
from uav_core.settings.autopilots import GAZEBO
from uav_core.statuses import FLYING
from uav_sim.catalogue import load_world
from uav_sim.site import Site
from uav_sim.stereo import spoil


class GazeboNode(VehicleNode):
    def __init__(self, site: Site) -> None:
        super().__init__(topics.GAZEBO, ("gazebo", "airsim", "cameras"))
        if self.config.vehicle.model != GAZEBO:
            raise UavnavError("Gazebo's quadrotor has its own controller: set vehicle.autopilot to gazebo")
        self._frames, self._lockstep, self._site = FramePublisher(self), Lockstep(self), site
        self._gazebo = GazeboBackend(self.config, load_world(site.world, site.seed), site.origin, site.yaw)
        if not self._gazebo.isolated:
            self.get_logger().warning(
                "this machine allows no network namespace, so only GZ_IP keeps Gazebo on loopback"
            )
        self._rng, self._due = np.random.default_rng(site.seed), 0.0
        self.attach(self._gazebo)
        self.layer.take_off()
        self.start(self._fly)

    def _fly(self) -> None:
        """As in the fast simulator, a frame's command acts from the second control period after it."""
        if self.config.airsim.lockstep:
            self._lockstep.wait_for_nodes()
        while not self.closing:
            self.step(self._advance(False)[0], self.command())
            reading, images = self._advance(self.layer.phase == FLYING)
            self.step(reading, self.command())
            state = reading.state
            for name, depth in images.items():
                camera = self.config.cameras.fitted()[name]
                spoil(self.config.sim, camera, depth, state.position + self._site.origin, state.rotation, self._rng)
            self._frames.publish(state, images)
            if self.config.airsim.lockstep and images:
                self._lockstep.wait_for_answer(state.stamp)

    def _advance(self, film: bool) -> tuple[Reading, dict[str, Array]]:
        if not self.config.airsim.lockstep:
            self._due = max(self._due + CONTROL_PERIOD, time.monotonic() - CONTROL_PERIOD)
            time.sleep(max(self._due - time.monotonic(), 0))
        return self._gazebo.advance(film)

    def close(self) -> None:
        super().close()
        self._gazebo.close()


def main() -> int:
    return run_node(lambda: GazeboNode(Site.from_arguments(sys.argv[1:])))


if __name__ == "__main__":
    sys.exit(main())
