"""The roots of an expression, and the part of a range in which a condition holds."""

import functools
from collections.abc import Iterable
from itertools import pairwise

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.linear import affine, linear_form
from symbayes.algebra.signs import NEGATIVE, POSITIVE, ZERO
from symbayes.algebra.support import Support
from symbayes.terms.building import substitute
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import ONE, Indicator
from symbayes.terms.relations import relation
from symbayes.terms.symbols import depends

_HIGHEST_DEGREE = 12
_LINE = Support()
Roots = Derived[list[sp.Expr]] | None


def where(condition: Boolean, x: sp.Expr, support: Support, known: Assumptions) -> list[Support] | None:
    """The separate ranges in which a condition holds, in order, or None if they cannot be found for certain."""
    found = solved(condition, x, support, known)
    return None if found is None or found.conditions else found.value


def solved(condition: Boolean, x: sp.Expr, support: Support, known: Assumptions) -> Derived[list[Support]] | None:
    """The same ranges, where they may depend on conditions such as the sign of a discriminant."""
    verdict = False if support.is_empty(known) else support.inside(x, known).holds(condition)
    if verdict is not None:
        return Derived([support] if verdict else [], Rule.GIVEN)
    if isinstance(condition, sp.And):
        found = Derived([support], Rule.GIVEN)
        for part in condition.args:
            each = [ranges for piece in found.value if (ranges := solved(part, x, piece, known))]
            if len(each) < len(found.value):
                return None
            found = derive([piece for ranges in each for piece in ranges.value], Rule.ROOTS, found, *each)
        return found
    if not isinstance(condition, sp.Rel) or condition.rel_op in ("==", "!=") or not depends(condition, x):
        return None
    excess, inside = condition.gts - condition.lts, support.inside(x, known)
    if isinstance(excess, sp.Add) and not affine(excess, x, inside):
        excess = sp.together(excess)
    signs = [(factor, inside.sign(factor)) for factor in sp.Mul.make_args(excess)]
    excess = sp.Mul(*(-1 if sign == NEGATIVE else factor for factor, sign in signs if sign != POSITIVE))
    crossings = roots(excess, x, inside)
    if crossings is None:
        return None
    pieces = _where_positive(excess, x, support, crossings.value, known, strict="=" not in condition.rel_op)
    return None if pieces is None else crossings.giving(pieces)


def _where_positive(
    excess: sp.Expr, x: sp.Expr, support: Support, crossings: list[sp.Expr], known: Assumptions, strict: bool
) -> list[Support] | None:
    """The stretches between the roots in which the excess is positive: by its slope, or by a test in each middle."""
    crossings = [r for r in crossings if NEGATIVE not in (known.compare(r, support.lo), known.compare(support.hi, r))]
    inside = support.inside(x, known)
    line = affine(excess, x, inside)
    slope = inside.sign(line[0] if line else excess.diff(x)) if len(crossings) == 1 else 0
    if slope in (POSITIVE, NEGATIVE) and (line or is_continuous(excess, inside)):
        piece = (support.above if slope == POSITIVE else support.below)(crossings[0], known, strict)
        return [] if piece.is_empty(known) else [piece]
    cuts = ascending(crossings, known)
    if not all(known.at_most(a, b) for a, b in pairwise(cuts)):
        return None
    pieces: list[Support] = []
    for lo, hi in pairwise([-sp.oo, *cuts, sp.oo]):
        piece = support.above(lo, known, strict).below(hi, known, strict)
        overlap = Support(known.larger(lo, support.lo), known.smaller(hi, support.hi))
        if piece.is_empty(known):
            continue
        probe = overlap if overlap.lo.is_number and overlap.hi.is_number else Support(lo, hi)
        height = substitute(excess, {x: probe.middle()})
        sign = known.sign(sp.expand(height) if height.free_symbols and sp.count_ops(height) < 40 else height)
        if sign not in (POSITIVE, NEGATIVE, ZERO):
            return None
        if sign == POSITIVE or (sign == ZERO and not strict):
            joins = pieces and pieces[-1].hi == piece.lo and not (strict and substitute(excess, {x: lo}) == 0)
            pieces.append(piece._replace(lo=pieces.pop().lo) if joins else piece)
        elif support.discrete and not strict and known.whole(lo) and (not pieces or pieces[-1].hi != lo):
            return None  # a whole number at which the excess may only touch zero
    return pieces


def ascending(points: Iterable[sp.Expr], known: Assumptions) -> list[sp.Expr]:
    return sorted(points, key=functools.cmp_to_key(lambda a, b: -1 if known.at_most(a, b) else 1))


def indicators(x: sp.Expr, part: Support, whole: Support = _LINE) -> list[sp.Expr]:
    """That `x` lies within each end of `part` that is not an end of the `whole`."""
    ends = zip((sp.Ge, sp.Le), part[:2], whole[:2], strict=True)
    return [Indicator(relation(kind, x, end)) for kind, end, outer in ends if end != outer]


