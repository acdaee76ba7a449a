import itertools

import numpy as np
import restoration


def test_annealing_closes_most_of_the_gap_to_the_minimum_cut():
    plain, annealed, exact = (energy for energy, _ in restoration.compare(stride=3).values())
    assert exact <= annealed < exact + (plain - exact) / 4


def test_the_minimum_cut_is_the_minimum():
    evidence = np.random.default_rng(0).normal(0, 2, (3, 4)).round(3)
    least = min(restoration.energy(np.reshape(bits, (3, 4)), evidence) for bits in itertools.product([0, 1], repeat=12))
    assert restoration.energy(restoration.minimum_cut(evidence), evidence) == least
