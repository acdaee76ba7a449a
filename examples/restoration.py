"""Restoring a noisy black-and-white picture, beside the exact optimum from a minimum cut.

The most probable picture y minimizes -sum(evidence * y) - SMOOTHNESS * sum(y * y of each pair of neighbors).

python examples/restoration.py restored.png
"""

import sys

import numpy as np
import scipy.sparse
from matplotlib.cbook import get_sample_data
from scipy import ndimage
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

import hwanneal as hw

NOISE, SMOOTHNESS, UNIT = 1.2, 0.8, 1000
CROSS = SMOOTHNESS * np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])


def energy(picture, evidence):
    spins = np.where(picture, 1.0, -1.0)
    return float(-(spins * (evidence + ndimage.correlate(spins, CROSS, mode="constant") / 2)).sum())


def minimum_cut(evidence):
    """Black cells stay joined to the source. Capacities must be whole numbers."""
    field, cells = scipy.sparse.coo_array(evidence.reshape(-1, 1)).tocsr(), evidence.size
    nothing = scipy.sparse.csr_array((1, 1))
    blocks = [
        [hw.stencil(CROSS, evidence.shape).matrix(), None, (-field).maximum(0)],
        [field.maximum(0).T, nothing, None],
        [None, None, nothing],
    ]
    graph = (UNIT * scipy.sparse.block_array(blocks, format="csr")).rint().astype(np.int32)
    reached = breadth_first_order(graph - maximum_flow(graph, cells, cells + 1).flow > 0, cells)[0]
    return np.isin(np.arange(cells), reached).reshape(evidence.shape)


def compare(path=None, stride=1):
    """For each method, its energy and its share of wrong pixels."""
    photograph = hw.cellular.read_image(get_sample_data("grace_hopper.jpg", asfileobj=False))
    truth = ndimage.median_filter(photograph, 7)[::stride, ::stride] > 0.2
    noisy = np.where(truth, 1, -1) + np.random.default_rng(1).normal(0, NOISE, truth.shape)
    evidence = np.rint(UNIT * noisy / NOISE**2) / UNIT
    # A self-feedback just above 1 makes each cell choose a side, and hardly holds it there.
    template = hw.cellular.Template(CROSS + np.pad([[1.02]], 1), 1)
    pictures = {
        "plain": hw.cellular.run(template, evidence, state=noisy.clip(-1, 1)).output > 0,
        "annealed": hw.cellular.run(template, evidence, gain=hw.ramp(100, start=0.1)).output > 0,
        "minimum cut": minimum_cut(evidence),
    }
    if path:
        hw.cellular.plot_images({"noisy": noisy, **pictures}, path)
    return {name: (energy(picture, evidence), float((picture != truth).mean())) for name, picture in pictures.items()}


if __name__ == "__main__":
    for name, (value, wrong) in compare(*sys.argv[1:]).items():
        print(f"{name:<12} energy {value:12.1f}, {wrong:.2%} of pixels wrong")
