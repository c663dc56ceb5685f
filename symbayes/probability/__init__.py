"""Probability terms, what is known about them, and inference on a stated model."""
