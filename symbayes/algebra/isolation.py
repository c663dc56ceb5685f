"""Rearrange an equation for one of its parts."""

import sympy as sp


def isolated(target: sp.Basic, left: sp.Expr, right: sp.Expr) -> sp.Expr | None:
    """The value of `target` that makes the sides equal, if undoing one operation after another finds it."""
    marker = sp.Dummy()
    left = left.xreplace({target: marker})
    while left != marker:
        if left.is_Add or left.is_Mul:
            rest, inner = left.as_independent(marker)
            if inner == left:
                return None
            left, right = inner, right - rest if left.is_Add else right / rest
        elif isinstance(left, sp.log):
            left, right = left.args[0], sp.exp(right)
        elif isinstance(left, sp.exp):
            left, right = left.args[0], sp.log(right)
        elif left.is_Pow and left.exp in (-1, sp.S.Half, 2):
            left, right = left.base, right ** (1 / left.exp)
        else:
            return None
    return right
