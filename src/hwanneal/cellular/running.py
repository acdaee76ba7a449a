"""One template, run on one image."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hwanneal.cellular.film import Film
from hwanneal.cellular.result import Progress, Result
from hwanneal.cellular.setup import set_up
from hwanneal.cellular.templates import Template
from hwanneal.engine.lattice.course import run_for, run_to_rest
from hwanneal.engine.lattice.evolution import Evolution, default_step
from hwanneal.engine.lattice.sheet import ABSENT, Sheet
from hwanneal.engine.lattice.shortcuts import find_rest
from hwanneal.model.lattice import DISCRETE_TIME, FULL_SIGNAL_RANGE
from hwanneal.model.schedules import Schedule, as_schedule
from hwanneal.support.work import Crew

HIGHEST_GAIN = 1e6


class Options(NamedTuple):
    """Those of `run` that hold for each template of a program. All but `gain` are checked."""

    gain: Any
    duration: float | None
    method: str
    step: float | None
    frames: int
    device: str
    crew: Crew
    progress: Callable[[Progress], None] | None


def timing_of(template: Template, options: Options) -> tuple[float | None, Schedule]:
    duration = template.duration if options.duration is None else options.duration
    schedule = as_schedule(options.gain, duration)
    if schedule.highest > HIGHEST_GAIN:
        raise ValueError(f"gain must be at most {HIGHEST_GAIN:g}; got {schedule.highest:g}")
    return duration, schedule


def wants_steps(options: Options, duration: float | None, schedule: Schedule) -> bool:
    is_asked = options.step is not None or options.frames or options.method != "auto" or options.device != "cpu"
    return bool(is_asked or duration is not None or not schedule.is_constant_from(1e-300))


def run_template(template: Template, image: Any, state: Any, bias: Any, frozen: Any, options: Options) -> Result:
    duration, schedule = timing_of(template, options)
    setup = set_up(template, image, state, bias, frozen)
    sheet = Sheet(template.lattice, setup.sides, options.crew, ABSENT if setup.frozen is None else setup.frozen)
    drives, start = sheet.drives(setup.inputs, setup.bias), setup.states
    shape = setup.shape if template.layers == 1 else (template.layers, *setup.shape)
    del setup  # its inputs are as large as the states
    gain = schedule(math.inf)
    rest = None if wants_steps(options, duration, schedule) else find_rest(sheet, start, drives, gain)
    if rest is not None:
        status, held = "settled" if rest.is_stable else "unstable", start if len(sheet.frozen) else ABSENT
        find_state = _state_finder(sheet, rest.outputs, drives, gain, held)
        return Result(rest.outputs.reshape(shape), status, rest.method, None, 0, None, find_state)
    states = sheet.new_grid()
    states[:] = start
    del start
    return _take_steps(new_evolution(sheet, states, drives, schedule, duration, options), shape, duration, options)


def _state_finder(
    sheet: Sheet, outputs: np.ndarray, drives: np.ndarray, gain: float, held: np.ndarray
) -> Callable[[], np.ndarray]:
    lattice, sides, frozen = sheet.lattice, sheet.sides, sheet.frozen

    def find_state() -> np.ndarray:
        states = Sheet(lattice, sides, Crew(1)).weigh(lattice.feedback_links, outputs, drives)
        states = outputs / np.float32(gain) if lattice.cell == FULL_SIGNAL_RANGE else states
        return np.where(frozen, held, states) if len(frozen) else states

    return find_state


def new_evolution(
    sheet: Sheet, states: np.ndarray, drives: np.ndarray, schedule: Schedule, duration: float | None, options: Options
) -> Evolution:
    lattice, method = sheet.lattice, options.method
    if lattice.cell == DISCRETE_TIME and (options.step not in (None, 1) or method == "rk3"):
        raise ValueError("discrete-time cells move in whole steps, so they take no step and no method")
    if method == "auto":
        method = "rk3" if options.step is None and lattice.cell != DISCRETE_TIME else "euler"
    if options.step is not None and options.step >= 2 * lattice.time_constants.min():
        raise ValueError(f"step must be below twice the time constant, or states grow without end; got {options.step}")
    step = options.step or default_step(lattice, schedule, method, duration is not None)
    if options.device == "cuda":
        from hwanneal.engine.cuda.stencil import DeviceEvolution

        return DeviceEvolution(sheet, states, drives, schedule, method, step)
    return Evolution(sheet, states, drives, schedule, method, step)


def _take_steps(evolution: Evolution, shape: tuple[int, ...], duration: float | None, options: Options) -> Result:
    film = Film(options.frames, shape, len(shape) - (evolution.lattice.layers > 1)) if options.frames else None
    planned = duration or evolution.schedule.duration

    def observe(evolution: Evolution) -> int:
        if options.progress is not None:
            share = evolution.time / planned if evolution.time < planned else 1 - evolution.awake.mean()
            options.progress(Progress(evolution.time, float(share)))
        return evolution.round_steps if film is None else film.offer(evolution.steps, evolution.time, evolution.outputs)

    status = run_to_rest(evolution, observe) if duration is None else run_for(evolution, duration, observe)
    states, outputs = evolution.states, evolution.outputs(is_last=True)
    trajectory = None if film is None else film.finish(evolution.steps, evolution.time, outputs)
    ending = status, evolution.method, evolution.time, evolution.steps
    return Result(outputs.reshape(shape), *ending, trajectory, lambda: states)
