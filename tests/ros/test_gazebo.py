"""Flights in real Gazebo, judged by its own poses and contacts."""

import json
import math

import numpy as np
import psutil
import pytest
import trimesh
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rig import running
from sensor_msgs.msg import Image

from gazebo_bridge.install import find_gazebo
from support import config_with, uavnav_json
from uav_bringup.launch_plan import plan_launch
from uav_core import topics
from uav_core.config import load_config
from uav_core.errors import UavnavError
from uav_core.motion import Command
from uav_core.ros.messages import command_message
from uav_core.ros.readers import depth_of, stamp_of, state_of
from uav_sim.catalogue import load_world
from uav_sim.render import render_depth
from uav_sim.scene import build_scene

pytestmark = pytest.mark.gazebo
RAMP = "v 5 -15 0\nv 5 15 0\nv 35 15 7\nv 35 -15 7\nf 1 2 3 4\n"
LEAVES = [(x, y, z) for x in np.arange(7, 13, 0.4) for y in np.arange(-8, 8, 0.4) for z in (3.1, 3.5, 3.9, 4.3)]
WORLDS = {
    "slope": ([{"shape": "mesh", "file": "ramp.obj"}], 2, [24, 0, 7]),
    "beam": ([{"shape": "box", "at": [12, 0], "size": [0.3, 30], "base": 3.8, "height": 0.4}], 4, [22, 0, 4]),
    "canopy": (
        [
            {"shape": "cloud", "file": "leaves.ply", "cell": 0.4},
            {"shape": "cylinder", "at": [10, 0], "radius": 0.3, "height": 3},
        ],
        2.5,
        [20, 0, 2],
    ),
}


@pytest.fixture(autouse=True)
def installed():
    try:
        find_gazebo(config_with())
    except UavnavError as error:
        pytest.skip(str(error))


def world_file(folder, obstacles, height, goal):
    (folder / "ramp.obj").write_text(RAMP)
    trimesh.PointCloud(np.array(LEAVES) + 0.1).export(folder / "leaves.ply")
    world = {"version": 2, "bounds": [-8, -8, 30, 8, 0, 12], "obstacles": obstacles}
    (folder / "w.yaml").write_text(
        json.dumps(world | {"missions": [{"start": [0, 0, height], "yaw": 0, "goal": goal}]})
    )
    return folder / "w.yaml"


@pytest.mark.parametrize("name", WORLDS)
def test_a_mission(name, tmp_path):
    result = uavnav_json("fly", "--gazebo", "--lockstep", "--world", world_file(tmp_path, *WORLDS[name]))
    assert result["outcome"] == "reached" and math.dist(result["position"], WORLDS[name][2]) < 2


def test_its_images_are_of_our_world_a_hit_is_seen_and_nothing_of_it_is_left_or_listens(tmp_path):
    mover = {"shape": "cylinder", "at": [6, 4], "radius": 0.6, "patrol": {"to": [6, 7], "speed": 1}}
    obstacles = [
        *WORLDS["slope"][0],
        *WORLDS["canopy"][0],
        mover,
        {"shape": "box", "at": [4, -3], "size": [1, 2], "yaw": 30},
    ]
    path = world_file(tmp_path, obstacles, 2, [20, 0, 7])
    plan, scene = plan_launch("gazebo", {"world": str(path)}), build_scene([load_world(str(path), 0)])
    config = load_config(plan.parameters)
    with running([node for node in plan.nodes if node.name == topics.GAZEBO], config) as rig:
        commands = rig.node.create_publisher(TwistStamped, topics.COMMAND, 1)
        rig.node.create_timer(0.05, lambda: commands.publish(command_message(0, Command(2.0, 0.0))))
        poses, images = rig.listen(Odometry, topics.ODOM), rig.listen(Image, topics.image("front"))
        rig.says(topics.GAZEBO, "collided with obstacle")
        bridge = psutil.Process(rig.stack.processes[topics.GAZEBO].pid)
        children = bridge.children(recursive=True)
        ours = {link.laddr.ip for link in psutil.net_connections() if link.pid in [child.pid for child in children]}
    assert len(children) >= 3 and ours <= {"127.0.0.1"}
    assert not [child for child in psutil.wait_procs(children, 2)[1] if child.status() != psutil.STATUS_ZOMBIE]
    states = {stamp_of(message): state_of(message) for message in poses}
    frames = [(image, states[stamp_of(image)]) for image in images[:25] if stamp_of(image) in states]
    assert len(frames) > 10
    for image, state in frames:
        expected = render_depth(scene, state.stamp / 1e9 - 1000, config.cameras.front, state.position, state.rotation)
        assert np.mean(np.abs(np.minimum(depth_of(image), 20) - np.minimum(expected, 20)) > 0.05) < 0.01
