"""One step, one verdict."""
