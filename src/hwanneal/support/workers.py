"""The one way in which work leaves this thread: for other threads, or for an executor's workers.

Local threads drive the work either way. With an executor each only waits for its remote call, so the executor's own
scheduler places tasks and repeats those of a worker that has died.
"""

import concurrent.futures
import contextlib
import pickle
import secrets
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from hwanneal.support.work import in_order, thread_count

_PATIENCE, _POLL, _KEPT_MODELS = 10, 0.05, 2  # seconds to wait for a scheduler or a first worker, and between looks
_opened: dict[str, Any] = {}


class _Parcel(NamedTuple):
    """A model on its way. A worker unpacks it once, and keeps the last few."""

    token: str
    content: bytes


def _version() -> str:
    return str(sys.modules[__name__.partition(".")[0]].__version__)


def _on_worker(version: str, work: Callable[..., Any], parcel: _Parcel, arguments: bytes) -> Any:
    _check_version(version, _version())
    model = _opened.get(parcel.token)
    if model is None:
        model = _opened.setdefault(parcel.token, pickle.loads(parcel.content))
        for token in list(_opened)[:-_KEPT_MODELS]:
            _opened.pop(token, None)
    return work(model, *pickle.loads(arguments))


def _check_version(own: str, other: str) -> None:
    if own != other:
        raise ValueError(f"a worker has hwanneal {other}, and this process has {own}; install the same on all")


class Workers:
    """`count` tasks can run at once: on as many threads, or on an `executor`'s workers."""

    def __init__(self, threads: Any = None, executor: Any = None) -> None:
        self.executor, self.is_dask = executor, hasattr(executor, "scheduler_info")
        if not (executor is None or self.is_dask or hasattr(executor, "submit")):
            raise TypeError(
                f"executor must be a Dask client or a concurrent.futures executor; got a {type(executor).__name__}"
            )
        slots = self._dask_slots() if self.is_dask else getattr(executor, "_max_workers", None)
        self.count = slots if threads is None and slots else thread_count(threads)

    def _dask_slots(self) -> int:
        try:
            self.executor.wait_for_workers(1, timeout=_PATIENCE)
            versions = self.executor.run(_version)
        except TimeoutError:
            raise ValueError(f"the Dask scheduler has had no worker for {_PATIENCE} s") from None
        except (ImportError, AttributeError) as error:
            raise ValueError(f"a worker lacks hwanneal {_version()} ({error}); install the same on all") from None
        for version in versions.values():
            _check_version(_version(), version)
        return sum(self.executor.nthreads().values())

    def share(self, model: Any) -> Any:
        """What `call` takes in place of a model. With Dask, it travels to each worker once."""
        if self.executor is None:
            return model
        try:
            parcel = _Parcel(secrets.token_hex(16), pickle.dumps(model, pickle.HIGHEST_PROTOCOL))
        except (pickle.PicklingError, AttributeError, TypeError, ValueError) as error:
            raise ValueError(
                f"this cannot be sent to a worker ({error}); use functions that a module defines"
            ) from None
        if not self.is_dask:
            return parcel
        # A task's result, unlike scattered data, is made again if every worker that held it dies.
        with warnings.catch_warnings(action="ignore"):
            return self.executor.submit(_Parcel, *parcel, key=f"hwanneal-model-{parcel.token}")

    def call(
        self, work: Callable[..., Any], shared: Any, *arguments: Any, is_wanted: Callable[[], bool] = lambda: True
    ) -> Any:
        """`work(model, *arguments)`; or None, if it ceases to be wanted while a worker has it."""
        if self.executor is None:
            return work(shared, *arguments)
        options = {"pure": False} if self.is_dask else {}
        future = self.executor.submit(_on_worker, _version(), work, shared, pickle.dumps(arguments), **options)
        done = threading.Event()  # Dask's own timeout can end in neither a result nor a TimeoutError
        future.add_done_callback(lambda _: done.set())
        while is_wanted():
            try:
                if done.wait(_POLL):
                    return future.result()
            except (concurrent.futures.BrokenExecutor, concurrent.futures.CancelledError) as error:
                raise ValueError(f"the executor has lost its workers ({error!r})") from None
        future.cancel()
        return None

    def in_order(self, work: Callable[..., Any], shared: Any, tasks: Iterable[Any]) -> Generator[Any, None, None]:
        """`work(model, task)` for each task in turn."""
        halted: list[bool] = []
        call = partial(self.call, work, shared, is_wanted=lambda: not halted)
        return in_order(call, tasks, self.count, lambda: halted.append(True))

    def new_flag(self) -> "Flag":
        return Flag(sys.modules["distributed"].Event(client=self.executor) if self.is_dask else None)


class Flag:
    """Tells running tasks to stop. Only Dask can carry it; elsewhere they run to their end, unheeded."""

    def __init__(self, event: Any) -> None:
        self.event, self.asked_at, self.was_raised = event, time.monotonic(), False

    def __reduce__(self) -> Any:
        return Flag, (self.event,)

    def raise_it(self) -> None:
        if self.event is not None and not self.was_raised:
            self.was_raised = True
            self.event.set()

    def is_raised(self) -> bool:
        if self.event is None or time.monotonic() < self.asked_at + 4 * _POLL:
            return False
        self.asked_at = time.monotonic()
        return bool(self.event.is_set())


def as_workers(threads: Any, executor: Any) -> Workers:
    return executor if isinstance(executor, Workers) else Workers(threads, executor)


@contextlib.contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A Dask client for a scheduler's address, or None for None."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            'a scheduler needs Dask: install the extra `cluster`, as in pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=_PATIENCE / 2)
    except (OSError, ValueError):
        raise ValueError(f"no Dask scheduler answers at {address}") from None
    with client:
        yield client
