"""Two vehicles on one server, each with a stack of its own."""

import json
import subprocess
from pathlib import Path

import pytest

from support import UAVNAV, uavnav

FLEET = """
/**:
  ros__parameters: {vehicle: {altitude: 2}}
/scout/**:
  ros__parameters: {airsim: {vehicle: Scout}, mission: {goal: [0, 12]}, cameras: {active: [front]}}
/tanker/**:
  ros__parameters: {airsim: {vehicle: Tanker}, mission: {goal: [12, 0]}, vehicle: {altitude: 4}}
"""


def test_two_namespaced_stacks_fly_by_their_own_blocks_of_one_file():
    Path("fleet.yaml").write_text(FLEET)
    vehicles = json.loads(uavnav("airsim-settings", "--config", "fleet.yaml").stdout)["Vehicles"]
    assert {name: (len(own["Cameras"]), own["Y"]) for name, own in vehicles.items()} == {
        "Scout": (1, 0),
        "Tanker": (3, 4),
    }

    def start(*words):
        return subprocess.Popen([*UAVNAV, *words, "--config=fleet.yaml", "--json"], stdout=subprocess.PIPE, text=True)

    with start("sim", "--world=empty", "--port=0", "--lockstep") as server:
        try:
            address = f"127.0.0.1:{json.loads(server.stdout.readline())['port']}"
            flights = [
                start("fly", "--airsim", address, "--lockstep", "--namespace", name) for name in ("scout", "tanker")
            ]
            scout, tanker = (json.loads(flight.communicate(timeout=200)[0]) for flight in flights)
        finally:
            server.terminate()
    assert scout["success"] and (scout["goal"], scout["position"][2]) == ([0, 12], pytest.approx(2, abs=0.2))
    assert tanker["success"] and (tanker["goal"], tanker["position"][2]) == ([12, 0], pytest.approx(4, abs=0.2))
