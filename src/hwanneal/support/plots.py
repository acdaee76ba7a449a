"""One look for every plot. Figures are made without pyplot, so they need no display and leave no global state."""

import io
from pathlib import Path
from typing import Any

from hwanneal.support.files import check_writable, write_whole

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
INK, ACCENT = "#1f5fa8", "#c8501e"


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise ValueError(f"a plot's name must end in {', '.join(PLOT_SUFFIXES)}; got {path}")
    check_writable(path)


def new_axes(title: str, across: str, up: str) -> Any:
    from matplotlib.figure import Figure

    axes = Figure(figsize=(7, 4.2), dpi=130, layout="constrained").subplots()
    axes.set_title(title, parse_math=False)  # it may hold a user's file name
    axes.set(xlabel=across, ylabel=up)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def save_plot(axes: Any, path: Path) -> None:
    check_plot_path(path)
    picture = io.BytesIO()
    axes.figure.savefig(picture, format=path.suffix[1:].lower())
    write_whole(path, picture.getvalue())
