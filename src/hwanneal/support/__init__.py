"""Plumbing that every layer shares: checks, compilation, threads, files and plots."""
