"""airsim_bridge: `cmd_vel` in; depth images, `odom` and the clock out."""

from __future__ import annotations

import contextlib
import math
import sys
import time

from airsim_bridge.backend import AirsimBackend
from airsim_bridge.cameras import check_cameras
from airsim_bridge.client import Client, connect
from airsim_bridge.detections import Detections
from airsim_bridge.rpc import LinkError, RemoteError
from airsim_bridge.standby import Standby
from airsim_bridge.wire import ProtocolError
from uav_control.frames import FramePublisher, Lockstep
from uav_control.node import VehicleNode
from uav_control.shutdown import come_to_rest
from uav_core import topics
from uav_core.config import CONTROL_PERIOD, FRAME_PERIOD
from uav_core.ros.node import run_node
from uav_core.state import NANOSECONDS, State
from uav_core.statuses import FLYING

_LINK_ERRORS = (LinkError, ProtocolError, RemoteError)


class BridgeNode(VehicleNode):
    """Control and cameras each have a thread and a connection, so that a slow render delays no move."""

    def __init__(self) -> None:
        super().__init__(topics.BRIDGE, ("airsim", "cameras", "search"))
        self._frames, self._detections = FramePublisher(self), Detections(self)
        self._airsim = AirsimBackend(connect(self.config))
        self._check_server()
        self._lockstep = Lockstep(self) if self.config.airsim.lockstep else None
        self._standby = Standby(self.config) if self.config.limits.haste and not self._lockstep else None
        self.attach(self._airsim)
        self.layer.take_off()
        self.start(self._control)
        if not self._lockstep:
            self.start(self._film)

    def _control(self) -> None:
        while not self.closing:
            try:
                if self.outage:
                    self._reconnect()
                self._fly_in_lockstep(self._lockstep) if self._lockstep else self._fly()
            except _LINK_ERRORS as error:
                self.outage = f"lost AirSim: {error}"
                self._airsim.client.close()
                self.report_status()
                time.sleep(0.1)
        with contextlib.suppress(*_LINK_ERRORS):
            if not self.outage:
                come_to_rest(self.layer, self._airsim.read)

    def _reconnect(self) -> None:
        self._airsim.connect(Client(self.config))
        self._check_server()
        self.outage = ""
        self.layer.resume()

    def _check_server(self) -> None:
        client = self._airsim.client
        check_cameras(client)
        self._clock_speed, self.dialect = client.settings().clock_speed, client.dialect.name

    def _fly(self) -> None:
        while not self.closing:
            due = time.monotonic() + CONTROL_PERIOD / max(self._clock_speed, 1)
            self.news.clear()
            self.step(self._airsim.read(), self.command())
            self.news.wait(max(due - time.monotonic(), 0))

    def _film(self) -> None:
        while not self.closing:
            with contextlib.suppress(*_LINK_ERRORS), contextlib.closing(Client(self.config)) as client:
                due = -math.inf
                while not self.closing:
                    due = self._film_if_due(client, due)
            time.sleep(0.1)

    def _film_if_due(self, client: Client, due: float) -> float:
        """Frames follow the simulated clock, however fast it runs. Returns when the next is due."""
        state = client.read().state
        now = state.stamp / NANOSECONDS
        if 0.003 < due - now < 2 * FRAME_PERIOD:
            time.sleep((due - now) / self._clock_speed)
            return due
        self._publish(client, state)
        return due + FRAME_PERIOD if abs(now - due) < FRAME_PERIOD / 2 else now + FRAME_PERIOD

    def _publish(self, client: Client, state: State) -> int:
        """Returns the frame's stamp. It has no images below flight height, where the ground would be a wall."""
        state, images = client.capture() if self.layer.phase == FLYING and not self.outage else (state, {})
        if self._frames.publish(state, images) and images:
            self._detections.publish(client, state.stamp)
        return state.stamp

    def _fly_in_lockstep(self, lockstep: Lockstep) -> None:
        """As in the fast simulator, a frame's command acts from the second control period after it."""
        lockstep.wait_for_nodes()
        client = self._airsim.client
        while not self.closing:
            earlier, stamp = self.command(), self._publish(client, client.read().state)
            lockstep.wait_for_answer(stamp)
            self.step(self._airsim.read(), earlier)
            self.step(self._airsim.read(), self.command())

    def close(self) -> None:
        super().close()
        if self._standby and not self.failure:
            self._standby.dismiss()


def main() -> int:
    return run_node(BridgeNode)


if __name__ == "__main__":
    sys.exit(main())
