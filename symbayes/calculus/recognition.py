"""Name the distribution that a kernel is proportional to. No prior or likelihood is known here, only families."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.floats import MP
from symbayes.algebra.signs import NEGATIVE, POSITIVE
from symbayes.algebra.simplify import Power, exponential
from symbayes.algebra.statistics import Kernel, Statistic
from symbayes.algebra.support import Support
from symbayes.context.declaration import FAMILIES, Declaration
from symbayes.errors import UndecidedError
from symbayes.numerics.evaluate import evaluate
from symbayes.terms.building import substitute
from symbayes.terms.derived import Derived, Rule
from symbayes.terms.notation import ONE, ZERO, is_infinite
from symbayes.terms.relations import relation
from symbayes.terms.symbols import depends

_HIGHEST_FACTORED_DEGREE = 200


class Match(NamedTuple):
    """A member of a family, the kernel that is a multiple of its density, and further constant factors.

    The match needs the `conditions`. A `truncation` is a range narrower than the member's own. With a
    `frame` (origin, scale), the variable is origin + scale times the member's.
    """

    member: Declaration
    kernel: Kernel | None
    constants: tuple[Power, ...] = ()
    conditions: tuple[Boolean, ...] = ()
    truncation: tuple[sp.Expr, sp.Expr] | None = None
    frame: tuple[sp.Expr, sp.Expr] | None = None

    @property
    def recognition(self) -> Derived[Declaration]:
        return Derived(self.member, Rule.RECOGNITION, conditions=self.conditions)

    @property
    def powers(self) -> list[Power]:
        """The factors of the kernel's integral, leaving aside truncation."""
        if self.kernel is None:
            return list(self.constants)
        density = _decomposed(self.member, self.kernel)
        return [*self.constants, *self.kernel.constants, *((base, -exponent) for base, exponent in density.constants)]


def recognise(kernel: Kernel, prefer: type[Declaration] | None = None) -> Match | None:
    """The family of a single kernel, perhaps truncated, shifted or scaled. `prefer` is tried first."""
    # A lone power on a bounded range is proper with no condition.
    is_elementary = len(kernel.statistics) <= 1 and kernel.support.is_bounded
    fallback = None
    for match in _matches(kernel, prefer):
        if not match.conditions or not match.truncation:
            return match
        is_nearly_proper = (isinstance(c, sp.Gt) and kernel.outer.at_most(c.rhs, c.lhs) for c in match.conditions)
        if not is_elementary or all(is_nearly_proper):
            fallback = fallback or match
    return fallback


def _matches(kernel: Kernel, prefer: type[Declaration] | None) -> Iterator[Match]:
    yield from _fits(kernel, prefer)
    if factored := _factored(kernel):
        kernel = factored
        yield from _fits(kernel, prefer)
    if any(statistic.kind == "factor" for statistic in kernel.statistics):
        return
    x, (lo, hi) = kernel.x, kernel.support[:2]
    known = kernel.outer if kernel.support.discrete else kernel.outer.given(relation(sp.Lt, lo, hi))
    found = []
    for origin, scale in dict.fromkeys(_frames(kernel, known)):
        signs = known.sign(scale)
        if (origin, scale) == (0, 1) or signs not in (POSITIVE, NEGATIVE):
            continue
        z, flip = sp.Dummy("z"), ONE if signs == POSITIVE else -ONE
        ends = [end * flip if is_infinite(end) else (end - origin) / scale for end in (lo, hi)][::flip]
        moved = substitute(kernel.shape(), {x: origin + scale * z})
        inner = Kernel(moved, z, Support(ends[0], ends[1], kernel.support.discrete), known)
        for match in _fits(inner, prefer):
            found.append(match._replace(constants=(*kernel.constants, (scale * flip, ONE)), frame=(origin, scale)))
            if not match.truncation:
                yield found[-1]
    yield from found


