"""The range of a variable."""

from typing import NamedTuple

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.signs import NEGATIVE, POSITIVE
from symbayes.terms.notation import is_infinite
from symbayes.terms.relations import relation


class Support(NamedTuple):
    """An interval, the whole numbers in it if `discrete`, or only the `points` if there are any."""

    lo: sp.Expr = sp.S.NegativeInfinity
    hi: sp.Expr = sp.oo
    discrete: bool = False
    points: tuple[sp.Expr, ...] = ()

    def conditions(self, x: sp.Expr, closed: bool = False) -> tuple[Boolean, ...]:
        """What says that `x` is in the support. The ends of an interval are left out unless `closed`."""
        above, below = (sp.Ge, sp.Le) if closed or self.discrete else (sp.Gt, sp.Lt)
        found = [relation(kind, x, end) for kind, end in ((above, self.lo), (below, self.hi)) if not is_infinite(end)]
        if self.discrete and all(point.is_Integer for point in self.points):
            found.append(sp.Contains(x, sp.S.Integers))
        if self.points and self.hi - self.lo + 1 != sum(point.is_Integer for point in self.points):
            found.append(sp.Or(*(relation(sp.Eq, x, point) for point in self.points)))
        return tuple(found)

    def values(self, at_most: int) -> tuple[sp.Expr, ...] | None:
        """Every value, if there are few enough to list."""
        if self.points:
            return self.points
        if self.discrete and (size := self.hi - self.lo).is_Integer and size < at_most:
            return tuple(self.lo + k for k in range(size + 1))
        return None

    @property
    def is_bounded(self) -> bool:
        return not is_infinite(self.lo) and not is_infinite(self.hi)

    def is_empty(self, known: Assumptions) -> bool:
        signs = known.compare(self.hi, self.lo)
        return signs == NEGATIVE if self.discrete else not signs & POSITIVE

    def inside(self, x: sp.Expr, known: Assumptions) -> Assumptions:
        """What is known while `x` ranges over this."""
        if self.points and not all(point.is_Integer for point in self.points):
            return known.within(x, -sp.oo, sp.oo).given(*self.conditions(x))
        return known.within(x, self.lo, self.hi, self.discrete)

    def above(self, bound: sp.Expr, known: Assumptions, strict: bool = False) -> "Support":
        if self.discrete and not is_infinite(bound):
            bound = _floor(bound, known) + 1 if strict else -_floor(-bound, known)
        return self._replace(lo=known.larger(self.lo, bound))

    def below(self, bound: sp.Expr, known: Assumptions, strict: bool = False) -> "Support":
        if self.discrete and not is_infinite(bound):
            bound = -_floor(-bound, known) - 1 if strict else _floor(bound, known)
        return self._replace(hi=known.smaller(self.hi, bound))

    def middle(self) -> sp.Expr:
        if is_infinite(self.lo):
            return sp.S.Zero if is_infinite(self.hi) else self.hi - 1
        return self.lo + 1 if is_infinite(self.hi) else (self.lo + self.hi) / 2

    def __str__(self) -> str:
        if self.points:
            return "{" + ", ".join(map(str, self.points)) + "}"
        if self.discrete:
            return f"the whole numbers from {self.lo}" + (" up" if is_infinite(self.hi) else f" to {self.hi}")
        return f"({self.lo}, {self.hi})"


def listed(points: list[sp.Expr]) -> Support:
    """The support that holds just these points."""
    if all(point.is_number for point in points):
        points = sorted(points)
        return Support(points[0], points[-1], True, tuple(points))
    return Support(sp.Min(*points), sp.Max(*points), True, tuple(points))


def _floor(value: sp.Expr, known: Assumptions) -> sp.Expr:
    return value if known.whole(value) else sp.floor(value)
