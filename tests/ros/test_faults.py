"""Things going wrong in mid-flight, with real processes.

Where a distance is measured, the simulator waits for the nodes, so that a busy machine changes nothing.
"""

import json
import signal
import subprocess
import time
from functools import partial

import numpy as np
import psutil
import pytest
from rig import Truth, flying, running

from support import UAVNAV, config_with, world_with
from uav_bringup import graph
from uav_core import topics
from uav_sim.airsim.background import serving
from uav_sim.shapes import box

CONFIG = config_with(mission__goal=(900, 0), vehicle__altitude=2)
LOCKSTEP = CONFIG.changed({"airsim.lockstep": True})
# A wall every 40 m across the course, so that flying on blind would end in one.
WORLD = world_with([box(x, 0, 1, 6) for x in range(40, 900, 40)], goal=(900, 0), half=1000)


def stops_then_resumes(rig, truth, fault, mend, node="", message="", farthest=7.0):
    """With no `fault`, it has been caused already."""
    truth.when(truth.cruising if fault else lambda: True, fault or (lambda: None))
    rig.until(lambda: truth.track and truth.resting())
    reached = np.linalg.norm(np.array(truth.track[:]) - truth.track[0], axis=1)
    if node:
        rig.says(node, message)
    assert reached.max() < farthest and truth.unharmed()
    assert node != topics.FUSION or reached.max() - reached[-1] < 0.2  # it does not fly backwards
    mend()
    rig.until(truth.cruising)
    assert truth.unharmed()


@pytest.mark.parametrize(
    ("victim", "node", "message"),
    [
        (topics.PERCEPTION, topics.FUSION, "depth is stale"),
        (topics.POLICY, topics.FUSION, "the policy's command is stale"),
        (topics.APF, topics.FUSION, "the APF's command is stale"),
        (topics.MISSION, topics.FUSION, "the mission node is silent"),
        (topics.FUSION, topics.BRIDGE, "cmd_vel is stale"),
        (topics.BRIDGE, "", ""),
    ],
)
def test_a_killed_node_stops_the_vehicle_until_it_is_back(victim, node, message):
    # In lockstep only the bridge makes time pass. Without it, the stop is the server's own.
    with flying(CONFIG if victim == topics.BRIDGE else LOCKSTEP, WORLD) as (rig, truth):
        kill = rig.stack.processes[victim].kill
        restart = partial(rig.stack.start_nodes, [graph.program(victim)], rig.config)
        stops_then_resumes(rig, truth, kill, restart, node, message, 12.0 if victim == topics.MISSION else 7.0)


def test_a_dead_camera_stops_the_vehicle_until_it_is_back():
    with flying(LOCKSTEP, WORLD) as (rig, truth):
        render = truth.sim.depth

        def blind():
            truth.sim.depth = lambda camera: render(camera) * (camera.yaw <= 0)

        stops_then_resumes(
            rig, truth, blind, lambda: delattr(truth.sim, "depth"), topics.FUSION, "the left camera sees nothing"
        )


def test_the_emergency_stop_outlives_restarts_and_landing_and_take_off_are_services():
    with flying(LOCKSTEP, WORLD) as (rig, truth):

        def restart_land_release_and_take_off():
            for victim in (topics.FUSION, topics.BRIDGE):
                rig.stack.processes[victim].kill()
                rig.linger(0.3)
                rig.monitor.statuses.clear()
                rig.stack.start_nodes([graph.program(victim)], rig.config)
                rig.says(victim, "emergency stop")
                rig.until(lambda since=truth.sim.t: truth.sim.t > since + 15)  # together, longer than being stuck takes
            assert truth.resting() and np.ptp(truth.track[:], axis=0).max() < 7
            assert rig.call(topics.LAND).success
            rig.until(lambda: truth.vehicle.landed and not truth.vehicle.armed)
            assert not rig.call(topics.TAKEOFF).success
            assert rig.call(topics.RELEASE).success and rig.call(topics.TAKEOFF).success

        rig.until(truth.cruising)
        assert rig.call(topics.EMERGENCY_STOP).success
        stops_then_resumes(rig, truth, None, restart_land_release_and_take_off, topics.FUSION, "emergency stop")


