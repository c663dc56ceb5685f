"""Importing this gives our own classes, and no others, the methods by which `sympy.latex` and `sympy.pretty` print.

SymPy would otherwise take our Expectation for its own of the same name, and silently leave out what is given.
"""

from typing import Any

import sympy as sp
from sympy.printing.pretty.stringpict import prettyForm

from symbayes.algebra.special import CDF
from symbayes.families import Distribution
from symbayes.render.formula import latex, text
from symbayes.terms.notation import Indicator, Marked, Rounded
from symbayes.terms.probability import Independent, NamedDensity, Term
from symbayes.terms.series import Largest, Smallest


def _latex(self: sp.Basic, printer: object, exp: str | None = None) -> str:
    return latex(self) if exp is None else rf"\left({latex(self)}\right)^{{{exp}}}"


def _pretty(self: sp.Basic, printer: object) -> prettyForm:
    return prettyForm(text(self))


_kind: Any
for _kind in (Distribution, Term, Independent, NamedDensity, Marked, Rounded, Indicator, CDF, Largest, Smallest):
    _kind._latex, _kind._pretty = _latex, _pretty
