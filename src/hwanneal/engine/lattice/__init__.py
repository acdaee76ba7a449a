"""Running a `Lattice`: in float32, tile by tile, and only where something still moves."""
