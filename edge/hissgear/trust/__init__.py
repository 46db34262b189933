"""How far a classifier's choice can be trusted, for one window and for many."""
