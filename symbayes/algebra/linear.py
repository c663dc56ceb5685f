"""An expression as a sum of coefficient x function of one variable."""

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.signs import NEGATIVE, POSITIVE
from symbayes.terms.building import build
from symbayes.terms.notation import ONE, plain
from symbayes.terms.symbols import depends

_HIGHEST_EXPANDED_POWER = 8
_MOST_TERMS = 400

Linear = dict[sp.Expr, sp.Expr]


def linear_form(expr: sp.Expr, x: sp.Expr, known: Assumptions) -> Linear:
    """The coefficient of each function of `x`, and of 1. Only small powers are multiplied out."""
    if not depends(expr, x):
        return {ONE: _evaluated(expr)}
    if expr.is_Add:
        parts: dict[sp.Expr, list[sp.Expr]] = {}
        for term in expr.args:
            for function, coefficient in linear_form(term, x, known).items():
                parts.setdefault(function, []).append(coefficient)
        return _added(parts)
    if expr.is_Mul:
        free: list[sp.Expr] = []
        dependent: list[sp.Expr] = []
        for factor in expr.args:
            (dependent if depends(factor, x) else free).append(factor)
        form = linear_form(dependent[0], x, known)
        for factor in dependent[1:]:
            form = _product(form, linear_form(factor, x, known))
        return {function: times(coefficient, *map(_evaluated, free)) for function, coefficient in form.items()}
    if expr.is_Pow and not depends(expr.exp, x):
        return _power(expr, x, known)
    return _function(expr, x, known)


def _function(expr: sp.Expr, x: sp.Expr, known: Assumptions) -> Linear:
    if isinstance(expr, sp.log):
        return _logarithm(expr.args[0], x, known)
    if isinstance(expr, sp.Abs):
        signs = known.sign(expr.args[0])
        if not signs & NEGATIVE or not signs & POSITIVE:
            return linear_form(-expr.args[0] if signs & NEGATIVE else expr.args[0], x, known)
    if isinstance(expr, sp.sin | sp.cos) and expr.args[0].is_Add:
        shift, angle = expr.args[0].as_independent(x, as_Add=True)
        if shift != 0:
            near, far = expr.func(angle), sp.cos(angle) if expr.func is sp.sin else -sp.sin(angle)
            return linear_form(near * sp.cos(shift) + far * sp.sin(shift), x, known)
    if isinstance(expr, sp.exp) and expr.args[0].is_Add:
        constant, rest = expr.args[0].as_independent(x, as_Add=True)
        return {sp.exp(rest): sp.exp(constant)}
    return {expr: ONE}


def affine(expr: sp.Expr, x: sp.Expr, known: Assumptions) -> tuple[sp.Expr, sp.Expr] | None:
    """The slope and the intercept, if the expression is a line in `x` that is not flat."""
    form = linear_form(expr, x, known)
    return (form[x], form.get(ONE, sp.S.Zero)) if form.keys() - {ONE} == {x} else None


def times(*factors: sp.Expr) -> sp.Expr:
    """The product, without calling on SymPy where there is only one factor besides 1."""
    kept = [factor for factor in factors if factor is not ONE]
    if len(kept) == 2 and kept[0].is_Rational and kept[1].is_Rational:
        return kept[0] * kept[1]
    return kept[0] if len(kept) == 1 else sp.Mul(*kept)


def _evaluated(expr: sp.Expr) -> sp.Expr:
    """A coefficient as SymPy would have it, though it may come from a formula that is kept as written."""
    if expr.is_Mul and len(expr.args) == 2 and expr.args[0].is_Number and expr.args[1].is_Symbol:
        return expr
    return plain(expr) if expr._args else expr


def _added(parts: dict[sp.Expr, list[sp.Expr]]) -> Linear:
    sums = ((function, terms[0] if len(terms) == 1 else sp.Add(*terms)) for function, terms in parts.items())
    return {function: total for function, total in sums if total is not sp.S.Zero}


def _product(left: Linear, right: Linear) -> Linear:
    if len(left) * len(right) > _MOST_TERMS:
        whole = [sp.Add(*(f * c for f, c in form.items())) for form in (left, right)]
        return {sp.Mul(*whole): ONE}
    parts: dict[sp.Expr, list[sp.Expr]] = {}
    for f, a in left.items():
        for g, b in right.items():
            number, function = times(f, g).as_coeff_Mul()
            parts.setdefault(function, []).append(times(number, a, b))
    return _added(parts)


def _power(expr: sp.Pow, x: sp.Expr, known: Assumptions) -> Linear:
    base, exponent = expr.args
    if base == x:
        return {expr: ONE}
    form = linear_form(base, x, known)
    if len(form) == 1:
        ((function, coefficient),) = form.items()
        if exponent.is_Integer or known.nonnegative(function) or known.positive(coefficient):
            inner, power = function.as_base_exp()
            raised = inner ** (power * exponent) if known.nonnegative(inner) else function**exponent
            return {raised: known.refined(build(sp.Pow, coefficient, exponent))}
    elif exponent.is_Integer and 0 < exponent <= _HIGHEST_EXPANDED_POWER:
        result = form
        for _ in range(exponent - 1):
            result = _product(result, form)
        return result
    return {expr: ONE}


def _logarithm(argument: sp.Expr, x: sp.Expr, known: Assumptions) -> Linear:
    base, exponent = argument.as_base_exp()
    if exponent is not ONE and known.nonnegative(base):
        return linear_form(exponent * sp.log(base), x, known)
    if argument.is_Mul:
        apart = [factor for factor in argument.args if known.nonnegative(factor)]
        if apart:
            rest = sp.Mul(*(factor for factor in argument.args if factor not in apart))
            return linear_form(sp.Add(*map(sp.log, [*apart, rest])), x, known)
    return {sp.log(argument): ONE}
