"""Grids of runs, their results and their report."""
