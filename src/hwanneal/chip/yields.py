"""How often imperfect copies of a chip still give the right answer."""

import contextlib
import itertools
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hwanneal.chip.description import Chip, read_chip
from hwanneal.chip.studies import Row, Study
from hwanneal.engine.simulation.simulate import simulate
from hwanneal.model.imperfections import imperfect
from hwanneal.model.mapping import Mapping, wrong_share
from hwanneal.model.network import Network
from hwanneal.model.schedules import ramp
from hwanneal.support.checks import finite_number, real_array, seed_or_new, whole_number
from hwanneal.support.statistics import interval
from hwanneal.support.workers import Workers

MOST_ROWS, MOST_TRIALS = 10_000, 10_000_000
_SHARE, _REST, _PATIENCE = 25, 15.0, 6  # trials in one task; time constants after the ramp; doublings of that


class _Trials(NamedTuple):
    """Each trial's copy of the chip follows from the seed and its number, so rows differ only in their settings."""

    chip: Chip
    anneal: float
    seed: int
    numbers: range


def _errors_of(mapping: Mapping, trials: _Trials) -> list[float]:
    chip, errors = trials.chip, []
    fitted = chip.fit(mapping.network)
    gain = ramp(trials.anneal, min(chip.least_gain, 1)) if trials.anneal else 1.0
    for number in trials.numbers:
        inputs = None if mapping.inputs is None else mapping.inputs[None, number % len(mapping.inputs)]
        drive = fitted.scale * mapping.network.drive(inputs)[0] / mapping.network.conductance
        rng = np.random.default_rng([trials.seed, number])
        copy, state = imperfect(fitted.network, chip.spread, rng, drive), mapping.states[number % len(mapping.states)]
        follow = partial(simulate, copy, tolerance=1e-4, seed=int(rng.integers(2**31)), threads=1)
        run = follow(state, gain, trials.anneal + _REST)
        for doubling in range(0 if copy.noise else _PATIENCE):  # a wave may still be on its way
            moving = copy.matrix @ run.output + copy.bias - run.state
            if abs(copy.neuron.output(run.state + moving, 1.0) - run.output).max() < 0.01:
                break
            run = follow(run.state, 1.0, _REST * 2**doubling * max(1, copy.cells**0.5 / 16))
        errors.append(mapping.error(run.output, number))
    return errors


def as_mapping(source: Any, anneal: float) -> Mapping:
    """A bare network's right answer is its own, from a state of zero."""
    if isinstance(source, Mapping):
        return source
    if hasattr(source, "mapping"):
        return source.mapping()
    if not isinstance(source, Network):
        raise TypeError(
            f"expected a mapping, a Network, or an Ising, QUBO or Max-Cut problem; got a {type(source).__name__}"
        )
    right = simulate(source.replace(noise=0.0), gain=ramp(anneal) if anneal else 1.0).output.reshape(1, -1)
    return Mapping(source, np.zeros((1, source.cells)), None, np.sign, partial(wrong_share, right))


def study(
    mapping: Any,
    chip: Any = "default",
    *,
    bits: Any = None,
    mismatch: Any = None,
    offset: Any = None,
    anneal: Any = 40.0,
    trials: int = 200,
    seed: int | None = None,
    threads: int | None = None,
    executor: Any = None,
    progress: Callable[[float], None] | None = None,
) -> Study:
    """Success and error rates, for each combination of the settings. Ctrl-C gives the rows so far.

    Args:
        mapping: from `problem.mapping`, `hw.cellular.mapping` or `hw.mlse.mapping`; or a problem, or a `Network`.
        bits: a number or a list, in place of the chip's own; `mismatch` and `offset` likewise.
        anneal: time constants in which the gain rises from the chip's least to 1; 0 for a plain run.
        trials: for each row; each is a new copy of the chip, on the mapping's next case.
        executor: a Dask client or a `concurrent.futures` executor, to do the work.
    """
    chip, trials, seed, workers = (
        read_chip(chip),
        whole_number("trials", trials, 1, MOST_TRIALS),
        seed_or_new(seed),
        Workers(threads, executor),
    )
    given = {"bits": bits, "mismatch": mismatch, "offset": offset, "anneal": anneal}
    values = {
        name: real_array(name, getattr(chip, name) if value is None else value).ravel().tolist()
        for name, value in given.items()
    }
    if not 1 <= np.prod([len(each) for each in values.values()], dtype=float) <= MOST_ROWS or min(values["anneal"]) < 0:
        raise ValueError(f"a study needs 1 to {MOST_ROWS:,} combinations of settings, and annealing times of 0 or more")
    settings = [
        (
            chip.replace(bits=int(count) if count.is_integer() else count, mismatch=spread, offset=shift),
            finite_number("anneal", time),
        )
        for count, spread, shift, time in itertools.product(*values.values())
    ]
    mapping, rows = as_mapping(mapping, max(values["anneal"])), []
    shares = [range(start, min(start + _SHARE, trials)) for start in range(0, trials, _SHARE)]
    tasks = (_Trials(*setting, seed, share) for setting in settings for share in shares)
    results = workers.in_order(_errors_of, workers.share(mapping), tasks)
    with contextlib.suppress(KeyboardInterrupt), contextlib.closing(results):
        for place, (own, time) in enumerate(settings):
            errors: list[float] = []
            for _ in shares:
                errors += next(results)
                if progress is not None:
                    progress((place + len(errors) / trials) / len(settings))
            rows.append(_row(own, time, np.array(errors)))
    return Study(chip.name, seed, rows)


def _row(chip: Chip, anneal: float, errors: np.ndarray) -> Row:
    successes, mean = int((errors == 0).sum()), float(errors.mean())
    margin = 1.96 * float(errors.std()) / max(len(errors) - 1, 1) ** 0.5
    settings = chip.bits, chip.mismatch, chip.offset, anneal, len(errors)
    low, high = interval(successes, len(errors))
    return Row(*settings, successes / len(errors), low, high, mean, max(mean - margin, 0.0), mean + margin)
