"""From what users call an image to cell values: +1 is black and -1 is white."""

import os
from typing import Any

import numpy as np

from hwanneal.cellular.grids import LARGEST_WEIGHT
from hwanneal.model.couplings import MOST_CELLS


def cell_values(name: str, image: Any, is_binary: bool = False) -> np.ndarray:
    """A contiguous float32 array, which may be the caller's own. With `is_binary`, a picture's grays are cut."""
    if isinstance(image, str | os.PathLike):
        from hwanneal.cellular.pictures import read_pixels

        image = read_pixels(image)
    elif hasattr(image, "getbands"):
        from hwanneal.cellular.pictures import pixels_of

        image = pixels_of(image)
    else:
        image = _checked_array(name, image)
    return from_pixels(image, is_binary) if image.dtype.kind == "u" else _from_numbers(name, image)


def _checked_array(name: str, image: Any) -> np.ndarray:
    try:
        array = np.asarray(image)
    except ValueError:
        raise ValueError(f"{name} is ragged: all its rows must have the same length") from None
    if array.dtype.kind not in "biuf" or (array.dtype.kind == "u" and array.dtype.itemsize > 2):
        raise TypeError(f"{name} must hold floats, booleans, or 8- or 16-bit pixels; got {array.dtype}")
    if not 0 < array.size <= MOST_CELLS:
        raise ValueError(
            f"{name} must have 1 to {MOST_CELLS:,} cells, unless it is a Dask or Zarr array; got shape {array.shape}"
        )
    if array.dtype.kind in "iu" and array.ndim:
        least, most = array.min(), array.max()
        if (least, most) == (0, 1) or (array.dtype.kind == "i" and max(-int(least), most) > 1):
            raise ValueError(
                f"{name} holds whole numbers from {least} to {most}, which could mean several things; give booleans "
                "(True is black), floats (+1 is black, -1 white) or uint8 pixels (0 is black, 255 white)"
            )
    if array.dtype == np.uint8 and array.ndim == 3 and array.shape[2] in (3, 4):
        from PIL import Image

        from hwanneal.cellular.pictures import pixels_of

        return pixels_of(Image.fromarray(array))
    return array


def _from_numbers(name: str, array: np.ndarray) -> np.ndarray:
    if array.dtype == bool:
        return _signs(array)
    if not -LARGEST_WEIGHT <= float(array.min()) <= float(array.max()) <= LARGEST_WEIGHT:
        worst = array.flat[np.argmin(abs(array.astype(float)) <= LARGEST_WEIGHT)]
        raise ValueError(f"{name} must be finite and at most {LARGEST_WEIGHT:g} in size; got {worst}")
    return np.require(array, np.float32, ["C", "A", "W"])


def _signs(is_black: np.ndarray) -> np.ndarray:
    return np.asarray(is_black.astype(np.int8) * np.int8(2) - np.int8(1), np.float32, order="C")


def from_pixels(pixels: np.ndarray, is_binary: bool) -> np.ndarray:
    white = np.iinfo(pixels.dtype).max
    if is_binary:
        return _signs(pixels <= white // 2)
    values = np.array(pixels, np.float32, order="C")
    values /= np.float32(-white / 2)
    values += 1
    return values


def to_pixels(values: np.ndarray, dtype: Any = np.uint8) -> np.ndarray:
    half = np.iinfo(dtype).max / 2
    pixels = np.multiply(values, -half, dtype=np.float32)
    pixels += half + 0.5
    return pixels.clip(0, 2 * half, out=pixels).astype(dtype)
