"""The slotted model, its two simulators, and what a policy sees of them."""
