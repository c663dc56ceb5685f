"""Work out the parts of an expression that have closed forms: short sums, derivatives, integrals and limits."""

from contextlib import suppress

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from symbayes.algebra.derivatives import differentiated
from symbayes.calculus.integration import integrate
from symbayes.errors import SymbayesError
from symbayes.terms.building import rebuilt, substitute
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import is_infinite
from symbayes.terms.probability import AuxiliaryDensity, Term
from symbayes.terms.series import SERIES, is_short

_OPERATORS = (sp.Derivative, sp.Subs, sp.Integral, sp.Sum, sp.Limit)


class Provided(sp.Expr):
    """`Provided(value, provisos)` is a value that is right where its provisos hold. `closed` takes it apart."""

    is_commutative = True


def closed(expr: sp.Basic, conditions: tuple[Boolean, ...]) -> Derived[sp.Basic]:
    if not expr.has(*_OPERATORS, Provided) or isinstance(expr, sp.Tuple):
        return Derived(expr, Rule.GIVEN)
    if isinstance(expr, Provided):
        found = closed(expr.args[0], conditions)
        return derive(found.value, Rule.GIVEN, found, provided=expr.args[1])
    parts = [closed(arg, conditions) for arg in expr.args]
    expr = rebuilt(expr, (part.value for part in parts))
    found = derive(expr, Rule.ALGEBRA, *parts)
    if not isinstance(expr, _OPERATORS) or expr.has(Term, AppliedUndef, AuxiliaryDensity):
        return found
    if isinstance(expr, sp.Derivative):
        return found.giving(differentiated(expr, conditions))
    if isinstance(expr, sp.Limit):
        return found.giving(_limit(expr))
    if not isinstance(expr, sp.Subs):
        return _integral(expr, conditions, found)
    if expr.expr.has(sp.Derivative, sp.Integral):
        return found
    moves = dict(zip(expr.variables, expr.point, strict=True))
    needed = tuple(substitute(condition, moves) for condition in found.conditions)
    return Derived(substitute(expr.expr, moves), Rule.SUBSTITUTION, (found,), needed)


def _limit(expr: sp.Limit) -> sp.Expr:
    """Only a rational function's limit is taken exactly; the rest are left to numbers."""
    function, variable, *_ = expr.args
    if not function.is_rational_function(variable) or any(run.has(variable) for run in function.atoms(*SERIES)):
        return expr
    try:
        found = expr.doit(deep=False)
    except ValueError:  # SymPy's word for limits that differ on the two sides
        return expr
    return expr if found.has(sp.sign, sp.zoo, sp.nan) else found


def _integral(expr: sp.Expr, conditions: tuple[Boolean, ...], inner: Derived[sp.Basic]) -> Derived[sp.Basic]:
    found, discrete = inner.giving(expr.function), isinstance(expr, sp.Sum)
    for k, (variable, *ends) in enumerate(expr.limits):
        body, step = found.value, None
        endless = len(ends) == 2 and (not discrete or is_infinite(ends[1] - ends[0]) or not body.has(sp.Indexed))
        if endless and not (discrete and is_short([(variable, *ends)])):
            others = [condition for condition in conditions if not condition.has(variable)]
            with suppress(SymbayesError):
                step = integrate(body, variable, ends[0], ends[1], discrete, others)
        if step is None:
            return found.giving(expr.func(body, *expr.limits[k:]) if k else expr)
        found = derive(step.value, Rule.SUM, found, step)
    return found
