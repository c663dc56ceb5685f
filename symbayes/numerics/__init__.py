"""Quadrature, summation and numerical search, which raise an error rather than guess."""
