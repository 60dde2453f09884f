"""Comparisons and sweeps: which policies run on what, where, and with which results."""
