"""Integrals, sums and products that are left to our own numerics.

SymPy takes one without symbols for a number, and runs its own slow quadrature whenever it wonders about a sign.
"""

import sympy as sp


class Inert(sp.Expr):
    is_number = False

    def doit(self, **hints: object) -> sp.Expr:
        return self

    def _undecided(self) -> None:
        return None

    _eval_is_zero = _eval_is_finite = _eval_is_positive = _eval_is_negative = _eval_is_integer = _undecided
    _eval_is_extended_positive = _eval_is_extended_negative = _eval_is_extended_real = _undecided
    _eval_is_extended_nonnegative = _eval_is_extended_nonpositive = _undecided

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        from symbayes.algebra.numeric import as_float, number  # which is built on these

        return None if self.free_symbols else as_float(number(self))


class Integral(Inert, sp.Integral):
    pass


class Sum(Inert, sp.Sum):
    pass


class Product(Inert, sp.Product):
    pass
