"""How kernels are compiled and cached, and how long that has taken."""

import contextlib
import functools
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts on their arrays.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_INLINED = {**_OPTIONS, "forceinline": True}


@functools.cache
def _helper_digest() -> str:
    package = Path(__file__).parents[1]
    sources = [Path(__file__), *sorted(package.glob("model/*.py")), *sorted(package.glob("engine/**/*.py"))]
    return f"{zlib.crc32(b''.join(source.read_bytes() for source in sources)):08x}"


class _QuickCache(FunctionCache):
    """Loads machine code without first importing all of Numba's compiler, which would double a command's start-up."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba numbers its files, so workers that compile at once could each index the other's code.
        self._cache_file._data_name = lambda _: f"{self._impl.filename_base}.{uuid.uuid4().hex[:12]}.nbc"

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL."""
    # Numba watches only the kernel's own file; the name makes the cache follow the helpers it inlines too.
    function.__qualname__ += f"_{_helper_digest()}"
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable
        compiled._cache = _QuickCache(function)
    return compiled


def inlined(function: Function) -> Function:
    """A plain Python function that kernels can call at no cost."""
    return register_jitable(**_INLINED)(function)


def specialized(function: Callable[..., Any]) -> Callable[[Function], Function]:
    """Register the function that picks, from Numba's argument types, what kernels inline in place of `function`."""
    return overload(function, jit_options=_INLINED, strict=False)


class _CompilerClock(event.Listener):
    """Adds up the time during which some thread compiles or loads a kernel."""

    def __init__(self) -> None:
        self.entered: list[None] = []
        self.reading: tuple[float, float | None] = (0.0, None)  # one tuple, so other threads see it whole

    def on_start(self, _: Any) -> None:
        self.entered.append(None)
        if self.reading[1] is None:
            self.reading = (self.reading[0], time.perf_counter())

    def on_end(self, _: Any) -> None:
        if self.entered:
            self.entered.pop()
        total, since = self.reading
        if not self.entered and since is not None:
            self.reading = (total + time.perf_counter() - since, None)


_compiler = _CompilerClock()
event.register("numba:compiler_lock", _compiler)


def working_time() -> float:
    """Seconds on a clock that stands still during compilation."""
    total, since = _compiler.reading
    return (time.perf_counter() if since is None else since) - total


class _Announcer(event.Listener):
    def __init__(self, announce: Callable[[], None]) -> None:
        self.announce = functools.cache(announce)

    def on_start(self, _: Any) -> None:
        self.announce()

    def on_end(self, _: Any) -> None:
        pass


@contextlib.contextmanager
def on_first_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if a kernel has to be compiled; loading one from the cache does not count."""
    with event.install_listener("numba:compile", _Announcer(announce)):
        yield
