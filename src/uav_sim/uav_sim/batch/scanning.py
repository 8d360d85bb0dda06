"""The stages of a step that need the fine scan: the brake, the map and the `pilot` observation."""

from __future__ import annotations

from uav_core.config import FRAME_PERIOD
from uav_core.jit import compiled
from uav_core.kernel import Array
from uav_core.outcome import FLYING, NOT_FOUND, UNREACHABLE
from uav_core.scan import BINS, nearest_in_sectors
from uav_fusion.brake import brake, take_in
from uav_mission.navigator import set_goal
from uav_rl_policy.observation import observe_surroundings
from uav_sim.batch.flight import fence_of, odometry
from uav_sim.batch.stepping import lose_frame, under_way
from uav_sim.noise import normal
from uav_sim.scene import Scene
from uav_sim.sensors import cast_scan


@compiled
def scan(
    configs: Array,
    scene: Scene,
    flights: Array,
    cameras: Array,
    depths: Array,
    blank: Array,
    stepped: Array,
    scans: Array,
) -> None:
    config = configs[0]
    for index in range(len(flights)):
        flight, ranges = flights[index], scans[index]
        if stepped[index]:
            lose_frame(config, flight)
        if stepped[index] and flight["lost"] == 0:
            for beam in range(BINS):
                ranges[beam] = blank[beam]
            cast_scan(
                config,
                scene,
                flight["task"]["world"],
                flight["steps"] * FRAME_PERIOD,
                flight["body"],
                cameras,
                depths,
                ranges,
            )
            for beam in range(BINS if config.sim.depth_noise > 0 else 0):
                if ranges[beam] < config.perception.max_range:
                    ranges[beam] *= 1 + config.sim.depth_noise * normal(flight)
            nearest_in_sectors(ranges, flight["sectors"])


@compiled
def apply_brakes(configs: Array, grids: Array, flights: Array, brakes: Array, scans: Array) -> None:
    for index in range(len(flights)):
        flight, state = flights[index], brakes[index]
        if not under_way(flight) or flight["lost"] > 0:
            continue
        if flight["steps"] == 0:
            state["points"]["count"] = state["views"]["count"] = 0
            state["look_until"] = state["flowing"] = 0.0
        fused, fence = flight["commands"][2], fence_of(grids[flight["task"]["world"]], flight)
        wanted, motion = (fused[0], fused[1]), odometry(flight)
        points = take_in(configs[0], state, scans[index], motion, FRAME_PERIOD)
        fused[0], fused[1], _ = brake(
            configs[0], state, points, motion, fence, FRAME_PERIOD, wanted, flight["commands"][0, 1]
        )


@compiled
def brief_guides(grids: Array, flights: Array, guides: Array, stepped: Array, motions: Array, fresh: Array) -> None:
    """Give each new flight's guide its goal and bounds, and gather what the guides need for this frame."""
    for index in range(len(flights)):
        flight, guide = flights[index], guides[index]
        fresh[index] = stepped[index] and flight["lost"] == 0
        for column, value in enumerate(odometry(flight)):
            motions[index, column] = value
        if stepped[index] and flight["steps"] == 0:
            guide["mapping"] = False
            for side, value in enumerate(fence_of(grids[flight["task"]["world"]], flight)):
                guide["fence"][side] = value
            set_goal(guide, flight["waypoint"][0], flight["waypoint"][1])


@compiled
def heed_guides(flights: Array, guides: Array, verdicts: Array, fresh: Array) -> None:
    for index in range(len(flights)):
        flight, guide = flights[index], guides[index]
        if fresh[index]:
            flight["hold"] = guide["hold"]
            if not guide["hold"]:
                flight["waypoint"][0], flight["waypoint"][1] = guide["waypoint"][0], guide["waypoint"][1]
            if verdicts[index] in (UNREACHABLE, NOT_FOUND) and flight["outcome"] == FLYING:
                flight["outcome"] = verdicts[index]


@compiled
def look_round(
    configs: Array, grids: Array, flights: Array, sights: Array, scans: Array, stepped: Array, observations: Array
) -> None:
    for index in range(len(flights)):
        flight, sight = flights[index], sights[index]
        if stepped[index] and flight["lost"] == 0:
            if flight["steps"] == 0:
                sight["points"]["count"] = 0
                sight["tracks"]["sightings"][:] = 0.0
            fence = fence_of(grids[flight["task"]["world"]], flight)
            observe_surroundings(configs[0], sight, scans[index], odometry(flight), fence, observations[index])
