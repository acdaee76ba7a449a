"""Cellular arrays beside celnn and scipy.ndimage."""

import bisect
import subprocess
import sys
import timeit
from functools import partial

import numpy as np
from scipy import ndimage

import hwanneal as hw
from benchmarks import tables
from benchmarks.tables import best_time

STEP, SQUARE = 0.1, np.ones((3, 3))
MEMORY = """
import numpy as np, hwanneal as hw
peak = lambda: 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
hw.cellular.run({0!r}, np.zeros((9, 9), np.uint8))
before = peak()
image = np.random.default_rng(1).integers(256, size=(8192, 8192), dtype=np.uint8)
hw.cellular.run({0!r}, image)
print((peak() - before) / image.size)
"""


def picture(kind, side):
    noise = np.random.default_rng(side).normal(size=(side, side))
    return np.where((noise if kind == "speckles" else ndimage.gaussian_filter(noise, 3)) > 0, 1, -1).astype(np.float32)


def with_celnn(template, image, duration):
    """Its seconds, and its output."""
    import celnn

    feedback, control = (part if part.ndim else np.pad([[part]], 1) for part in (template.A, template.B))
    state = np.full_like(image, template.state)
    began = timeit.default_timer()
    network = celnn.CellularNetwork(
        image, state, feedback, control, template.z, boundary_value=template.boundary, dtype=np.float32
    )
    output = network.run(celnn.SimulationConfig(t_end=duration, dt=STEP)).output
    return timeit.default_timer() - began, output


def just_long_enough(template, image, truth):
    def is_right(duration):
        return np.array_equal(hw.cellular.run(template, image, step=STEP, duration=duration).output > 0, truth)

    return bisect.bisect_left(range(8 * len(image)), True, key=is_right)


def whole_tasks(_):
    oracles = {
        "edge": lambda black: black & ~ndimage.binary_erosion(black, SQUARE),
        "hole_fill": ndimage.binary_fill_holes,
    }
    cases = [(name, "speckles", side) for name in oracles for side in (256, 512, 1024, 2048)]
    tables.header("template", "picture", "celnn", "scipy.ndimage", "hwanneal", "to celnn", "to ndimage")
    for name, kind, side in [*cases, ("hole_fill", "blobs", 256), ("hole_fill", "blobs", 512)]:
        template, image = hw.cellular.template(name), picture(kind, side)
        truth = oracles[name](image > 0)
        theirs, output = with_celnn(template, image, 10 if name == "edge" else just_long_enough(template, image, truth))
        ours = partial(hw.cellular.run, name, image, threads=1)
        assert np.array_equal(output > 0, truth) and np.array_equal(ours().output > 0, truth)
        direct, own = best_time(partial(oracles[name], image > 0)), best_time(ours)
        tables.row(
            name,
            f"{side}² {kind}",
            *map(tables.duration, (theirs, direct, own)),
            f"{theirs / own:,.0f}",
            f"{direct / own:.1f}",
        )


def with_ndimage(template, image, steps):
    correlate = partial(ndimage.correlate, mode="constant")
    drive, state = correlate(image, template.B) + np.float32(template.z), np.zeros_like(image)
    for _ in range(steps):
        state += np.float32(STEP) * (correlate(state.clip(-1, 1), template.A) + drive - state)


def step_for_step(_):
    """Eighteen random weights, with which no part of the array comes to rest."""
    template, steps = hw.cellular.Template(*np.random.default_rng(0).normal(size=(2, 3, 3)), 0.1), 100
    tables.header("side", "celnn", "scipy.ndimage", "hwanneal", "two threads", "to celnn", "to ndimage", "speed-up")
    for side in (256, 1024, 4096):
        image = picture("speckles", side)
        ours = partial(hw.cellular.run, template, image, step=STEP, duration=STEP * steps)
        theirs, output = with_celnn(template, image, STEP * steps)
        assert np.median(abs(ours().output - output)) < 1e-4 and ours().steps == steps
        direct = best_time(partial(with_ndimage, template, image, steps), 1)
        one, two = (best_time(partial(ours, threads=threads), 9) for threads in (1, 2))
        rates = (f"{image.size * steps / seconds / 1e6:,.0f}" for seconds in (theirs, direct, one, two))
        tables.row(side, *rates, f"{theirs / one:.0f}", f"{direct / one:.0f}", f"{one / two:.2f}")


def memory(_):
    tables.header("template", "bytes a cell")
    for name in ("edge", "hole_fill", "heat_diffusion"):
        done = subprocess.run([sys.executable, "-c", MEMORY.format(name)], capture_output=True, check=True)
        tables.row(name, f"{float(done.stdout):.1f}")
