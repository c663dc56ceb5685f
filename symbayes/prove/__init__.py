"""Proofs: the named identities, and the means to write one's own."""

from symbayes.prove.calculation import FalseStepError
from symbayes.prove.identities import IDENTITIES, prove
from symbayes.prove.proof import Proof

__all__ = ["IDENTITIES", "FalseStepError", "Proof", "prove"]
