"""The chip's circuits, for a 5 V supply. Sizes are in micrometers.

A pair of *lines* carries a signal y as the two currents `BIAS * (1 ± y)`: each line is the gate of a PMOS that carries
one of them, so any number of copies can be taken. A weight of 1 gives their difference, the *unit* current.
"""
