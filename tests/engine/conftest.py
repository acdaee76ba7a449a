import sys

import pytest


@pytest.fixture(autouse=True)
def quick_turns():
    """The CUDA simulator spins on the interpreter's lock at each barrier, for a whole turn."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)
