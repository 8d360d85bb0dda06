"""What passes between the flights and their navigators, and what the policy is then shown."""

from __future__ import annotations

from uav_core.jit import compiled
from uav_core.kernel import Array, store
from uav_core.motion import bounds_from, command_from, point_of
from uav_core.outcome import FLYING, TIMEOUT
from uav_core.scan import nearest_in_sectors
from uav_mission.navigator import set_goal
from uav_rl_policy.observation import observe
from uav_sim.batch.flight import odometry


@compiled
def begin_frame(
    flights: Array, summaries: Array, memories: Array, stepped: Array, motions: Array, fresh: Array
) -> None:
    """Mark in `fresh` the flights whose frame has come, and have each new flight forget the last."""
    for index in range(len(flights)):
        flight = flights[index]
        fresh[index] = stepped[index] and flight.lost == 0
        store(motions[index], odometry(flight))
        if stepped[index] and flight.steps == 0:
            summaries[index].started = memories[index].started = False


@compiled
def exchange(flights: Array, navs: Array, fresh: Array) -> None:
    """As between the nodes, what a navigator made of one frame applies from the next."""
    for index in range(len(flights)):
        flight, nav = flights[index], navs[index]
        if not fresh[index]:
            continue
        if flight.steps == 0:
            nav.started, nav.hold = False, True
            store(nav.fence, bounds_from(flight.fence))
            set_goal(nav, point_of(flight.waypoint))
        store(nav.policy, command_from(flight.policy))
        store(flight.recovery, command_from(nav.recovery.command))
        flight.hold, flight.recovering = nav.hold, nav.recovery.active
        if not nav.hold:
            store(flight.waypoint, point_of(nav.waypoint))


@compiled
def observe_all(
    configs: Array, flights: Array, kind: int, memories: Array, scans: Array, verdicts: Array, fresh: Array, out: Array
) -> None:
    """`verdicts` holds each mission's own outcome, which counts when it gives up."""
    for index in range(len(flights)):
        flight = flights[index]
        if fresh[index]:
            if verdicts[index] > TIMEOUT and flight.outcome == FLYING:
                flight.outcome = verdicts[index]
            nearest_in_sectors(scans[index], flight.sectors)
            motion, fence, waypoint = odometry(flight), bounds_from(flight.fence), point_of(flight.waypoint)
            observe(
                configs[0], kind, memories[index], scans[index], flight.sectors, motion, fence, waypoint, out[index]
            )
