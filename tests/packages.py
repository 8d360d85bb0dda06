"""What each ROS package imports, for the tests of layering and of package.xml."""

import ast
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAYERS = (
    ("uav_core",),
    ("uav_perception", "uav_control", "uav_apf"),
    ("uav_rl_policy", "uav_fusion", "uav_mission", "airsim_bridge", "uav_hardware", "uav_viz"),
    ("uav_sim",),
    ("uav_training", "gazebo_bridge"),
    ("uav_bringup",),
)
PACKAGES = [name for layer in LAYERS for name in layer]
ROSDEP_KEYS = {
    "numpy": "python3-numpy",
    "yaml": "python3-yaml",
    "cv2": "python3-opencv",
    "msgpack": "python3-msgpack",
    "matplotlib": "python3-matplotlib",
    "serial": "python3-serial",
    "PIL": "python3-pil",
}
FROM_PIP = {"numba", "onnxruntime", "gymnasium", "mcap", "pymavlink", "rosbags"}  # requirements/ros-install.txt
FROM_EXTRAS = {"torch", "stable_baselines3", "onnx", "tqdm", "distributed"}
FROM_EXTRAS |= {"trimesh", "collada", "laspy", "lazrs", "pypcd4", "tifffile", "imagecodecs"}
RUN_NOT_IMPORTED = {"uav_bringup": {"uav_apf", "uav_fusion", "uav_perception", "ros2launch", "rviz2"}}


def imports_of(package):
    found = set()
    for path in (ROOT / "src" / package / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                found |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                found.add(node.module.partition(".")[0])
    return found - set(sys.stdlib_module_names) - {package}


def dependencies_of(package):
    needed = imports_of(package) - FROM_PIP - FROM_EXTRAS - {"nav2_msgs"}  # that is used only where it is installed
    return {ROSDEP_KEYS.get(name, name) for name in needed} | RUN_NOT_IMPORTED.get(package, set())
