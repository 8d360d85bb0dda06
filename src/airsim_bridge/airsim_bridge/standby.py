"""A second process that stops a fast vehicle if the bridge dies.

Left to AirSim, a stop from 10 m/s rises by 2.5 m, into space that the brake has not checked.
"""

from __future__ import annotations

import contextlib
import json
import subprocess
import sys

from airsim_bridge.backend import AirsimBackend
from airsim_bridge.client import Client
from uav_control.layer import VehicleLayer
from uav_control.shutdown import come_to_rest
from uav_core.config import Config, make_config
from uav_core.errors import UavnavError
from uav_core.processes import PYTHON_MODULE


class Standby:
    """It acts when its pipe closes with no word of dismissal, and ends by itself a few seconds later."""

    def __init__(self, config: Config) -> None:
        command = [*PYTHON_MODULE, "airsim_bridge.standby", json.dumps(config.overrides())]
        # In its own session, so that what ends the bridge's process group leaves it.
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        assert self.process.stdout
        self.process.stdout.readline()

    def dismiss(self) -> None:
        self.process.communicate(b"dismissed")


def main() -> None:
    config = make_config(json.loads(sys.argv[1]))
    print("ready", flush=True)
    if sys.stdin.read():
        return
    with contextlib.suppress(UavnavError):  # the server may be gone too
        backend = AirsimBackend(Client(config))
        layer, reading = VehicleLayer(config, backend), backend.read()
        if not reading.landed:
            layer.take_off()  # in the air, this only takes control
            layer.latch(True)
            layer.step(reading, None)
            come_to_rest(layer, backend.read)


if __name__ == "__main__":
    main()
