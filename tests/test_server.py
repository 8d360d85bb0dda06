"""Our server against recordings of real ones, with no code of our own client in between."""

import contextlib
import json
import socket
import subprocess
import time

import msgpack
import numpy as np
import pytest

from scripted import RECORDINGS, recording
from support import DATA, ROOT, config_with, world_with
from uav_sim.airsim.background import serving
from uav_sim.airsim.simulation import Quirks
from uav_sim.shapes import box, cylinder

NORTH_WALL = world_with([box(0, 9, 30, 2), cylinder(5, 0, 0.5)], yaw=90)
RATE = {"is_rate": True, "yaw_or_rate": 0.0}


class Raw:
    def __init__(self, address):
        self.socket = socket.create_connection(("127.0.0.1", int(address.split(":")[1])), 20)
        self.unpacker = msgpack.Unpacker()

    def exchange(self, request):
        self.socket.sendall(msgpack.packb(request))
        return self.receive()

    def receive(self):
        while (reply := next(self.unpacker, None)) is None:
            data = self.socket.recv(1 << 20)
            if not data:
                raise ConnectionError
            self.unpacker.feed(data)
        return reply

    def __call__(self, method, *arguments):
        _, _, error, result = self.exchange([0, 0, method, arguments])
        assert error is None, error
        return result

    def take_off(self):
        self("enableApiControl", True, "")
        self("armDisarm", True, "")
        assert self("takeoff", 20, "") is False
        self("moveByVelocityZ", 0, 0, -5, 8, 0, RATE, "")

    def motion(self, name):
        return list(self("simGetGroundTruthKinematics", "")[name].values())

    def depth(self, camera):
        (image,) = self("simGetImages", [{"camera_name": camera, "image_type": 1, "pixels_as_float": True}], "", False)
        return np.reshape(image["image_data_float"], (image["height"], image["width"]))


@contextlib.contextmanager
def raw(world=NORTH_WALL, lockstep=True, **quirks):
    with serving(config_with(airsim__lockstep=lockstep), world, Quirks(**quirks)) as served:
        call = Raw(served.address)
        with call.socket:
            yield call, served


def form(value):
    """Keys, their order and types, without the values."""
    if isinstance(value, dict):
        return [(key, form(member)) for key, member in value.items()]
    if isinstance(value, list):
        return "floats" if len(value) > 20 else [form(member) for member in value]
    return type(value)


def numbers(value):
    return (
        [n for member in (value.values() if isinstance(value, dict) else value) for n in numbers(member)]
        if isinstance(value, (dict, list))
        else [value]
    )


@pytest.mark.parametrize("dialect", RECORDINGS)
def test_the_recorded_session_gets_the_recorded_answers(dialect):
    with raw(world_with([], yaw=90), dialect=dialect) as (call, _):
        for label, (request, real) in recording(dialect).items():
            if label == "simGetImages_empty":
                continue  # its camera exists only in the recorder
            ours = call.exchange(request)
            assert form(ours) == form(real), label
            if (
                label.startswith("error")
                or isinstance(real[3], (bool, int))
                or label in ("simListAssets", "simSpawnObject")
            ):
                assert ours == real, label
            if label == "simGetGroundTruthKinematics":  # position, orientation and velocity, in AirSim's own axes
                assert numbers(ours[3])[:10] == pytest.approx(numbers(real[3])[:10], abs=0.2)
                assert numbers(ours[3])[6] == pytest.approx(numbers(real[3])[6], abs=0.03)


def test_a_recorded_turn_ends_where_airsims_did():
    log = np.genfromtxt(DATA / "flights" / "vz_random_b.csv", delimiter=",", names=True)[:700]
    with raw(world_with([], yaw=90)) as (call, _):
        call.take_off()
        for tick in range(int(log["t"][-1] * 10)):
            row = log[np.searchsorted(log["t"], tick / 10 + 0.04)]
            call(
                "moveByVelocityBodyFrame",
                row["cmd_v"],
                0,
                0,
                0.1,
                0,
                RATE | {"yaw_or_rate": row["cmd_yaw_rate_dps"]},
                "",
            )
        assert abs(log["y"][-1]) > 3
        assert call.motion("position")[:2] == pytest.approx((log["x"][-1], log["y"][-1]), abs=0.5)


def test_silence_runs_two_metres_past_and_flies_back():
    with raw(world_with([], yaw=90, half=200)) as (call, served):
        call.take_off()
        call("moveByVelocity", 3.5, 0, 0, 10, 0, RATE, "")
        start, path = call.motion("position")[0], []
        for _ in range(150):
            served.loop.call_soon_threadsafe(served.server.sim.run, 0.05)
            path.append((call.motion("position")[0] - start, call.motion("linear_velocity")[0]))
    assert np.max(path, axis=0)[0] == pytest.approx(2.03, abs=0.15)
    assert np.min(path, axis=0)[1] == pytest.approx(-1.64, abs=0.15)


