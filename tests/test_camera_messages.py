"""camera_info, mountings from TF, other scanners' frames, and gathering late images into frames."""

import math
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped
from sensor_msgs.msg import Image

from support import config_with, scan_from, shots_of, state_at
from uav_core.errors import UavnavError
from uav_core.geometry import OPTICAL_AXES, matrix_from_euler
from uav_core.ros import messages
from uav_core.ros.mountings import Mountings
from uav_core.scan import BEARINGS, BINS, bin_of, remounted
from uav_core.state import History
from uav_perception.depth import Shot
from uav_perception.lens import Lens
from uav_perception.synchronizer import Synchronizer
from uav_sim.shapes import cylinder

CONFIG = config_with(cameras__active="front", cameras__front__width=320, cameras__front__height=240)
CAMERA, POST = CONFIG.cameras.front, [cylinder(5, 2, 0.2)]


def render(config=CONFIG):
    return shots_of(config, POST, state_at())["front"].depth


def binned(info):
    info.binning_x = info.binning_y = 2
    return render(CONFIG.changed({"cameras.front.width": 160, "cameras.front.height": 120}))


def cropped(info):
    info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height = 20, 40, 200, 150
    return render()[40:190, 20:220]


def rectified(info):
    info.k[0] = info.k[4] = 300.0
    info.d[0], info.r[:] = -0.3, (OPTICAL_AXES.T @ matrix_from_euler(0, 0, -0.1) @ OPTICAL_AXES).ravel()
    return render(CONFIG.changed({"cameras.front.yaw": math.degrees(0.1)}))


def second_of_a_pair(info):
    info.p[3] = -0.4 * info.p[0]
    return render(CONFIG.changed({"cameras.front.y": -0.4}))


def distorted(info):
    info.d[0], k = -0.25, info.k.reshape(3, 3)
    pixels = np.dstack(np.meshgrid(np.arange(320), np.arange(240))).astype(np.float32)
    ideal = cv2.undistortPoints(pixels.reshape(-1, 1, 2), k, np.array(info.d), P=k).reshape(240, 320, 2)
    return cv2.remap(render(), ideal, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize("shoot", [binned, cropped, rectified, second_of_a_pair, distorted])
def test_all_of_camera_info_is_honoured(shoot):
    info = messages.camera_info_message(0, "front", CAMERA)
    depth = shoot(info)
    lens = Lens.from_info(info, CAMERA.mount, False)
    scan = scan_from(CONFIG, {"front": Shot(lens, depth, state_at())}, state_at())
    assert lens.shape == depth.shape and np.nanmin(scan) == pytest.approx(math.hypot(5, 2) - 0.2, abs=0.05)
    assert BEARINGS[np.isfinite(scan)].mean() == pytest.approx(math.atan2(2, 5), abs=0.012)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"k": [0.0] * 9, "p": [0.0] * 12}, "focal length"),
        ({"width": 0}, "size"),
        ({"d": [math.nan] * 5}, "not finite"),
        ({"r": [2.0] * 9}, "not a rotation"),
        ({"d": [0.1] * 5, "distortion_model": "mine"}, "unknown distortion"),
    ],
)
def test_a_bad_camera_info_is_named(change, cause):
    info = messages.camera_info_message(0, "front", CAMERA)
    for name, value in change.items():
        setattr(info, name, value)
    with pytest.raises(UavnavError, match=cause):
        Lens.from_info(info, CAMERA.mount, False)


def transform(parent, child, position, rotation):
    message = messages.stamped(TransformStamped, 0, parent)
    message.child_frame_id = child
    messages.set_vector(message.transform.translation, position)
    messages.set_rotation(message.transform.rotation, rotation)
    return message


def test_a_mounting_is_the_chain_of_transforms_to_base_link():
    camera, mountings = CONFIG.changed({"cameras.front.x": 0.12, "cameras.front.pitch": 10}).cameras.front, Mountings()
    mountings.add([transform("d435", "/d435_optical", (0, 0, 0), OPTICAL_AXES)])
    assert mountings.of("d435_optical") is None
    mountings.add(
        [
            transform("base_footprint", "base_link", (0, 0, 0.2), np.eye(3)),
            transform("base_footprint", "d435", (0.12, 0, 0.2), matrix_from_euler(0, math.radians(10), 0)),
            transform("loop", "loop", (1, 0, 0), np.eye(3)),
        ]
    )
    assert mountings.of("d435_optical") == pytest.approx(camera.mount) and mountings.of("loop") is None


@pytest.mark.parametrize(("roll", "yaw", "bearing"), [(0, 0, 90), (0, 180, -90), (180, 0, -90)])
def test_a_scan_is_moved_from_its_scanners_frame(roll, yaw, bearing):
    scan = np.full(BINS, np.inf, np.float32)
    scan[bin_of(math.radians(bearing))], scan[bin_of(-math.radians(bearing))] = 3, np.nan
    moved = remounted(scan, np.column_stack(((0.4, 0, 0), matrix_from_euler(*np.radians((roll, 0, yaw))))))
    assert np.nanmin(moved) == pytest.approx(math.hypot(3, 0.4), abs=0.01) and np.isnan(moved).sum() == 1
    assert BEARINGS[np.nanargmin(moved)] == pytest.approx(math.atan2(3, 0.4), abs=0.03)


def gather(rate, delays, offsets=None):
    """The frames of two seconds, from streams whose messages arrive `delays` after their stamps."""
    history, frames, offsets = History(), [], offsets or {}
    synchronizer, streams = Synchronizer(("left", "front"), history), ("odom", "left", "front")
    events = [
        (tick / rate + delays.get(name, 0), order, tick)
        for tick in range(2 * rate)
        for order, name in enumerate(streams)
    ]
    for _, order, tick in sorted(events):
        stamp = 10**10 + round((tick / rate + offsets.get(streams[order], 0) * (tick > rate)) * 1e9)
        if order == 0:
            history.add(state_at(stamp=stamp))
        else:
            synchronizer.add(streams[order], messages.stamped(Image, stamp, ""))
        frames += filter(None, [synchronizer.take()])
    return SimpleNamespace(frames=frames, problems=synchronizer.problems())


@pytest.mark.parametrize("rate", [10, 15, 30, 60])
@pytest.mark.parametrize("delay", [0, 0.02, 0.04, 0.08, 0.2])
@pytest.mark.parametrize("late", ["front", "odom"])
def test_a_camera_or_odometry_that_arrives_late_is_used(late, delay, rate):
    result = gather(rate, {late: delay})
    assert not result.problems and len(result.frames) > 1.6 * rate
    assert all(len(frame.images) == 2 for frame in result.frames[rate // 3 :])
    assert (np.diff([frame.state.stamp for frame in result.frames]) > 0).all()


def test_cameras_that_have_stopped_are_named():
    synchronizer = Synchronizer(["front"], history := History())
    for stamp in range(0, 10**9, 10**8):
        history.add(state_at(stamp=stamp))
        if not stamp:
            synchronizer.add("front", messages.stamped(Image, stamp, ""))
            assert not synchronizer.problems()
    assert synchronizer.problems() == {"front": "no image"}


@pytest.mark.parametrize("jump", [4.0, -4.0, 0.5, -0.8])
def test_a_clock_that_jumps_is_named_and_holds_up_no_other_camera(jump):
    result = gather(30, {}, {"front": jump})
    assert list(result.problems) == ["front"] and f"its clock is {abs(jump)} s" in result.problems["front"]
    assert len(result.frames) > 55 and list(result.frames[-1].images) == ["left"]
