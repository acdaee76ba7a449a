import itertools
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("NUMBA_ENABLE_CUDASIM", "1")  # set it to 0 to test on a card
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with Ctrl-C ignored

settings.register_profile("quick", deadline=None, derandomize=True, database=None, max_examples=40)
settings.load_profile("quick")

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip("the public instances are not beside this checkout")
    return DATA


@pytest.fixture
def clock(monkeypatch):
    """A clock that gains a millisecond each time it is read, whatever the machine's speed."""
    ticks = itertools.count()
    monkeypatch.setattr("hwanneal.support.compiling.working_time", lambda: next(ticks) / 1000)


@pytest.fixture
def write(tmp_path):
    def write(content, name="model"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
