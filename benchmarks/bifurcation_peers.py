"""Runs MindQuantum's QAIA and simulated-bifurcation on one spin model: MODEL.npz RESULTS.json SECONDS DEVICE."""

import json
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse
import simulated_bifurcation
import torch
from mindquantum.algorithm.qaia import BSB, DSB

DEVICE = sys.argv[4]
BATCH = 64 if DEVICE == "cpu" else 1024


def qaia(solver_class, steps, batch):
    bias = -fields[:, None] if fields.any() else None
    solver = solver_class(scipy.sparse.csr_matrix(-couplings), bias, n_iter=steps, batch_size=batch)
    solver.J = -couplings  # it would multiply even a full matrix as a sparse one, several times slower
    began = time.perf_counter()
    solver.update()
    return time.perf_counter() - began, np.where(solver.x > 0, 1.0, -1.0).T


def bifurcation(mode, steps, batch):
    terms = [torch.tensor(couplings / 2, dtype=torch.float32), torch.tensor(fields, dtype=torch.float32)]
    ising = simulated_bifurcation.build_model(*terms, device=DEVICE).to_ising("spin")
    began = time.perf_counter()
    spins = ising.minimize(agents=batch, max_steps=steps, mode=mode, verbose=False, early_stopping=False).cpu()
    return time.perf_counter() - began, spins.numpy().T.astype(float)


PEERS = {
    "QAIA bSB": partial(qaia, BSB),
    "QAIA dSB": partial(qaia, DSB),
    "simulated-bifurcation, ballistic": partial(bifurcation, "ballistic"),
    "simulated-bifurcation, discrete": partial(bifurcation, "discrete"),
}

torch.set_num_threads(1)
with np.load(sys.argv[1]) as model:
    fields, couplings = model["fields"], model["couplings"]
budget, results = float(sys.argv[3]), []
for peer, run in PEERS.items():
    if DEVICE != "cpu" and peer.startswith("QAIA"):
        continue
    for steps in (30, 100, 300, 1000, 3000, 10_000):
        spent, energies = 0.0, []
        while spent < budget and len(energies) < 3000:
            seconds, spins = run(steps, BATCH)
            spent += seconds
            energies += (((spins @ couplings) / 2 + fields) * spins).sum(axis=1).tolist()
        alone = min(run(steps, 1)[0] for _ in range(3 if seconds < 1 else 1))
        results.append((peer, steps, spent / len(energies), energies, alone))
        if seconds > budget / 2:
            break
Path(sys.argv[2]).write_text(json.dumps(results))
