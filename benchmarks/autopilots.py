"""The whole graph on a real autopilot's simulator, in real time. It exits with 1 if anything is hit or falls short."""

import argparse
import contextlib
import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from std_srvs.srv import Trigger

from sitl import Radio, enter_namespace, kind_of, simulator
from table import head, row
from uav_bringup.launch_plan import plan_launch
from uav_bringup.monitor import monitoring
from uav_bringup.stack import Stack
from uav_core import topics
from uav_core.config import FRAME_PERIOD, load_config
from uav_core.geometry import wrap
from uav_core.motion import Command, Point
from uav_core.ros.messages import command_message, waypoint_message
from uav_core.ros.node import BEST_EFFORT
from uav_core.ros.readers import state_of
from uav_core.statuses import FLYING, LANDED, FusionStatus, MissionStatus, RehearsalStatus, VehicleStatus
from uav_core.stopping import stopping_distance

TOP_SPEED, WAIT = 3.5, 30.0  # m/s and s
WALLS = {
    "version": 2,
    "bounds": [-60, -60, 60, 60],
    "obstacles": [{"shape": "box", "at": [x, 0], "size": [1, 100], "height": 30} for x in (-4, 26)],
    "missions": [{"start": [0, 0, 4], "yaw": 0, "goal": [22, 0]}],
}


class Flight:
    def __init__(self, stack, monitor, config):
        self.stack, self.monitor, self.config, self.node = stack, monitor, config, monitor.node
        self.truth = []
        self.node.create_subscription(
            Odometry, topics.TRUTH, lambda message: self.truth.append(state_of(message).position), BEST_EFFORT
        )

    @property
    def speed(self):
        return math.hypot(*self.monitor.state.velocity[:2])

    @property
    def phase(self):
        return self.monitor.status(VehicleStatus).phase

    def until(self, condition, patience=120):
        deadline = time.monotonic() + patience
        while not condition():
            said = {name: status.message for name, status in self.monitor.statuses.items()}
            assert time.monotonic() < deadline and not self.stack.failure(), (self.stack.failure(), said)
            self.monitor.spin()

    def wait(self, seconds):
        """Returns how far the vehicle got from where it was, in truth and by its odometry."""
        deadline, first, states = time.monotonic() + seconds, len(self.truth) - 1, []
        self.until(lambda: states.append(self.monitor.state.position) or time.monotonic() > deadline)
        return [np.linalg.norm(np.array(track) - track[0], axis=1).max() for track in (self.truth[first:], states)]

    def call(self, service):
        client = self.node.create_client(Trigger, service)
        self.until(client.service_is_ready)
        future = client.call_async(Trigger.Request())
        self.until(future.done)
        assert future.result().success, future.result().message


@contextlib.contextmanager
def flight_between_walls(address, left_out, *settings):
    with tempfile.TemporaryDirectory() as folder:
        world, parameters = Path(folder, "walls.yaml"), Path(folder, "parameters.yaml")
        world.write_text(json.dumps(WALLS))
        parameters.write_text(
            load_config(None, [f"limits.max_speed={TOP_SPEED}", "vehicle.autopilot=px4", *settings]).parameter_file()
        )
        given = {"mavlink": address, "takeoff": "true", "world": str(world), "params_file": str(parameters)}
        plan = plan_launch("hardware", given)
        config = load_config(plan.parameters)
        with Stack(config) as stack, monitoring() as monitor:
            stack.start_nodes([node for node in plan.nodes if node.name not in (topics.VISUALIZER, *left_out)], config)
            yield Flight(stack, monitor, config)


def fly_missions(program, world, count):
    results = []
    for index in range(count):
        with simulator(program) as address:
            options = [f"--mavlink={address}", "--takeoff", f"--world={world}", f"--mission={index}", "--json"]
            done = subprocess.run(
                [sys.executable, "-m", "uav_bringup", "fly", *options], capture_output=True, text=True
            )
        print(index, done.stdout.strip() or done.stderr, file=sys.stderr, flush=True)
        results.append(json.loads(done.stdout))
    reached, least = (
        sum(result["success"] for result in results),
        min(result.get("least_clearance", math.inf) for result in results),
    )
    return [
        (f"Missions of `{world}` reached", f"{reached} of {count}", reached == count),
        ("Least clearance in those (m)", f"{least:.2f}", least > 0),
    ]


