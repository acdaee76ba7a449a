"""Benchmark models as dimod BQMs: generated from a seed, or read from a folder of public instances."""

import csv
import itertools

import dimod
import networkx as nx
import numpy as np

import hwanneal as hw


def best_known(data):
    """Published values by file, for the Max-Cut and QUBO files of the data folder."""
    with (data / "best_known.csv").open() as table:
        rows = csv.DictReader(table)
        return {row["file"]: float(row["best_known"]) for row in rows if row["file"].startswith(("maxcut", "qubo"))}


def from_file(data, name):
    """A public instance, and the energy of its best known value."""
    problem, best = hw.read(data / name), best_known(data)[name]
    terms = problem.terms
    if problem.kind == "Max-Cut":
        return spin_glass(len(problem), terms.first, terms.second, terms.weights), terms.weights.sum() - 2 * best
    sign = 1 if problem.sense == "min" else -1
    pairs = (terms.first, terms.second, sign * terms.weights)
    return dimod.BQM.from_numpy_vectors(sign * terms.linear, pairs, sign * terms.offset, "BINARY"), sign * best


def spin_glass(size, first, second, weights):
    return dimod.BQM.from_numpy_vectors(np.zeros(size), (first, second, weights), 0, "SPIN")


def lattice_edges(side, dimensions):
    sites = np.arange(side**dimensions).reshape((side,) * dimensions)
    neighbors = [np.roll(sites, 1, axis).ravel() for axis in range(dimensions)]
    return np.tile(sites.ravel(), dimensions), np.concatenate(neighbors)


def gaussian_lattice(side, seed):
    first, second = lattice_edges(side, 3)
    return spin_glass(side**3, first, second, np.random.default_rng(seed).normal(size=len(first)))


def scale_free(size, links, seed, signed=False):
    first, second = np.array(nx.barabasi_albert_graph(size, links, seed).edges).T
    weights = np.random.default_rng(seed).choice([-1.0, 1.0] if signed else [1.0], len(first))
    return spin_glass(size, first, second, weights)


def gaussian_complete(size, seed):
    first, second = np.triu_indices(size, 1)
    return spin_glass(size, first, second, np.random.default_rng(seed).normal(size=len(first)))


def dense_qubo(size, seed):
    return dimod.BQM(np.triu(np.random.default_rng(seed).integers(-100, 101, (size, size))).astype(float), "BINARY")


def portfolio(size, seed, penalty=10.0):
    """Pick a fifth of the assets, for return against risk."""
    rng = np.random.default_rng(seed)
    exposure = rng.normal(size=(size, 10)) / 4
    model = dimod.BQM(0.5 * exposure @ exposure.T - np.diag(rng.uniform(0, 2, size)), "BINARY")
    model.add_linear_equality_constraint([(asset, 1) for asset in range(size)], penalty, -(size // 5))
    return model


def knapsack(size, seed, penalty=2.0):
    rng = np.random.default_rng(seed)
    values, weights = rng.integers(10, 100, size), rng.integers(5, 50, size)
    model = dimod.BQM({item: -float(value) for item, value in enumerate(values)}, {}, 0, "BINARY")
    load = [(item, int(weight)) for item, weight in enumerate(weights)]
    model.add_linear_inequality_constraint(load, penalty, "slack", ub=int(weights.sum() // 3))
    return model


def coloring(size, seed, colors=4, degree=8.5):
    """One-hot coloring of a random graph near the threshold of colorability."""
    model = dimod.BQM("BINARY")
    for node in range(size):
        model.add_linear_equality_constraint([((node, color), 1) for color in range(colors)], 2.0, -1)
    for one, other in nx.gnm_random_graph(size, int(size * degree / 2), seed).edges:
        model.add_quadratic_from({((one, color), (other, color)): 1 for color in range(colors)})
    return model


def independent_set(size, seed, degree=12):
    edges = nx.gnm_random_graph(size, size * degree // 2, seed).edges
    return dimod.BQM(dict.fromkeys(range(size), -1.0), dict.fromkeys(edges, 2.0), 0, "BINARY")


def many_decades(size, seed, decades=6):
    rng = np.random.default_rng(seed)
    first, second = np.array(nx.gnm_random_graph(size, 5 * size, seed).edges).T
    weights = rng.choice([-1, 1], len(first) + size) * 10 ** rng.uniform(-decades / 2, decades / 2, len(first) + size)
    return dimod.BQM.from_numpy_vectors(weights[:size], (first, second, weights[size:]), 0, "SPIN")


def bisection(size, seed):
    model = dimod.BQM({}, dict.fromkeys(nx.gnm_random_graph(size, 4 * size, seed).edges, -0.5), 2 * size, "SPIN")
    model.add_linear_equality_constraint([(node, 1) for node in model.variables], 0.5, 0)
    return model


def tour(cities, seed):
    """A traveling salesman in the city-by-position encoding."""
    points = np.random.default_rng(seed).uniform(0, 100, (cities, 2))
    model = dimod.BQM("BINARY")
    for one in range(cities):
        model.add_linear_equality_constraint([((one, place), 1) for place in range(cities)], 80, -1)
        model.add_linear_equality_constraint([((city, one), 1) for city in range(cities)], 80, -1)
    for (one, other), place in itertools.product(itertools.permutations(range(cities), 2), range(cities)):
        model.add_quadratic((one, place), (other, (place + 1) % cities), np.hypot(*(points[one] - points[other])))
    return model
