"""The command line. Nothing heavy is imported here, so that `--help` is instant."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from typing import Any, NoReturn

_WORLDS = (
    "level: empty, paper, random, forest, movers, crowd, runners, city, traps; with heights: hills, woods, overhangs, "
    "tunnels, rooms; or a world file, mesh, point cloud, ROS map or GeoTIFF"
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._negative_number_matcher = re.compile(r"^-\.?\d")  # so that -1e2 and -5. are numbers, not options

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def _whole(low: int, high: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        value = float(text)
        if not (low <= value <= high and value.is_integer()):
            raise argparse.ArgumentTypeError(f"expected a whole number from {low} to {high}, got {text}")
        return int(value)

    return whole_number


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="uavnav", description="Fly, train and evaluate a quadrotor that navigates with no map.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", parser_class=_Parser)

    def command(name: str, handler: str, summary: str, *groups: Callable[[Any], None]) -> None:
        sub = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        sub.set_defaults(handler=handler)
        for group in (*groups, _common):
            group(sub)

    command("fly", "fly.fly", "fly the ROS graph to a goal, or through a mission", _goal, _flight)
    command("search", "fly.search", "search an area for a target whose position is unknown", _area, _flight)
    command("sim", "sim.serve", "serve a world over AirSim's protocol", _server, _fleet)
    command("airsim-settings", "sim.airsim_settings", "print the settings.json for the configured cameras", _fleet)
    command("eval", "evaluate.evaluate_policy", "evaluate a policy", _evaluation)
    command("show", "show.show", "draw a world and its missions", _showing)
    command("train", "train.train", "train a policy", _training)
    command("export", "train.export", "turn an SB3 checkpoint, or any ONNX model, into a policy file", _export)
    command("reproduce", "train.reproduce", "make both papers' tables and figures", _reproduction)
    command("animate", "playback.animate", "turn a recording or an evaluation episode into a GIF", _animation)
    command(
        "replay", "playback.replay", "run a recording's sensors through the nodes, and compare the commands", _replay
    )
    command("explain", "playback.explain", "print the timeline of a recording", _replay)
    command("params", "params.params", "print every setting as a parameter file, with its meaning")
    return parser


def _common(parser: Any) -> None:
    group = parser.add_argument_group("configuration")
    group.add_argument(
        "--policy",
        metavar="NAME_OR_FILE",
        help="pilot (the default), sac-apf, classical, direct, paper, or an ONNX file",
    )
    group.add_argument(
        "--profile", type=str.lower, choices=("default", "paper"), help="paper is the method as published"
    )
    group.add_argument("--config", metavar="FILE", help="a ROS 2 parameter file")
    group.add_argument("--namespace", default="", help="the nodes' ROS namespace, whose blocks of that file apply")
    group.add_argument(
        "--set", metavar="KEY=VALUE", action="append", default=[], help="change a setting; `uavnav params` lists them"
    )
    group.add_argument(
        "--seed", metavar="N", type=_whole(0, 2**31 - 1), default=0, help="for random worlds, missions and training"
    )
    group.add_argument("--json", action="store_true", help="print the result as one JSON object")


def _world(parser: Any) -> None:
    parser.add_argument("--world", metavar="W", help=f"{_WORLDS} (default paper)")


def _mission(parser: Any) -> None:
    _world(parser)
    parser.add_argument(
        "--mission", metavar="N", type=_whole(0, 10**6), default=0, help="which of the world's missions"
    )


def _airsim(parser: Any) -> None:
    parser.add_argument("--airsim", metavar="HOST:PORT", help="use this AirSim server, and not the built-in simulator")


def _goal(parser: Any) -> None:
    goals = parser.add_mutually_exclusive_group()
    goals.add_argument(
        "--goal",
        nargs="+",
        action="append",
        metavar="M",
        help="X Y [Z]: metres east, north and up from the start; it may be repeated",
    )
    goals.add_argument("--plan", metavar="FILE", help="a mission file, or a QGroundControl .plan")


def _area(parser: Any) -> None:
    parser.add_argument("--polygon", nargs="+", metavar="X Y", help="the area's corners, in place of the bounds")
    parser.add_argument("--last-known", nargs=3, metavar=("X", "Y", "RADIUS"), help="where to look first")


def _flight(parser: Any) -> None:
    _mission(parser)
    where = parser.add_mutually_exclusive_group()
    _airsim(where)
    where.add_argument(
        "--mavlink",
        metavar="ADDRESS",
        help="fly PX4 or ArduPilot at udp:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT or /dev/NAME[:BAUD]; "
        "with --world, render that world's depth for a simulated one",
    )
    where.add_argument("--gazebo", action="store_true", help="start Gazebo on the world, and fly in it")
    parser.add_argument("--takeoff", action="store_true", help="with --mavlink: change mode, arm and take off")
    parser.add_argument(
        "--image", metavar="CAMERA=TOPIC", action="append", default=[], help="with --mavlink: a camera's depth topic"
    )
    parser.add_argument("--return", dest="return_home", action="store_true", help="then fly back to the take-off point")
    parser.add_argument("--land", action="store_true", help="land at the end")
    parser.add_argument("--window", action="store_true", help="with --gazebo: open its window")
    parser.add_argument("--altitude", metavar="M", help="where the take-off ends, and the height of level flight")
    parser.add_argument(
        "--bounds",
        nargs="+",
        metavar="M",
        help="XMIN YMIN XMAX YMAX [ZMIN ZMAX]: the geofence, in metres from the start",
    )
    parser.add_argument("--record", metavar="F.mcap", help="record every topic")
    parser.add_argument(
        "--picture", metavar="F.png", nargs="?", const="", help="save a picture of the flight (default flight.png)"
    )
    parser.add_argument("--policy-node", metavar="COMMAND", help="run this in place of the policy node")
    parser.add_argument(
        "--lockstep",
        action="store_true",
        help="step the built-in simulator or Gazebo on each command: quick and repeatable",
    )
    parser.add_argument("--viz", action="store_true", help="also publish transforms and markers, for rviz2")


def _server(parser: Any) -> None:
    _mission(parser)
    parser.add_argument("--port", metavar="N", type=_whole(0, 65535), help="default 41451; 0 for any free one")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; the protocol has no password")
    parser.add_argument(
        "--dialect", type=str.lower, default="airsim-1.8", choices=("airsim-1.6", "airsim-1.8", "colosseum", "cosys")
    )
    parser.add_argument("--clock-speed", metavar="X", default="1", help="simulated seconds in a real one")
    parser.add_argument("--render-rate", metavar="HZ", default="0", help="render no more often than this")
    parser.add_argument("--empty-images", metavar="SHARE", default="0", help="fail this share of captures")
    parser.add_argument("--lockstep", action="store_true", help="let time pass only while a move runs")


def _fleet(parser: Any) -> None:
    parser.add_argument(
        "--vehicles", nargs="+", metavar="NAME", help="default: one for each namespace in --config, or else one"
    )


def _task(parser: Any) -> None:
    parser.add_argument(
        "--task", type=str.lower, choices=("goal", "search"), default="goal", help="search hides each mission's goal"
    )
    parser.add_argument(
        "--last-known-radius", metavar="M", default="0", help="give each search a position this near the truth"
    )


def _evaluation(parser: Any) -> None:
    _world(parser)
    parser.add_argument(
        "--episodes", metavar="N", type=_whole(1, 10**6), help="default: each listed mission once, or 100"
    )
    _task(parser)
    parser.add_argument("--trajectories", metavar="F.csv", help="write every step's true position")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--ros", action="store_true", help="fly through the ROS nodes, with rendered depth, in lockstep")
    _airsim(where)


def _showing(parser: Any) -> None:
    _world(parser)
    parser.add_argument("--out", metavar="F.png", help="default world.png")
    parser.add_argument(
        "--missions", metavar="N", type=_whole(1, 1000), default=20, help="how many to draw (default 20)"
    )


def _training(parser: Any) -> None:
    parser.add_argument("--out", metavar="DIR", required=True, help="a new folder, or that of a killed run to resume")
    parser.add_argument(
        "--algo", type=str.lower, choices=("sac", "td3", "ppo", "dqn"), help="default ppo, or sac with --profile paper"
    )
    _world(parser)
    parser.add_argument("--steps", metavar="N", help="environment steps")
    parser.add_argument("--no-apf", action="store_true", help="leave the potential field out of the loop")
    parser.add_argument(
        "--recipe", type=str.lower, choices=("pilot", "sac-apf"), help="the settings that made a shipped policy"
    )
    parser.add_argument("--from", dest="start", metavar="MODEL.zip", help="fine-tune an earlier run's weights")
    parser.add_argument("--device", default="cpu", help="torch's device")
    _airsim(parser)


def _export(parser: Any) -> None:
    parser.add_argument("checkpoint", help="an SB3 .zip, which is a pickle and must be trusted, or an .onnx")
    parser.add_argument("--out", metavar="F.onnx", help="default: beside the checkpoint")
    parser.add_argument(
        "--vec-normalize", metavar="F.pkl", help="the statistics of a VecNormalize that it was trained with"
    )


def _reproduction(parser: Any) -> None:
    parser.add_argument("--out", metavar="DIR", help="default runs/reproduce; run again to resume")
    parser.add_argument("--only", choices=("tables", "sweeps", "dqn"), action="append", help="default: all three")
    parser.add_argument("--quick", action="store_true", help="run everything briefly, to check the set-up")
    parser.add_argument("--workers", metavar="N", type=_whole(1, 1024), help="default: one for each core")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run the jobs on this Dask cluster")


def _animation(parser: Any) -> None:
    parser.add_argument(
        "recording", nargs="?", help="an MCAP file; without one, an episode is flown in the fast simulator"
    )
    parser.add_argument("--out", metavar="F.gif", required=True)
    _mission(parser)
    _task(parser)


def _replay(parser: Any) -> None:
    parser.add_argument("recording", help="an MCAP file from --record")
