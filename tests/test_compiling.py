import numba
import numpy as np

from hwanneal.support.compiling import kernel


def test_workers_that_compile_at_once_keep_their_own_code(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def new_worker():
        @kernel
        def first(values):
            return values[0]

        return first

    new_worker()(np.ones(1))
    (index,) = tmp_path.rglob("*.nbi")
    written_last = index.read_bytes()
    index.unlink()  # the second worker looked before the first had written
    new_worker()(np.ones(1, np.int64))
    index.write_bytes(written_last)
    later = new_worker()
    assert later(np.array([2.5])) == 2.5 and later.stats.cache_hits
