"""Cutting a stored array into blocks with halos, and putting their results back."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hwanneal.cellular.large.block import Done, Task, run_block
from hwanneal.cellular.templates import Template
from hwanneal.model.stencil import PERIODIC
from hwanneal.support.workers import Workers

BLOCK_SIDES = {1: 2**22, 2: 2048, 3: 160}

Place = tuple[int, ...]


def _zarr() -> Any:
    try:
        import zarr
    except ImportError:
        raise ValueError(
            'large images need Zarr: install the extra `cluster`, as in pip install ".[cluster]"'
        ) from None
    return zarr


def open_store(path: Path) -> Any:
    zarr = _zarr()
    try:
        return zarr.open_array(str(path), mode="r")
    except (OSError, ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is not a Zarr array") from None


class Mosaic:
    def __init__(self, template: Template, pictures: tuple[Any, ...], workers: Workers, folder: Path) -> None:
        self.template, self.pictures, self.workers, self.folder = template, pictures, workers, folder
        self.shape = tuple(pictures[0].shape)
        self.side = BLOCK_SIDES[len(self.shape)]
        self.counts = [-(-side // self.side) for side in self.shape]
        self.places = list(itertools.product(*map(range, self.counts)))
        lattice = template.lattice
        self.reach = max(*lattice.feedback_links.reach, *lattice.control_links.reach, 1)

    def new_store(self, path: Any, is_layered: bool = True) -> Any:
        layers = (self.template.layers,) * is_layered
        # A halo reads a sliver of the next block, so chunks are smaller than blocks.
        chunks = (*layers, *(min(self.side // 4, side) for side in self.shape))
        return _zarr().create_array(str(path), shape=(*layers, *self.shape), chunks=chunks, dtype="f4")

    def box(self, place: Place) -> tuple[slice, ...]:
        return tuple(
            slice(index * self.side, min((index + 1) * self.side, side))
            for index, side in zip(place, self.shape, strict=True)
        )

    def task(self, place: Place, halo: int, states: Any, *timing: Any) -> Task:
        """With `states` None, cells start as the caller says."""
        pieces, own, halo = [], [], halo + halo % 2  # an even halo keeps the cells' parity
        for box, side, count in zip(self.box(place), self.shape, self.counts, strict=True):
            start, stop = box.start - halo, box.stop + halo
            if self.template.lattice.rule != PERIODIC or count == 1:
                start, stop = max(start, 0), min(stop, side)
            ranges = (start + side, side), (max(start, 0), min(stop, side)), (0, stop - side)
            pieces.append([slice(*ends) for ends in ranges if ends[0] < ends[1]])
            own.append(slice(box.start - start, box.stop - start))
        sources = (self.pictures[0], self.pictures[1] if states is None else states, *self.pictures[2:])
        return Task(tuple(_window(source, pieces) for source in sources), tuple(own), *timing)

    def run(
        self, shared: Any, places: Iterable[Place], halo: int, states: Any, into: Any, *timing: Any
    ) -> Iterator[tuple[Place, Done]]:
        places = list(places)
        results = self.workers.in_order(
            run_block, shared, (self.task(place, halo, states, *timing) for place in places)
        )
        for place, done in zip(places, results, strict=True):
            if done.values is not None:
                into[..., *self.box(place)] = done.values if into.ndim > len(self.shape) else done.values[0]
            yield place, done._replace(values=None if done.values is None else np.empty(0))

    def around(self, places: Iterable[Place], has_own: bool) -> list[Place]:
        """Two blocks further across the end, since the last one may be thinner than a halo."""
        shifts = [shift for shift in itertools.product((-1, 0, 1), repeat=len(self.shape)) if has_own or any(shift)]
        near = {tuple(np.add(place, shift) % self.counts) for place in places for shift in shifts}
        if self.template.lattice.rule == PERIODIC:
            near |= {
                tuple(np.add(place, shift) % self.counts)
                for place in near
                for shift in shifts
                if any(index == count - 1 for index, count in zip(place, self.counts, strict=True))
            }
        return sorted(tuple(map(int, place)) for place in near)


def _window(source: Any, pieces: list[list[slice]], chosen: tuple[slice, ...] = ()) -> Any:
    if not np.shape(source):
        return source
    if len(chosen) == len(pieces):
        return np.asarray(source[..., *chosen])
    return np.concatenate(
        [_window(source, pieces, (*chosen, piece)) for piece in pieces[len(chosen)]], len(chosen) - len(pieces)
    )
