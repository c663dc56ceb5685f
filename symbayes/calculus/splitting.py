"""Ways to take apart a kernel that is not yet of one family, and to see that its integral is infinite."""

import math

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.linear import affine
from symbayes.algebra.roots import indicators, solved
from symbayes.algebra.statistics import Kernel, Statistic
from symbayes.algebra.support import Support
from symbayes.terms.building import substitute
from symbayes.terms.derived import Derived, Rule
from symbayes.terms.notation import ONE, ZERO, Indicator, is_infinite
from symbayes.terms.relations import relation
from symbayes.terms.symbols import depends

_MOST_KINKS = 12
_MOST_TERMS = 30


def cases(kernel: Kernel) -> Derived[list[tuple[sp.Expr, Support]]] | None:
    """The kernel on each side of a kink or a jump. The parts do not overlap."""
    x, support, shape = kernel.x, kernel.support, kernel.shape()
    kinks = [k for k in sp.ordered(shape.atoms(sp.Abs, sp.Max, sp.Min, sp.Piecewise, sp.sign)) if depends(k, x)]
    if len(kinks) > _MOST_KINKS or any(k.free_symbols - shape.free_symbols for k in kinks):
        return None
    if kinks:
        condition, inside, outside = _sides(kinks[0])
        verdict = kernel.known.holds(condition)
        sides = [(inside, condition), (outside, ~condition)]
        if verdict is not None:
            sides = [(inside if verdict else outside, True)]
        parts = [(substitute(shape, {kinks[0]: value}) * Indicator(test), support) for value, test in sides]
        return Derived(parts, Rule.ALGEBRA)
    for statistic in kernel.of_kind("factor"):
        if isinstance(statistic.at, Indicator) and (found := _simpler_indicators(statistic.at.args[0], kernel)):
            rest = kernel.shape(without=(statistic,))
            return found.giving([(rest * indicator, support) for indicator in found.value])
    return None


def _simpler_indicators(condition: Boolean, kernel: Kernel) -> Derived[list[sp.Expr]] | None:
    """Products of indicators that add up to that of a condition."""
    x, support = kernel.x, kernel.support
    if isinstance(condition, sp.Not) and not isinstance(opened := condition.to_nnf(False), sp.Not):
        return Derived([Indicator(opened)], Rule.ALGEBRA)
    if isinstance(condition, sp.Or):
        first, others = condition.args[0], sp.Or(*condition.args[1:])
        return Derived([Indicator(first), Indicator(~first) * Indicator(others)], Rule.ALGEBRA)
    if isinstance(condition, sp.Ne):
        return Derived([Indicator(relation(kind, *condition.args)) for kind in (sp.Lt, sp.Gt)], Rule.ALGEBRA)
    is_known = support.lo.is_number and support.hi.is_number
    if pieces := solved(condition, x, support if is_known else Support(discrete=support.discrete), kernel.outer):
        return pieces.giving([sp.Mul(*indicators(x, piece)) for piece in pieces.value])
    return _by_slope(condition, x, kernel.outer)


def _by_slope(condition: Boolean, x: sp.Expr, known: Assumptions) -> Derived[list[sp.Expr]] | None:
    """A linear inequality as three cases, for a slope whose sign is not known."""
    if not isinstance(condition, sp.Rel) or condition.rel_op == "==":
        return None
    if (line := affine(sp.expand_mul(condition.gts - condition.lts), x, known)) is None:
        return None
    (slope, intercept), (above, below) = line, (sp.Ge, sp.Le) if "=" in condition.rel_op else (sp.Gt, sp.Lt)
    tests = {sp.Gt: relation(above, x, -intercept / slope), sp.Lt: relation(below, x, -intercept / slope)}
    tests[sp.Eq] = relation(above, intercept, 0)
    parts = [Indicator(relation(kind, slope, 0)) * Indicator(test) for kind, test in tests.items()]
    return Derived(parts, Rule.ALGEBRA)


def _sides(kink: sp.Expr) -> tuple[Boolean, sp.Expr, sp.Expr]:
    """A condition, and what the expression is where it holds and where it does not."""
    first, *others = kink.args
    if isinstance(kink, sp.Abs):
        return relation(sp.Ge, first, 0), first, -first
    if isinstance(kink, sp.sign):
        return relation(sp.Gt, first, 0), ONE, -Indicator(relation(sp.Lt, first, 0))
    if isinstance(kink, sp.Piecewise):
        return first.cond, first.expr, sp.Piecewise(*others) if others else ZERO
    rest = kink.func(*others)
    return relation(sp.Ge if isinstance(kink, sp.Max) else sp.Le, first, rest), first, rest


