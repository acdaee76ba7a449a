"""From a network to a chip: imperfect hardware on the fast engine, and decks for ngspice."""

from hwanneal.chip.calibration import calibrate
from hwanneal.chip.decks import netlist
from hwanneal.chip.description import Chip, read_chip
from hwanneal.chip.ngspice import SpiceError
from hwanneal.chip.processes import Process, gf180
from hwanneal.chip.system_benches import BENCHES, bench
from hwanneal.chip.verification import verify
from hwanneal.chip.yields import study

__all__ = [
    "BENCHES",
    "Chip",
    "Process",
    "SpiceError",
    "bench",
    "calibrate",
    "gf180",
    "netlist",
    "read_chip",
    "study",
    "verify",
]
