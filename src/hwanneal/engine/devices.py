"""Where kernels run."""

from typing import Any

from hwanneal.support.checks import one_of


def check_device(device: Any, executor: Any = None) -> str:
    """With an executor, it is for the workers to have the device."""
    if one_of("device", device, ("cpu", "cuda")) == "cuda" and executor is None:
        from hwanneal.engine.cuda.runtime import require_card

        require_card()
    return str(device)
