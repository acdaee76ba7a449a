"""Decks in ngspice beside the simulator: the 4 x 4 array with a self-feedback of 2 and four weights of -0.5."""

import itertools
import os

import numpy as np

import hwanneal as hw
from benchmarks import tables
from hwanneal.model.mapping import Mapping

TEMPLATE = hw.cellular.Template([[0, -0.5, 0], [-0.5, 2, -0.5], [0, -0.5, 0]], 1)
GAIN, DURATION = hw.ramp(37.5, start=0.1), 52.5  # the ramp lasts 4.5 microseconds on the thesis's clock


def processor_time():
    """Ours and ngspice's."""
    return sum(os.times()[:4])


def network_for(inputs):
    return hw.cellular.network(TEMPLATE, inputs)


def clear_cases(count):
    """Random inputs and the simulator's words, without those whose word changes in ten draws of noise of 0.02."""
    rng, cases = np.random.default_rng(1), []
    while len(cases) < count:
        inputs = rng.uniform(-1, 1, (4, 4))
        noisy = inputs + np.concatenate([np.zeros((1, 4, 4)), rng.normal(0, 0.02, (10, 4, 4))])
        words = np.sign(hw.simulate(network_for(inputs), 0, GAIN, DURATION, input=noisy).output).reshape(11, 16)
        cases += [(inputs, words[0])] * bool((words == words[0]).all())
    return cases


def blocks(_):
    tables.header("bench", "largest error")
    for name in hw.chip.BENCHES:
        tables.row(name, f"{max(reading.error for reading in hw.chip.bench(name)):.1%}")
    for side in (4, 16):
        network = network_for(np.random.default_rng(side).uniform(-1, 1, (side, side)))
        tables.row(
            f"behavioral, {side} x {side}", f"{hw.chip.verify(network, 'behavioral', GAIN, DURATION).deviation:.3%}"
        )


def run_all(cases, chip, seeds=None, **options):
    seeds, began = seeds or itertools.repeat(None), processor_time()
    runs = [
        hw.chip.verify(network_for(inputs), "transistor", GAIN, DURATION, chip=chip, mismatch=seed, **options)
        for (inputs, _), seed in zip(cases, seeds, strict=False)
    ]
    return runs, sum(run.agreement == 1 for run in runs), (processor_time() - began) / len(runs)


def circuits(options):
    cases, processes = clear_cases(round(40 * options.effort)), {"generic": hw.chip.Process()}
    processes |= {"GF180": hw.chip.gf180(options.gf180)} if options.gf180 else {}
    tables.header("models", "ramp", "the simulator's word", "settling", "power", "energy", "transistors", "ngspice")
    for preset, (name, process) in itertools.product(("default", "thesis"), processes.items()):
        chip = hw.chip.read_chip(preset).replace(process=process)
        runs, same, seconds = run_all(cases, chip)
        settling, power, energy = (
            np.median([getattr(run, key) or np.inf for run in runs]) for key in ("settling", "power", "energy")
        )
        figures = f"{1e6 * settling:.3g} µs", f"{1e3 * power:.3g} mW", f"{1e6 * energy:.3g} µJ", runs[0].transistors
        tables.row(
            name, f"{37.5e6 * chip.time_constant:.3g} µs", f"{same} of {len(runs)}", *figures, tables.duration(seconds)
        )


def mismatch(options):
    chip = hw.chip.Chip(process=hw.chip.gf180(options.gf180) if options.gf180 else hw.chip.Process())
    tables.header("offsets", "ngspice", "the fast model", "ngspice a run", "the fast model a run", "ratio")
    for is_zeroed, count in ((True, round(60 * options.effort)), (False, round(10 * options.effort))):
        cases = clear_cases(count)
        inputs, words = (np.array(side).reshape(count, 16) for side in zip(*cases, strict=True))

        def error(outputs, case, words=words):
            return (np.sign(outputs) != words[case % len(words)]).mean()

        mapping, fast = (
            Mapping(network_for(np.zeros((4, 4))), np.zeros((1, 16)), inputs, np.sign, error),
            hw.chip.calibrate(chip, zeroing=is_zeroed),
        )
        hw.chip.study(mapping, fast, trials=1)
        began = processor_time()
        (row,) = hw.chip.study(mapping, fast, anneal=37.5, trials=3000, seed=1, threads=1).rows
        own = (processor_time() - began) / row.trials
        _, same, seconds = run_all(cases, chip, range(count), zeroing=is_zeroed)
        rates = f"{same} of {count} ({same / count:.0%})", f"{row.success:.0%}"
        tables.row(
            "zeroed" if is_zeroed else "left", *rates, *map(tables.duration, (seconds, own)), f"{seconds / own:,.0f}"
        )
