"""Image files, read as they look and written whole."""

import contextlib
import io
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from hwanneal.cellular.values import cell_values, to_pixels
from hwanneal.support.files import check_writable, write_whole
from hwanneal.support.text import FormatError

MOST_PIXELS, MOST_IN_ALL_FRAMES = 160_000_000, 2_000_000_000
FORMATS = {
    **dict.fromkeys((".png", ".apng"), "PNG"),
    **dict.fromkeys((".jpg", ".jpeg"), "JPEG"),
    **dict.fromkeys((".tif", ".tiff"), "TIFF"),
    **dict.fromkeys((".pbm", ".pgm", ".ppm", ".pnm"), "PPM"),
    ".gif": "GIF",
    ".bmp": "BMP",
    ".webp": "WEBP",
}
SUFFIXES = (*FORMATS, ".npy")
_WITH_FRAMES = (".gif", ".tif", ".tiff", ".png", ".apng", ".webp", ".npy")
_WITH_16_BITS = (".png", ".tif", ".tiff", ".pgm")
_SAVING: dict[str, dict[str, Any]] = {
    "PNG": {"compress_level": 2},
    "JPEG": {"quality": 95},
    "TIFF": {"compression": "tiff_lzw"},
    "WEBP": {"lossless": True},
}
_LONGEST_SIDES = {"JPEG": 65_500, "GIF": 65_535, "WEBP": 16_383}


def pixels_of(picture: Image.Image) -> np.ndarray:
    """Brightness as uint8 or uint16: upright, and over white."""
    if picture.getexif():
        picture = ImageOps.exif_transpose(picture)
    if picture.mode[0] in "IF":
        return _deep_pixels(picture)
    if picture.has_transparency_data:
        gray, alpha = picture.convert("RGBA").convert("LA").split()
        picture = Image.new("L", picture.size, 255)
        picture.paste(gray, mask=alpha)
    return np.asarray(picture.getchannel("L") if picture.mode == "LAB" else picture.convert("L"))


def _deep_pixels(picture: Image.Image) -> np.ndarray:
    values, white = np.asarray(picture), 1 if picture.mode == "F" else 65535
    if not 0 <= values.min() <= values.max() <= white:
        raise ValueError(
            f"its pixels run from {values.min():g} to {values.max():g}, so it is not clear which are black and white; "
            f"scale them from 0 to {white}"
        )
    pixels = (np.rint(values * 65535) if picture.mode == "F" else values).astype(np.uint16)
    if "transparency" in picture.info:
        pixels[values == picture.info["transparency"]] = 65535
    return pixels


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Image.DecompressionBombError:
        raise FormatError(f"{path}: it has more than {MOST_PIXELS:,} pixels, which is the limit") from None
    except UnidentifiedImageError:
        raise FormatError(
            f"{path}: it is damaged, or not a {', '.join(dict.fromkeys(FORMATS.values()))} image"
        ) from None
    except MemoryError:
        raise
    except Exception as error:  # decoders raise all kinds
        if isinstance(error, OSError) and error.filename:
            raise
        raise FormatError(f"{path}: it cannot be read as an image: {error}") from None


class Frames:
    """An image file's frames, one at a time. An NPY file is one frame, of any shape.

    Attributes:
        milliseconds: how long each frame that has been read is shown.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, self.count = Path(path), 1
        self.milliseconds: list[int] = []
        if self.path.suffix.lower() != ".npy":
            with self._open() as picture, _reading(self.path):
                # A camera's JPEG may carry previews and depth maps as further frames.
                self.count = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
                if self.count * picture.width * picture.height > MOST_IN_ALL_FRAMES:
                    raise ValueError(f"its frames hold more than {MOST_IN_ALL_FRAMES:,} pixels, which is the limit")

    @contextlib.contextmanager
    def _open(self) -> Iterator[Image.Image]:
        with self.path.open("rb") as file:  # given a name, Pillow maps the file and scrambles a turned TIFF
            with _reading(self.path):
                picture = Image.open(file, formats=tuple(FORMATS.values()))
            yield picture

    def __iter__(self) -> Iterator[np.ndarray]:
        if self.path.suffix.lower() == ".npy":
            with _reading(self.path):
                array = np.lib.format.open_memmap(self.path, "r")
            yield array
            return
        with self._open() as picture:
            for frame in range(self.count):
                with _reading(self.path):
                    picture.seek(frame)
                    if picture.width * picture.height > MOST_PIXELS:
                        raise Image.DecompressionBombError
                    picture.load()
                    pixels = pixels_of(picture)
                self.milliseconds.append(round(picture.info.get("duration") or 100))
                yield pixels


def read_pixels(path: str | os.PathLike[str]) -> np.ndarray:
    frames = Frames(path)
    if frames.count > 1:
        raise ValueError(f"{path} has {frames.count} frames, where one picture is needed; `read_frames` gives each")
    return next(iter(frames))


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """A picture's cell values. Transparent pixels are white, and colors give their brightness."""
    return cell_values(str(path), Path(path))


def read_frames(path: str | os.PathLike[str]) -> Iterator[np.ndarray]:
    """`read_image` for each frame of a GIF, TIFF or the like, one at a time."""
    return (cell_values(str(path), pixels) for pixels in Frames(path))


def check_image_path(path: Path, frames: int = 1) -> None:
    allowed = SUFFIXES if frames == 1 else _WITH_FRAMES
    if path.suffix.lower() not in allowed:
        holding = "an image's name" if frames == 1 else f"to hold {frames} frames, the name"
        raise ValueError(f"{holding} must end in {', '.join(allowed)}; got {path}")
    check_writable(path)


def for_file(values: np.ndarray, path: Path, is_deep: bool = False) -> np.ndarray:
    """One frame of cell values, as this kind of file stores it."""
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return values
    if values.ndim != 2:
        raise ValueError(f"cannot write {path}: an array of shape {values.shape} is not a picture; write it as .npy")
    if max(values.shape) > (longest := _LONGEST_SIDES.get(FORMATS[suffix], MOST_PIXELS)):
        raise ValueError(f"cannot write {path}: its format has sides of at most {longest:,} pixels")
    pixels = to_pixels(values, np.uint16 if is_deep and suffix in _WITH_16_BITS else np.uint8)
    if suffix == ".pbm" and ((pixels > 0) & (pixels < 255)).any():
        raise ValueError(f"cannot write {path}: the picture has grays, which PBM would lose; write it as .pgm")
    return pixels > 127 if suffix == ".pbm" else pixels


def write_frames(frames: Sequence[np.ndarray], path: Path, milliseconds: Sequence[int] = ()) -> None:
    """Frames from `for_file`."""
    content, suffix = io.BytesIO(), path.suffix.lower()
    if len({frame.shape for frame in frames}) > 1 and FORMATS.get(suffix) != "TIFF":
        raise ValueError(f"cannot write {path}: frames of several sizes need a .tif file")
    if suffix == ".npy":
        np.save(content, frames[0] if len(frames) == 1 else np.stack(frames))
    else:
        first, *others = map(Image.fromarray, frames)
        movie = {"save_all": True, "append_images": others, "duration": list(milliseconds) or 100, "loop": 0}
        first.save(content, FORMATS[suffix], **_SAVING.get(FORMATS[suffix], {}), **(movie if others else {}))
    write_whole(path, content.getvalue())


def write_image(values: Any, path: str | os.PathLike[str]) -> None:
    """Cell values as an 8-bit gray picture, or as they are in a .npy file."""
    path = Path(path)
    check_image_path(path)
    write_frames([for_file(cell_values("values", values), path)], path)
