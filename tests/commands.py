"""The command line, as a user calls it."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "hwanneal"]


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def refusal(*arguments):
    """The one line with which a command refuses."""
    done = run(*arguments)
    assert done.returncode and len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr
