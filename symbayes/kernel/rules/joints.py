"""The product and sum rules: every probability as a ratio of joint ones, factored by what is independent."""

from collections.abc import Iterable
from itertools import combinations, product

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.context.context import Context
from symbayes.kernel.rules.independence import Dependence
from symbayes.terms.probability import Probability, Term
from symbayes.terms.symbols import is_variable, name_of

_MOST_PARTS = 7
INDEX, OTHER_INDEX = sp.Dummy("i"), sp.Dummy("j")


def in_order(parts: Iterable[sp.Basic]) -> list[sp.Basic]:
    return sorted(set(parts), key=sp.default_sort_key)


class Joints(Dependence):
    def __init__(self, facts: Context, expr: sp.Basic) -> None:
        super().__init__(facts, expr)
        self.used: dict[str, None] = {}
        self._held = {event.lhs for term in expr.atoms(Term) for event in term.given if isinstance(event, sp.Eq)}

    def use(self, rule: str) -> None:
        self.used[rule] = None

    def parts(self, parts: Iterable[sp.Basic]) -> list[sp.Basic]:
        """Parts in one spelling and order, without components whose whole vector is there."""
        flat = {self._spelling(piece) for part in parts for piece in _conjuncts(part) if piece is not sp.true}
        return in_order(p for p in flat if not (isinstance(p, sp.Indexed) and self.covers(flat - {p}, [p])))

    def _spelling(self, part: sp.Basic) -> sp.Basic:
        if pair := self.pinned(part):
            return sp.Eq(*pair, evaluate=False)
        if not part.is_Relational:
            return part
        if not self.variables(part.lhs):
            part = part.reversed
        elif self.variables(part.rhs):
            part = part.canonical
        law = self.laws.get(name_of(part.lhs))
        has_density = law and not law.distribution.has_point_mass and part.lhs not in self._held
        if has_density and not self.variables(part.rhs):
            return part.strict if isinstance(part, sp.Ge) else part.weak if isinstance(part, sp.Lt) else part
        return part

    def probability(self, parts: Iterable[sp.Basic], given: Iterable[sp.Basic]) -> sp.Expr:
        given = list(given)
        if given:
            self.use("the product rule")
        return self.joint([*parts, *given]) / self.joint(given)

    def joint(self, parts: Iterable[sp.Basic]) -> sp.Expr:
        parts = self.parts(parts)
        if not parts or sp.false in parts:
            return sp.S.Zero if parts else sp.S.One
        for part in parts:
            rest = [other for other in parts if other != part]
            if isinstance(part, sp.Or):
                self.use("the sum rule")
                first, others = part.args[0], sp.Or(*part.args[1:])
                return self.joint([*rest, first]) + self.joint([*rest, others]) - self.joint([*rest, first, others])
            law = self.laws.get(name_of(part.lhs)) if isinstance(part, sp.Ne) else None
            if law and not law.distribution.discrete:
                continue  # its opposite would be read as a density
            if isinstance(part, sp.Not | sp.Ne | sp.Gt | sp.Ge):
                self.use("the sum rule")
                return self.joint(rest) - self.joint([*rest, sp.Not(part)])
        return self._factored(parts) or self._over_components(parts) or Probability(parts)

    def _factored(self, parts: list[sp.Basic]) -> sp.Expr | None:
        """p(a, b, c) = p(a, c) p(b, c) / p(c) where a and b are independent given c."""
        if len(parts) > _MOST_PARTS or not (self.laws or self.facts.independences):
            return None
        for size in range(len(parts) - 1):
            for given in combinations(parts, size):
                first, *rest = (part for part in parts if part not in given)
                for sides in product((True, False), repeat=len(rest)):
                    left = [first, *(part for part, side in zip(rest, sides, strict=True) if side)]
                    right = [part for part in rest if part not in left]
                    if self.variables(*left) and self.variables(*right) and self.independent(left, right, given):
                        self.use("conditional independence" if given else "independence")
                        return self.joint([*left, *given]) * self.joint([*right, *given]) / self.joint(given)
        return None

    def _over_components(self, parts: list[sp.Basic]) -> sp.Expr | None:
        """p(y, c) = p(c) times the product of p(y_i | c) where the components are independent given c."""
        vectors = [part for part in parts if part in self.laws and self.laws[part].count is not None]
        for vector in vectors:
            rest = [part for part in parts if part != vector]
            known, parents = self.variables(*rest), self.parents(vector[INDEX])
            exact = all(is_variable(part) or self.pinned(part) for part in rest)
            one, another = frozenset([vector[INDEX]]), frozenset([vector[OTHER_INDEX]])
            if not (exact and self.implied(one, another, known, distinct=(INDEX, OTHER_INDEX))):
                continue
            by_parents = self.covers(rest, parents) and self.separated(one, known, parents)
            if by_parents or not any(self.laws[part].count is not None for part in known if part in self.laws):
                self.use("conditional independence" if rest else "independence")
                each = self.probability(one, parents if by_parents else rest)
                return self.joint(rest) * self.product(each, sp.S.One, self.laws[vector].count)
        return None

    def product(self, body: sp.Expr, low: sp.Expr, high: sp.Expr) -> sp.Expr:
        """The product over INDEX, a factor at a time, so that equal factors cancel."""
        count = (high - low).xreplace(dict(self.facts.values)) + 1
        found, limits = sp.S.One, (INDEX, low, low + count - 1)
        for factor in sp.Mul.make_args(body):
            base, power = factor.as_base_exp()
            if not factor.has(INDEX):
                found *= factor**count
            else:
                found *= sp.Product(base, limits) ** power if power.is_Integer else sp.Product(factor, limits)
        return found

    def range_events(self, variable: sp.Basic, ends: tuple[sp.Expr, ...], discrete: bool) -> list[sp.Basic] | None:
        """The events that a sum or an integral is over: none for an end that takes in the whole support."""
        law = self.laws.get(name_of(variable))
        if law and law.distribution.support.discrete != discrete:
            return None
        if not ends:
            return []
        is_whole = not law or all(point.is_Integer for point in law.distribution.support.points)
        has_fraction = discrete and any(end.is_Rational and not end.is_Integer for end in ends)
        if has_fraction or (not is_whole and ends != (-sp.oo, sp.oo)):
            return None
        if len(ends) != 2 or self.variables(*ends) or Assumptions(self.facts.conditions).positive(ends[0] - ends[1]):
            return None
        ranges = () if law else self.parts(self.facts.conditions)  # a law's own support is all that counts
        stated = [c.canonical.weak for c in ranges if isinstance(c, sp.Le | sp.Lt | sp.Ge | sp.Gt)]
        support = (law.distribution.support.lo, law.distribution.support.hi) if law else (-sp.oo, sp.oo)
        events = (sp.Ge(variable, ends[0], evaluate=False), sp.Le(variable, ends[1], evaluate=False))
        sides = zip(ends, support, (-1, 1), strict=True)
        is_wide = [
            end in (edge, side * sp.oo) or (side * (end - edge)).is_extended_positive for end, edge, side in sides
        ]
        return [
            event for event, wide in zip(events, is_wide, strict=True) if not wide and event.canonical not in stated
        ]


def _conjuncts(part: sp.Basic) -> tuple[sp.Basic, ...]:
    return part.args if isinstance(part, sp.And) else (part,)
