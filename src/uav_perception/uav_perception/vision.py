"""Perception's first step: from a frame's depth images to its views, leaving out those of cameras that lie."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.motion import Point
from uav_core.state import History
from uav_perception.agreement import Picture
from uav_perception.depth import Shot, cells_of, encode, view_of
from uav_perception.health import CameraHealth, Others
from uav_perception.lens import Lens
from uav_perception.views import View, Views

_TILTED = 0.01  # rad


class Vision:
    """One vehicle's. Make a new one when its clock or its position is reset."""

    def __init__(self, config: Config) -> None:
        self._config, self._record, self._tilts = config, config.record(), False
        self._healths = {name: CameraHealth(config) for name in config.cameras.active}
        self._lenses: dict[str, Lens] = {}
        self._last: dict[str, tuple[Array, View]] = {}

    def fill(self, shots: Mapping[str, Shot], history: History, views: Views) -> dict[str, str]:
        """Fill `views`, and return why each of the shots that is left out was refused."""
        config, problems = self._config, {}
        views.poses["width"] = 0
        others = self._others()
        for index, name in enumerate(self._healths):
            if not (shot := shots.get(name)):
                continue
            health = self._health_of(name, shot.lens)
            view = view_of(config, shot.lens, shot.state, index)
            cells = cells_of(config, shot, view)
            if problem := health.check(Picture(cells, view, shot), history, others):
                problems[name] = problem
                continue
            views.poses[index] = view
            self._tilts |= shot.state.rotation[2, 2] < 1 - _TILTED**2 / 2
            centre = shot.state.position
            if health.unchanged_since and self._tilts:
                # Over flat ground, a frozen image cannot be told from an honest one. So it counts from where it first
                # came, and the brake soon slows the vehicle. That tilts it, which an honest camera shows.
                centre = health.unchanged_since.shot.state.position
                views.poses[index].position = tuple(centre + shot.state.rotation @ shot.lens.mount[:, 0])
            (before, earlier), self._last[name] = self._last.get(name) or (0 * cells, view), (cells, view)
            encode(
                self._record,
                cells,
                views.poses[index],
                before,
                earlier,
                Point(*centre.tolist()),
                health.reach,
                views.depths[index],
            )
        return problems

    def _health_of(self, name: str, lens: Lens) -> CameraHealth:
        """A new mounting or lens, as when TF comes late, would make an honest image contradict the earlier ones."""
        known, self._lenses[name] = self._lenses.get(name, lens), lens
        if known is not lens and not (known.pooled == lens.pooled and np.allclose(known.mount, lens.mount)):
            self._healths[name] = CameraHealth(self._config)
        return self._healths[name]

    def _others(self) -> Others:
        working = [health for health in self._healths.values() if health.reach and health.reference]
        if len(working) == len(self._healths):
            return Others(False, False)
        holes = any(np.mean(health.reference.cells == 0) > 0.2 for health in working if health.reference)
        return Others(all(health.sees_level_ground() for health in working), holes)
