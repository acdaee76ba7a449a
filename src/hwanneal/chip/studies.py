"""A yield study's results, as a table, a file and a plot."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hwanneal.support.files import write_table
from hwanneal.support.plots import Destination, finish_plot, new_panels

STUDY_VERSION = 1
_SETTINGS = {"bits": "synapse bits", "mismatch": "weight mismatch", "offset": "offset", "anneal": "annealing time"}


class Row(NamedTuple):
    """`success` is the share of trials without error, and `error` the mean one; each has a 95% interval."""

    bits: int
    mismatch: float
    offset: float
    anneal: float
    trials: int
    success: float
    success_low: float
    success_high: float
    error: float
    error_low: float
    error_high: float


@dataclass(frozen=True)
class Study:
    """A `Row` for each combination of settings. Printed, it is a table."""

    chip: str
    seed: int
    rows: list[Row]

    def __str__(self) -> str:
        lines = [
            f"{row.bits:4} {row.mismatch:9.3g} {row.offset:7.3g} {row.anneal:7.4g} {row.success:8.1%} "
            f"{row.success_low:6.1%} to {row.success_high:6.1%} {row.error:10.2e}  {row.error_low:.1e} to "
            f"{row.error_high:.1e}"
            for row in self.rows
        ]
        return "\n".join(
            ["bits  mismatch  offset  anneal  success     95% interval      error        95% interval", *lines]
        )

    def enough_bits(self, exact: Row) -> int | None:
        """The fewest from which no row's error is clearly above that of `exact`, a row with very many."""
        too_few = max((row.bits for row in self.rows if row.error_low > exact.error_high), default=0)
        return min((row.bits for row in self.rows if row.bits > too_few), default=None)

    def as_json(self) -> str:
        return json.dumps(
            {
                "format": "hwanneal-yield",
                "version": STUDY_VERSION,
                **vars(self),
                "rows": [row._asdict() for row in self.rows],
            }
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """JSON if the name ends in `.json`, and otherwise a CSV table of the rows."""
        write_table(Path(path), [Row._fields, *self.rows], self.as_json())

    def plot(self, path: Destination = None) -> Any:
        """Both rates against the setting with the most values, with a line for each combination of the others."""
        counts = {name: len({getattr(row, name) for row in self.rows}) for name in _SETTINGS}
        across = max(counts, key=counts.__getitem__)
        lines: dict[str, list[Row]] = {}
        for row in sorted(self.rows):
            label = ", ".join(
                f"{name} {getattr(row, name):g}" for name in _SETTINGS if name != across and counts[name] > 1
            )
            lines.setdefault(label, []).append(row)
        panels = new_panels(f"Yield of the chip {self.chip!r}", _SETTINGS[across], "success", "mean error")
        for axes, name in zip(panels, ("success", "error"), strict=True):
            for label, rows in lines.items():
                x, rate, low, high = np.array(
                    [[getattr(row, key) for row in rows] for key in (across, name, f"{name}_low", f"{name}_high")]
                )
                axes.errorbar(x, rate, [rate - low, high - rate], marker="o", markersize=4, capsize=2, label=label)
        panels[0].set_ylim(-0.02, 1.02)
        if len(lines) > 1:
            panels[0].legend(fontsize=8)
        return finish_plot(panels[0], path)
