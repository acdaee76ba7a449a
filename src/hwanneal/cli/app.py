"""The command line's entry point: its commands, and how it refuses."""

import gc
import math
import os
import signal
import sys
import time
from typing import Annotated, NoReturn

import typer

from hwanneal import __version__
from hwanneal.cli import chip
from hwanneal.cli.ber import ber
from hwanneal.cli.demo import demo
from hwanneal.cli.detect import detect
from hwanneal.cli.image import image
from hwanneal.cli.learn import learn
from hwanneal.cli.reproduce import reproduce
from hwanneal.cli.simulate import simulate
from hwanneal.cli.solve import solve

_ECHO_SECONDS = 2

app = typer.Typer(
    add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)
app.command()(solve)
app.command()(simulate)
app.command()(image)
app.command()(learn)
app.command()(detect)
app.command()(ber)
app.command()(reproduce)
app.command()(demo)
app.add_typer(chip.commands, name="chip")


@app.callback(invoke_without_command=True)
def _options(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Hardware annealing: a fast Ising, QUBO and Max-Cut solver, and the networks, receiver and chip behind it."""
    if version:
        print(__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def _refuse(message: str, status: int) -> NoReturn:
    print("hwanneal:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(status)


def _debounce_interrupts() -> None:
    """Wrappers such as `timeout` send each Ctrl-C twice, and the second would throw away the answer."""
    last = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal last
        if time.monotonic() - last > _ECHO_SECONDS:
            last = time.monotonic()
            raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)


def main() -> None:
    _debounce_interrupts()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    gc.set_threshold(200_000)  # importing Numba makes many objects and no garbage
    try:
        status = app(standalone_mode=False, prog_name="hwanneal")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush fails too
        status = 1
    except OSError as error:
        _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except ValueError as error:
        _refuse(str(error), 1)
    except MemoryError:
        _refuse("there is not enough memory for this problem; fewer --threads need less", 1)
    except Exception as error:
        # Typer has moved its usage errors between packages; all of them can word themselves.
        if not hasattr(error, "format_message"):
            raise
        if not error.format_message():  # it has printed the help instead
            sys.exit(2)
        _refuse(error.format_message(), 2)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the work is done
    gc.freeze()  # spares the collection at exit
    sys.exit(status or 0)
