"""Compiled loops: arrays in, arrays out. The only place that imports Numba."""