def test_depth_is_planar_half_precision_and_the_right_way_round():
    with raw() as (call, _):
        call.take_off()
        front, right, left = map(call.depth, ("depth_center", "depth_right", "depth_left"))
    assert front[30:42] == pytest.approx(7.5, abs=0.01)  # the wall is to the north
    assert right[36].min() < 4.6 < 6 < left[36].min()  # the post is to the east
    assert 10_000 < left[0, 0] < 16_500 and left[-1, 0] < 15  # sky above, ground below
    assert (left == left.astype(np.float16)).all()


@pytest.mark.parametrize("dialect", ["airsim-1.6", "airsim-1.8"])
def test_collisions_are_reported_as_each_version_does(dialect):
    with raw(dialect=dialect) as (call, _):
        assert call("simGetCollisionInfo", "")["object_name"] == "Ground"
        call.take_off()
        call("moveByVelocity", 3, 0, 0, 5, 0, RATE, "")
        call("moveByVelocity", -1, 0, 0, 1, 0, RATE, "")
        first, second = call("simGetCollisionInfo", ""), call("simGetCollisionInfo", "")
        assert not call("getMultirotorState", "")["collision"]["has_collided"]
    assert (first["has_collided"], second["has_collided"]) == (dialect == "airsim-1.8", False)
    assert first["time_stamp"] == second["time_stamp"] and first["object_name"] == "obstacle 0"


def test_images_can_be_made_to_fail():
    with raw(empty_images=0.5) as (call, _):
        assert {call.depth("depth_left").size for _ in range(30)} == {0, 128 * 72}


def test_a_newer_move_ends_the_older_and_a_pause_stops_the_clock():
    with raw(lockstep=False) as (call, _):
        call.socket.sendall(msgpack.packb([0, 1, "moveByVelocity", [0, 0, 0, 100, 0, RATE, ""]]))
        assert call.exchange([0, 2, "moveByVelocity", [0, 0, 0, 0.05, 0, RATE, ""]]) == [1, 1, None, False]
        assert call.receive() == [1, 2, None, True]
        call("simPause", True)
        before = call("getMultirotorState", "")["timestamp"]
        time.sleep(0.05)
        assert call("getMultirotorState", "")["timestamp"] == before


@pytest.mark.parametrize(
    "data",
    [
        b"GET / HTTP/1.1\r\n\r\n",
        b"\x94\x00\x00\xdb\xff\xff\xff\xff" + b"a" * 200_000,
        b"\x94\x00\x00\xa4ping" + b"\x91" * 5000,
        msgpack.packb([0, 0, 7, []]),
    ],
    ids=["http", "oversized", "deep", "wrong types"],
)
def test_bad_traffic_ends_that_connection_alone(data):
    with raw() as (call, served):
        bad = Raw(served.address)
        with bad.socket, pytest.raises(ConnectionError):
            bad.socket.sendall(data)
            bad.receive()
        assert call("ping")


def test_calls_with_any_arguments_get_an_answer():
    rng, errors = np.random.default_rng(0), 0
    junk = [
        None,
        True,
        -1,
        2**63,
        1e308,
        float("nan"),
        "",
        "x" * 5000,
        b"\xff",
        [],
        [[]],
        {},
        {"x_val": "a"},
        {"position": {"x_val": 1e30}},
    ]
    requests = [
        request for label, (request, _) in recording("airsim-1.8").items() if request[3] and "Continue" not in label
    ]
    with raw(lockstep=False, clock_speed=20) as (call, _):
        for index in rng.integers(len(requests), size=500):
            _, _, method, arguments = requests[index]
            arguments = list(arguments)
            arguments[rng.integers(len(arguments))] = junk[rng.integers(len(junk))]
            call.socket.sendall(
                msgpack.packb([0, 1, method, arguments]) + msgpack.packb([0, 2, "cancelLastTask", [""]])
            )
            errors += sum(call.receive()[2] is not None for _ in range(2))
        assert np.isfinite(call.motion("position")).all()
    assert 250 < errors < 500


@pytest.mark.parametrize(("package", "dialect"), [("airsim", "airsim-1.8"), ("cosysairsim", "cosys")])
def test_the_official_clients_fly_our_server(package, dialect):
    python = ROOT / ".venv" / "clients" / package / "bin" / "python"
    if not python.exists():
        pytest.skip("`make test` installs the official clients")
    with raw(lockstep=False, dialect=dialect, clock_speed=5) as (_, served):
        done = subprocess.run(
            [python, ROOT / "tests" / "official_client.py", package, served.address.split(":")[1]],
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    expected = {
        "armed": True,
        "wall": 7.5,
        "fov": 50,
        "detected": 0,
        "collided": True,
        "north": 7.5,
        "paused": True,
        "still": True,
        "home": 0,
        "controlled": False,
        **dict.fromkeys(("vehicles", "landed", "staged"), True),
        "east": 1,
    }
    report = json.loads(done.stdout.splitlines()[-1])
    assert set(report.pop("called")) == set(served.server._handlers)
    assert report == pytest.approx(expected, abs=0.1)
