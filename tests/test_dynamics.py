import math
from pathlib import Path

import numpy as np
import pytest

from airsim_bridge.levelling import levelled
from uav_control.tracking import Tracker, restart, track
from uav_core.config import CONTROL_PERIOD, Config
from uav_core.geometry import GRAVITY, euler_from_matrix, wrap
from uav_core.motion import STOP, Command, Motion, Point
from uav_sim.dynamics import Body, advance, advance_ideal, advance_level, attitude, axes

FLIGHTS = Path(__file__).parent / "data" / "flights"


@pytest.mark.parametrize("name", ["vz_random_b", "vz_step_0_to_3p5", "vz_stop_step", "vz_turn_3p5_30dps"])
@pytest.mark.parametrize("step", [0.01, 0.05])
def test_the_level_model_follows_recorded_airsim_flights(name, step):
    log = np.genfromtxt(FLIGHTS / f"{name}.csv", delimiter=",", names=True)
    body = Body.new()
    body["yaw"] = math.pi / 2  # the logs are NED, and start facing north
    times, states = [0.0], [(0.0, 0.0, math.pi / 2)]
    for tick in range(int(log["t"][-1] * 10) - 1):
        row = log[np.searchsorted(log["t"], tick / 10 + 0.04)]
        setpoint = row["cmd_v"] * math.cos(body["yaw"]), row["cmd_v"] * math.sin(body["yaw"])
        for _ in range(round(0.1 / step)):
            advance_level(body, setpoint, -math.radians(row["cmd_yaw_rate_dps"]), step, 1.0)
            times.append(times[-1] + step)
            states.append((body["vx"], body["vy"], body["yaw"]))
    log = log[log["t"] <= times[-1]]
    east, north, yaw = np.array(states).T
    error = np.hypot(np.interp(log["t"], times, east) - log["vy"], np.interp(log["t"], times, north) - log["vx"])
    rms = np.sqrt(np.mean(error**2))
    print(f"{name}: {rms:.3f} m/s RMS")
    assert rms < 0.05
    assert abs(wrap(yaw[-1] - math.radians(90 - log["yaw_deg"][-1]))) < math.radians(3)


@pytest.mark.parametrize("name", ["dash_10_a6.3", "level_dash_10_a6.3", "climb_at_speed", "vertical_steps"])
def test_the_full_model_follows_recorded_airsim_flights_and_rises_as_they_do(name):
    log, body, states = np.genfromtxt(FLIGHTS / f"{name}.csv", delimiter=",", names=True), Body.new(), []
    body.yaw = math.pi / 2
    for row in log:
        states.append((body.vy, body.vx, -body.vz, body.z))
        setpoint = Point(row["cmd_vy"], row["cmd_vx"], -row["cmd_vz"])
        advance(body, setpoint, -math.radians(row["cmd_yaw_rate_dps"]), 0.051, 1.0, math.nan)
    states, heights = np.array(states), log["z"][0] - log["z"]
    errors = states[:, :3] - np.column_stack((log["vx"], log["vy"], log["vz"]))
    assert np.sqrt((errors**2).sum(axis=1).mean()) < 0.15
    assert np.ptp(states[:, 3]) == pytest.approx(np.ptp(heights), rel=0.2, abs=0.25)


def fly(body, command, seconds, level=False, hold=None):
    """Through the bridge's loop."""
    states = []
    if hold is None:
        restart(hold := Tracker.new(), Motion(0.0, *(body[name] for name in Motion._fields[1:])))
    for _ in range(round(seconds / CONTROL_PERIOD)):
        motion = Motion(0.0, *(body[name] for name in Motion._fields[1:]))
        east, north, _ = wanted = track(Config(), hold, motion, command, CONTROL_PERIOD)
        setpoint = levelled(wanted, motion, axes(body)[2])
        if level:
            advance_level(body, (east, north), command.yaw_rate, CONTROL_PERIOD, 1.0)
        else:
            advance(body, setpoint, command.yaw_rate, CONTROL_PERIOD, 1.0, math.nan)
        states.append(body.item())
    return np.array(states, Body.DTYPE)


def test_a_sudden_stop_keeps_the_horizon_and_the_height_and_does_not_reverse():
    body = Body.new()
    assert fly(body, Command(3.5, 0.0), 6)["vx"][-1] == pytest.approx(3.5, abs=0.05)
    stop = fly(body, STOP, 6)
    assert np.degrees(np.abs(stop["pitch"]).max()) < 18 and np.abs(stop["z"]).max() < 0.06
    assert stop["x"].max() - stop["x"][-1] < 0.2
    assert abs(stop["vx"][-1]) < 0.01


def test_the_height_is_held_where_a_climb_ends():
    body, hold = Body.new(), Tracker.new()
    fly(body, Command(2.0, 0.0, 0.9), 4, hold=hold)
    ended, rest = body.z, fly(body, STOP, 6, hold=hold)["z"]
    assert ended == pytest.approx(3.6, abs=0.2) and np.abs(rest - ended).max() < 0.3


def test_the_level_model_flies_as_the_full_one_does():
    rng, bodies = np.random.default_rng(0), (Body.new(), Body.new())
    for speed, yaw_rate in rng.uniform((0, -0.5), (3.5, 0.5), (8, 2)):
        full, level = (fly(body, Command(speed, yaw_rate), 1.5, body is bodies[1]) for body in bodies)
        assert np.hypot(full["vx"] - level["vx"], full["vy"] - level["vy"]).max() < 0.15


def test_the_loop_keeps_the_vehicle_on_its_heading_in_a_turn():
    end = fly(Body.new(), Command(3.5, math.radians(30)), 10)[-1]
    assert abs(wrap(math.atan2(end["vy"], end["vx"]) - end["yaw"])) < math.radians(3)


def test_the_body_leans_into_its_acceleration():
    body = Body.new()
    body.yaw = math.pi / 2
    fly(body, Command(3.5, 0.0), 0.8)
    assert euler_from_matrix(attitude(body)) == pytest.approx((0, math.atan(body.ay / GRAVITY), math.pi / 2), abs=0.02)


def test_the_unicycle_flies_a_circle():
    body = Body.new()
    for _ in range(100):
        advance_ideal(body, Command(1.0, math.pi / 10), 0.1)
    assert (body["x"], body["y"]) == pytest.approx((0, 20 / math.pi), abs=0.01)
