"""Routers and schedulers that do not learn."""
