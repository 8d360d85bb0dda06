"""Honest cameras, ideal and stereo: the success with each, and how many frames perception wrongly refuses."""

import argparse
from pathlib import Path

from faulty import tampering
from table import head, row
from uav_core.config import load_config
from uav_rl_policy.policy import load_policy
from uav_sim.batch.tasks import evaluation_tasks
from uav_sim.catalogue import load_world
from uav_training.evaluation import evaluate

CAMERAS = {
    "Ideal": [],
    "2% noise, 1% drift": ["sim.depth_noise=0.02", "sim.odometry_drift=0.01"],
    "Stereo": ["sim.camera=stereo"],
    "Stereo to 12 m, flown at 3 m": ["sim.camera=stereo", "sim.stereo_range=12", "vehicle.altitude=3"],
    "Stereo to 12 m": ["sim.camera=stereo", "sim.stereo_range=12"],
    "Stereo to 12 m, 128x96": [
        "sim.camera=stereo",
        "sim.stereo_range=12",
        *(f"cameras.{name}.height=96" for name in ("left", "front", "right")),
    ],
}
FAMILIES = [
    ("empty", "Ideal", 250),
    ("crowd", "2% noise, 1% drift", 150),
    ("hills", "Ideal", 100),
    ("empty", "Stereo to 12 m, flown at 3 m", 50),
]
OUTSIDE = [
    *((world, camera, 100) for world in ("longleaf", "house") for camera in ("Ideal", "Stereo")),
    ("suburb", "Ideal", 40),
    ("suburb", "Stereo", 40),
    ("longleaf", "Stereo to 12 m, 128x96", 30),
    ("suburb", "Stereo to 12 m", 10),
]


def fly(source, camera, count, vehicle=None):
    config, (options, complaints) = load_config(vehicle, ["sim.render=true", *CAMERAS[camera]]), tampering()
    tasks = evaluation_tasks(config, load_world(str(source)), count, 0)
    result = evaluate(config, tasks, load_policy(config), **options).summary()
    rates = (f"{result[key]:.2f}" for key in ("success_rate", "collision_rate"))
    seconds = f"{result['mean_time']:.1f}" if result["mean_time"] else ""
    row(Path(source).stem, camera, count, *rates, seconds, complaints.total())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=Path, help="the folder with longleaf, house, suburb and small_vehicle")
    folder = parser.parse_args().worlds
    head("World", "Camera", "Missions", "Success", "Collisions", "Mean time (s)", "Images refused")
    for case in FAMILIES:
        fly(*case)
    for world, camera, count in OUTSIDE if folder else ():
        fly(folder / f"{world}.yaml", camera, count, folder / "small_vehicle.yaml" if world == "house" else None)


if __name__ == "__main__":
    main()
