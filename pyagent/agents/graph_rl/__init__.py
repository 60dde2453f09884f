"""graph-rl: one trained router for any network."""
