"""Ising, QUBO and Max-Cut problems, mapped onto a network and searched."""
