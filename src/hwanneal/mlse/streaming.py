"""Detection without an end."""

from typing import Any

import numpy as np

from hwanneal.mlse.blocks import checked_taps
from hwanneal.mlse.detection import detect
from hwanneal.mlse.methods import as_method
from hwanneal.mlse.modulations import as_modulation, as_samples
from hwanneal.mlse.splitting import overlap_for
from hwanneal.support.checks import whole_number


class Stream:
    """Takes samples in pieces of any size, and gives each symbol once `delay` later samples have come.

    Its memory is that of one piece. Each stretch begins from the symbols decided before it, and looks `delay` samples
    past its end, so the seams add no errors. Arguments are those of `detect`.

    >>> stream = Stream([1, 0.5])
    >>> stream.feed([0.9, -0.4]).tolist(), stream.feed([-1.6, -0.4]).tolist(), stream.finish().tolist()
    ([], [], [1.0, -1.0, -1.0])
    """

    def __init__(
        self,
        taps: Any,
        modulation: str = "bpsk",
        method: Any = "auto",
        *,
        preamble: Any = None,
        postamble: Any = None,
        delay: int | None = None,
        noise: float | None = None,
        threads: int | None = None,
    ) -> None:
        self.taps, self._points = checked_taps(taps), as_modulation(modulation).points
        self._known = as_samples("preamble", [] if preamble is None else preamble).copy()
        self._postamble = as_samples("postamble", [] if postamble is None else postamble).copy()
        if not self.taps.ndim == self._known.ndim == self._postamble.ndim == 1:
            raise ValueError("a stream has one list of taps, one preamble and one postamble")
        memory = len(self.taps) - 1
        self.delay = 2 * overlap_for(memory) if delay is None else whole_number("delay", delay, memory + 1)
        self._options: dict[str, Any] = {
            "modulation": modulation,
            "method": as_method(method),
            "noise": noise,
            "threads": threads,
        }
        self._pieces: list[np.ndarray] | None = []
        self._held = 0

    def feed(self, samples: Any) -> np.ndarray:
        """The symbols that are now decided."""
        piece = np.atleast_1d(as_samples("samples", samples))
        if piece.ndim != 1 or self._pieces is None:
            raise ValueError(
                "this stream is finished" if piece.ndim == 1 else f"samples must be a list; got shape {piece.shape}"
            )
        self._pieces.append(piece.copy())
        self._held += len(piece)
        ready = self._held - len(self._known) - self.delay - len(self._postamble)
        if ready < self.delay:
            return self._points[:0]
        held = np.concatenate(self._pieces)
        symbols = detect(held, self.taps, preamble=self._known, tail=False, **self._options)[:ready]
        sent = np.concatenate([self._known, symbols])
        first = max(len(sent) - len(self.taps) + 1, 0)
        self._known, self._pieces, self._held = sent[first:].copy(), [held[first:].copy()], len(held) - first
        return symbols

    def finish(self, tail: bool = True) -> np.ndarray:
        """The symbols that are left."""
        if self._pieces is None:
            raise ValueError("this stream is finished")
        held = np.concatenate([*self._pieces, np.empty(0, np.float32)])
        symbols = detect(held, self.taps, preamble=self._known, postamble=self._postamble, tail=tail, **self._options)
        self._pieces = None
        return symbols
