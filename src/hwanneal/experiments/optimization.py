"""Chapter 1."""

import numpy as np

import hwanneal as hw
from hwanneal.experiments import tour_baselines
from hwanneal.experiments.findings import Chapter, Claim, Findings, curves, listed

CHAPTER = Chapter(1, "Optimization by neural networks")
_CITIES = 50, 100, 200
_TABLE_1_1 = {
    "genetic algorithm": (5.58, 7.43, 10.49),
    "simulated annealing": (6.80, 8.68, 12.79),
    "elastic net": (5.62, 7.69, 11.14),
    "annealing and search": (np.nan, 7.48, 10.53),
    "neural network": (6.61, 8.58, 12.66),
}


def _random_weights(cells: int, rng: np.random.Generator) -> np.ndarray:
    upper = np.triu(rng.normal(size=(cells, cells)), 1)
    return upper + upper.T


@CHAPTER.experiment("Figure 1-1", "Local minima multiply")
def local_minima(quick: bool) -> Findings:
    rng, sizes, trials = np.random.default_rng(1), range(4, 19, 2), 5 if quick else 40
    counts = [
        np.mean(
            [len(hw.stable_states(hw.Network(_random_weights(size, rng), neuron="threshold"))) for _ in range(trials)]
        )
        for size in sizes
    ]
    growth = np.exp(np.polyfit(sizes, np.log(counts), 1)[0])
    ours = f"{counts[-1]:.0f} at 18 neurons; each neuron multiplies them by {growth:.2f}"
    return Findings(
        f"All stable states of {trials} Hopfield networks of each size, with Gaussian weights.",
        [Claim("Local minima of a quadratic energy", "many", ours, growth > 1.1)],
        [curves("", "neurons", "stable states", sizes, {"": counts}, "o-", yscale="log")],
    )


def _tour_lengths(cities: int, seed: int, effort: int) -> list[float]:
    """In the order of Table 1.1's rows."""
    rng = np.random.default_rng([cities, seed])
    points = rng.random((cities, 2))
    problem = hw.TravelingSalesman(points=points)
    annealed = tour_baselines.simulated_annealing(problem.distances, effort * 100 * cities**2, rng)
    tours = (
        tour_baselines.genetic(problem.distances, 100 * effort, rng),
        annealed,
        tour_baselines.elastic_net(points, 1000 * effort),
        hw.solve(problem, start=annealed, reads=1, sweeps=100 * effort, seed=seed).values,
        hw.solve(problem, polish=False, reads=2 * effort, sweeps=1000, seed=seed).values,
    )
    return [problem.objective(tour) for tour in tours]


@CHAPTER.experiment("Table 1.1", "Traveling salesmen")
def tours(quick: bool) -> Findings:
    trials = 1 if quick else 5
    lengths = [[_tour_lengths(cities, seed, 1 if quick else 5) for seed in range(trials)] for cities in _CITIES]
    ours, thesis = np.mean(lengths, axis=1).T, np.array(list(_TABLE_1_1.values()))
    excess, their_excess = (rows / np.nanmin(rows, axis=0) - 1 for rows in (ours, thesis))
    table = [["method", *(f"{cities} cities: {whose}" for cities in _CITIES for whose in ("thesis", "ours"))]]
    for name, *rows in zip(_TABLE_1_1, thesis, ours, strict=True):
        table.append([name, *("-" if np.isnan(length) else f"{length:.2f}" for length in np.ravel(rows, "F"))])
    return Findings(
        f"Random maps in the unit square, {trials} of each size. They are not the thesis's cities, so compare "
        "within a column. The hybrid is our solver, started from the annealed tour.",
        [
            Claim(
                "The network alone is a little longer than the best method",
                listed(their_excess[4], "+.0%"),
                listed(excess[4], "+.1%"),
                (excess[4] < 0.25).all() and excess[4].any(),
            ),
            Claim(
                "Simulated annealing is longer still",
                listed(their_excess[1], "+.0%"),
                listed(excess[1], "+.1%"),
                (excess[1] > excess[4]).all(),
            ),
        ],
        [
            curves(
                "", "cities", "percent above the best", _CITIES, dict(zip(_TABLE_1_1, 100 * excess, strict=True)), "o-"
            )
        ],
        table,
    )


@CHAPTER.experiment("Section 1.3", "Kinds of annealing")
def kinds_of_annealing(quick: bool) -> Findings:
    cells, sweeps = 200, 4 ** np.arange(1, 7)
    couplings, reads = np.triu(_random_weights(cells, np.random.default_rng(1))), 32 if quick else 512
    sampler, energies = hw.HardwareAnnealingSampler(), {}
    pairs = {pair: weight for pair, weight in np.ndenumerate(couplings) if weight}
    for method in ("simulated-annealing", "boltzmann", "mean-field", "hardware"):
        runs = (
            sampler.sample_ising({}, pairs, method=method, num_reads=reads, num_sweeps=count, seed=1)
            for count in sweeps.tolist()
        )
        energies[method] = np.array([run.record.energy.mean() for run in runs])
    stochastic, mean_field = energies["simulated-annealing"], energies["mean-field"]
    gap = 1 - mean_field[-1] / stochastic[-1]
    matched = np.exp(np.interp(-mean_field[1], np.maximum.accumulate(-stochastic), np.log(sweeps))) / sweeps[1]
    return Findings(
        f"The mean energy of {reads} reads of a complete Gaussian spin glass with {cells} spins.",
        [
            Claim(
                "Mean-field annealing ends as low as simulated annealing",
                "comparable",
                f"within {abs(gap):.1%}",
                gap < 0.02,
            ),
            Claim(
                "Sweeps that simulated annealing needs, against 16 of mean-field annealing",
                "10 to 100 times",
                f"{matched:.1f} times",
                matched >= 10,
            ),
        ],
        [curves("", "sweeps", "mean energy", sweeps, energies, "o-", xscale="log")],
    )
