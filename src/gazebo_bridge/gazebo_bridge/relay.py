"""Runs Gazebo and steps it for the bridge. It is a script for Gazebo's own Python, and imports nothing of ours.

Gazebo's bindings fit only the Python and the C++ library that they were built with. And since this process talks to the
bridge over a socket pair, it and Gazebo can live in a network namespace that has only loopback.

Each request is JSON: `twist`, `steps`, `movers` and `film`. The answer is JSON, followed by each image's pixels.
"""

from __future__ import annotations

import ctypes
import fcntl
import importlib
import importlib.util
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any

_RELEASES = (("", ""), ("14", "11"), ("13", "10"))  # the suffixes of gz.transport and gz.msgs: Jetty, Ionic, Harmonic
_START_PATIENCE, _PATIENCE = 200.0, 60.0  # s
_SIOCSIFFLAGS, _UP_AND_MULTICAST = 0x8914, 0x1001


def raise_loopback() -> None:
    """A new network namespace starts with it down."""
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _UP_AND_MULTICAST))


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(1, signal.SIGKILL)


def _load(module: str, name: str) -> Any:
    """A class of gz.transport if `module` is empty, and otherwise one of gz.msgs."""
    for transport, messages in _RELEASES if importlib.util.find_spec("gz") else ():
        if importlib.util.find_spec(f"gz.transport{transport}"):
            return getattr(
                importlib.import_module(f"gz.msgs{messages}.{module}_pb2" if module else f"gz.transport{transport}"),
                name,
            )
    raise RuntimeError(f"{sys.executable} has no gz.transport; install Gazebo's Python bindings")


def _serve_requests(pipe: Connection) -> None:
    """In a process of its own, since a request stalls in one that also subscribes."""
    _die_with_parent()
    node, control = _load("", "Node")(), _load("world_control", "WorldControl")
    answer, poses = _load("boolean", "Boolean"), _load("pose_v", "Pose_V")
    while True:
        steps, movers = pipe.recv()
        if movers:
            moved = poses(
                pose=[{"name": name, "position": {"x": x, "y": y}, "orientation": {"w": 1}} for name, x, y in movers]
            )
            node.request("/world/uavnav/set_pose_vector", moved, poses, answer, 5000)
        node.request("/world/uavnav/control", control(pause=True, multi_step=steps), control, answer, 5000)


def _stamp(message: Any) -> int:
    return message.header.stamp.sec * 10**9 + message.header.stamp.nsec


class Relay:
    def __init__(self, server: subprocess.Popen[Any], requests: Connection, step: int, cameras: list[str]) -> None:
        self._server, self._requests, self._step, self._time = server, requests, step, 0  # ns
        self._changed = threading.Condition()
        self._poses: deque[list[float]] = deque(maxlen=2)
        self._images = dict.fromkeys(cameras, (-1, b""))
        self._touched = ""
        self._node, self._twist = _load("", "Node")(), _load("twist", "Twist")
        self._twists = self._node.advertise("/uav/twist", self._twist)
        self._node.subscribe(_load("odometry", "Odometry"), "/uav/odom", self._take_odometry)
        self._node.subscribe(_load("contacts", "Contacts"), "/uav/contact", self._take_contacts)
        for name in cameras:
            self._node.subscribe(_load("image", "Image"), f"/uav/depth/{name}", partial(self._take_image, name))
        wanted = {"/uav/odom", *(f"/uav/depth/{name}" for name in cameras)}
        self._wait(
            lambda: "/world/uavnav/control" in self._node.service_list() and self._twists.has_connections(),
            _START_PATIENCE,
        )
        self._wait(lambda: wanted <= set(self._node.topic_list()), _START_PATIENCE)
        time.sleep(0.5)  # for the subscriptions to connect

    def _take_odometry(self, message: Any) -> None:
        place, turn = message.pose.position, message.pose.orientation
        with self._changed:
            self._poses.append([_stamp(message), place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w])
            self._changed.notify()

    def _take_contacts(self, message: Any) -> None:
        for contact in message.contact:
            names = (contact.collision1.name, contact.collision2.name)
            self._touched = next((name for name in names if not name.startswith("uav::")), "").rpartition("::")[2]

    def _take_image(self, name: str, message: Any) -> None:
        with self._changed:
            self._images[name] = (_stamp(message), message.data)
            self._changed.notify()

    def _wait(self, done: Callable[[], object], patience: float = _PATIENCE) -> None:
        deadline = time.monotonic() + patience
        with self._changed:
            while not done():
                if self._server.poll() is not None:
                    raise RuntimeError(f"it ended with status {self._server.returncode}")
                if time.monotonic() > deadline:
                    raise RuntimeError("it has stopped answering")
                self._changed.wait(0.05)

    def answer(self, request: dict[str, Any]) -> list[bytes]:
        x, y, z, yaw_rate = request["twist"]
        self._twists.publish(self._twist(linear={"x": x, "y": y, "z": z}, angular={"z": yaw_rate}))
        self._requests.send((request["steps"], request["movers"]))
        # Someone may have pressed Play in the window, and so moved the clock on.
        self._time = max(self._time, int(self._poses[-1][0]) if self._poses else 0) + request["steps"] * self._step
        self._wait(lambda: len(self._poses) > 1 and self._poses[-1][0] >= self._time)
        if request["film"]:
            self._wait(lambda: all(stamp > self._time - request["film"] for stamp, _ in self._images.values()))
        with self._changed:
            images = self._images if request["film"] else {}
            touched, self._touched = self._touched, ""
            header = {
                "poses": list(self._poses),
                "touched": touched,
                "images": {name: stamp for name, (stamp, _) in images.items()},
            }
            return [json.dumps(header).encode(), *(pixels for _, pixels in images.values())]


def main(options: dict[str, Any]) -> None:
    bridge = Connection(options["socket"])
    if options["isolated"]:
        raise_loopback()
    theirs, requests = Pipe(duplex=False)
    if os.fork() == 0:
        bridge.close()
        _serve_requests(theirs)
    start = partial(subprocess.Popen, preexec_fn=_die_with_parent)
    server = start([options["gz"], "sim", "-s", "--headless-rendering", options["world"]])
    if options["window"]:
        start([options["gz"], "sim", "-g"])
    try:
        relay = Relay(server, requests, options["step"], options["cameras"])
        while True:
            for part in relay.answer(json.loads(bridge.recv_bytes())):
                bridge.send_bytes(part)
    except RuntimeError as error:
        bridge.send_bytes(json.dumps({"error": str(error)}).encode())
    finally:
        os.killpg(0, signal.SIGKILL)  # `gz` is a wrapper, whose own children must end too


if __name__ == "__main__":
    main(json.loads(sys.argv[1])) if sys.argv[1:] else raise_loopback()