def fly_at_walls(program, count):
    """Only the brake acts. On its way to each wall it is stopped once from top speed."""
    alone = (topics.MISSION, topics.POLICY), "apf.enabled=false"
    with simulator(program) as address, flight_between_walls(address, *alone) as flight:
        commands, wish = flight.node.create_publisher(TwistStamped, topics.POLICY_COMMAND, 1), [0.0, 0.0]

        def error():
            return wrap(wish[1] - flight.monitor.state.yaw) if flight.monitor.state else 0.0

        flight.node.create_timer(0.05, lambda: commands.publish(command_message(0, Command(wish[0], 1.5 * error()))))
        flight.until(lambda: flight.phase == FLYING)
        stops, drifts = [], []
        for index in range(count):
            wish[:] = 0.0, math.pi * index
            flight.until(lambda: abs(error()) < 0.05)
            wish[0] = TOP_SPEED
            flight.until(lambda: flight.speed > 0.9 * TOP_SPEED)
            speed, place = flight.speed, flight.truth[-1]
            flight.call(topics.EMERGENCY_STOP)
            run = math.dist(place, flight.truth[-1]) + flight.wait(5)[0]
            stops.append((run / stopping_distance(flight.config, speed, FRAME_PERIOD), run, speed))
            drifts.append(flight.wait(5)[1])
            flight.call(topics.RELEASE)
            flight.until(lambda: flight.speed > 1)
            flight.until(lambda: flight.speed < 0.3)
            flight.wait(WAIT)
            least = flight.monitor.status(RehearsalStatus).clearance
            print(index, stops[-1], drifts[-1], least, file=sys.stderr, flush=True)
    share, run, speed = max(stops)
    return [
        (f"Least clearance in {count} runs at a wall (m)", f"{least:.2f}", least > 0),
        ("Worst stop", f"{run:.1f} m from {speed:.1f} m/s: {share:.0%} of the brake's", share < 1),
        ("Furthest drift at rest, by odometry (m)", f"{max(drifts):.2f}", max(drifts) < 0.3),
    ]


def fly_out_and_back(program):
    with simulator(program), flight_between_walls((radio := Radio()).address, ()) as flight:
        goals = flight.node.create_publisher(PoseStamped, topics.GOAL, 1)
        flight.until(lambda: flight.phase == FLYING and flight.speed > 0.8 * TOP_SPEED)
        speed = max(flight.speed, flight.monitor.status(FusionStatus).speed)  # the one that the brake allows for
        place, radio.cut = flight.truth[-1], True
        flight.wait(6)
        radio.cut = False
        flight.until(lambda: flight.phase == FLYING)
        flight.wait(0.3)
        run = math.dist(place, flight.truth[-1])
        flight.call(topics.TAKEOFF)  # in the air, this only asks for our mode again
        flight.wait(4)
        goals.publish(waypoint_message(0, Point(0.0, 0.0, math.nan)))
        flight.until(
            lambda: (status := flight.monitor.status(MissionStatus)).goal == (0, 0) and status.outcome == "reached"
        )
        flight.call(topics.LAND)
        flight.until(lambda: flight.phase == LANDED)
        miss, least = math.hypot(*flight.truth[-1][:2]), flight.monitor.status(RehearsalStatus).clearance
    assumed = stopping_distance(flight.config, speed, FRAME_PERIOD)
    return [
        (
            "With the link cut for 6 s",
            f"{run:.1f} m from {speed:.1f} m/s: {run / assumed:.0%} of the brake's",
            run < assumed,
        ),
        ("Then home and down: from the take-off point (m)", f"{miss:.1f}", miss < 3 and least > 0),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="PX4's bin/px4 in its build folder, or build/sitl/bin/arducopter")
    parser.add_argument("--world", default="overhangs", help="its floor must be flat, as the simulator's is")
    parser.add_argument("--missions", type=int, default=20)
    parser.add_argument("--walls", type=int, default=10)
    args = parser.parse_args()
    enter_namespace()
    rows = fly_missions(args.program, args.world, args.missions) if args.missions else []
    rows += fly_at_walls(args.program, args.walls) if args.walls else []
    rows += fly_out_and_back(args.program)
    head("", kind_of(args.program))
    for title, figure, _ in rows:
        row(title, figure)
    return int(not all(passed for *_, passed in rows))


if __name__ == "__main__":
    sys.exit(main())
