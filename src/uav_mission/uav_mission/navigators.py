"""The navigator's step, compiled for one vehicle or many."""

from __future__ import annotations

import numpy as np

from uav_core.config import Config
from uav_core.jit import compiled
from uav_core.kernel import Array
from uav_core.motion import motion_from
from uav_mission.navigator import NavState, navigate
from uav_mission.planner import Workspace, make_workspace
from uav_perception.space import Spaces, space_of


@compiled
def _update(configs: Array, states: Array, spaces: Spaces, work: Workspace, motions: Array, fresh: Array) -> None:
    for index in range(len(states)):
        if fresh[index]:
            navigate(configs[0], states[index], space_of(spaces, index), work, motion_from(motions[index]))


class Navigators:
    """One for each vehicle of `spaces`."""

    def __init__(self, config: Config, spaces: Spaces) -> None:
        self.config, self.record, self.spaces = config, config.record(), spaces
        self.states = NavState.zeros(len(spaces.summaries))
        self._work = make_workspace()

    def update(self, motions: Array, fresh: Array) -> None:
        """Step each vehicle whose `fresh` is set, once its space has taken in the frame of its `Motion`."""
        _update(self.record, self.states, self.spaces, self._work, motions, fresh)

    def route(self, index: int) -> Array:
        """[n, 3]: the corners still ahead of a vehicle, in odom (m)."""
        nav = self.states[index]
        return np.reshape(nav.route.corners[nav.route.leg : nav.route.count * nav.active].tolist(), (-1, 3))
