"""Our client against recordings of real servers, with no code of our own server in between.

The numbers in docstrings are issues of github.com/microsoft/AirSim.
"""

import contextlib
import json
import math
import tracemalloc

import msgpack
import numpy as np
import pytest

from airsim_bridge.cameras import check_cameras, choose_vehicle, find_cameras
from airsim_bridge.client import connect
from airsim_bridge.settings import make_settings, read_settings
from airsim_bridge.wire import ProtocolError, Splitter, pack, unpack
from scripted import RECORDINGS, recording, replaying, scripted
from support import config_with
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.geometry import euler_from_matrix

TINY = {
    f"cameras__{name}__{key}": value
    for name in ("left", "front", "right")
    for key, value in (("width", 16), ("height", 8))
}
every_dialect = pytest.mark.parametrize("dialect", RECORDINGS)


@contextlib.contextmanager
def client_of(dialect, settings=None, **labels):
    requests = []
    with (
        scripted(
            replaying(dialect, requests, getMultirotorState="getMultirotorState_flying", **labels), **(settings or {})
        ) as config,
        contextlib.closing(connect(config)) as client,
    ):
        yield client, requests


def adopted(settings):
    """The cameras that are flown with, when the server has these settings and gives no image."""
    replies = {"getSettingsString": [1, 0, None, settings], "simGetImages": "simGetImages_empty"}
    with client_of("airsim-1.8", **replies) as (client, _):
        return client.config.changed(find_cameras(client)).cameras


def images_reply(pixels, width=16, height=8):
    """The recorded reply with other pixels, in the one dialect whose structs are easy to edit."""
    reply = recording("airsim-1.8")["simGetImages_3x_float"][1]
    return [*reply[:3], [image | {"image_data_float": pixels, "width": width, "height": height} for image in reply[3]]]


@every_dialect
def test_the_dialect_is_detected_and_the_real_settings_fit(dialect):
    with client_of(dialect) as (client, _):
        assert client.dialect.name == dialect
        assert find_cameras(client) == {} and client.settings().clock_speed == 1


@every_dialect
def test_our_requests_are_the_official_clients(dialect):
    """4763: the number of arguments. 3316: planar depth. 2972: not moveByVelocityZ. 4271: no camera info."""
    with client_of(dialect) as (client, requests):
        check_cameras(client)
        client.arm()
        client.move((0.0, 2.0, 0.0), -math.radians(30), 0.5)  # north, turning right
        client.capture()
        client.last_collision()
    sent, official = {request[2]: request[3] for request in requests}, recording(dialect)
    for label in (
        "enableApiControl",
        "armDisarm",
        "moveByVelocity",
        "simGetImages_3x_float",
        "simGetCollisionInfo_ground",
        "getMultirotorState_flying",
    ):
        assert sent[official[label][0][2]] == official[label][0][3]
    assert "simGetCameraInfo" not in sent


@every_dialect
def test_a_recorded_state_is_read_the_right_way_round(dialect):
    """It had flown north from the start, nose down, turning right at 30°/s for a second or so."""
    with client_of(dialect) as (client, _):
        state, landed, _ = client.read()
        hit = client.last_collision()
    _, pitch, yaw = np.degrees(euler_from_matrix(state.rotation))
    assert state.position == pytest.approx((0.06, 1.24, 2.85), abs=0.03) and not landed
    assert state.velocity == pytest.approx((0.07, 1.51, -0.03), abs=0.02)
    assert (pitch, yaw, math.degrees(state.spin[2])) == pytest.approx((2.8, 90 - 37.5, -30), abs=0.6)
    assert hit[0] > 1.7e18 and hit[1] == "Ground"


@every_dialect
def test_recorded_pixels_come_top_row_first(dialect):
    with client_of(dialect) as (client, _):
        left = client.ask(["ImageResponse"], "simGetImages")[0]
    assert (left["width"], left["height"], left["camera_name"]) == (8, 4, "depth_left")
    assert list(left["image_data_float"]) == [1 + 0.25 * i for i in range(31)] + [65504]


