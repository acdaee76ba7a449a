"""One look for every plot. Figures are made without pyplot, so they need no display and leave no global state."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hwanneal.support.checks import whole_number
from hwanneal.support.files import check_writable, write_whole

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
ANIMATION_SUFFIXES = (".gif",)
INK, ACCENT = "#1f5fa8", "#c8501e"

Destination = str | os.PathLike[str] | None


def check_plot_path(path: Path, suffixes: tuple[str, ...] = PLOT_SUFFIXES) -> None:
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"this plot's name must end in {', '.join(suffixes)}; got {path}")
    check_writable(path)


def new_panels(title: str, across: str, *ups: str, size: tuple[float, float] | None = None) -> list[Any]:
    """One panel for each label in `ups`, stacked over a shared axis."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=size or (7, 2.6 + 1.6 * len(ups)), dpi=130, layout="constrained")
    panels = list(figure.subplots(len(ups), sharex=True, squeeze=False)[:, 0])
    panels[0].set_title(title, parse_math=False)  # it may hold a user's file name
    panels[-1].set_xlabel(across)
    for axes, up in zip(panels, ups, strict=True):
        axes.set_ylabel(up)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return panels


def new_grid(title: str, count: int, columns: int, panel: tuple[float, float]) -> list[Any]:
    """Bare panels of a given size, in rows of at most `columns`."""
    from matplotlib.figure import Figure

    columns = min(whole_number("columns", columns, 1), count)
    rows = -(-count // columns)
    figure = Figure(figsize=(panel[0] * columns, panel[1] * rows + 0.3 * bool(title)), dpi=130, layout="constrained")
    if title:
        figure.suptitle(title, parse_math=False)
    return [figure.add_subplot(rows, columns, 1 + place) for place in range(count)]


def side_panel(axes: Any) -> Any:
    """A bare, square panel beside a figure's only one."""
    figure = axes.figure
    figure.set_size_inches(11, 4.8)
    places = figure.add_gridspec(1, 2, width_ratios=(6, 5))
    axes.set_subplotspec(places[0])
    return figure.add_subplot(places[1], xticks=[], yticks=[], box_aspect=1)


def finish_plot(axes: Any, path: Destination) -> Any:
    """The figure, saved too if there is a path."""
    if path is not None:
        check_plot_path(Path(path))
        picture = io.BytesIO()
        axes.figure.savefig(picture, format=Path(path).suffix[1:].lower())
        write_whole(Path(path), picture.getvalue())
    return axes.figure


def save_animation(figures: Iterable[Any], path: Path) -> None:
    from PIL import Image

    check_plot_path(path, ANIMATION_SUFFIXES)
    frames = []
    for figure in figures:
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=90)
        frames.append(Image.open(picture).convert("RGB").quantize())
    movie = io.BytesIO()
    frames[0].save(
        movie, "GIF", save_all=True, append_images=frames[1:], duration=[120] * (len(frames) - 1) + [1500], loop=0
    )
    write_whole(path, movie.getvalue())
