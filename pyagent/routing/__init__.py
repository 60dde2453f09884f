"""Routers: each gives every task its next hop."""
