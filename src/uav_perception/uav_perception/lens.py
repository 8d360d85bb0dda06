"""A camera's geometry, from its settings or from its `camera_info`."""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np

from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_core.scan import BIN_WIDTH
from uav_core.settings.cameras import Camera
from uav_perception.views import MOST_PIXELS

_CELL_ANGLE = 0.6 * BIN_WIDTH  # pixels are pooled into cells of about this size
_LARGEST = 8192  # pixels along a side
_DISTORTIONS = {"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4}  # each with its number of coefficients


class Lens:
    """What stays the same from one of a camera's images to the next. `mount` is as `Camera.mount`."""

    def __init__(self, mount: Array, width: int, height: int, intrinsics: tuple[float, float, float, float]) -> None:
        self.shape, self.mount = (height, width), mount
        fx, fy, cx, cy = intrinsics
        self.focal = min(fx, fy)
        self.pool = max(round(_CELL_ANGLE * self.focal), 1)
        while math.ceil(width / self.pool) * math.ceil(height / self.pool) > MOST_PIXELS:
            self.pool += 1
        self.pooled = (fx / self.pool, fy / self.pool, (cx + 0.5) / self.pool, (cy + 0.5) / self.pool)
        self.pooled_shape = (math.ceil(height / self.pool), math.ceil(width / self.pool))
        self.undistortion: Array | None = None  # for `cv2.remap`

    @classmethod
    def of(cls, camera: Camera) -> Lens:
        """Of a simulated camera."""
        return cls(camera.mount, camera.width, camera.height, camera.intrinsics())

    @classmethod
    def from_info(cls, info: Any, mount: Array, rectified: bool) -> Lens:
        """`rectified` says that the images are known to be so. They also are if P or R describes a rectification."""
        k, p, r = np.reshape(info.k, (3, 3)), np.reshape(info.p, (3, 4)), np.reshape(info.r, (3, 3))
        if not np.isfinite(np.hstack((k, p, r))).all() or not np.isfinite(info.d).all():
            raise UavnavError("its camera_info is not finite")
        matrix, r = p[:, :3] if p[0, 0] else k, r if r.any() else np.eye(3)
        rectified |= not (np.allclose(matrix, k) and np.allclose(r, np.eye(3)))
        roi, across, down = info.roi, max(info.binning_x, 1), max(info.binning_y, 1)
        width, height = (roi.width or info.width) // across, (roi.height or info.height) // down
        fx, fy = matrix[0, 0] / across, matrix[1, 1] / down
        cx, cy = (matrix[0, 2] - roi.x_offset + 0.5) / across - 0.5, (matrix[1, 2] - roi.y_offset + 0.5) / down - 0.5
        if not (0 < min(width, height) <= max(width, height) <= _LARGEST and 2 < min(fx, fy) <= max(fx, fy) < 1e5):
            raise UavnavError("its camera_info has no valid size or focal length")
        if not np.allclose(r @ r.T, np.eye(3), atol=0.01):
            raise UavnavError("the R of its camera_info is not a rotation")
        axes = mount[:, 1:] @ r.T
        # The last column of P places the second camera of a stereo pair in the frame of the first.
        position = mount[:, 0] - axes[:, :2] @ (p[:2, 3] / np.diag(matrix)[:2])
        lens = cls(np.column_stack((position, axes)), width, height, (fx, fy, cx, cy))
        if not rectified and (np.any(info.d) or info.distortion_model == "equidistant"):
            lens.undistortion = _undistortion(info, np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), (width, height))
        return lens

    def undistorted(self, depth: Array) -> Array:
        """Each pixel takes its nearest source, since a mean of two depths is a surface that is not there."""
        return depth if self.undistortion is None else cv2.remap(depth, self.undistortion, None, cv2.INTER_NEAREST)


def _undistortion(info: Any, matrix: Array, size: tuple[int, int]) -> Array:
    model, count = info.distortion_model, len(info.d)
    if _DISTORTIONS.get(model) != count:
        raise UavnavError(f"its camera_info has an unknown distortion: {model[:30]!r} with {count} coefficients")
    make: Any = cv2.fisheye.initUndistortRectifyMap if model == "equidistant" else cv2.initUndistortRectifyMap
    return np.dstack(make(matrix, np.array(info.d, float), np.eye(3), matrix, size, cv2.CV_32FC1))
