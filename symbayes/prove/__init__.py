"""Proofs of identities, each step verified."""
