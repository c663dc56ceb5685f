"""Kernels, sums, and exact and high-precision evaluation. Knows no probability."""
