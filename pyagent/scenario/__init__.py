"""Scenarios: reading them, validating them once, and resolving them into packets and slots."""
