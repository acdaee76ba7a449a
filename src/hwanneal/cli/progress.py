"""What a long command shows on standard error while it runs."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

_QUIET_SECONDS = 0.15  # a quicker command shows no bar


@contextlib.contextmanager
def progress_bar(enabled: bool) -> Iterator[Callable[[float, float, str], None]]:
    """Give a function of the seconds spent, the share done and a status. The bar appears on terminals only."""
    bar: Any = None

    def show(seconds: float, share: float, status: str) -> None:
        nonlocal bar
        if bar is None and enabled and seconds > _QUIET_SECONDS and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

            columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
            bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
            bar.add_task("", total=1.0)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=share, description=f"{seconds:.1f} s  {status}", refresh=True)

    try:
        yield show
    finally:
        if bar is not None:
            bar.stop()


def compile_notice() -> contextlib.AbstractContextManager[None]:
    from hwanneal.support.compiling import on_first_compile

    message = "Compiling kernels for this processor; they are kept for later runs."
    return on_first_compile(lambda: print(message, file=sys.stderr, flush=True))
