"""Finding the card, and compiling the project's scalar functions for it."""

import functools
import types
import warnings
from collections.abc import Callable
from typing import Any

from numba import config, cuda

_STREAMS = 16  # each runs a block of 32 replicas, and a large card takes some hundreds at once


def require_card() -> None:
    try:
        is_there = cuda.is_available()
    except Exception:  # a missing driver or library raises all kinds
        is_there = False
    if not is_there:
        raise ValueError(
            'device "cuda" needs an NVIDIA card with its driver, and the extra `gpu`: pip install ".[gpu]"'
        )


def is_simulated() -> bool:
    return bool(config.ENABLE_CUDASIM)


def stream_count() -> int:
    return 1 if is_simulated() else _STREAMS


def block_size(usual: int) -> int:
    """The simulator gives each CUDA thread a real one."""
    return 3 if is_simulated() else usual


def require_memory(size: int, what: str) -> None:
    require_card()
    free = cuda.current_context().get_memory_info().free
    if size > 0.9 * free:
        raise ValueError(f"{what} needs {size / 2**30:.3g} GiB on the card, which has {free / 2**30:.3g} GiB free")


@functools.cache
def on_device(function: Callable[..., Any]) -> Any:
    """A device function from a plain one's code, and likewise from that of each plain function that it calls."""
    called = {name: function.__globals__.get(name) for name in function.__code__.co_names}
    twins = {name: on_device(value) for name, value in called.items() if isinstance(value, types.FunctionType)}
    twin = types.FunctionType(function.__code__, function.__globals__ | twins, function.__name__)
    return cuda.jit(twin, device=True, inline="always")


def launch(kernel: Any, blocks: Any, threads: int, stream: Any, *arguments: Any) -> None:
    with warnings.catch_warnings(action="ignore"):  # that 32 blocks cannot fill the card; other streams do
        kernel[blocks, threads, stream](*arguments)
