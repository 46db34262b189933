"""Both papers' experiments, rerun on simulated and on real recordings."""
