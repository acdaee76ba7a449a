"""Measure hwanneal beside its peers, and print Markdown tables."""

import argparse
import os
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"  # before any peer loads

from benchmarks import (  # noqa: E402
    beyond,
    cellular,
    chip,
    constrained,
    features,
    limits,
    overheads,
    quality,
    receiver,
    simulator,
    time_to_target,
)

SECTIONS = {
    "speed": time_to_target.against_annealers,
    "dense": time_to_target.against_all,
    "quality": quality.against_time,
    "half-second": limits.half_second,
    "ten-seconds": limits.ten_seconds,
    "threads": overheads.threads,
    "small": overheads.small_calls,
    "start": overheads.start_up,
    "large": overheads.large_file,
    "simulator": simulator.against_solve_ivp,
    "images": cellular.whole_tasks,
    "stencil": cellular.step_for_step,
    "image-memory": cellular.memory,
    "constrained": constrained.against_penalties,
    "tours": constrained.random_tours,
    "error-rates": receiver.error_rates,
    "floors": receiver.floors,
    "detection": receiver.speeds,
    "trade-off": receiver.trade_off,
    "blocks": chip.blocks,
    "circuits": chip.circuits,
    "mismatch": chip.mismatch,
    "cluster": beyond.cluster,
    "stored-image": beyond.stored_image,
    "features": features.tenfold,
    "gpu": beyond.card,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; by default all")
    parser.add_argument("--data", type=Path, required=True, help="a folder with maxcut/, qubo/ and best_known.csv")
    parser.add_argument("--dense-python", help="a Python that has mindquantum and simulated-bifurcation")
    parser.add_argument("--gf180", type=Path, help="the model file sm141064.ngspice of GF180MCU")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the time given to each run length")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section {unknown.pop()!r}")
    for name in options.sections or SECTIONS:
        print(f"\n## {name}\n", flush=True)
        SECTIONS[name](options)


if __name__ == "__main__":  # a cluster's workers import this module too
    main()
