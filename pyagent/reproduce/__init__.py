"""The papers' figures and tables, measured again in ns-3. docs/papers.md discusses them."""
