"""`hw.HardwareAnnealingSampler`, for dimod."""

import time
from collections.abc import Callable
from typing import Any

import dimod
import numpy as np

from hwanneal.engine.devices import check_device
from hwanneal.optimize.betas import beta_options
from hwanneal.optimize.budget import run_search
from hwanneal.optimize.problems import BinaryProblem, as_binary_problem
from hwanneal.optimize.remote import new_search
from hwanneal.optimize.request import check_request
from hwanneal.optimize.watch import Watch
from hwanneal.support.checks import one_of
from hwanneal.support.workers import Workers

MOST_SAMPLE_BYTES = 4 * 2**30


class HardwareAnnealingSampler(dimod.Sampler, dimod.Initialized):
    """A dimod sampler that takes the arguments of D-Wave's `SimulatedAnnealingSampler`.

    >>> sampleset = HardwareAnnealingSampler().sample_ising({"a": 1}, {("a", "b"): -2}, num_reads=4)
    >>> float(sampleset.first.energy)
    -3.0
    """

    @property
    def parameters(self) -> dict[str, list[str]]:
        names = HardwareAnnealingSampler.sample.__annotations__.keys() - {"bqm", "kwargs", "return"}
        return {name: ["beta_schedule_options"] if name == "beta_schedule_type" else [] for name in sorted(names)}

    @property
    def properties(self) -> dict[str, Any]:
        return {"beta_schedule_options": ("linear", "geometric", "custom")}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        beta_range: Any = None,
        num_reads: int | None = None,
        num_sweeps: int | None = None,
        num_sweeps_per_beta: int = 1,
        beta_schedule_type: str = "geometric",
        seed: int | None = None,
        interrupt_function: Callable[[], bool] | None = None,
        beta_schedule: Any = None,
        initial_states: Any = None,
        initial_states_generator: str = "random",
        randomize_order: bool = False,
        proposal_acceptance_criteria: str = "Metropolis",
        *,
        time_limit: float | None = None,
        threads: int | None = None,
        method: str = "auto",
        gain: Any = None,
        device: str = "cpu",
        executor: Any = None,
        **kwargs: Any,
    ) -> dimod.SampleSet:
        """Sample low-energy states of a binary quadratic model.

        Args:
            num_reads: the rows to return: by default one, or one for each initial state.
            num_sweeps: how often each variable is updated in a read: by default 1000, and fewer for a toy. With 0 the
                initial states come back.
            interrupt_function: called after each read; if it returns True, the reads so far are returned.
            time_limit: seconds. Without `num_sweeps` all of it is used, and the best `num_reads` reads come back.
            beta_range: this or `beta_schedule` asks for simulated annealing at those inverse temperatures, shaped by
                `beta_schedule_type`, `num_sweeps_per_beta` and `proposal_acceptance_criteria` as D-Wave's is.
            randomize_order: has no effect: variables are always updated in one order.

        `seed`, `threads`, `method`, `gain`, `device` and `executor` are as in `solve`, and the initial
        states as in `dimod.Initialized`.
        """
        began = time.perf_counter_ns()
        if kwargs:
            self.remove_unknown_kwargs(**kwargs)
        if not isinstance(bqm, dimod.BinaryQuadraticModel):
            raise TypeError(f"bqm must be a dimod BinaryQuadraticModel; got a {type(bqm).__name__}")
        if interrupt_function is not None and not callable(interrupt_function):
            raise TypeError(f"interrupt_function must be callable; got {interrupt_function!r}")
        request = check_request(method, num_reads, num_sweeps, time_limit, seed, threads, gain, prefix="num_")
        request.device, workers = check_device(device, executor), Workers(threads, executor)
        watch = Watch(request.time_limit)
        request.every_read, request.interrupt = True, interrupt_function
        beta_options(
            request, beta_range, beta_schedule, beta_schedule_type, num_sweeps_per_beta, proposal_acceptance_criteria
        )
        problem = as_binary_problem(bqm)
        if (request.reads or 1) * len(problem) > MOST_SAMPLE_BYTES:
            raise ValueError(
                f"{num_reads:,} reads of {len(problem):,} variables pass the limit of {MOST_SAMPLE_BYTES:,} values"
            )
        one_of("initial_states_generator", initial_states_generator, ("random", "tile", "none"))
        if initial_states is not None or initial_states_generator != "random":
            request.starts = self._starts(
                bqm, problem, initial_states, initial_states_generator, request.reads, request.seed
            )
            request.reads = len(request.starts)
        network, _, offset = problem.threshold_network()
        search = new_search(network, request, watch, workers)

        prepared = time.perf_counter_ns()
        run_search(search)
        sampled = time.perf_counter_ns()

        reads = search.pool.reads()
        sampleset = _sample_set(problem, reads.high, reads.energies + offset, bqm.vartype)
        sampleset.info.update(
            plan=vars(search.plan()),
            beta_range=None if request.betas is None else [float(request.betas[0]), float(request.betas[-1])],
            beta_schedule_type=beta_schedule_type,
            timing={
                "preprocessing_ns": prepared - began,
                "sampling_ns": sampled - prepared,
                "postprocessing_ns": time.perf_counter_ns() - sampled,
            },
        )
        return sampleset

    def _starts(
        self, bqm: Any, problem: BinaryProblem, given: Any, generator: str, reads: int | None, seed: int
    ) -> np.ndarray:
        if given is not None and not isinstance(given, dimod.SampleSet):
            given = dimod.as_samples(given)
            if not (np.isin(given[0], (0, 1)).all() or np.isin(given[0], (-1, 1)).all()):
                raise ValueError(
                    f"initial_states must hold 0 and 1, or -1 and 1; got {np.unique(given[0])[:5].tolist()}"
                )
        states = self.parse_initial_states(bqm, given, generator, reads, seed % 2**32).initial_states
        columns = [states.variables.index(label) for label in problem.labels]
        return problem.check_values("initial_states", states.record.sample[:, columns]) > 0


def _sample_set(problem: BinaryProblem, high: np.ndarray, energies: np.ndarray, vartype: Any) -> dimod.SampleSet:
    """With its variables sorted where they can be, as dimod's own samplers give them."""
    values, labels = problem.decode(high), problem.labels
    if not getattr(labels, "is_range", False):
        return dimod.SampleSet.from_samples((values, labels), vartype, energies)
    record = np.ones(len(values), [("sample", np.int8, (len(labels),)), ("energy", float), ("num_occurrences", int)])
    record["sample"], record["energy"] = values, energies
    return dimod.SampleSet(record.view(np.recarray), labels, {}, vartype)
