"""Slow and obvious references, which share no code with the package."""

import itertools

import numpy as np


def all_states(size, low):
    return np.array(list(itertools.product((low, 1), repeat=size)), float).reshape(2**size, size)


def energies(weights, bias, states):
    return -((states @ weights / 2 + bias) * states).sum(axis=-1)


def qubo_minimum(matrix):
    states = all_states(len(matrix), 0)
    return ((states @ matrix) * states).sum(axis=1).min()


def symmetric(size, density, seed):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.normal(size=(size, size)) * (rng.random((size, size)) < density), 1)
    return upper + upper.T


def analog_sweeps(weights, bias, order, states, settings):
    """States are [cell, replica]. There is no noise."""
    states, speeds, outputs = states.copy(), np.zeros_like(states), states.copy()
    for leak, _, step, inertia, slope in settings:
        for cell in order:
            speed = inertia * speeds[cell] + step * (weights[cell] @ outputs + bias[cell] - leak * states[cell])
            moved = states[cell] + speed
            states[cell] = np.clip(moved, -1, 1)
            speeds[cell] = np.where(abs(moved) > 1, 0, speed)
            outputs[cell] = np.clip(slope * moved, -1, 1)
    return states


def mean_field_sweeps(weights, bias, order, states, settings):
    states = states.copy()
    for temperature, *_ in settings:
        for cell in order:
            states[cell] = np.tanh((weights[cell] @ states + bias[cell]) / temperature)
    return states


def knapsack_best(values, weights, capacity):
    best = np.zeros(capacity + 1)
    for value, weight in zip(values, weights, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    return best[-1]