def test_a_pause_a_jump_in_time_a_lost_connection_and_a_reset_are_flown_through():
    with flying(CONFIG, WORLD) as (rig, truth):
        sim = truth.sim

        def flies_on():
            mark = truth.vehicle.position[0]
            rig.until(lambda: truth.vehicle.position[0] > mark + 8 and truth.cruising())
            assert truth.unharmed()

        flies_on()
        sim.paused = True
        rig.says(topics.FUSION, "odometry is stale")
        sim.paused = False
        flies_on()
        sim.epoch -= 3600 * 10**9
        flies_on()
        truth.do(truth.served.server.hang_up)
        flies_on()
        truth.do(truth.vehicle.reset, sim.t)
        rig.says(topics.BRIDGE, "taking off")
        flies_on()


def test_a_restarted_simulator_is_found_again():
    server = serving(CONFIG, WORLD)
    served = server.__enter__()
    port = int(served.address.split(":")[1])
    with running(graph.programs(topics.BRIDGE), CONFIG.changed({"airsim.port": port})) as rig:
        rig.until(Truth(served).cruising)
        server.__exit__(None, None, None)
        rig.says(topics.BRIDGE, "lost AirSim")
        with serving(CONFIG, WORLD, port=port) as again:
            rig.until(Truth(again).cruising)
            assert Truth(again).unharmed()


def fly_against(served, *options):
    command = [*UAVNAV, "fly", "--airsim", served.address, "--goal", "900", "0", "--altitude", "2", "--json", *options]
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    while not Truth(served).cruising():
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    return process, process.children(recursive=True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_brings_the_vehicle_to_rest_and_leaves_no_process(number):
    with serving(CONFIG, WORLD) as served:
        process, children = fly_against(served)
        process.send_signal(number)
        _, errors = process.communicate(timeout=20)
        _, alive = psutil.wait_procs(children, 10 * (number == signal.SIGKILL))
        assert len(children) == 6 and not [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]
        assert Truth(served).speed() < 0.3 and Truth(served).unharmed() and "Traceback" not in errors
        assert process.returncode == (130 if number == signal.SIGINT else -9)


@pytest.mark.parametrize(
    ("fault", "cause"), [("pause", "gave up after 2 s: odometry is stale"), ("kill", "uav_fusion was killed")]
)
def test_fly_gives_up_with_the_cause(fault, cause):
    with serving(CONFIG, WORLD) as served:
        process, children = fly_against(served, "--set", "safety.give_up=2")
        if fault == "pause":
            served.server.sim.paused = True
        else:
            next(child for child in children if "uav_fusion.node" in child.cmdline()).kill()
        result = json.loads(process.communicate(timeout=30)[0])
        assert process.returncode == 1 and cause in result["message"] and Truth(served).unharmed()


@pytest.mark.parametrize(("lie", "cause"), [("frozen", "it is frozen"), ("millimetres as metres", "far too large")])
def test_a_camera_that_lies_stops_the_vehicle_until_it_is_mended(lie, cause):
    with flying(LOCKSTEP, WORLD) as (rig, truth):
        render, front = truth.sim.depth, CONFIG.cameras.front

        def begin():
            first = render(front)
            change = (lambda _image: first.copy()) if lie == "frozen" else (lambda image: np.minimum(1000 * image, 6e4))
            truth.sim.depth = lambda camera: change(render(camera)) if camera == front else render(camera)

        def mend():
            assert "camera front" in rig.monitor.message(topics.PERCEPTION)
            del truth.sim.depth

        stops_then_resumes(rig, truth, begin, mend, topics.PERCEPTION, cause)
