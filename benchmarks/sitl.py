"""Running a built PX4 or ArduPilot simulator, in a network namespace that has only loopback."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from gazebo_bridge.install import isolation
from gazebo_bridge.relay import raise_loopback
from uav_core.processes import die_with_parent
from uav_hardware.link import Link

SAFE = {
    "px4": {"COM_OF_LOSS_T": 0.3, "COM_OBL_RC_ACT": 5, "COM_LOW_BAT_ACT": 2},
    "ardupilot": {"GUID_TIMEOUT": 0.3, "FS_THR_ENABLE": 3},
}
INSTANCE = os.getpid() % 9  # PX4 locks its instance for the whole machine
PORT = 14540 + INSTANCE


def enter_namespace():
    """Run this script again, where the simulators' own ports reach nothing."""
    if "UAVNAV_ISOLATED" in os.environ:
        raise_loopback()
    elif prefix := isolation():
        os.execvpe(prefix[0], [*prefix, sys.executable, *sys.argv], os.environ | {"UAVNAV_ISOLATED": "1"})
    else:
        sys.exit("error: this machine allows no network namespace")


def kind_of(program):
    return "px4" if Path(program).name == "px4" else "ardupilot"


@contextlib.contextmanager
def simulator(program, parameters=None):
    """`program` is bin/px4 in its build folder, or build/sitl/bin/arducopter in its tree. Yields the address."""
    program, kind = Path(program).resolve(), kind_of(program)
    parameters = SAFE[kind] if parameters is None else parameters
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PX4_SIM_MODEL": "sihsim_quadx"} | {f"PX4_PARAM_{k}": str(v) for k, v in parameters.items()}
        command = [program, "-d", "-i", str(INSTANCE), program.parent.parent / "etc", "-w", folder]
        if kind == "ardupilot":
            Path(folder, "own.parm").write_text("".join(f"{key} {value}\n" for key, value in parameters.items()))
            defaults = f"{program.parents[3]}/Tools/autotest/default_params/copter.parm,own.parm"
            command = [
                program,
                "--model=+",
                "--speedup=10",
                f"--defaults={defaults}",
                f"--serial0=udpclient:127.0.0.1:{PORT}",
            ]
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        with subprocess.Popen(
            command, cwd=folder, env=os.environ | environment, preexec_fn=die_with_parent, **quiet
        ) as process:
            try:
                _wait_for_position(kind)
                yield f"udp:127.0.0.1:{PORT}"
            finally:
                process.kill()


def _wait_for_position(kind):
    """ArduPilot's first 41 s run ten times as fast."""
    deadline = time.monotonic() + 120
    with contextlib.closing(Link(f"udp:127.0.0.1:{PORT}")) as link:
        while not any(message.get_type() == "LOCAL_POSITION_NED" for message in link.receive(0.1)):
            assert time.monotonic() < deadline, "the simulator gave no position"
            link.mav.command_long_send(0, 0, 511, 0, 32, 1e5, 0, 0, 0, 0, 0)
        if kind == "ardupilot":
            link.mav.param_set_send(1, 1, b"SIM_SPEEDUP", 1, 9)
        time.sleep(0.5)


class Radio:
    """Between the simulator and `address`. It drops everything, both ways, while `cut` is set."""

    def __init__(self):
        self.cut, self.address, self._peer = False, f"udp:127.0.0.1:{PORT + 100}", None
        self._air, self._ground = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
        self._air.bind(("127.0.0.1", PORT))
        self._ground.bind(("127.0.0.1", 0))
        for source in (self._air, self._ground):
            threading.Thread(target=self._forward, args=(source,), daemon=True).start()

    def _forward(self, source):
        while True:
            data, sender = source.recvfrom(65535)
            self._peer = sender if source is self._air else self._peer
            if self._peer and not self.cut:
                self._ground.sendto(data, ("127.0.0.1", PORT + 100)) if source is self._air else self._air.sendto(
                    data, self._peer
                )