def test_good_images_arrive_and_camera_poses_that_disagree_are_ignored():
    with client_of("airsim-1.8", TINY, simGetImages=images_reply([2.0 + i for i in range(128)])) as (client, _):
        state, images = client.capture()
        assert state.position == pytest.approx(client.read().state.position)
    assert images["front"][1, 0] == 18 and images["front"].dtype == np.float32


@pytest.mark.parametrize(
    "reply",
    [
        "simGetImages_empty",
        images_reply([0.0], 0, 0),
        images_reply([5.0] * 100),
        images_reply([1.0] * 128),
        [1, 0, "render failed", None],
    ],
    ids=["1755: empty", "one zero", "short", "3342: all 1.0", "an error"],
)
def test_a_failed_capture_is_unknown_and_not_fatal(reply):
    with client_of("airsim-1.8", TINY, simGetImages=reply) as (client, _):
        assert all(image.shape == (8, 16) and np.isnan(image).all() for image in client.capture().images.values())


def test_pixels_are_not_decoded_one_by_one():
    """4522."""
    pixels = np.random.default_rng(0).random(20_000).astype(np.float32)
    for message in (pack([1, 0, None, [{"p": pixels}]]), msgpack.packb([1, 0, None, [{"p": pixels.tolist()}]])):
        read = unpack(message)[3][0]["p"]
        assert isinstance(read, np.ndarray) and not read.flags.owndata and (read == pixels).all()
    assert pack([pixels]) == msgpack.packb([pixels.tolist()], use_single_float=True)


def test_the_printed_settings_are_the_ones_that_real_servers_accepted():
    recorded = json.loads(recording("airsim-1.8")["getSettingsString"][1][3])
    del recorded["ViewMode"]  # NoDisplay would freeze the window
    assert make_settings(Config()) == recorded | {"MoveWorldOrigin": True}


@pytest.mark.parametrize(("host", "address"), [("172.20.0.1", "172.20.0.1"), ("localhost", "127.0.0.1")])
def test_airsim_is_told_to_listen_where_the_stack_will_call(host, address):
    assert make_settings(config_with(airsim__host=host))["LocalHostIp"] == address


def test_a_cameras_own_entry_replaces_the_default_one_whole():
    settings = make_settings(Config())
    (own,) = settings["Vehicles"]["Drone1"]["Cameras"]["depth_left"]["CaptureSettings"]
    settings["CameraDefaults"] = {"CaptureSettings": [{"ImageType": 1, "FOV_Degrees": own.pop("FOV_Degrees")}]}
    assert adopted(json.dumps(settings)).left.fov == 90


@pytest.mark.parametrize(("dialect", "sets_fov"), [("airsim-1.8", True), ("cosys", False)])
def test_only_the_releases_that_ignore_the_field_of_view_are_told_it_again(dialect, sets_fov):
    with client_of(dialect, simSetCameraFov=[1, 0, None, None]) as (client, requests):
        client.set_fields_of_view()
    assert (["simSetCameraFov", ["depth_center", 70.0, "", False]] in [request[2:] for request in requests]) == sets_fov


def test_cosys_detections_are_refused_while_they_would_be_misplaced():
    with client_of("cosys") as (client, _), pytest.raises(UavnavError, match="MoveWorldOrigin"):
        client.watch_for("Target", 20)


