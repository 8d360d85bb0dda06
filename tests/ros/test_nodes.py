"""The nodes one topic at a time, as another ROS program meets them."""

import array
import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import DescribeParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rig import flying, running
from sensor_msgs.msg import CameraInfo, Image, LaserScan
from visualization_msgs.msg import MarkerArray

from support import Perceiver, config_with, shots_of, state_at, world_with
from uav_bringup import graph
from uav_core import topics
from uav_core.motion import STOP, Command, Point
from uav_core.ros import messages, readers
from uav_core.ros.node import BEST_EFFORT, RELIABLE
from uav_perception.views import View, make_views
from uav_perception.views_message import read_views, views_message
from uav_sim.shapes import box, cylinder

RVIZ_TYPES = {
    "Map": "nav_msgs/msg/OccupancyGrid",
    "Path": "nav_msgs/msg/Path",
    "Pose": "geometry_msgs/msg/PoseStamped",
    "PointCloud2": "sensor_msgs/msg/PointCloud2",
    "PointStamped": "geometry_msgs/msg/PointStamped",
    "MarkerArray": "visualization_msgs/msg/MarkerArray",
    "Image": "sensor_msgs/msg/Image",
}


class Sensors:
    """Publishes a vehicle at rest with a post ahead and to its left."""

    def __init__(self, rig, config, qos):
        self.rig, self.config, self.stamp = rig, config, 10**12
        self.skew = 0  # s by which the cameras' clock is ahead
        self.odometry = rig.node.create_publisher(Odometry, topics.ODOM, qos)
        self.cameras = {
            n: [
                rig.node.create_publisher(k, t(n), qos)
                for k, t in ((CameraInfo, topics.camera_info), (Image, topics.image))
            ]
            for n in config.cameras.active
        }
        self.views = shots_of(config, [cylinder(2.3, 1.5, 0.5)], state_at())

    def frame(self):
        self.stamp += 10**8
        self.odometry.publish(messages.odometry_message(state_at(stamp=self.stamp)))
        for (name, (info, image)), view in zip(self.cameras.items(), self.views.values()):
            info.publish(messages.camera_info_message(self.stamp, name, self.config.cameras.fitted()[name]))
            image.publish(messages.image_message(self.stamp + self.skew * 10**9, name, view.depth))
        self.rig.linger(0.05)


@pytest.mark.parametrize("qos", [RELIABLE, BEST_EFFORT], ids=["reliable", "best effort"])
def test_one_frame_gives_one_command_and_parameters_change_it_in_flight(qos):
    config = config_with(policy__name="classical", limits__max_acceleration=10, limits__max_turn_acceleration=10)
    with running(map(graph.program, graph.FLIGHT_PATH), config) as rig:
        sensors = Sensors(rig, config, qos)
        waypoints = rig.node.create_publisher(PoseStamped, topics.WAYPOINT, RELIABLE)
        rl, apf, fused = (
            rig.listen(TwistStamped, topic) for topic in (topics.POLICY_COMMAND, topics.APF_COMMAND, topics.COMMAND)
        )
        sectors, forces = rig.listen(LaserScan, topics.SECTORS), rig.listen(WrenchStamped, topics.FORCE)

        def commands():
            """The three commands of one new frame, at full speed."""

            def answered():
                return all(heard and readers.stamp_of(heard[-1]) == sensors.stamp for heard in (rl, apf, fused))

            for _ in range(6):
                rig.until(
                    lambda: (
                        waypoints.publish(messages.waypoint_message(0, Point(8, -2, math.nan)))
                        or sensors.frame()
                        or (answered() and fused[-1].twist.linear.x > 0)
                    )
                )
            return np.array([readers.command_of(heard[-1])[:2] for heard in (rl, apf, fused)])

        def set_parameter(node, name, value):
            request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
            return rig.call(f"{node}/set_parameters", SetParameters, request).results[0]

        policy, repelled, blended = commands()
        assert repelled[1] < policy[1] and blended == pytest.approx(
            (0.7, 0.3) * policy + (0.3, 0.7) * repelled, abs=0.02
        )
        assert len(sectors[-1].ranges) == 7 and sectors[-1].ranges[4] == pytest.approx(
            math.hypot(2.3, 1.5) - 0.5, abs=0.02
        )
        assert forces[-1].wrench.force.x < forces[-1].wrench.force.y < 0

        assert set_parameter(topics.FUSION, "fusion.speed_weight", 1).successful
        policy, repelled, blended = commands()
        assert blended[0] == pytest.approx(policy[0]) != repelled[0]
        assert set_parameter(topics.APF, "apf.gain", 0.0).successful
        policy, repelled, _ = commands()
        assert repelled == pytest.approx(policy)
        for name, value, reason in (
            ("fusion.yaw_weight", 1.5, "range"),
            ("fusion.yaw_weight", 7, "from 0 to 1"),
            ("fusion.yaw_weight", "x", "number"),
            ("safety.margin", 0.1, "read-only"),
        ):
            result = set_parameter(topics.FUSION, name, value)
            assert not result.successful and reason in result.reason
        names = [
            name for name in rig.call(f"{topics.FUSION}/list_parameters", ListParameters).result.names if "." in name
        ]
        described = rig.call(
            f"{topics.FUSION}/describe_parameters", DescribeParameters, DescribeParameters.Request(names=names)
        )
        assert len(names) > 30 and all(descriptor.description for descriptor in described.descriptors)