def summands(kernel: Kernel) -> list[sp.Expr] | None:
    """The kernel as a sum of simpler ones, by multiplying out one small power of a sum."""
    x, lo, hi = kernel.x, kernel.support.lo, kernel.support.hi
    whole = {s: int(c) for s, c in kernel.statistics.items() if c.is_Integer and 0 < c < _MOST_TERMS}
    sizes = [c + 1 for s, c in whole.items() if s.kind == "line"]
    sizes += [len(s.at.args) ** min(c, 3) for s, c in whole.items() if s.kind != "line" and s.at.is_Add]
    messy = sum(s.kind == "line" and s.at.is_number and not s.at.is_Rational for s in whole) > 1
    inner = [c + 1 for s, c in whole.items() if s.kind == "line" and s.at in (lo, hi)]
    if messy or math.prod(sizes) > _MOST_TERMS * math.prod(inner) * (2 if kernel.shape().free_symbols <= {x} else 8):
        return None  # quadrature is quicker, and the exact form would be too long to read
    for statistic in whole:
        if statistic.kind in ("factor", "quadratic") and isinstance(base := statistic.base(x), sp.Add):
            return _expanded(kernel, statistic, base.args)
    lines = kernel.of_kind("line")
    for line in sorted((s for s in lines if s in whole), key=lambda s: (s.at in (lo, hi), whole[s])):
        end, others = lo if line.by == 1 else hi, [other.at for other in lines if other != line]
        origin = (end if line.at != end and not is_infinite(end) else others[0]) if others else ZERO
        if origin != line.at and (line.at in (lo, hi) or not others or end in others or all(s in whole for s in lines)):
            return _expanded(kernel, line, (line.by * (x - origin), line.by * (origin - line.at)))
        if others:
            return _expanded(kernel, line, (line.by * (x - others[0]), line.by * (others[0] - line.at)))
    return None


def _expanded(kernel: Kernel, statistic: Statistic, terms: tuple[sp.Expr, ...]) -> list[sp.Expr] | None:
    power = int(kernel.statistics[statistic])
    if sp.binomial(power + len(terms) - 1, power) > _MOST_TERMS * (4 if power == 1 else 1):
        return None
    rest = kernel.shape(without=(statistic,))
    if power == 1:
        return [term * rest for term in terms]
    orders = sp.multinomial_coefficients(len(terms), power)
    return [sp.Mul(ways, rest, *(t**k for t, k in zip(terms, each, strict=True))) for each, ways in orders.items()]


def diverges(kernel: Kernel) -> bool:
    """Whether the integral of a positive kernel can be seen to be infinite at an end of its range."""
    known, statistics, (lo, hi, discrete, _) = kernel.outer, kernel.statistics, kernel.support
    kinds = ("line", "quadratic", "power", "gamma") if discrete else ("line", "quadratic", "power")
    powers = {s.at: c for s, c in statistics.items() if s.kind == "power"}
    if any(s.kind not in kinds for s in statistics) or not all(power.is_Rational for power in powers):
        return False

    def diverges_at(end: sp.Expr, side: sp.Expr) -> bool:
        if is_infinite(end):
            return _grows_at_infinity(kernel, powers, -side, known)
        if not discrete and end == 0 and powers and min(powers) < 0:
            return known.positive(powers[min(powers)] * side ** min(powers))
        return not discrete and known.at_most(statistics.get(Statistic("line", end, side), ZERO), -ONE)

    return diverges_at(lo, ONE) or diverges_at(hi, -ONE)


def _grows_at_infinity(kernel: Kernel, powers: dict[sp.Expr, sp.Expr], side: sp.Expr, known: Assumptions) -> bool:
    gammas = [(s, kernel.statistics[s]) for s in kernel.of_kind("gamma")]
    if any(s.by != side for s, _ in gammas) or sum(c for _, c in gammas) != 0:
        return False
    if powers and max(powers) > 0:
        return known.positive(powers[max(powers)] * side ** max(powers))
    degrees = [c * {"line": 1, "quadratic": 2, "gamma": s.at}.get(s.kind, 0) for s, c in kernel.statistics.items()]
    return known.at_most(-ONE, sp.Add(*degrees))
