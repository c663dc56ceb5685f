"""Integrals, sums and summaries in closed form, by recognising the kernels of declared families."""
