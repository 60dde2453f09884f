"""Benchmarks and studies. The docs quote what they print."""
