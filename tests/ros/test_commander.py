"""Whole missions through the real graph."""

import json
import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import PointStamped
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from rig import flying

from support import ROOT, config_with, uavnav, uavnav_json, world_with
from uav_bringup import graph
from uav_bringup.commander import Commander
from uav_core import topics
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.geo import SIMULATED_ORIGIN
from uav_core.ros.messages import path_message, set_vector, stamped
from uav_core.ros.readers import state_of
from uav_core.statuses import FusionStatus, MissionStatus


def test_the_inspection_example_comes_home_and_lands():
    done = subprocess.run([sys.executable, ROOT / "examples" / "inspection.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert math.hypot(*map(float, re.search(r"landed at (\S+), (\S+) ", done.stdout).groups())) < 0.4
    assert "waiting at goal 4" in done.stderr


def test_a_mission_is_slowed_paused_replaced_and_cancelled():
    settings = {"mission.time_limit": 1000}
    with Commander.start(settings, world="empty", lockstep=True, altitude=2) as uav:
        uav.take_off()
        with pytest.raises(UavnavError, match="outside the bounds"):
            uav.go(500, 0)
        first = uav.go(55, 0, speed=0.5)
        uav.set_speed(0.2)
        while (before := uav.progress()).time < 5:
            pass
        while (after := uav.progress()).time < before.time + 5:
            pass
        assert (before.distance - after.distance) / (after.time - before.time) < 0.3 and after.id == first
        uav.pause()
        assert uav.wait(0.7) is None and (paused := uav.progress()).paused
        assert uav.wait(0.7) is None and uav.progress().time == paused.time
        uav.resume()
        second = uav.go(-55, 0, speed=0.5)
        uav.cancel()
        assert (uav.wait().id, uav.wait().outcome) == (second, "cancelled")
        with pytest.raises(UavnavError, match="no mission is under way"):
            uav.resume()


def test_a_gps_plan_lands_on_seen_ground_and_its_recording_is_explained():
    goals = [{"gps": SIMULATED_ORIGIN.moved(x, y, 0)[:2], "speed": 3} for x, y in ((0, 12), (0, 30))]
    Path("m.yaml").write_text(json.dumps({"goals": goals, "altitude": 3}))
    result = uavnav_json("fly", "--world=empty", "--plan=m.yaml", "--land", "--lockstep", "--record=f.mcap")
    assert (
        result["message"] == "landed" and math.dist(result["position"], (0, 30, 0)) < 2 and result["position"][2] < 0.1
    )
    text = uavnav("explain", "f.mcap").stdout
    assert re.search(r"flying to goal 2 \(0, 30\).*landing.*At the end: landed", text, re.DOTALL)


def test_a_restarted_mission_node_goes_on_where_it_was_but_not_after_a_cancel():
    plan = json.dumps({"goals": [[8, 0], {"at": [900, 0], "speed": 1}]})
    config = config_with(mission__plan=plan, vehicle__altitude=2, airsim__lockstep=True)
    with flying(config, world_with([], half=1000)) as (rig, truth):

        def restart():
            rig.stack.processes[topics.MISSION].kill()
            rig.says(topics.FUSION, "silent")
            del rig.monitor.statuses[topics.MISSION]
            rig.stack.start_nodes([graph.program(topics.MISSION)], rig.config)

        rig.until(lambda: rig.monitor.status(FusionStatus).configured_goal == 1)
        restart()
        rig.says(topics.MISSION, "goal 2")
        assert rig.call(topics.CANCEL).success
        rig.until(lambda: rig.monitor.status(FusionStatus).configured_over)
        restart()
        rig.says(topics.MISSION, "restarted")
        paths, x = rig.node.create_publisher(PathMessage, topics.PATH, 1), truth.vehicle.position[0]
        rig.until(paths.get_subscription_count)
        paths.publish(path_message(0, [(x, 6, 0), (x + 6, 6, 0)]))
        rig.says(topics.MISSION, "reached")
        assert rig.monitor.status(MissionStatus).count == 2 and math.dist(truth.vehicle.position[:2], (x + 6, 6)) < 2


def test_a_search_goes_on_and_lists_each_target_once():
    targets, settings = np.array([(9, 8, 2), (-10, 4, 2), (3, -11, 2)]), {"search.targets": 0, "safety.give_up": 100}
    with Commander.start(settings, world="empty", lockstep=True, altitude=2) as uav:
        node, rng, mount = uav._monitor.node, np.random.default_rng(0), Config().cameras.front.mount
        detections = node.create_publisher(PointStamped, topics.DETECTION, 10)

        def detect(odometry):
            state = state_of(odometry)
            for seen in ((targets - state.position) @ state.rotation - mount[:, 0]) @ mount[:, 1:]:
                if seen[2] > 0 and np.linalg.norm(seen) < 15:
                    message = stamped(PointStamped, state.stamp, topics.optical_frame("front"))
                    set_vector(message.point, seen + rng.normal(0, 0.2, 3))
                    detections.publish(message)

        node.create_subscription(Odometry, topics.ODOM, detect, 5)
        uav.take_off()
        uav.search([(-14, -14), (14, -14), (14, 14), (-14, 14)])
        result = uav.wait()
    assert result.message == "found 3 targets" and result.success
    found = sorted(target["position"] for target in result.targets)
    assert np.array(found) == pytest.approx(np.array(sorted(targets.tolist())), abs=0.5)
    assert SIMULATED_ORIGIN.moved(*result.targets[0]["position"])[:2] == pytest.approx(
        result.targets[0]["gps"], abs=1e-6
    )
