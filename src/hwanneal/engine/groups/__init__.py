"""Annealing neurons with many levels, and groups of neurons that share one unit of activity."""
