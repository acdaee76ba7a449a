"""Searching a network of one or two rows of cells whose weights form a band. Lanes run along the rows."""
