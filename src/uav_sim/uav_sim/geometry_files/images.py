"""Pictures, as maps and height images use them."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.geometry_files.checks import check_count

SUFFIXES = (".png", ".pgm", ".ppm", ".pbm", ".pnm", ".bmp", ".jpg", ".jpeg")


class Picture(NamedTuple):
    levels: Array  # [rows, columns] of integers from 0 to `white`, with the top row first
    white: int
    opaque: Array  # bool, of the same shape


def read_picture(path: Path, most_pixels: int) -> Picture:
    from PIL import Image

    try:
        image = Image.open(path, formats=("PNG", "PPM", "BMP", "JPEG"))
    except Image.DecompressionBombError:
        raise UavnavError(f"it has more pixels than the limit of {most_pixels:,}") from None
    except Image.UnidentifiedImageError:
        raise UavnavError("damaged, or not a PNG, PGM, BMP or JPEG image") from None
    with image:
        check_count(image.width * image.height, most_pixels, "pixels")
        if image.mode == "F":
            raise UavnavError("its pixels are not whole numbers")
        if image.mode.startswith("I"):  # 16 bits
            levels = np.asarray(image)
            return Picture(levels, 65535, levels != image.info.get("transparency", -1))
        if image.mode in ("1", "L") and "transparency" not in image.info:
            levels = np.asarray(image.convert("L"))
            return Picture(levels, 255, np.ones(levels.shape, bool))
        red, green, blue, alpha = (np.asarray(band) for band in image.convert("RGBA").split())
        return Picture(red.astype(np.uint16) + green + blue, 3 * 255, alpha == 255)
