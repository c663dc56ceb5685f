"""The signs that a number may have, and their arithmetic."""

from enum import IntEnum

import sympy as sp

from symbayes.algebra.floats import to_number
from symbayes.errors import UndecidedError

# A sign is the set of those that an expression may have, as bits.
NEGATIVE, ZERO, POSITIVE, ANY = 1, 2, 4, 7
_MIRRORED = (0, 4, 2, 6, 1, 5, 3, 7)
ALLOWED = {">": POSITIVE, ">=": POSITIVE | ZERO, "<": NEGATIVE, "<=": NEGATIVE | ZERO, "==": ZERO, "!=": ANY ^ ZERO}


class Side(IntEnum):
    BELOW = -1
    ABOVE = 1


def multiplied(a: int, b: int) -> int:
    return (a | b) & ZERO | (b & ~ZERO if a & POSITIVE else 0) | (_MIRRORED[b] & ~ZERO if a & NEGATIVE else 0)


def beyond(signs: int, side: Side, strict: bool) -> int:
    """The signs of something that lies on one side of a value with these signs."""
    if side is Side.BELOW:
        return _MIRRORED[beyond(_MIRRORED[signs], Side.ABOVE, strict)]
    return ANY if signs & NEGATIVE else POSITIVE if strict else POSITIVE | signs


def measured(expr: sp.Expr) -> int:
    if not expr.is_number or expr.has(sp.Integral):
        return ANY
    try:
        value = to_number(expr)
    except UndecidedError:
        return ANY
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else ZERO
