"""Running the graph as child processes, in a ROS domain of its own, and leaving none behind."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from uav_bringup.graph import Program
from uav_core import topics
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.network import dds_environment
from uav_core.processes import die_with_parent

_DOMAINS = range(101, 0, -1)  # above 101, DDS's ports collide with Linux's ephemeral ones
_PARTICIPANTS = 16  # whose ports are tried, to tell whether a domain is in use
_GRACE = 6.0  # s that a process gets to end by itself


def claim_domain(wanted: str | None) -> tuple[int, socket.socket]:
    """ROS_DOMAIN_ID if it is set and no other stack has it, or else an unused one. The socket is the claim."""
    if wanted and not (wanted.strip().isdecimal() and int(wanted) <= 232):
        raise UavnavError(f"ROS_DOMAIN_ID is {wanted!r}, not a number from 0 to 232")
    for domain in chain([int(wanted)] if wanted else [], unused_domains()):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0uavnav-domain-{domain}")  # it never listens, and ends with this process
            return domain, claim
        except OSError:
            claim.close()
    raise UavnavError("every ROS domain is in use")


def unused_domains() -> Iterator[int]:
    return (domain for domain in _DOMAINS if all(_free(7410 + 250 * domain + 2 * n) for n in range(_PARTICIPANTS)))


def _free(discovery_port: int) -> bool:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        try:
            probe.bind(("127.0.0.1", discovery_port))
        except OSError:
            return False
    return True


class Stack:
    """A context that owns the processes. Entering it puts this process in their ROS domain too."""

    def __init__(self, config: Config, namespace: str = "/", remappings: Iterable[tuple[str, str]] = ()) -> None:
        self.namespace, self._remappings = namespace, [("__ns", namespace), *remappings]
        self.processes: dict[str, subprocess.Popen[str]] = {}
        self._folder = tempfile.TemporaryDirectory(prefix="uavnav-")
        self.domain, self._claim = claim_domain(os.environ.get("ROS_DOMAIN_ID"))
        self._network = config.ros.network
        self._errors: dict[str, str] = {}
        self._relays: dict[str, threading.Thread] = {}

    def __enter__(self) -> Stack:
        os.environ.update(dds_environment(os.environ, self._network), ROS_DOMAIN_ID=str(self.domain))
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop()
        self._folder.cleanup()
        self._claim.close()

    def parameter_file(self, config: Config, name: str = "parameters") -> Path:
        path = Path(self._folder.name) / f"{name}.yaml"
        path.write_text(config.parameter_file())
        return path

    def start_nodes(self, programs: Iterable[Program], config: Config) -> None:
        for name, command in programs:
            ros = [
                "--ros-args",
                *chain.from_iterable(("-r", f"{old}:={new}") for old, new in self._remappings),
                "--log-level",  # the command tells of the statuses itself
                f"{f'{self.namespace}/{name}'.strip('/').replace('/', '.')}.{topics.STATUS}:=fatal",
                "--params-file",
                str(self.parameter_file(config, name)),
            ]
            self.start(Program(name, command + ros))

    def start(self, program: Program, stdout: int | None = None) -> subprocess.Popen[str]:
        # In its own session, so that Ctrl-C reaches only this process, which then stops the rest in order.
        process = self.processes[program.name] = subprocess.Popen(
            program.command,
            stdin=subprocess.DEVNULL,
            stdout=stdout or 2,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
            preexec_fn=die_with_parent,
        )
        self._relays[program.name] = threading.Thread(
            target=self._relay, args=(program.name, process.stderr), daemon=True
        )
        self._relays[program.name].start()
        return process

    def start_simulator(self, program: Program) -> int:
        """Returns its port, once it listens."""
        output = self.start(Program(program.name, [*program.command, "--json"]), subprocess.PIPE).stdout
        line = output.readline() if output else ""
        if not line:
            self.processes[program.name].wait()
            raise UavnavError(self.failure())
        return json.loads(line)["port"]

    def _relay(self, name: str, lines: Iterable[str]) -> None:
        """Pass a child's messages on, but keep its last word, to be reported once."""
        for line in lines:
            if line.startswith("error: "):
                self._errors[name] = line.removeprefix("error: ").strip()
            else:
                sys.stderr.write(line)

    def failure(self) -> str:
        """Why a process has ended; empty while all run."""
        for name, process in self.processes.items():
            status = process.poll()
            if status is not None:
                self._relays[name].join(1)
                how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
                return self._errors.get(name) or f"{name} {how}"
        return ""

    def stop(self) -> None:
        """The nodes first, while the bridge brings the vehicle to rest; then the recorder and the simulator."""
        last = [name for name in self.processes if name in (topics.RECORDER, "simulator")]
        for names in ([name for name in self.processes if name not in last], last):
            processes, deadline = [self.processes[name] for name in names], time.monotonic() + _GRACE
            _signal(processes, signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired, KeyboardInterrupt):  # a second Ctrl-C ends the wait
                for process in processes:
                    process.wait(max(deadline - time.monotonic(), 0))
            _signal(processes, signal.SIGKILL)
            for process in processes:
                process.wait()
        self.processes.clear()


def _signal(processes: list[subprocess.Popen[str]], number: int) -> None:
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, number)  # the group: a user's node may be a wrapper such as `ros2 run`
