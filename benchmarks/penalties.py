"""Constrained problems in their usual penalty forms, for D-Wave's annealer."""

import time

import dimod
import numpy as np
import scipy.sparse
from dwave.samplers import SimulatedAnnealingSampler


def as_bqm(linear, quadratic):
    quadratic = scipy.sparse.coo_array(scipy.sparse.triu(quadratic + quadratic.T, 1))
    return dimod.BQM.from_numpy_vectors(linear, (quadratic.row, quadratic.col, quadratic.data), 0, "BINARY")


def others(count):
    return np.ones((count, count)) - np.eye(count)


def permutation_form(outer, inner, share):
    """One bit for each row and column; the penalty is a share of the most that one bit can cost."""
    size, costs = len(outer), scipy.sparse.kron(outer, inner, format="csr")
    penalty, eye = share * (outer + outer.T).sum(axis=1).max() * inner.max(), scipy.sparse.eye_array(size)
    clashes = scipy.sparse.kron(eye, others(size)) + scipy.sparse.kron(others(size), eye)
    model = as_bqm(np.full(size**2, -2 * penalty), costs + penalty * clashes)
    return model, lambda bits: bits.reshape(size, size).argmax(axis=1)


def coloring_form(problem, colors):
    nodes = len(problem)
    clashes = scipy.sparse.kron(scipy.sparse.eye_array(nodes), others(colors))
    model = as_bqm(-np.ones(nodes * colors), clashes + scipy.sparse.kron(problem.graph.edges, np.eye(colors)))
    return model, lambda bits: bits.reshape(nodes, colors).argmax(axis=1)


def bisection_form(problem, penalty):
    weights = np.triu(np.full((len(problem),) * 2, 2.0 * penalty, np.float32), 1)
    weights[problem.graph.edges.row, problem.graph.edges.col] -= 0.5
    return dimod.BQM(weights, "SPIN"), lambda spins: (spins > 0).astype(int)


def slack_form(program, multiplier):
    """dimod's own conversion, with slack bits for the inequalities."""
    model, sign = dimod.CQM(), 1 if program.sense == "min" else -1
    model.set_objective(sign * as_bqm(program.costs + program.quadratic.diagonal(), program.quadratic))
    for row, lower, upper in zip(program.limits.matrix.toarray(), *program.limits[1:3], strict=True):
        model.add_constraint(enumerate(row), "==" if lower == upper else "<=", upper)
    bqm = dimod.cqm_to_bqm(model, multiplier)[0]
    places = [bqm.variables.index(variable) for variable in range(len(program))]
    return bqm, lambda bits: bits[places]


def best_of(problem, forms, seconds):
    """The best feasible objective over some forms, which share the time: short reads, and then long ones."""
    sampler, found = SimulatedAnnealingSampler(), []
    for form in forms:
        model, decode = form()
        sweep = sampler.sample(model, num_sweeps=10, seed=1).info["timing"]["sampling_ns"] / 1e10
        for reads in (40, 3):
            share = seconds / len(forms) / 2
            deadline = time.perf_counter() + share
            samples = sampler.sample(
                model,
                num_reads=20 * reads,
                num_sweeps=max(int(share / reads / sweep), 10),
                seed=2,
                interrupt_function=lambda deadline=deadline: time.perf_counter() > deadline,
            )
            columns = [samples.variables.index(variable) for variable in model.variables]
            answers = map(decode, samples.record.sample[:, columns])
            found += [problem.objective(values) for values in answers if not problem.violations(values)]
    return (min if problem.sense == "min" else max)(found, default=None)
