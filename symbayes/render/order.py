"""A textbook's order of terms and factors, where SymPy has imposed its own."""

import re
from functools import cmp_to_key
from itertools import pairwise

import sympy as sp

from symbayes.terms.names import GREEK, read_spelling
from symbayes.terms.notation import Indicator, Marked, Rounded
from symbayes.terms.probability import Term

_GREEK_RANK = {name: rank for rank, name in enumerate(GREEK)}
_COEFFICIENTS = {*"abckmnNrST"}  # these go before Greek letters: bλ, nθ
_REACHING = (sp.Sum, sp.Product, sp.Integral, sp.Limit, sp.Derivative, sp.Piecewise)

# Factors above and below a fraction's bar. A product is a row of these.
Quotient = tuple[list[sp.Basic], list[sp.Basic]]


def is_as_written(expr: sp.Basic) -> bool:
    """Whether a sum or product is not in the form that evaluating would give it, and so has an order of its own."""
    args = expr.args[1:] if expr.args[0].is_Number else expr.args
    held = (arg.is_Number or isinstance(arg, Marked | Rounded | expr.func) or _is_unworked(arg) for arg in args)
    return expr.args[0] is expr.identity or any(held) or any(a.compare(b) >= 0 for a, b in pairwise(args))


def without_sign(expr: sp.Basic) -> sp.Basic | None:
    """What follows the minus sign of a single term that starts with one."""
    if expr.is_Number:
        return -expr if expr.is_extended_negative else None
    if isinstance(expr, Rounded):
        return Rounded(-expr.value, expr.unit) if expr.value < 0 else None
    if type(expr) is Marked:
        inner = without_sign(expr.args[0])
        return None if inner is None or inner.is_Add else Marked(inner, expr.args[1])
    if expr.is_Mul and (first := without_sign(expr.args[0])) is not None:
        rest = expr.args[1:] if first is sp.S.One else (first, *expr.args[1:])
        return sp.Mul._from_args(rest)
    if expr.is_Mul and not is_as_written(expr):
        # SymPy turns −(β + n)λ into λ(−β − n).
        for factor in expr.args:
            if factor.is_Add and not is_as_written(factor) and all(t.as_coeff_Mul()[0] < 0 for t in factor.args):
                rest = [-factor if other is factor else other for other in expr.args]
                return sp.Mul._from_args(sorted(rest, key=cmp_to_key(sp.Basic.compare)))
    return None


def over_one_denominator(total: sp.Basic) -> sp.Basic | None:
    """−(ν + 1)/2 for −ν/2 − 1/2."""
    coefficients = [term.as_coeff_Mul(rational=True)[0] for term in total.args]
    if len({c.q for c in coefficients}) > 1 or coefficients[0].q == 1 or is_as_written(total):
        return None
    share = sp.Rational(-1 if all(c < 0 for c in coefficients) else 1, coefficients[0].q)
    return sp.Mul._from_args((share, sp.Add(*(term / share for term in total.args))))


def coefficient_first(exponent: sp.Basic) -> sp.Basic:
    """−(β + n)λ, as a rate is written."""
    rest = without_sign(exponent) if exponent.is_Mul and not is_as_written(exponent) else None
    if rest is None or not (rest.is_Mul and len(rest.args) == 2 and rest.args[0].is_Symbol and rest.args[1].is_Add):
        return exponent
    return sp.Mul._from_args((sp.S.NegativeOne, *rest.args[::-1]))


def addends(expr: sp.Basic) -> list[sp.Basic]:
    """α + h − 1, 1 − θ, θ² − 2θ + 1, 1 + x²/ν."""
    if is_as_written(expr):
        # SymPy puts a number first, also beside a decimal or a colour: 1.8 − 1, not −1 + 1.8.
        first, *rest = expr.args
        return [*rest, first] if first.is_Number and first < 0 and without_sign(rest[0]) is None else [first, *rest]
    number = [term for term in expr.args if term.is_Number]
    rest = [term for term in expr.args if not term.is_Number]
    powers = [term.as_coeff_Mul()[1].as_base_exp() for term in rest]
    if len({base for base, _ in powers}) == 1 and all(x.is_Symbol and k.is_Integer and k > 0 for x, k in powers):
        falling = [*sorted(rest, key=lambda term: -term.as_coeff_Mul()[1].as_base_exp()[1]), *number]
        if without_sign(falling[0]) is None:
            return falling
        if without_sign(falling[-1]) is None:
            return falling[::-1]
    rest.sort(key=lambda term: (without_sign(term) is not None, term.has(*_REACHING), _first_name(term)))
    if number and number[0] > 0:
        one_plus = number == [1] and len(rest) == 1 and (rest[0].has(sp.exp) or _divides_by_symbol(rest[0]))
        if without_sign(rest[0]) is not None or one_plus:
            return number + rest
    return rest + number


