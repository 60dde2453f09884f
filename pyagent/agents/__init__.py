"""Routers and schedulers that learn."""