def test_the_apf_pairs_a_command_that_comes_before_its_scan():
    with running([graph.program(topics.APF)], config_with()) as rig:
        scans = rig.node.create_publisher(LaserScan, topics.SCAN, RELIABLE)
        commands = rig.node.create_publisher(TwistStamped, topics.POLICY_COMMAND, RELIABLE)
        answers, stamps = rig.listen(TwistStamped, topics.APF_COMMAND), itertools.count(10**12, 10**8)

        def answered():
            commands.publish(messages.command_message(stamp := next(stamps), Command(2.0, 0.0)))
            rig.linger(0.05)
            scans.publish(messages.scan_message(stamp, np.full(7, np.inf), -math.pi / 2, math.pi / 6, 20.0))
            rig.linger(0.05)
            return answers and readers.stamp_of(answers[-1]) == stamp

        rig.until(answered)
        assert readers.command_of(answers[-1]) == (2, 0, 0)


@pytest.mark.parametrize(("encoding", "kind"), [("32FC1", "<f4"), ("32FC1", ">f4"), ("16UC1", "<u2"), ("16UC1", ">u2")])
def test_padded_rows_and_either_byte_order_are_read(encoding, kind):
    padded = np.arange(24).reshape(3, 8).astype(kind)
    image = Image(
        height=3,
        width=5,
        encoding=encoding,
        step=padded.strides[0],
        is_bigendian=kind[0] == ">",
        data=array.array("B", padded.tobytes()),
    )
    assert readers.depth_of(image).tolist() == padded[:, :5].tolist()


def test_odometry_carries_its_twist_in_the_body_frame():
    state = state_at(yaw=90)
    state.velocity[:] = (0, 2, 0)
    message = messages.odometry_message(state)
    assert message.twist.twist.linear.x == pytest.approx(2) and readers.state_of(message).velocity == pytest.approx(
        (0, 2, 0)
    )


