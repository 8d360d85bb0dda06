"""The world files of a folder from outside the repository."""

from pathlib import Path

import yaml


def world_files(folder, heights):
    """Those whose bounds have heights, or else those that have none. A house is too small for the default vehicle."""
    for path in sorted(Path(folder).glob("*.yaml")) if folder else ():
        bounds = yaml.load(path.read_bytes(), yaml.CSafeLoader).get("bounds", ())
        if len(bounds) == (6 if heights else 4) and bounds[2] - bounds[0] > 40:
            yield path
