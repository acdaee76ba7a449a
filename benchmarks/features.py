"""Every feature through the library and the command, at a usual size and at ten times that."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

import hwanneal as hw
from benchmarks import tables
from benchmarks.cellular import picture
from benchmarks.overheads import run_measured

RNG = np.random.default_rng(5)


def solving(path, *options, **keywords):
    return lambda: hw.solve(hw.read(path, **keywords), seed=1), ["solve", path, "--seed", 1, *options]


def random_edges(nodes, degree=6):
    first = RNG.integers(nodes, size=degree * nodes // 2)
    return (
        np.unique(np.sort(np.column_stack([first, (first + RNG.integers(1, nodes, len(first))) % nodes])), axis=0) + 1
    )


def named_edges(path, nodes):
    np.savetxt(path, random_edges(nodes), "node%d,node%d,1.5", header="source,target,weight", comments="")
    return solving(path)


def dense_matrix(path, entries):
    np.savetxt(path, RNG.normal(size=(int(entries**0.5),) * 2), "%.4f", ",")
    return solving(path, "--format", "qubo", format="qubo")


def graph_problem(meaning, path, nodes):
    edges = random_edges(nodes)
    np.savetxt(path, edges, "e %d %d", header=f"p edge {nodes} {len(edges)}", comments="")
    return solving(path, "--format", meaning, format=meaning)


def tour(path, cities):
    header = f"TYPE: TSP\nDIMENSION: {cities}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION"
    rows = np.column_stack([np.arange(1, cities + 1), RNG.integers(10**6, size=(cities, 2))])
    np.savetxt(path, rows, "%d", header=header, comments="")
    return solving(path)


def set_cover(path, sets):
    objective = " + ".join(f"{cost} x{number}" for number, cost in enumerate(RNG.integers(1, 99, sets)))
    rows = [
        " + ".join(f"x{number}" for number in set(row)) + " >= 1" for row in RNG.integers(sets, size=(sets // 2, 8))
    ]
    path.write_text(
        "\n".join(["Minimize", objective, "Subject To", *rows, "Binary", *(f"x{k}" for k in range(sets)), "End"])
    )
    return solving(path)


def simulation(path, cells):
    state = RNG.uniform(-1, 1, (int(cells**0.5),) * 2).round(3)
    network = f"template = [[0, -0.25, 0], [-0.25, 2, -0.25], [0, -0.25, 0]]\nshape = {list(state.shape)}"
    path.write_text(f"version = 1\n[network]\n{network}\ninput = {state.tolist()}\n[[phase]]\nduration = 20\nstop = 1")

    def simulate():
        network, options = hw.read_network(path)
        return hw.simulate(network, **options).status

    return simulate, ["simulate", path]


def image(template, path, cells):
    source, target = path.with_suffix(".png"), path.with_name("result.png")
    is_gray = not hw.cellular.template(template).binary
    blobs = picture("blobs", int(cells**0.5))
    hw.cellular.write_image(ndimage.gaussian_filter(blobs, 4) if is_gray else blobs, source)
    return partial(hw.cellular.run, template, source), ["image", template, source, target]


def learning(path, cells):
    source, target, given = path.with_suffix(".png"), path.with_name("filled.png"), picture("speckles", int(cells**0.5))
    hw.cellular.write_image(given, source)
    hw.cellular.write_image(hw.cellular.run("hole_fill", given).output, target)
    return partial(hw.cellular.learn, source, target), ["learn", source, target]


def detection(suffix, taps, path, symbols):
    channel, path = RNG.normal(size=(taps, 2)) @ [1, 1j] / (2 * taps) ** 0.5, path.with_suffix(suffix)
    received = np.convolve(hw.mlse.modulate(RNG.integers(2, size=2 * symbols), "qpsk"), channel)
    received = (received + RNG.normal(0, 0.2, (len(received), 2)) @ [1, 1j]).astype(np.complex64)
    if suffix == ".cf32":
        received.tofile(path)
    else:
        np.savetxt(path, received.view(np.float32).reshape(-1, 2), "%.5f", ",")
    np.save(path.with_name("taps.npy"), channel)
    options = "--taps", path.with_name("taps.npy"), "--modulation", "qpsk", "--output", path.with_name(f"out{suffix}")
    return lambda: hw.mlse.detect(hw.mlse.read_recording(path), channel, "qpsk"), ["detect", path, *options]


def error_rates(_, bits):
    command = [
        "ber",
        "--channel",
        "rayleigh:10",
        "--modulation",
        "qpsk",
        "--ebn0",
        10,
        "--bits",
        bits,
        "--errors",
        10**9,
    ]
    return partial(hw.mlse.ber, "rayleigh:10", "qpsk", 10, bits=bits, errors=10**9), command


def yields(path, nodes):
    edges = random_edges(nodes)
    np.savetxt(path, edges, "%d %d 1", header=f"{nodes} {len(edges)}", comments="")
    return lambda: hw.chip.study(hw.read(path), mismatch=0.05), ["chip", "yield", path, "--mismatch", 0.05]


def netlist(path, cells):
    simulation(path := path.with_suffix(".toml"), cells)
    command = ["chip", "netlist", path, "--level", "behavioral", "--output", path.with_suffix(".cir")]
    return lambda: hw.chip.netlist(hw.read_network(path)[0], "behavioral", hw.ramp(20)), command


FEATURES = {
    "Max-Cut, a CSV of names": (named_edges, 20_000, "nodes"),
    "QUBO, a CSV matrix": (dense_matrix, 250_000, "entries"),
    "set cover, an LP file": (set_cover, 5000, "variables"),
    "tour": (tour, 1000, "cities"),
    **{name: (partial(graph_problem, name), 10_000, "nodes") for name in ("coloring", "partition", "independent-set")},
    "simulate": (simulation, 10_000, "cells"),
    **{
        f"image {name}": (partial(image, name), 250_000, "pixels")
        for name in ("edge", "hole_fill", "heat_diffusion", "halftone_3", "thinning", "ccd_horizontal")
    },
    "learn": (learning, 20_000, "pixels"),
    "detect, 4 taps, raw": (partial(detection, ".cf32", 4), 1_000_000, "symbols"),
    "detect, 40 taps, raw": (partial(detection, ".cf32", 40), 1_000_000, "symbols"),
    "detect, 4 taps, CSV": (partial(detection, ".csv", 4), 200_000, "symbols"),
    "ber": (error_rates, 2_000_000, "bits"),
    "chip yield": (yields, 100, "nodes"),
    "chip netlist": (netlist, 1000, "cells"),
}


def measure(make, size):
    """Seconds for the library and the command, and the command's peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        call, arguments = make(Path(folder, "input"), size)
        library = tables.best_time(call, 1)
        if library < 10:  # it may have compiled
            library = min(library, tables.best_time(call, 1))
        _, seconds, megabytes = run_measured(*arguments)
    return library, seconds, megabytes


def tenfold(_):
    tables.header("feature", "size", "library", "command", "tenfold: library", "command", "growth", "peak memory")
    for name, (make, size, unit) in FEATURES.items():
        usual, large = measure(make, size), measure(make, 10 * size)
        times = map(tables.duration, (*usual[:2], *large[:2]))
        tables.row(name, f"{size:,} {unit}", *times, f"{large[0] / usual[0]:.1f}", f"{large[2]:,.0f} MB")
