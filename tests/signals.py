"""Seeded test signals."""

import numpy as np

import hwanneal as hw

MODULATIONS = ["bpsk", "pam4", "qpsk", "16qam", "64qam"]


def random_taps(rng, shape, is_complex=True):
    taps = rng.normal(size=shape) + (1j * rng.normal(size=shape) if is_complex else 0)
    return taps / np.linalg.norm(taps, axis=-1, keepdims=True)


def transmit(rng, taps, modulation, symbols, deviation):
    """The symbols, and their samples with the tail; `deviation` is the noise's in each part."""
    sent = rng.choice(hw.mlse.constellation(modulation), symbols)
    clean = np.convolve(sent, taps)
    real, imaginary = deviation * rng.normal(size=(2, len(clean)))
    return sent, clean + real + (1j * imaginary if np.iscomplexobj(clean) else 0)
