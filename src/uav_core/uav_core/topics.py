"""The names on the ROS graph. Topics and services are relative, so that a namespace gives a second vehicle."""

from __future__ import annotations

ODOM_FRAME, BODY_FRAME = "odom", "base_link"

ODOM, TRUTH, VIEWS, SCAN, SECTORS = "odom", "ground_truth", "views", "scan", "sectors"
GOAL, WAYPOINT, DETECTION = "goal_pose", "waypoint", "target/detection"
POLICY_COMMAND, APF_COMMAND, COMMAND, FORCE = "cmd_vel_rl", "cmd_vel_apf", "cmd_vel", "apf/force"
RECOVERY_COMMAND, SPEED_LIMIT = "cmd_vel_recovery", "speed_limit"
PLAN, PATH, SPEED = "mission/plan", "mission/path", "mission/speed"
MAP, MAP_CLOUD, ROUTE, COVERAGE = "map", "map_cloud", "route", "search/coverage"
TRAIL, CLOUD, MARKERS = "trail", "obstacles", "markers"
STATUS, DIAGNOSTICS, CLOCK = "status", "/diagnostics", "/clock"
TF, TF_STATIC = "tf", "tf_static"  # relative as in Nav2, since two vehicles' frames have the same names

TAKEOFF, LAND, EMERGENCY_STOP, RELEASE = "takeoff", "land", "emergency_stop", "release_emergency_stop"
CANCEL, PAUSE, RESUME = "mission/cancel", "mission/pause", "mission/resume"

BRIDGE, HARDWARE, PERCEPTION, MISSION = "airsim_bridge", "uav_hardware", "uav_perception", "uav_mission"
GAZEBO, REHEARSAL = "gazebo_bridge", "uav_rehearsal"
VEHICLE_NODES = (BRIDGE, HARDWARE, GAZEBO)
POLICY, APF, FUSION, VISUALIZER, RECORDER = "uav_rl_policy", "uav_apf", "uav_fusion", "uav_viz", "uav_recorder"


def image(camera: str) -> str:
    return f"camera/{camera}/depth/image_raw"


def preview(camera: str) -> str:
    return f"camera/{camera}/depth/preview"


def camera_info(camera: str) -> str:
    return f"camera/{camera}/depth/camera_info"


def camera_frame(camera: str) -> str:
    return f"camera_{camera}_link"


def optical_frame(camera: str) -> str:
    return f"camera_{camera}_optical_frame"