def roots_and_logs(expr: sp.Basic) -> list[sp.Expr]:
    """The parts that are real only where their first argument is not negative."""
    return list(sp.ordered(part for part in expr.atoms(sp.Pow, sp.log) if not (part.is_Pow and part.exp.is_Integer)))


def is_continuous(expr: sp.Expr, known: Assumptions) -> bool:
    return all(not known.sign(power.base) & ZERO for power in expr.atoms(sp.Pow) if not known.positive(power.exp))


def roots(expr: sp.Expr, x: sp.Expr, known: Assumptions) -> Roots:
    """Every real point at which the expression is zero or has a pole, perhaps with others; None if not found."""
    if not depends(expr, x) or isinstance(expr, sp.exp):
        return Derived([], Rule.ROOTS)
    if expr == x:
        return Derived([sp.S.Zero], Rule.ROOTS)
    if expr.is_Mul:
        return _union([roots(factor, x, known) for factor in expr.args])
    if expr.is_Pow or isinstance(expr, sp.Abs):
        return roots(expr.args[0], x, known)
    form = linear_form(expr, x, known)
    constant = form.pop(ONE, sp.S.Zero)
    if len(form) == 1:
        ((function, coefficient),) = form.items()
        if (found := _preimages(function, -constant / coefficient, x, known)) is not None:
            return found
    if expr.is_polynomial(x):
        return _polynomial_roots(expr, x, known)
    if form and all(isinstance(function, sp.log) for function in form):
        unit = next(iter(form.values()))
        if all((coefficient / unit).is_Integer for coefficient in form.values()):
            product = sp.Mul(*(function.args[0] ** (c / unit) for function, c in form.items()))
            return roots(product - sp.exp(-constant / unit), x, known)
    joined = sp.together(expr)
    if joined.is_Add or not expr.is_Add or joined.as_coeff_Mul()[1].is_Add:
        return None
    factors = [factor for factor in sp.Mul.make_args(joined) if depends(factor, x)]
    if len(factors) == 1 and factors[0].is_Add:
        return None
    return _union([roots(sp.expand_mul(f) if f.is_Add else f, x, known) for f in factors])


def _preimages(function: sp.Expr, value: sp.Expr, x: sp.Expr, known: Assumptions) -> Roots:
    if function == x:
        return Derived([value], Rule.ROOTS)
    base, exponent = function.as_base_exp()
    if isinstance(function, sp.log):
        return roots(function.args[0] - sp.exp(value), x, known)
    if not isinstance(function, sp.Abs | sp.Pow | sp.exp):
        return None
    odd = exponent.is_Integer and exponent.p % 2 and exponent != 1
    needed = [] if odd else known.unproved(relation(sp.Gt, value, 0))
    if value == 0 or needed is None:
        return roots(function, x, known)
    if isinstance(function, sp.Abs):
        return _union([roots(function.args[0] - sign * value, x, known) for sign in (-1, 1)], needed)
    if not depends(base, x):
        return _union([roots(exponent - sp.log(value) / sp.log(base), x, known)], needed)
    if depends(exponent, x):
        return None
    if exponent == -1:
        targets = [1 / value]
    elif odd and not known.positive(value):
        targets = [sp.sign(value) * abs(value) ** (1 / exponent)]
    else:
        targets = [sign * value ** (1 / exponent) for sign in ((-1, 1) if exponent.is_even else (1,))]
    poles = [] if known.positive(exponent) or known.positive(base) else [sp.S.Zero]
    return _union([roots(base - target, x, known) for target in targets + poles], needed)


def _polynomial_roots(expr: sp.Expr, x: sp.Expr, known: Assumptions) -> Roots:
    degrees = [power.exp for power in expr.atoms(sp.Pow) if depends(power.base, x)]
    if not all(degree.is_Integer and degree <= _HIGHEST_DEGREE for degree in degrees):
        return None
    found: list[sp.Expr] = []
    needed: list[Boolean] = []
    for factor, _ in sp.Poly(expr, x).factor_list()[1]:
        coefficients = factor.all_coeffs()
        if factor.degree() == 1:
            found.append(-coefficients[1] / coefficients[0])
        elif factor.degree() == 2:
            a, b, c = coefficients
            if (unproved := known.unproved(relation(sp.Ge, b**2 - 4 * a * c, 0))) is not None:
                needed += unproved
                found += [(-b + sign * sp.sqrt(b**2 - 4 * a * c)) / (2 * a) for sign in (-1, 1)]
        else:
            return None
    return derive(found, Rule.ROOTS, provided=needed)


def _union(parts: list[Roots], provided: Iterable[Boolean] = ()) -> Roots:
    found = [part for part in parts if part is not None]
    if len(found) < len(parts):
        return None
    every = dict.fromkeys(root for part in found for root in part.value)
    return derive(list(every), Rule.ROOTS, *found, provided=provided)


def candidates(expr: sp.Expr, x: sp.Expr, known: Assumptions) -> list[sp.Expr]:
    """The roots that can be found, some of which may not be real."""
    found = roots(expr, x, known)
    return found.value if found else []