def test_the_servers_own_cameras_are_flown_with_whatever_their_names_number_and_size():
    settings = make_settings(config_with(cameras__front__width=200, cameras__front__z=-0.1))
    left, front, right = settings["Vehicles"]["Drone1"]["Cameras"].values()
    settings["Vehicles"]["Drone1"]["Cameras"] = {
        "down": front | {"Pitch": -90},
        "rear": right | {"Yaw": 180},
        "port": left | {"Yaw": 300},
        "nose": front,
    }
    cameras = adopted(json.dumps(settings))
    assert {name: camera.airsim_name for name, camera in cameras.fitted().items()} == {"left": "port", "front": "nose"}
    assert (cameras.front.width, cameras.front.z, cameras.left.yaw) == (200, -0.1, 60)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Pitch": 0.0', '"Pitch": -40', 'does not look ahead.*Vehicles.Drone1.Cameras.*"Yaw": 0'),
        ('"Roll": 0.0, ', "", "has no Roll"),
        ('"Roll"', '"Gimbal": {"Stabilization": 1}, "Roll"', "Gimbal"),
        ('"SimpleFlight"', '"ArduCopter"', "VehicleType is ArduCopter"),
        ('"Vehicles": {', '"Vehicles": {"Other": {"IsFpvVehicle": true}, ', "no depth image.*Vehicles.Other"),
        ('"Vehicles": {', '"Vehicles": 3, "x": {', "cannot be read"),
    ],
)
def test_where_no_camera_will_do_the_message_says_what_to_put(old, new, message):
    with pytest.raises(UavnavError, match=message):
        adopted(json.dumps(make_settings(Config())).replace(old, new))


def test_a_default_vehicle_with_no_depth_camera_is_passed_over_for_the_one_that_has_them():
    """1838."""
    settings = make_settings(Config())
    settings["Vehicles"]["Drone2"] = {"VehicleType": "SimpleFlight", "IsFpvVehicle": True}
    with client_of("airsim-1.8", getSettingsString=[1, 0, None, json.dumps(settings)]) as (client, _):
        assert (client.settings().vehicle, choose_vehicle(client)) == ("Drone2", "Drone1")


def test_a_wrong_vehicle_name_lists_the_right_ones():
    with pytest.raises(UavnavError, match=r"no vehicle 'Scout'.*it has: Drone1"):
        read_settings(json.dumps(make_settings(Config())), "Scout")


@pytest.mark.parametrize(
    "reply",
    [
        b"HTTP/1.1 400 Bad Request\r\n\r\n",
        b"\x94\x01\x01\xc0\xc1",
        b"\x94\x01\x01\xc0\xdd\xff\xff\xff\xff" + b"\x90" * 5_000_000,
        b"\x94\x01\x01\xc0\xdd\x00\x30\x00\x00" + b"\x90" * 0x300000,
        b"\x94\x01\x01\xc0" + b"\x91" * 5000,
        msgpack.packb([1, 1, None, "one"]),
        msgpack.packb([0, 1, "ping", []]),
        None,
    ],
    ids=["http", "bad byte", "endless", "millions of lists", "deep", "wrong type", "a request", "hangs up"],
)
def test_a_bad_reply_is_refused_in_bounded_memory(reply):
    tracemalloc.start()
    with scripted(lambda request: reply) as config, pytest.raises(UavnavError, match="AirSim"):
        connect(config)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_any_cutting_of_the_stream_gives_the_same_messages():
    rng = np.random.default_rng(0)
    messages = [msgpack.packb(reply) for _, reply in recording("cosys").values()]
    stream = b"".join(messages)
    for _ in range(20):
        splitter, cuts = Splitter(10**5), [0, *sorted(rng.integers(len(stream), size=200)), len(stream)]
        assert [message for a, b in zip(cuts, cuts[1:]) for message in splitter.feed(stream[a:b])] == messages


@pytest.mark.parametrize("pixels", [10, 2000])
def test_damaged_replies_are_read_or_refused_and_nothing_else(pixels):
    from airsim_bridge.protocol import DIALECTS, decode

    rng = np.random.default_rng(0)
    whole = msgpack.packb(images_reply([2.0] * pixels), use_single_float=True)
    refused = 0
    for _ in range(400):
        data = bytearray(whole)
        for at in rng.integers(-300, 60, 3):
            data[at] = rng.integers(256)
        try:
            for message in Splitter(10**6).feed(bytes(data)):
                decode(["ImageResponse"], unpack(message)[-1], DIALECTS["airsim-1.8"])
        except ProtocolError:
            refused += 1
    assert 100 < refused < 400
