"""Seeded test pictures; True is black."""

import numpy as np
from scipy import ndimage


def speckles(shape, share=0.5, seed=0):
    return np.random.default_rng(seed).random(shape) < share


def blobs(shape, size=2.0, seed=0):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), size) > 0


def grays(shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


def maze(side):
    """One white corridor that winds over the whole picture, from an opening in the border."""
    walls = np.ones((side, side), bool)
    walls[1:-1:2, 1:-1] = walls[2:-2:4, -2] = walls[4:-2:4, 1] = walls[1, 0] = False
    return walls
