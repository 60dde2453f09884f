"""The mock: the slotted model in Python, with traffic sources of its own."""
