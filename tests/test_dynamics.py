import math
from pathlib import Path

import numpy as np
import pytest

from uav_control.tracking import velocity_setpoint
from uav_core.config import CONTROL_PERIOD, Config
from uav_core.geometry import GRAVITY, euler_from_matrix, wrap
from uav_core.kernel import Motion, new_state
from uav_sim.dynamics import BODY, advance, advance_ideal, attitude

FLIGHTS = Path(__file__).parent / "data" / "flights"


@pytest.mark.parametrize("name", ["vz_random_b", "random_b", "vz_step_0_to_3p5", "vz_stop_step", "vz_turn_3p5_30dps"])
@pytest.mark.parametrize("step", [0.01, 0.05])
def test_the_model_follows_recorded_airsim_flights(name, step):
    log = np.genfromtxt(FLIGHTS / f"{name}.csv", delimiter=",", names=True)
    body = new_state(BODY)
    body["yaw"] = math.pi / 2  # the logs are NED, and start facing north
    times, states = [0.0], [(0.0, 0.0, math.pi / 2)]
    for tick in range(int(log["t"][-1] * 10) - 1):
        row = log[np.searchsorted(log["t"], tick / 10 + 0.04)]
        setpoint = row["cmd_v"] * math.cos(body["yaw"]), row["cmd_v"] * math.sin(body["yaw"])
        for _ in range(round(0.1 / step)):
            advance(body, setpoint, -math.radians(row["cmd_yaw_rate_dps"]), step, 1.0, 0.0 if "vz" in name else 5.0)
            times.append(times[-1] + step)
            states.append((body["vx"], body["vy"], body["yaw"]))
    log = log[log["t"] <= times[-1]]
    east, north, yaw = np.array(states).T
    error = np.hypot(np.interp(log["t"], times, east) - log["vy"], np.interp(log["t"], times, north) - log["vx"])
    rms = np.sqrt(np.mean(error**2))
    print(f"{name}: {rms:.3f} m/s RMS")
    assert rms < 0.05
    assert abs(wrap(yaw[-1] - math.radians(90 - log["yaw_deg"][-1]))) < math.radians(3)


def fly(body, speed, yaw_rate, seconds):
    states = []
    for _ in range(round(seconds / CONTROL_PERIOD)):
        motion = Motion(0.0, *(body[name] for name in Motion._fields[1:]))
        advance(body, velocity_setpoint(Config(), motion, speed, yaw_rate), yaw_rate, CONTROL_PERIOD, 1.0, 0.0)
        states.append(body.copy())
    return np.array(states)


def test_a_sudden_stop_keeps_the_horizon_and_does_not_reverse():
    body = new_state(BODY)
    assert fly(body, 3.5, 0.0, 6)["vx"][-1] == pytest.approx(3.5, abs=0.05)
    stop = fly(body, 0.0, 0.0, 6)
    assert np.degrees(np.arctan(np.abs(stop["ax"]).max() / GRAVITY)) < 18
    assert stop["x"].max() - stop["x"][-1] < 0.2
    assert abs(stop["vx"][-1]) < 0.01


def test_the_loop_keeps_the_vehicle_on_its_heading_in_a_turn():
    end = fly(new_state(BODY), 3.5, math.radians(30), 10)[-1]
    assert abs(wrap(math.atan2(end["vy"], end["vx"]) - end["yaw"])) < math.radians(3)


def test_the_body_leans_into_its_acceleration():
    body = new_state(BODY)
    body["yaw"], body["ay"] = math.pi / 2, 2.0
    assert euler_from_matrix(attitude(body)) == pytest.approx((0, math.atan(2 / GRAVITY), math.pi / 2))


def test_the_unicycle_flies_a_circle():
    body = new_state(BODY)
    for _ in range(100):
        advance_ideal(body, 1.0, math.pi / 10, 0.1)
    assert (body["x"], body["y"]) == pytest.approx((0, 20 / math.pi), abs=0.01)
