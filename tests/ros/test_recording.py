import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from mcap.reader import make_reader
from PIL import Image
from rosbags.highlevel import AnyReader

from support import UAVNAV, uavnav_json
from uav_core.geometry import matrix_from_quaternion


def test_a_recording_opens_replays_and_animates():
    assert uavnav_json("fly", "--world", "movers", "--lockstep", "--record", "f.mcap")["recording"] == "f.mcap"
    with AnyReader([Path("f.mcap")]) as reader:
        counts = {topic: info.msgcount for topic, info in reader.topics.items()}
        newest = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
    assert (
        min(counts[topic] for topic in ("/cmd_vel", "/scan", "/camera/left/depth/image_raw", "/waypoint", "/tf")) > 100
    )
    tree = {item.child_frame_id: item for item in newest["/tf"].transforms}
    rotation, frame = np.eye(3), newest["/camera/left/depth/image_raw"].header.frame_id
    while frame != "base_link":
        turn = tree[frame].transform.rotation
        rotation = matrix_from_quaternion((turn.x, turn.y, turn.z, turn.w)) @ rotation
        frame = tree[frame].header.frame_id
    assert tree[frame].header.frame_id == "odom"
    assert rotation[:, 2] == pytest.approx((0.342, 0.940, 0), abs=1e-3) and rotation[2, 1] == pytest.approx(-1)

    replayed = uavnav_json("replay", "f.mcap")
    assert replayed["commands"] > 100 and replayed["largest_difference"] < 1e-4
    assert uavnav_json("replay", "f.mcap", "--policy", "classical", status=1)["differing"] > 50
    assert uavnav_json("animate", "f.mcap", "--out", "f.gif")["frames"] == Image.open("f.gif").n_frames > 50


def test_a_recording_is_whole_after_a_kill():
    process = psutil.Popen([*UAVNAV, "fly", "--altitude", "2", "--record", "f.mcap"], stderr=subprocess.DEVNULL)
    while not Path("f.mcap").exists() or Path("f.mcap").stat().st_size < 300_000:
        assert process.poll() is None
        time.sleep(0.05)
    for victim in (*process.children(), process):
        victim.kill()
    process.wait()
    with open("f.mcap", "rb") as file:
        assert sum(channel.topic == "/scan" for _, channel, _ in make_reader(file).iter_messages()) > 2
    with AnyReader([Path("f.mcap")]) as reader:
        assert reader.topics["/scan"].msgcount > 2
    assert uavnav_json("animate", "f.mcap", "--out", "f.gif")["frames"] > 0
