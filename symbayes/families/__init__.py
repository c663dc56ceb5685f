"""One declaration per distribution, and recognition."""