def quotients(expr: sp.Basic) -> list[Quotient]:
    """A product or a power, with no minus sign before it, as a row of fractions."""
    factors = sp.Mul.make_args(expr)
    # Beside a symbolic power it is a kernel, which reads best with all its exponents in view.
    bare = map(_unmarked, factors)
    is_kernel = any(isinstance(f, sp.exp | Indicator) or (f.is_Pow and not f.exp.is_Number) for f in bare)
    if expr.is_Mul and is_as_written(expr):
        return _quotients_in_order(factors, is_kernel)
    number = sp.S.One
    top: list[sp.Basic] = []
    bottom: list[sp.Basic] = []
    after: list[sp.Basic] = []
    for factor in sorted(factors, key=_factor_rank):
        if factor.is_Rational:
            number = factor
        elif (below := _reciprocal(factor, is_kernel)) is not None:
            bottom.append(below)
        else:
            stands_apart = isinstance(factor, (*_REACHING, Indicator)) or is_tall_exponential(factor)
            (after if stands_apart else top).append(factor)
    number = _gather_roots(number, top, bottom)
    for side, integer in ((top, number.p), (bottom, number.q)):
        if integer != 1:
            side.insert(0, sp.Integer(integer))
    return [(top, bottom), (after, [])] if bottom and after else [(top + after, bottom)]


def _quotients_in_order(factors: tuple[sp.Basic, ...], is_kernel: bool) -> list[Quotient]:
    row: list[Quotient] = [([], [])]
    for factor in factors:
        if (below := _reciprocal(factor, is_kernel)) is not None:
            row[-1][1].append(below)
        elif row[-1][1]:
            row.append(([factor], []))
        else:
            row[-1][0].append(factor)
    return row


def is_scaled_sum(top: list[sp.Basic], bottom: list[sp.Basic]) -> bool:
    """Whether it is a long sum over a mere number, which reads better as ½(...)."""
    is_long = len(top) == 1 and _unmarked(top[0]).is_Add and sum(1 for _ in sp.preorder_traversal(top[0])) > 24
    return is_long and len(bottom) == 1 and bottom[0].is_Integer


def is_tall_exponential(expr: sp.Basic) -> bool:
    """Whether it reads better as exp(...) than as a power of e."""
    if not isinstance(expr, sp.exp):
        return False
    inside = list(sp.preorder_traversal(expr.args[0]))
    divides = any((e.is_Pow and e.exp.is_negative) or (e.is_Rational and e.q > 1) for e in inside)
    return len(inside) > 24 or (divides and (len(inside) > 9 or any(e.is_Add for e in inside)))


def _gather_roots(number: sp.Rational, top: list[sp.Basic], bottom: list[sp.Basic]) -> sp.Rational:
    """Turn √2/(2√π √v) into 1/√(2πv), in place. Returns what is left of the number."""
    for side in (bottom, top):
        roots = [factor for factor in side if factor.is_Pow and factor.exp is sp.S.Half]
        under = [root.base for root in roots]
        if side is bottom and roots:
            for root in top:
                if root.is_Pow and root.exp is sp.S.Half and root.base.is_Integer and number.q % root.base == 0:
                    top.remove(root)
                    number *= root.base
                    under.insert(0, root.base)
        if len(under) > 1:
            side[side.index(roots[0])] = sp.Pow(sp.Mul._from_args(under), sp.S.Half, evaluate=False)
            side[:] = [factor for factor in side if factor not in roots]
    return number


def _reciprocal(factor: sp.Basic, is_kernel: bool) -> sp.Basic | None:
    if not (factor.is_Pow and factor.exp.is_Rational and factor.exp < 0):
        return None
    if factor.exp is sp.S.NegativeOne:
        return factor.base
    if is_kernel and factor.exp != -sp.S.Half:
        return None
    return sp.Pow(factor.base, -factor.exp, evaluate=False)


def _divides_by_symbol(term: sp.Basic) -> bool:
    return any(f.is_Pow and f.exp.is_negative and not f.is_number for f in sp.Mul.make_args(term))


def _is_unworked(expr: sp.Basic) -> bool:
    return bool(expr.is_Pow and expr.base.is_Number and expr.exp.is_Integer)


def _unmarked(expr: sp.Basic) -> sp.Basic:
    return _unmarked(expr.args[0]) if isinstance(expr, Marked) else expr


def _factor_rank(factor: sp.Basic) -> tuple[object, ...]:
    base = factor.base if factor.is_Pow else factor
    if factor.is_number and not isinstance(base, sp.Function):
        return (0, not base.is_Number)
    if isinstance(base, sp.binomial) or base.is_Number:
        return (1,)
    if isinstance(base, sp.Symbol | sp.Indexed):
        return (2, _name_rank(base)[1] not in _COEFFICIENTS, _name_rank(base))
    if base.is_Add:
        return (3, len(base.args), _first_name(base))
    kinds = (sp.exp, Term, sp.log, Indicator, _REACHING)
    return (next((5 + k for k, kind in enumerate(kinds) if isinstance(base, kind)), 4), _first_name(base))


def _first_name(expr: sp.Basic) -> tuple[object, ...]:
    """Terms such as E[X] keep their order, and the rest go by their first symbol: Greek, Latin, then indexed."""
    if expr.has(Term):
        return ((1000, ""),)
    return tuple(sorted(map(_name_rank, expr.atoms(sp.Symbol, sp.Indexed))))


def _name_rank(symbol: sp.Basic) -> tuple[int, str]:
    name = str(symbol.base) if isinstance(symbol, sp.Indexed) else symbol.name
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)  # so that x2 comes before x10
    return _GREEK_RANK.get(read_spelling(name).base, 100 + isinstance(symbol, sp.Indexed)), padded
