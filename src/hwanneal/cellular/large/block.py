"""What a worker does with one block."""

import math
from typing import Any, NamedTuple

import numpy as np

from hwanneal.cellular.running import Options, new_evolution, timing_of, wants_steps
from hwanneal.cellular.setup import set_up
from hwanneal.cellular.templates import Template
from hwanneal.engine.lattice.evolution import Evolution
from hwanneal.engine.lattice.sheet import ABSENT, Sheet
from hwanneal.engine.lattice.shortcuts import find_rest
from hwanneal.support.work import Crew

_AT_REST = 2e-5


class Task(NamedTuple):
    """A block with its halo. `own` is the block's part of it, and `steps` is 0 for a run straight to rest."""

    pictures: tuple[Any, ...]
    own: tuple[slice, ...]
    first_step: int
    steps: int
    last_step: float | None
    wants_outputs: bool


class Done(NamedTuple):
    """`values` are states, or outputs. `fell` and `rose` say which ways they have moved; None if steps are needed."""

    values: np.ndarray | None
    fell: bool
    rose: bool
    least: float


def run_block(model: tuple[Template, Options], task: Task) -> Done:
    (template, options), (image, state, bias, frozen) = model, task.pictures
    setup, (duration, schedule) = set_up(template, image, state, bias, frozen), timing_of(template, options)
    layered, own = (template.layers, *setup.shape), (slice(None), *task.own)
    held = (
        np.zeros(layered, np.float32)
        if setup.frozen is None
        else np.broadcast_to(setup.frozen, (template.layers, image.size)).reshape(layered)
    )
    sheet = Sheet(template.lattice, setup.sides, Crew(1), ABSENT if setup.frozen is None else setup.frozen)
    drives, states = sheet.drives(setup.inputs, setup.bias), sheet.new_grid()
    states[:] = setup.states
    if not wants_steps(options, duration, schedule):
        halo = np.ones(layered, np.float32)
        halo[own] = held[own]
        sheet.frozen, gain = halo.reshape(states.shape), schedule(math.inf)
        if (rest := find_rest(sheet, states, drives, gain)) is None:
            return Done(None, False, False, 0.0)
        values, before = rest.outputs.reshape(layered)[own], states.reshape(layered)[own].clip(-1, 1)
        return Done(values, bool((values < before).any()), bool((values > before).any()), float(rest.is_stable))
    before, evolution = (
        states.reshape(layered)[own].copy(),
        new_evolution(sheet, states, drives, schedule, duration, options),
    )
    evolution.steps, evolution.time = task.first_step, task.first_step * evolution.step
    _advance(evolution, task.steps - 1)
    last = evolution.states.reshape(layered)[own].copy()
    if task.steps:
        evolution.advance(1, task.last_step)
    values, outputs = evolution.states.reshape(layered)[own], evolution.outputs().reshape(layered)[own]
    change = np.maximum(abs(values - before), abs(values - last)) / np.maximum(abs(values), 1)
    least = float(np.maximum(abs(outputs), held[own]).min())
    return Done(outputs if task.wants_outputs else values, bool(change.max() > _AT_REST), False, least)


def _advance(evolution: Evolution, steps: int) -> None:
    for done in range(0, steps, evolution.round_steps):
        evolution.advance(min(evolution.round_steps, steps - done))
