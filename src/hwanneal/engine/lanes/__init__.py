"""Vector lanes: one value for each replica, held in registers and written like a scalar.

A *line* is 64 bytes, one cache line: 16 lanes of float32 or 32 of fixed point. Importing this package teaches Numba
the arithmetic of lanes, so a function written for scalars compiles for them unchanged.
"""

from hwanneal.engine.lanes.arithmetic import length, select, shrink
from hwanneal.engine.lanes.memory import allocate, load, load_at, store, store_at
from hwanneal.engine.lanes.vector import FIXED_ONE, LINE_BYTES

__all__ = ["FIXED_ONE", "LINE_BYTES", "allocate", "length", "load", "load_at", "select", "shrink", "store", "store_at"]
