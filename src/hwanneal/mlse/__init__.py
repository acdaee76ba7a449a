"""Maximum-likelihood sequence estimation: the symbols behind a signal that a channel has smeared."""

from hwanneal.mlse.channels import theory
from hwanneal.mlse.detection import decode, detect, network
from hwanneal.mlse.error_rates import ber, mapping
from hwanneal.mlse.estimation import estimate_channel
from hwanneal.mlse.methods import Annealed, MAlgorithm, Thesis
from hwanneal.mlse.modulations import constellation, modulate, to_bits
from hwanneal.mlse.recordings import read_recording
from hwanneal.mlse.streaming import Stream

__all__ = [
    "Annealed",
    "MAlgorithm",
    "Stream",
    "Thesis",
    "ber",
    "constellation",
    "decode",
    "detect",
    "estimate_channel",
    "mapping",
    "modulate",
    "network",
    "read_recording",
    "theory",
    "to_bits",
]