def _frames(kernel: Kernel, known: Assumptions) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Origins and scales at which the kernel may take a standard form."""
    lo, hi = kernel.support[:2]
    lines = [] if kernel.support.discrete else kernel.of_kind("line")
    for line, other in itertools.permutations(lines, 2):
        yield line.at, (other.at - line.at) * (1 if other.by != line.by else -1)
    if len(lines) == 1:
        far = hi if lines[0].by == 1 else lo
        if not is_infinite(far):
            yield lines[0].at, far - lines[0].at
        yield lines[0].at, lines[0].by
    for gamma in kernel.of_kind("gamma"):
        if kernel.support.discrete and gamma.by == 1 and kernel.statistics[gamma] == -1 and known.whole(gamma.at):
            yield 1 - gamma.at, ONE
    if not lines:
        yield from ((end, side) for end, side in ((lo, ONE), (hi, -ONE)) if not is_infinite(end))


def _fits(kernel: Kernel, prefer: type[Declaration] | None) -> Iterator[Match]:
    """The families that fit on their whole support, then truncated ones."""
    known, support, narrower = kernel.outer, kernel.support, []
    ordinary = (family for family in FAMILIES if not family.special_case and family is not prefer)
    for family in (prefer, *ordinary) if prefer else ordinary:
        candidate = family.match(kernel) if family.discrete == support.discrete else None
        if candidate is None:
            continue
        whole = candidate.support
        exact = same(whole.lo, support.lo) and same(whole.hi, support.hi)
        if not exact and not (known.at_most(whole.lo, support.lo) and known.at_most(support.hi, whole.hi)):
            continue
        unproved = known.unproved(*candidate.constraints)
        if unproved is None or not all(map(_is_real, candidate.args)):
            continue
        match = Match(candidate, kernel, conditions=tuple(unproved))
        if not exact:
            narrower.append(match._replace(truncation=support[:2]))
        elif _is_confirmed(kernel, candidate):
            yield match
    yield from (match for match in narrower if _is_confirmed(kernel, match.member))


def _is_real(expr: sp.Basic) -> bool:
    if expr._args:
        return not (expr.is_Add or expr.is_Mul) or all(map(_is_real, expr._args))
    return not (is_infinite(expr) or expr is sp.zoo or expr is sp.nan or expr is sp.I)


def _decomposed(distribution: Declaration, like: Kernel) -> Kernel:
    return Kernel(distribution.written(like.x), like.x, like.support, like.outer)


@functools.cache
def _general(family: Any) -> tuple[Declaration, Kernel]:
    """A family with symbols for its parameters, and its density taken apart once for all."""
    member, x = family(*(sp.Dummy(word) for word in family.keywords)), sp.Dummy("x")
    return member, Kernel(member.written(x), x, member.support, Assumptions(member.constraints))


def _is_confirmed(kernel: Kernel, candidate: Declaration) -> bool:
    """Whether the kernel over the candidate's density is free of the variable."""
    member, general = _general(candidate.func)
    values = dict(zip(member.args, candidate.args, strict=True))
    if {statistic: c.xreplace(values) for statistic, c in general.statistics.items()} == kernel.statistics:
        return True
    left = dict(_decomposed(candidate, kernel).statistics)
    for statistic, coefficient in kernel.statistics.items():
        alike = (other for other in left if other.kind == statistic.kind and all(map(same, statistic[1:], other[1:])))
        twin = next(alike, None)
        if not same(coefficient, left.pop(twin) if twin else ZERO):
            return False
    return all(same(coefficient, ZERO) for coefficient in left.values())


def same(a: sp.Expr, b: sp.Expr) -> bool:
    """Whether two coefficients are equal, however each is arranged."""
    if a == b:
        return True
    if (a.is_Number and b.is_Number) or is_infinite(a) or is_infinite(b):
        return False
    difference = a - b
    if difference.is_number:
        try:
            return bool(abs(evaluate(difference)) <= MP.eps * 1e10 * abs(evaluate(a)))
        except UndecidedError:
            return False
    if difference.has(sp.log) and sp.cancel(sp.together(exponential(difference) - 1)) == 0:
        return True
    return bool(sp.expand(sp.numer(sp.together(difference.replace(sp.Abs, lambda arg: sp.sqrt(arg**2))))) == 0)


def _factored(kernel: Kernel) -> Kernel | None:
    """The kernel with its polynomials factored, if that changes it."""
    x = kernel.x
    changed: dict[Statistic, sp.Expr] = {}
    for statistic in kernel.of_kind("factor"):
        base = statistic.at
        powers = [power.exp for power in base.atoms(sp.Pow) if depends(power.base, x)]
        is_low = all(p.is_Integer and abs(p) <= _HIGHEST_FACTORED_DEGREE for p in powers)
        is_factorable = base.is_Add and is_low and len(base.free_symbols) <= 4 and base.is_rational_function(x)
        if is_factorable and not (factors := sp.factor(base)).as_coeff_Mul()[1].is_Add:
            changed[statistic] = factors
    if not changed:
        return None
    result = Kernel(kernel.shape(without=tuple(changed)), x, kernel.support, kernel.outer)
    result.constants += kernel.constants
    for statistic, factors in changed.items():
        result.multiply(factors, kernel.statistics[statistic])
    return result
