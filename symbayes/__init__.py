"""Symbolic derivations for Bayesian statistics."""
