"""The signs that a number may have, and their arithmetic."""

import functools
from enum import IntEnum

import sympy as sp

from symbayes.algebra.floats import to_number
from symbayes.errors import UndecidedError

# A sign is the set of those that an expression may have, as bits.
NEGATIVE, ZERO, POSITIVE, ANY = 1, 2, 4, 7
_BITS = {-1: NEGATIVE, 0: ZERO, 1: POSITIVE}
ALLOWED = {">": POSITIVE, ">=": POSITIVE | ZERO, "<": NEGATIVE, "<=": NEGATIVE | ZERO, "==": ZERO, "!=": ANY ^ ZERO}


class Side(IntEnum):
    BELOW = -1
    ABOVE = 1


@functools.cache
def multiplied(a: int, b: int) -> int:
    return sum({_BITS[x * y] for x in _members(a) for y in _members(b)})


def raised(signs: int, exponent: sp.Expr) -> int:
    """The signs of a power of a base with these signs, wherever it is real."""
    if signs & NEGATIVE and not exponent.is_Rational:
        return ANY
    if signs & NEGATIVE and not (exponent.is_Integer and exponent.p % 2):
        signs = POSITIVE | signs & ZERO
    return (signs & ~ZERO or ANY) if exponent.is_Rational and exponent.p < 0 else signs


def _members(signs: int) -> list[int]:
    return [sign for sign, bit in _BITS.items() if signs & bit]


def beyond(signs: int, side: Side, strict: bool) -> int:
    """The signs of something that lies on one side of a value with these signs."""
    if side is Side.BELOW:
        return multiplied(NEGATIVE, beyond(multiplied(NEGATIVE, signs), Side.ABOVE, strict))
    return ANY if signs & NEGATIVE else POSITIVE if strict else POSITIVE | signs


def measured(expr: sp.Expr) -> int:
    if not expr.is_number or expr.has(sp.Integral):
        return ANY
    try:
        value = to_number(expr)
    except UndecidedError:
        return ANY
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else ZERO
