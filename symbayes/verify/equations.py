"""The solutions of an equation that a document goes on to solve."""

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.roots import candidates
from symbayes.algebra.series import normalise
from symbayes.context.context import Context
from symbayes.verify.resolve import resolver_for


def solutions(expr: sp.Expr, unknown: sp.Symbol, facts: Context) -> list[sp.Expr]:
    """The values of the unknown at which the expression is 0, apart from those at which only a power of it is."""
    known = Assumptions(resolver_for(facts, (unknown,)).conditions)
    expr = normalise(expr.doit(deep=False) if isinstance(expr, sp.Subs) else expr, known)
    if expr.is_Add and not expr.is_rational_function(unknown):
        # Powers with unknown exponents, as in the slope of a likelihood, cancel once each term is divided by one.
        terms = sp.Add.make_args(sp.expand_mul(expr, deep=False))
        divided = sp.Add(*(sp.powsimp(term / terms[0], combine="exp") for term in terms))
        expr = divided if divided.is_rational_function(unknown) else expr
    numerator = sp.together(expr).as_numer_denom()[0]
    factors = [factor for factor in sp.Mul.make_args(sp.factor_terms(numerator)) if factor.as_base_exp()[0].is_Add]
    found = (root for factor in factors or [numerator] for root in candidates(factor, unknown, known))
    return list(dict.fromkeys(found))
