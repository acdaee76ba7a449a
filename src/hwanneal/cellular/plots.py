"""Pictures of cellular runs."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hwanneal.cellular.result import Result
from hwanneal.cellular.values import cell_values, to_pixels
from hwanneal.support.plots import ANIMATION_SUFFIXES, Destination, check_plot_path, finish_plot, new_grid

_LARGEST_SIDE, _SMALLEST_MOVIE = 1024, 256


def _flat(values: np.ndarray) -> np.ndarray:
    """A picture of any array: a row as a strip, and sheets one below another."""
    return values.reshape(-1, values.shape[-1])


def _shrunk(values: np.ndarray) -> np.ndarray:
    from PIL import Image

    return np.asarray(Image.fromarray(to_pixels(_flat(values))).reduce(-(-max(_flat(values).shape) // _LARGEST_SIDE)))


def plot_images(images: Mapping[str, Any], path: Destination = None, *, columns: int = 4, title: str = "") -> Any:
    """Pictures side by side, each under its key. It gives the Matplotlib figure."""
    if not images:
        raise ValueError("images must hold at least one picture")
    pictures = {label: _shrunk(np.atleast_1d(cell_values(label, image))) for label, image in images.items()}
    tallness = float(np.clip(max(len(pixels) / pixels.shape[1] for pixels in pictures.values()), 0.25, 2))
    panels = new_grid(title, len(pictures), columns, (3.2, 3.1 * tallness + 0.35))
    for axes, (label, pixels) in zip(panels, pictures.items(), strict=True):
        axes.imshow(pixels, "gray", vmin=0, vmax=255, aspect="auto" if len(pixels) == 1 else "equal")
        axes.set_title(label, fontsize=10, parse_math=False)
        axes.set(xticks=[], yticks=[])
    return finish_plot(panels[0], path)


def animate(result: Result, path: str | os.PathLike[str]) -> None:
    """Write a recorded run's outputs as a GIF."""
    from hwanneal.cellular.pictures import write_frames

    check_plot_path(Path(path), ANIMATION_SUFFIXES)
    if result.trajectory is None:
        raise ValueError("this run has no trajectory to show; run with record=True")
    frames = [_shrunk(outputs) for outputs in result.trajectory.outputs]
    while len(frames) > 2 and np.array_equal(frames[-1], frames[-2]):
        frames.pop()
    zoom = max(_SMALLEST_MOVIE // max(frames[0].shape), 1)
    frames = [frame.repeat(zoom, 0).repeat(zoom, 1) for frame in frames]
    write_frames(frames, Path(path), [500, *[80] * (len(frames) - 2), 1500][: len(frames)])
