"""Sums, products and extremes over indexed data."""

from collections.abc import Sequence

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.printing.printer import Printer

from symbayes.terms.building import substitute

_LONGEST_UNROLLED = 60
Limits = Sequence[Sequence[sp.Basic]]


class Largest(ExprWithLimits):
    """`Largest(y[i], (i, 1, n))` is the largest of y_1, ..., y_n."""

    is_extended_real = True


class Smallest(ExprWithLimits):
    """`Smallest(y[i], (i, 1, n))` is the smallest of y_1, ..., y_n."""

    is_extended_real = True


class DataElement(sp.Expr):
    """`DataElement(y[i], values)` is a component of data that are too many to write out. It prints as `y[i]`."""

    is_commutative = is_real = True

    def _sympystr(self, printer: Printer) -> str:
        return str(printer._print(self.args[0]))

    _latex = _sympystr

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return set(self.args[0].indices[0].free_symbols)


SERIES = (sp.Sum, sp.Product, Largest, Smallest)


def is_short(limits: Limits) -> bool:
    sizes = [ends[2] - ends[1] if len(ends) == 3 else sp.oo for ends in limits]
    return all(size.is_Integer and size < _LONGEST_UNROLLED for size in sizes)


def unrolled(kind: type, body: sp.Expr, limits: Limits) -> sp.Expr:
    join = {sp.Sum: sp.Add, sp.Product: sp.Mul, Largest: sp.Max, Smallest: sp.Min}[
        next(k for k in SERIES if issubclass(kind, k))
    ]
    for index, first, last in limits:
        body = join(*(substitute(body, {index: first + k}) for k in range(last - first + 1)))
    return body
