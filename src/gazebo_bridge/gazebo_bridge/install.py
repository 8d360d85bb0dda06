"""Finding Gazebo, and how to run it so that nothing of it reaches the network."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

from uav_core.config import Config
from uav_core.errors import UavnavError

RELAY = str(Path(__file__).with_name("relay.py"))


def find_gazebo(config: Config) -> Path:
    """The prefix of its install."""
    if config.gazebo.prefix:
        places = [Path(config.gazebo.prefix).expanduser()]
    else:
        on_path = shutil.which("gz")
        places = [Path(sys.prefix, "gazebo"), *([Path(on_path).parent.parent] if on_path else [])]
    for place in places:
        if (place / "bin" / "gz").is_file():
            return place.resolve()
    where = f"in {places[0]}" if config.gazebo.prefix else "on PATH"
    raise UavnavError(
        f"Gazebo's `gz` is not {where}; `make gazebo` installs it, or set gazebo.prefix to your own install"
    )


def python_of(prefix: Path) -> str:
    own = prefix / "bin" / "python3"
    return str(own) if own.exists() else "/usr/bin/python3"


def environment_of(prefix: Path) -> dict[str, str]:
    environment = {**os.environ, "GZ_IP": "127.0.0.1", "GZ_PARTITION": f"uavnav-{uuid.uuid4().hex}"}
    environment.pop("GZ_RELAY", None)
    if (prefix / "conda-meta").is_dir():  # as activating it would, and with none of a ROS install's libraries
        environment = {key: value for key, value in environment.items() if key not in ("PYTHONPATH", "LD_LIBRARY_PATH")}
        environment["PATH"] = f"{prefix / 'bin'}:{environment.get('PATH', os.defpath)}"
        environment["OGRE2_RESOURCE_PATH"] = str(prefix / "lib" / "OGRE-Next")
    return environment


def isolation() -> list[str]:
    """What to put before a command to give it a network namespace of its own; nothing, if this machine allows none.

    Gazebo's discovery listens on every interface, whatever GZ_IP says.
    """
    for flags in ("-n", "-rn") if shutil.which("unshare") else ():
        if subprocess.run(["unshare", flags, sys.executable, "-I", RELAY], capture_output=True).returncode == 0:
            return ["unshare", flags]
    return []
