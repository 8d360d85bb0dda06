"""The whole graph on a MAVLink autopilot: a stand-in, and a real one wherever its path is given."""

import json
import math
import os
import subprocess
import sys

import pytest
from geometry_msgs.msg import PoseStamped
from rig import running

from mavlink_stand_in import StandIn
from support import ROOT, uavnav_json
from uav_bringup.launch_plan import plan_launch
from uav_core import topics
from uav_core.config import load_config
from uav_core.motion import Point, point_of
from uav_core.ros.messages import waypoint_message
from uav_core.statuses import MissionStatus


def test_fly_takes_off_when_asked_and_climbs_round_an_obstacle_to_its_goal(tmp_path):
    world = {
        "version": 2,
        "bounds": [0, 0, 60, 60, 0, 10],
        "obstacles": [{"shape": "cylinder", "at": [36, 30], "radius": 0.5}],
    }
    (tmp_path / "w.yaml").write_text(
        json.dumps(world | {"missions": [{"start": [30, 30, 2], "yaw": 0, "goal": [43, 30, 4]}]})
    )
    with StandIn("ardupilot") as vehicle:
        result = uavnav_json("fly", "--mavlink", vehicle.address, "--takeoff", "--world", tmp_path / "w.yaml")
    assert (
        result["least_clearance"] > 0.2 and math.dist(point_of(vehicle.body), (13, 0, 4)) < 2 and vehicle.speed() < 0.3
    )


def test_it_arms_only_when_asked_and_a_lost_link_or_a_pilot_ends_the_goal():
    with StandIn("px4") as vehicle:
        plan = plan_launch("hardware", {"mavlink": vehicle.address, "world": "empty", "goal": "45,0", "altitude": "2"})
        with running(
            [node for node in plan.nodes if node.name != topics.VISUALIZER], load_config(plan.parameters)
        ) as rig:
            goals = rig.node.create_publisher(PoseStamped, topics.GOAL, 1)
            rig.says(topics.FUSION, "holding still")
            rig.linger(1)
            assert not vehicle.commands and rig.call(topics.TAKEOFF).success
            rig.until(lambda: vehicle.body.x > 1)
            vehicle.cut = True
            rig.says(topics.HARDWARE, "lost the autopilot")
            rig.until(lambda: vehicle.mode == "other" and vehicle.speed() < 0.3)
            vehicle.cut = False
            rig.says(topics.MISSION, "took control")
            vehicle.mode, asked = "ours", len(vehicle.commands)
            rig.says(topics.HARDWARE, "flying")
            place, vehicle.reset = point_of(vehicle.body), vehicle.reset._replace(y=30.0)
            rig.linger(2)
            assert math.dist(point_of(vehicle.body), place) < 0.3 and len(vehicle.commands) == asked

            goal = waypoint_message(0, Point(20 + place.x + 4, 30.0, math.nan))
            goal.header.frame_id = "map"
            goals.publish(goal)
            rig.says(topics.MISSION, "reached")
            assert rig.monitor.status(MissionStatus).goal == pytest.approx((place.x + 4, 0), abs=0.05)
            assert rig.call(topics.LAND).success
            rig.says(topics.HARDWARE, "landed")
            assert not vehicle.armed and vehicle.body.z == 0


@pytest.mark.timeout(900)
@pytest.mark.parametrize("variable", ["UAVNAV_PX4", "UAVNAV_ARDUPILOT"])
def test_a_real_autopilot_flies_a_mission_stops_at_a_wall_and_comes_back(variable):
    if variable not in os.environ:
        pytest.skip(f"{variable} does not name a built simulator")
    command = [sys.executable, ROOT / "benchmarks" / "autopilots.py", os.environ[variable], "--missions=1", "--walls=1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
