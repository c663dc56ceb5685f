"""Proofs: the named identities, and the means to write one's own."""

from symbayes.prove.identities import IDENTITIES, prove
from symbayes.prove.proof import FalseStepError, Proof

__all__ = ["IDENTITIES", "FalseStepError", "Proof", "prove"]
