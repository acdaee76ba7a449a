"""Couplings, descent, merging, contraction and the tabu walk, against enumeration."""

import itertools

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import network_of
from scipy.sparse.csgraph import connected_components

import hwanneal as hw
from hwanneal.engine.contraction import contract
from hwanneal.engine.descent import descend
from hwanneal.engine.merging import merge_into
from hwanneal.engine.survey import survey
from hwanneal.engine.tabu import walk
from hwanneal.model.couplings import Dense, Sparse, symmetric_coupling

SEEDS, LOWS = st.integers(0, 10_000), st.sampled_from([-1.0, 0.0])


def case(seed, size, density, dtype=np.uint32):
    rng = np.random.default_rng(seed)
    signs = rng.integers(np.iinfo(dtype).max, size=size, dtype=dtype)
    return naive.symmetric(size, density, seed), rng.normal(size=size), signs


def states_of(signs, low):
    return np.where(signs >> np.arange(8 * signs.itemsize)[:, None] & 1, 1.0, low)


@pytest.mark.parametrize(("size", "pairs", "kind"), [(7, 60, Sparse), (100, 300, Sparse), (70, 3000, Dense)])
def test_couplings_add_up_repeats_and_drop_loops(size, pairs, kind):
    rng = np.random.default_rng(0)
    (first, second), weights = rng.integers(size, size=(2, pairs), dtype=np.int32), rng.normal(size=pairs)
    expected = np.zeros((size, size))
    np.add.at(expected, (first, second), -weights * (first != second))
    coupling = symmetric_coupling(size, first, second, weights, -1.0)
    assert isinstance(coupling, kind)
    np.testing.assert_allclose(coupling @ np.eye(size), expected + expected.T, atol=1e-12)


@given(SEEDS, LOWS, st.sampled_from(["sparse", "dense"]), st.sampled_from([np.uint16, np.uint32]))
def test_descent_ends_in_local_minima_with_their_energies(seed, low, kind, dtype):
    weights, bias, signs = case(seed, 25, 0.3, dtype)
    before = naive.energies(weights, bias, states_of(signs, low))
    energies = descend(network_of(weights, bias, kind, low), signs)
    states = states_of(signs, low)
    np.testing.assert_allclose(energies, naive.energies(weights, bias, states), atol=1e-12)
    assert (energies <= before + 1e-12).all()
    for flip in np.eye(25, dtype=bool):
        assert (naive.energies(weights, bias, np.where(flip, 1 + low - states, states)) >= energies - 1e-12).all()


@given(SEEDS, LOWS)
def test_a_merge_of_local_minima_beats_both_and_leaves_the_others(seed, low):
    weights, bias, signs = case(seed, 40, 0.06)
    network = network_of(weights, bias, low=low)
    before, others = descend(network, signs), signs >> 1
    fall = merge_into(network, signs, 0, 1)
    assert naive.energies(weights, bias, states_of(signs, low)[0]) == pytest.approx(before[0] - fall)
    assert naive.energies(weights, bias, states_of(signs, low)[0]) <= before[:2].min() + 1e-12
    np.testing.assert_array_equal(signs >> 1, others)


@given(SEEDS, LOWS)
def test_a_merge_is_as_good_as_every_mixture(seed, low):
    weights, bias, signs = case(seed, 14, 0.2)
    receiver, donor = states_of(signs, low)[:2]
    differ = receiver != donor
    count, regions = connected_components(weights * np.outer(differ, differ) != 0)
    mixtures = (
        np.where(np.array(taken)[regions], donor, receiver) for taken in itertools.product((0, 1), repeat=count)
    )
    merge_into(network_of(weights, bias, low=low), signs, 0, 1)
    best = naive.energies(weights, bias, np.array(list(mixtures))).min()
    assert naive.energies(weights, bias, states_of(signs, low)[0]) <= best + 1e-12


@given(SEEDS, LOWS)
def test_contraction_keeps_energy_differences_and_the_replicas(seed, low):
    weights, bias, signs = case(seed, 30, 0.1)
    network, states = network_of(weights, bias, low=low), states_of(signs, low)
    small, regions = contract(network.feedback, survey(network), signs, 3, 0b11)
    for lane in (0, 1):
        kept = np.ones(small.cells)
        kept[regions] = np.where(states[lane] == states[3], 1, -1)
        np.testing.assert_array_equal(np.where(kept[regions] > 0, states[3], 1 + low - states[3]), states[lane])
        rise = (hw.energy(small, kept) - hw.energy(small, np.ones(small.cells))) * ((1 - low) / 2) ** 2
        assert rise == pytest.approx(np.diff(naive.energies(weights, bias, states[[3, lane]]))[0], abs=1e-9)


@given(SEEDS, LOWS, st.sampled_from(["sparse", "dense"]))
def test_a_tabu_walk_finds_the_minimum_of_a_toy_and_leaves_the_others(seed, low, kind):
    weights, bias, signs = case(seed, 10, 0.6)
    others = signs << 1
    walk(network_of(weights, bias, kind, low), signs, 31, 500, seed)
    best = naive.energies(weights, bias, naive.all_states(10, low)).min()
    assert naive.energies(weights, bias, states_of(signs, low)[31]) == pytest.approx(best)
    np.testing.assert_array_equal(signs << 1, others)
