"""A relation between two expressions, as a claim or as a condition."""

from dataclasses import dataclass
from enum import StrEnum
from operator import eq, ge, gt, le, lt, ne

import sympy as sp
from sympy.logic.boolalg import Boolean

_COMPARE = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}


class Relation(StrEnum):
    EQUAL = "="
    PROPORTIONAL = "∝"
    APPROXIMATE = "≈"
    DISTRIBUTED = "~"
    LESS = "<"
    AT_MOST = "≤"
    GREATER = ">"
    AT_LEAST = "≥"
    UNEQUAL = "≠"


@dataclass(frozen=True)
class Claim:
    """That `left` stands in a relation to `right`."""

    left: sp.Basic
    relation: Relation
    right: sp.Basic


def relation(kind: type[sp.Rel], left: sp.Expr, right: sp.Expr | int) -> Boolean:
    """`kind(left, right)`, decided only if both are plain numbers, which is far quicker than asking SymPy."""
    other = sp.Integer(right) if isinstance(right, int) else right
    if left.is_Rational and other.is_Rational:
        return sp.true if _COMPARE[kind.rel_op](left.p * other.q, other.p * left.q) else sp.false
    if left.is_Number and other.is_Number:
        return kind(left, other)
    return sp.Basic.__new__(kind, left, other)


def any_real(x: sp.Basic) -> Boolean:
    """The statement that x may be any real number, which is more than saying nothing: it may then be negative."""
    return sp.Gt(x, -sp.oo, evaluate=False)
