"""What the receiver's two commands read alike."""

from pathlib import Path
from typing import Any

MODULATION_HELP = "bpsk, pam4, qpsk, 16qam or 64qam."
METHOD_HELP = (
    "auto, viterbi, network, m-algorithm, mmse, thesis or simplex; options follow colons: m-algorithm:paths=64."
)


def samples_from(option: str, text: str) -> Any:
    """Numbers with commas between them, such as 1,0.5-0.2j; or a file of them."""
    import numpy as np

    from hwanneal.mlse.recordings import read_recording
    from hwanneal.mlse.sample_tables import as_complex

    numbers = [
        as_complex(field) for field in text.strip("[] ").split(";" if ";" in text else "," if "," in text else None)
    ]
    if numbers and None not in numbers:
        return np.real_if_close(np.array(numbers), 0)
    if len(text) > 1000 or not Path(text).exists():
        raise ValueError(f"{option} must be numbers with commas between them, or a file; got {text[:60]!r}")
    return read_recording(text)


def is_name(text: str) -> bool:
    return text[:1].isalpha() and not any(mark in text for mark in "./\\,") and not Path(text).exists()
