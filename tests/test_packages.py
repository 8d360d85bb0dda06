import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml

from packages import LAYERS, PACKAGES, ROOT, dependencies_of, imports_of
from support import world_with
from uav_bringup.graph import CONFIG_FOLDER
from uav_bringup.launch_plan import ARGUMENTS, plan_launch
from uav_core.config import Config, load_config
from uav_sim.airsim.background import serving


@pytest.mark.parametrize("package", PACKAGES)
def test_imports_point_one_way_and_package_xml_declares_them(package):
    layer = next(index for index, names in enumerate(LAYERS) if package in names)
    assert imports_of(package) & set(PACKAGES) <= {name for names in LAYERS[:layer] for name in names}
    declared = {
        element.text for element in ElementTree.parse(ROOT / "src" / package / "package.xml").iter("exec_depend")
    }
    assert declared == dependencies_of(package)


def test_every_package_has_a_layer():
    assert sorted(path.parent.name for path in ROOT.glob("src/*/package.xml")) == sorted(PACKAGES)


def test_no_code_needs_airsims_own_client():
    """AirSim issues 4920 and 5052: it does not install, and breaks beside a current msgpack."""
    assert not {"airsim", "cosysairsim", "msgpackrpc"} & set().union(*map(imports_of, PACKAGES))


def test_the_fast_simulator_needs_no_ros_and_no_torch():
    modules = "uav_bringup.commands.evaluate, uav_bringup.commands.playback, uav_training.env"
    script = f"import sys, {modules}; sys.exit(bool({{'rclpy', 'torch'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("kind", ARGUMENTS)
def test_each_launch_file_plans_the_graph(kind, tmp_path, monkeypatch):
    given = {"goal": "[10, -5]", "policy": "classical", "namespace": "uav2", "rviz": "True"}
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "gz").touch(0o755)  # planning only looks for it
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with serving(Config(), world_with([])) as served:
        port = served.address.split(":")[1]
        plan = plan_launch(kind, given | {"port": port, "front_image": "/d435/depth/image_rect_raw"})
    names, config = [node.name for node in plan.nodes], load_config(plan.parameters)
    assert (ROOT / "launch" / f"{kind}.launch.py").exists() and all(
        argument.description for argument in ARGUMENTS[kind].values()
    )
    assert len(names) == 8 and ("uav_hardware" in names) == (kind == "hardware") == config.perception.despeckle
    assert (config.mission.goal, config.policy.name, plan.namespace) == ((10, -5), "classical", "/uav2")
    assert len(plan.others) == (kind == "sim") and bool(config.mission.bounds) == (kind in ("sim", "gazebo"))
    assert (("camera/front/depth/camera_info", "/d435/depth/camera_info") in plan.remappings) == (kind == "hardware")


def test_compose_publishes_no_port_and_launches_files_that_exist():
    for service in yaml.safe_load((ROOT / "docker" / "compose.yaml").read_text())["services"].values():
        name = next(word for word in service["command"] if word.endswith((".py", ".rviz"))).rpartition("/")[2]
        assert "ports" not in service and any((folder / name).exists() for folder in (ROOT / "launch", CONFIG_FOLDER))
