"""Images larger than memory: block by block, with halos taken anew from a store after each round.

The calling process reads and writes the stores, so workers need no shared disk.
"""
