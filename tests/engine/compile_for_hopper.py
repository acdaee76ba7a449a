"""Print the PTX of every CUDA kernel for sm_90; the simulator accepts code that does not compile."""

from numba import boolean, cuda, float32, float64, int32, int64, uint32

from hwanneal.engine import dynamics
from hwanneal.engine.cuda import search, stencil

WHOLES, FLOATS, TABLE, CUBE = int32[::1], float32[::1], float32[:, ::1], float32[:, :, ::1]
STRETCH = TABLE, float64, int64, int64, int64, uint32[::1]
RULES = dynamics.Analog, dynamics.Metropolis, dynamics.Boltzmann, dynamics.MeanField
LINKS = WHOLES, WHOLES, FLOATS, WHOLES, int32[:, ::1], WHOLES, CUBE, TABLE
KERNELS = [
    *((search.sparse_kernel(rule), (*STRETCH, WHOLES, WHOLES, WHOLES, FLOATS, FLOATS, CUBE)) for rule in RULES),
    *((search.dense_kernel(rule), (*STRETCH, TABLE, FLOATS, CUBE)) for rule in RULES),
    (search.read_signs, (TABLE, uint32[::1])),
    (stencil.take_stage, (TABLE, int64, int64, int64, float32, *LINKS, *[TABLE] * 7)),
    (stencil.measure_unrest, (float32, boolean, *[TABLE] * 4, FLOATS)),
]
if __name__ == "__main__":
    for kernel, signature in KERNELS:
        print(cuda.compile_ptx(kernel.py_func, signature, cc=(9, 0))[0])