def test_a_node_ends_even_if_dds_hangs_in_leaving():
    script = """
import os, signal, time
from uav_core.ros.node import StackNode, run_node

class Stuck(StackNode):
    def __init__(self):
        super().__init__("stuck", ())
        os.kill(os.getpid(), signal.SIGINT)

    def close(self):
        print("closed", flush=True)

    def destroy_node(self):
        time.sleep(1000)

run_node(Stuck)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60).stdout == b"closed\n"


def test_the_brake_holds_behind_a_foreign_policy_that_is_unstamped_and_reckless():
    programs = [p for p in graph.programs(topics.BRIDGE) if p.name != topics.POLICY]
    config = config_with(vehicle__altitude=2, apf__enabled=False, mission__use_map=False)
    with flying(config, world_with([box(16, 0, 2, 100)]), programs, clock_speed=2) as (rig, truth):
        commands = rig.node.create_publisher(TwistStamped, topics.POLICY_COMMAND, 1)
        goals = rig.node.create_publisher(PoseStamped, topics.GOAL, 1)
        command = messages.command_message(0, STOP)
        rig.node.create_timer(0.03, lambda: commands.publish(command))
        diagnostics = rig.listen(DiagnosticArray, topics.DIAGNOSTICS)
        rig.says(topics.MISSION, "waiting for a goal")
        rig.says(topics.FUSION, "holding still")  # so it has found the mission node
        command.twist.linear.x = 50.0
        rig.linger(0.5)
        assert truth.resting()
        goals.publish(messages.waypoint_message(0, Point(40, 0, math.nan)))
        rig.until(truth.cruising)
        rig.until(truth.resting)
        assert truth.unharmed() and 13.5 < truth.vehicle.position[0] < 14.5
        assert "braking for an obstacle" in {status.message for array_ in diagnostics for status in array_.status}


def test_another_scanner_can_stand_in_for_perception_but_allows_no_climb():
    config = config_with(policy__name="classical", limits__max_acceleration=10, safety__thinnest=0.5)
    with running(map(graph.program, graph.FLIGHT_PATH[1:]), config) as rig:
        kinds = {topics.ODOM: Odometry, topics.SCAN: LaserScan, topics.WAYPOINT: PoseStamped}
        odometry, scans, waypoints = (rig.node.create_publisher(kind, topic, RELIABLE) for topic, kind in kinds.items())
        fused, stamps = rig.listen(TwistStamped, topics.COMMAND), itertools.count(10**12, 10**8)

        def settles_at(ahead, condition):
            def frame():
                waypoints.publish(messages.waypoint_message(0, Point(9.0, 0.0, 7.0)))
                odometry.publish(messages.odometry_message(state_at(stamp=(stamp := next(stamps)))))
                scans.publish(messages.scan_message(stamp, np.full(90, ahead), -math.pi, math.pi / 45, 20.0))
                rig.linger(0.05)
                return fused and readers.stamp_of(fused[-1]) == stamp and condition(fused[-1].twist.linear.x)

            rig.until(frame)

        settles_at(np.inf, lambda speed: speed > 3)
        settles_at(0.79, lambda speed: speed == 0)
        assert not any(message.twist.linear.z for message in fused)


def test_views_survive_their_message_and_a_damaged_one_gives_none():
    perceiver, copy = Perceiver(config_with(cameras__left__width=64)), make_views()
    perceiver.look([cylinder(4, 1, 1)], state_at(yaw=20))
    message = views_message(0, perceiver.views)
    read_views(message, copy)
    assert copy.poses.tobytes() == perceiver.views.poses.tobytes() and (copy.depths == perceiver.views.depths).all()
    message.data[View.DTYPE.fields["width"][1] + 1] = 200
    read_views(message, copy)
    assert not copy.poses["width"].any()


@pytest.mark.parametrize(("z", "read"), [(0.0, math.nan), (-3.0, -3.0)])
def test_a_goal_at_zero_height_as_rviz_sends_it_has_none(z, read):
    point = readers.point_in_odom("odom", Point(1.0, 2.0, z), None)
    assert point == pytest.approx((1, 2, read), nan_ok=True)
    assert readers.waypoint_of(messages.waypoint_message(0, Point(1.0, 2.0, z)), None) == pytest.approx(
        (1, 2, z), abs=1e-6
    )


def test_the_rviz_configuration_fits_what_the_nodes_publish():
    manager = yaml.safe_load((graph.CONFIG_FOLDER / "uavnav.rviz").read_text())["Visualization Manager"]
    config = config_with(mission__bounds=(-30, -30, 30, 30), mission__goal=(20, 0), vehicle__altitude=2)
    with flying(config, world_with([cylinder(6, 3, 1)]), graph.programs(topics.BRIDGE, viz=True), clock_speed=2) as (
        rig,
        truth,
    ):
        images, infos = rig.listen(Image, topics.image("left")), rig.listen(CameraInfo, topics.camera_info("left"))
        rig.until(lambda: truth.speed() > 1 and topics.VISUALIZER in rig.monitor.statuses)
        rig.meet(topics.VISUALIZER, topics.MISSION)
        for display in (display for display in manager["Displays"] if "Topic" in display):
            topic = display["Topic"]
            rig.until(lambda topic=topic: rig.node.get_publishers_info_by_topic("/" + topic["Value"]), 20)
            (publisher,) = rig.node.get_publishers_info_by_topic("/" + topic["Value"])
            assert publisher.topic_type == RVIZ_TYPES[display["Class"].split("/")[1]]
            assert publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE
            assert (
                topic["Durability Policy"] == "Volatile"
                or publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
            )
        rig.until(
            lambda: "/" + topics.GOAL in dict(rig.node.get_subscriber_names_and_types_by_node(topics.MISSION, "/"))
        )
        (listener,) = rig.node.get_subscriptions_info_by_topic("/" + manager["Tools"][1]["Topic"]["Value"])
        assert (listener.node_name, listener.topic_type) == (topics.MISSION, RVIZ_TYPES["Pose"])
        assert manager["Global Options"]["Fixed Frame"] == topics.ODOM_FRAME

        assert not rig.node.get_subscriber_names_and_types_by_node(topics.VISUALIZER, "/")  # nobody is looking
        markers = rig.listen(MarkerArray, topics.MARKERS)
        expected = {"vehicle", "sectors", "force", "command RL", "command APF", "command fused", "goal", "bounds"}
        rig.until(lambda: markers and {marker.ns for marker in markers[-1].markers} == expected)
        # AirSim issue 2980: an image and its camera_info must carry the same stamp.
        assert {readers.stamp_of(image) for image in images[2:-2]} <= {readers.stamp_of(info) for info in infos}


def test_perception_names_a_clock_that_has_jumped():
    config = config_with()
    with running([graph.program(topics.PERCEPTION)], config) as rig:
        sensors = Sensors(rig, config, RELIABLE)
        for sensors.skew, text in ((0, "all cameras are working"), (4, "4.0 s ahead"), (0, "all cameras are working")):
            rig.until(lambda text=text: sensors.frame() or text in rig.monitor.message(topics.PERCEPTION))


@pytest.mark.parametrize(
    ("frame", "reach", "top", "says"),
    [("base_link", 20.0, 3.5, "nothing"), ("base_link", 3.0, 1.7, "braking"), ("laser", 20.0, 0, "frame 'laser'")],
)
def test_another_scanners_range_and_frame_count(frame, reach, top, says):
    config = config_with(limits__max_acceleration=10)
    with running([graph.program(topics.FUSION)], config) as rig:
        odometry, scans = (
            rig.node.create_publisher(Odometry, topics.ODOM, 10),
            rig.node.create_publisher(LaserScan, topics.SCAN, 10),
        )
        wishes = [
            rig.node.create_publisher(TwistStamped, topic, 10) for topic in (topics.POLICY_COMMAND, topics.APF_COMMAND)
        ]
        fused, stamps = rig.listen(TwistStamped, topics.COMMAND), itertools.count(10**12, 10**8)

        def settled():
            scan = messages.scan_message(stamp := next(stamps), np.full(720, np.inf), -math.pi, math.pi / 360, reach)
            scan.header.frame_id = frame
            scans.publish(scan)
            odometry.publish(messages.odometry_message(state_at(stamp=stamp - 2 * 10**8)))  # it runs 0.2 s behind
            for wish in wishes:
                wish.publish(messages.command_message(0, Command(3.5, 0.0)))
            rig.linger(0.05)
            speeds = [message.twist.linear.x for message in fused[-3:]]
            return says in rig.monitor.message(topics.FUSION) and speeds == pytest.approx([top] * 3, abs=0.25)

        rig.until(settled)
        assert max(message.twist.linear.x for message in fused) < top + 0.25
