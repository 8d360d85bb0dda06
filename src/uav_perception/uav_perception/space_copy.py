"""A node's own copy of the model of space."""

from __future__ import annotations

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.motion import Motion
from uav_core.ros.frames import Frame
from uav_core.scan import BINS
from uav_core.warm_up import warm_up
from uav_perception.lines import views_from_scan
from uav_perception.space import make_spaces, update_one
from uav_perception.views import make_views
from uav_perception.views_message import read_views


class SpaceCopy:
    """`spaces` holds one vehicle's. Making it compiles what it needs, so that the first frame does not wait."""

    def __init__(self, config: Config, mapping: bool = False) -> None:
        self.record, self._reach = config.record(), config.perception.max_range
        self.spaces, self.views = make_spaces(config, 1, mapping), make_views()
        unknown = np.full(BINS, np.nan, np.float32)
        warm_up(lambda: views_from_scan(self.record, unknown, self._reach, 1.0, Motion(), self.views))
        warm_up(lambda: self.update(unknown, Motion()))
        self.forget()

    def forget(self) -> None:
        self.spaces.summaries["started"] = False

    def update(self, scan: Array, motion: Motion) -> None:
        """Take in `views`, and the scan that was made of them."""
        update_one(self.record, self.spaces, 0, self.views, scan, motion)

    def take_in(self, frame: Frame) -> Motion:
        motion = frame.state.motion()
        if frame.first:
            self.forget()
        if frame.views is None:
            reach = min(frame.reach, self._reach)
            views_from_scan(self.record, frame.scan, reach, frame.beam, motion, self.views)
        else:
            read_views(frame.views, self.views)
        self.update(frame.scan, motion)
        return motion
