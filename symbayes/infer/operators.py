"""Work out the parts of an expression that have closed forms: short sums, derivatives, integrals and limits."""

from contextlib import suppress
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from symbayes.algebra.series import normalise
from symbayes.calculus.integration import integrate
from symbayes.errors import SymbayesError
from symbayes.terms.building import rebuilt, renamed_apart, substitute
from symbayes.terms.notation import is_infinite
from symbayes.terms.probability import AuxiliaryDensity, NamedDensity, Term
from symbayes.terms.series import SERIES, is_short

_OPERATORS = (sp.Derivative, sp.Subs, sp.Integral, sp.Sum, sp.Limit)


def without_antiderivatives(left: sp.Expr, right: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """An integral with no limits is an antiderivative if its variable is left over: then the slopes must agree."""
    both = sp.Tuple(left, right)
    open_ended = [node for node in both.atoms(sp.Integral) if len(node.limits[-1]) == 1]
    outside = both.xreplace(dict.fromkeys(open_ended, sp.Dummy()))
    for variable in sorted({node.variables[-1] for node in open_ended} & outside.free_symbols, key=str):
        if not both.has(Term, NamedDensity, AuxiliaryDensity):
            return left.diff(variable), right.diff(variable)
    return left, right


class Closed(NamedTuple):
    """An expression with its operators worked out, and what its symbols must satisfy for that to be right."""

    expr: sp.Basic
    provisos: tuple[Boolean, ...] = ()


class Provided(sp.Expr):
    """`Provided(value, provisos)` is a value that is right where its provisos hold. `closed` takes it apart."""

    is_commutative = True


def closed(expr: sp.Basic, conditions: tuple[Boolean, ...]) -> Closed:
    if not expr.has(*_OPERATORS, Provided) or isinstance(expr, sp.Tuple):
        return Closed(expr)
    if isinstance(expr, Provided):
        value, provisos = closed(expr.args[0], conditions)
        return Closed(value, (*provisos, *expr.args[1]))
    parts = [closed(arg, conditions) for arg in expr.args]
    expr, inner = rebuilt(expr, (part.expr for part in parts)), sum((part.provisos for part in parts), ())
    if not isinstance(expr, _OPERATORS) or expr.has(Term, AppliedUndef, AuxiliaryDensity):
        return Closed(expr, inner)
    if isinstance(expr, sp.Derivative):
        return Closed(_derivative(expr, conditions), inner)
    if isinstance(expr, sp.Subs):
        moves = dict(zip(expr.variables, expr.point, strict=True))
        if expr.expr.has(sp.Derivative, sp.Integral):
            return Closed(expr, inner)
        return Closed(substitute(expr.expr, moves), tuple(substitute(proviso, moves) for proviso in inner))
    if isinstance(expr, sp.Limit):
        return Closed(_limit(expr), inner)
    found, own = _integral(expr, conditions)
    return Closed(found, inner + own)


def _derivative(expr: sp.Derivative, conditions: tuple[Boolean, ...]) -> sp.Expr:
    if expr.has(sp.Abs, sp.Min, sp.Max, sp.floor):
        return expr
    body = normalise(expr.expr, conditions) if expr.has(sp.Product) else expr.expr
    indices = {index for variable in expr.variables if variable.is_Indexed for index in variable.indices}
    found = renamed_apart(body, indices).diff(*expr.variable_count)
    return expr if found.has(sp.Derivative) else found


def _limit(expr: sp.Limit) -> sp.Expr:
    """Only a rational function's limit is taken exactly; the rest are left to numbers."""
    function, variable, *_ = expr.args
    if not function.is_rational_function(variable) or function.has(
        *(s for s in function.atoms(*SERIES) if s.has(variable))
    ):
        return expr
    try:
        found = expr.doit(deep=False)
    except ValueError:  # SymPy's word for limits that differ on the two sides
        return expr
    return expr if found.has(sp.sign, sp.zoo, sp.nan) else found


def _integral(expr: sp.Integral | sp.Sum, conditions: tuple[Boolean, ...]) -> Closed:
    found, discrete = Closed(expr.function), isinstance(expr, sp.Sum)
    for k, (variable, *ends) in enumerate(expr.limits):
        body, step = found.expr, None
        endless = len(ends) == 2 and (not discrete or is_infinite(ends[1] - ends[0]) or not body.has(sp.Indexed))
        if endless and not (discrete and is_short([(variable, *ends)])):
            others = [condition for condition in conditions if not condition.has(variable)]
            with suppress(SymbayesError):
                step = integrate(body, variable, ends[0], ends[1], discrete, others)
        if step is None:
            return Closed(expr.func(body, *expr.limits[k:]) if k else expr, found.provisos)
        found = Closed(step.value, found.provisos + step.conditions)
    return found
