import math

import pytest
from rig import running
from stand_in import StandIn

from support import world_with
from uav_bringup.launch_plan import plan_launch
from uav_core import topics
from uav_core.config import load_config
from uav_sim.shapes import box, cylinder

WORLD = world_with([box(6, 0, 1, 3), cylinder(9, 3.5, 0.06), cylinder(9, -3.5, 0.06)])


@pytest.mark.parametrize("cameras", ["front", "left,front,right"])
def test_a_mavros_vehicle_with_stereo_cameras_reaches_its_goal(cameras):
    plan = plan_launch("hardware", {"cameras": cameras, "goal": "13,0", "altitude": "4.5"})
    config = load_config(plan.parameters, [f"cameras.{name}.x=0.1" for name in cameras.split(",")])
    # Only the stand-in knows the optics: the nodes must take them from camera_info.
    optics = {
        f"cameras.{n}.{key}": value
        for n in cameras.split(",")
        for key, value in (("fov", 87), ("width", 320), ("height", 180))
    }
    with running([node for node in plan.nodes if node.name != topics.VISUALIZER], config) as rig:
        vehicle = StandIn(rig.node, config.changed(optics), WORLD)
        # PX4 needs setpoints before it enters Offboard.
        rig.until(lambda: len(vehicle.setpoints) > 30 and topics.MISSION in rig.monitor.statuses)
        rig.meet(topics.HARDWARE)
        assert not rig.node.get_client_names_and_types_by_node(topics.HARDWARE, "/")  # it cannot arm, or change mode
        vehicle.offboard = True
        rig.until(lambda: vehicle.body["x"] > 1.5)
        assert vehicle.body.z < 4  # it makes for its altitude on a slope that the cameras see along

        vehicle.odometry_timer.cancel()
        rig.says(topics.HARDWARE, "odometry is stale")
        rig.until(lambda: vehicle.setpoints[-1].linear.x == vehicle.setpoints[-1].linear.y == 0)
        vehicle.odometry_timer.reset()

        rig.says(topics.MISSION, "reached")
        assert not vehicle.crashed and vehicle.body.z == pytest.approx(4.5, abs=0.4)
        assert math.dist((vehicle.body["x"], vehicle.body["y"]), (13, 0)) < 2
