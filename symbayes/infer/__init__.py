"""Inference on a network of laws. It is not trusted: it proposes, and the kernel checks."""
