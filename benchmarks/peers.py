"""The peers' reads at each run length. A peer's set-up is never counted."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import openjij
from dwave.samplers import SimulatedAnnealingSampler

RUN_LENGTHS = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000)
_FEWEST_READS, _MOST_READS = 8, 3000


class Trials(NamedTuple):
    peer: str
    sweeps: int
    seconds: float  # for one read
    energies: np.ndarray
    shortest: float = 0.0  # a batch of one, for peers whose reads are timed in batches


def _dwave(bqm, sweeps, reads):
    samples = SimulatedAnnealingSampler().sample(bqm, num_reads=reads, num_sweeps=sweeps)
    return samples.info["timing"]["sampling_ns"] / 1e9 / reads, samples.record.energy


def _openjij(bqm, sweeps, reads, sparse=True):
    samples = openjij.SASampler().sample(bqm, num_reads=reads, num_sweeps=sweeps, sparse=sparse)
    return np.mean(samples.info["list_exec_times"]) / 1e6, bqm.energies(samples)


ANNEALERS = {"dwave-samplers": _dwave, "OpenJij": _openjij}


def annealer_trials(bqm, seconds):
    """About `seconds` of reads from each annealer at each run length that it can afford."""
    peers = dict(ANNEALERS)
    if bqm.num_interactions > bqm.num_variables**2 / 8 and _openjij(bqm, 100, 2, False)[0] < _openjij(bqm, 100, 2)[0]:
        peers["OpenJij"] = lambda *arguments: _openjij(*arguments, sparse=False)
    for peer, sample in peers.items():
        per_sweep = sample(bqm, RUN_LENGTHS[0], 2)[0] / RUN_LENGTHS[0]
        for sweeps in RUN_LENGTHS:
            reads = min(int(seconds / (per_sweep * sweeps)), _MOST_READS)
            if reads >= _FEWEST_READS:
                trials = Trials(peer, sweeps, *sample(bqm, sweeps, reads))
                per_sweep = trials.seconds / sweeps
                yield trials


def bifurcation_trials(bqm, seconds, python, device="cpu"):
    """The same for QAIA and simulated-bifurcation, which live in an environment of their own."""
    fields, (first, second, weights), offset = bqm.spin.to_numpy_vectors()
    couplings = np.zeros((len(fields), len(fields)))
    couplings[first, second] = couplings[second, first] = weights
    with tempfile.TemporaryDirectory() as folder:
        model, results = Path(folder, "model.npz"), Path(folder, "results.json")
        np.savez(model, fields=fields, couplings=couplings)
        script = Path(__file__).with_name("bifurcation_peers.py")
        command = [python, "-P", script, model, results, str(seconds), device]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        for peer, sweeps, per_read, energies, alone in json.loads(results.read_text()):
            yield Trials(peer, sweeps, per_read, np.array(energies) + offset, alone)
