"""A claim that the kernel has proved."""

from dataclasses import dataclass

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.context.context import Context
from symbayes.terms.relations import Claim

SEAL = object()  # only kernel/prove.py may import it, which tests/test_layers.py enforces


@dataclass(frozen=True, init=False)
class Theorem:
    """The `claim` follows from the `facts` by the `rules`, wherever the `conditions` hold and its sides are defined.

    `over` are the variables that a ∝ is about.
    """

    claim: Claim
    over: tuple[sp.Basic, ...]
    facts: Context
    conditions: tuple[Boolean, ...]
    rules: tuple[str, ...]

    def __init__(self, seal: object = None, **fields: object) -> None:
        if seal is not SEAL:
            raise TypeError("only the kernel makes a Theorem")
        vars(self).update(fields)
