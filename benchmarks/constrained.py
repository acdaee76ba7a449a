"""Constrained problems beside their best known values, exact solvers, METIS and D-Wave's annealer."""

import csv
import itertools
import math
from functools import partial

import numpy as np
from scipy.optimize import LinearConstraint, milp

import hwanneal as hw
from benchmarks import tables
from hwanneal.experiments.tour_baselines import simulated_annealing

SECONDS = 10


def public_cases(data):
    from benchmarks import penalties

    for row in csv.DictReader((data / "best_known.csv").open()):
        kind, name = row["file"].split("/")
        if kind not in ("tsp", "coloring", "assignment"):
            continue
        problem, best = hw.read(data / row["file"]), float(row["best_known"])
        if kind == "coloring":
            forms = [partial(penalties.coloring_form, problem, int(best) + more) for more in (0, 1, 2, 4)]
        else:
            outer = np.roll(np.eye(len(problem)), 1, axis=1) if kind == "tsp" else problem.flows
            forms = [
                partial(penalties.permutation_form, outer, problem.distances, share) for share in (0.1, 0.2, 0.35, 0.6)
            ]
        yield name.rsplit(".", 1)[0], problem, best, "best known", forms


def bisection_case(data):
    import pymetis

    from benchmarks import penalties

    problem = hw.read(data / "partition" / "4elt.graph")
    adjacency = problem.graph.adjacency
    cut = pymetis.part_graph(2, pymetis.CSRAdjacency(adjacency.indptr, adjacency.indices))[0]
    yield "4elt", problem, cut, "pymetis", [partial(penalties.bisection_form, problem, 1e-3)]


def generated_cases():
    from benchmarks import penalties

    rng = np.random.default_rng(11)
    for items, limits in ((50, 10), (100, 5), (250, 3)):
        weights = rng.integers(1, 1000, (limits, items))
        values, room = (weights.mean(axis=0) + 500 * rng.random(items)).round(), weights.sum(axis=1) // 4
        exact = milp(
            -values,
            constraints=LinearConstraint(weights, ub=room),
            integrality=1,
            bounds=(0, 1),
            options={"mip_rel_gap": 0},
        )
        problem = hw.IntegerProgram(values, weights, upper=room, sense="max")
        forms = [partial(penalties.slack_form, problem, multiplier) for multiplier in (1e-4, 1e-3, 1e-2, 1)]
        yield f"knapsack, {items} x {limits}", problem, round(-exact.fun), "milp", forms
    for assets, held in ((25, 8), (60, 4)):
        returns, risks = rng.random(assets), np.cov(rng.normal(size=(assets, 40)) + rng.normal(size=40) / 2)
        picks = np.array(list(itertools.combinations(range(assets), held)))
        exact = (risks[picks[:, :, None], picks[:, None]].sum(axis=(1, 2)) - returns[picks].sum(axis=1)).min()
        problem = hw.IntegerProgram(-returns, np.ones(assets), held, held, quadratic=risks)
        forms = [partial(penalties.slack_form, problem, multiplier) for multiplier in (2, 4, 10, 30)]
        yield f"portfolio, {held} of {assets}", problem, exact, "enumeration", forms


def against_penalties(options):
    from benchmarks import penalties

    seconds = SECONDS * options.effort
    tables.header("problem", "reference", "network alone", "polished", "reached after", "D-Wave")
    for name, problem, best, source, forms in itertools.chain(
        public_cases(options.data), generated_cases(), bisection_case(options.data)
    ):

        def shown(objective, best=best):
            if objective is None:
                return "none feasible"
            return f"{objective:,.7g}" + f" ({objective / best - 1:+.2%})" * (not math.isclose(objective, best))

        alone, polished = (
            hw.solve(problem, time_limit=seconds, polish=polish, seed=1, threads=1) for polish in (False, True)
        )
        assert alone.feasible and polished.feasible
        ours = shown(alone.objective), shown(polished.objective), tables.duration(polished.history[-1][0])
        tables.row(name, f"{best:,.7g} ({source})", *ours, shown(penalties.best_of(problem, forms, 10 * seconds)))


def random_tours(options):
    tables.header("cities", "network alone", "simulated annealing", "network and polish")
    for count in (50, 100, 200):
        lengths = []
        for seed in range(3):
            problem = hw.TravelingSalesman(points=np.random.default_rng(seed).random((count, 2)))
            solve = partial(hw.solve, problem, time_limit=SECONDS * options.effort, seed=seed, threads=1)
            annealed = problem.objective(
                simulated_annealing(problem.distances, int(2e8 * options.effort), np.random.default_rng(seed))
            )
            lengths.append((solve(polish=False).objective, annealed, solve().objective))
        means = np.mean(lengths, axis=0)
        tables.row(count, *(f"{mean:.3f} ({mean / means.min() - 1:+.1%})" for mean in means))
