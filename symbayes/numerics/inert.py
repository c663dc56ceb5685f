"""Integrals, sums and products that `evalf` hands to our own numerics."""

import sympy as sp

from symbayes.numerics.integrals import as_float, number
from symbayes.terms.notation import Inert


class _Numerical(Inert):
    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        return None if self.free_symbols else as_float(number(self))


class Integral(_Numerical, sp.Integral):
    pass


class Sum(_Numerical, sp.Sum):
    pass


class Product(_Numerical, sp.Product):
    pass
