"""Distributions that are made from others or from a table."""

import functools
from collections.abc import Mapping
from typing import Any, Self

import sympy as sp
from sympy.logic.boolalg import Boolean
from sympy.printing.printer import Printer

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.roots import indicators
from symbayes.algebra.signs import NEGATIVE
from symbayes.algebra.simplify import ratio
from symbayes.algebra.special import complement
from symbayes.algebra.support import Support, listed
from symbayes.context.declaration import Case
from symbayes.errors import ReadError, UndecidedError
from symbayes.families.distribution import Distribution
from symbayes.families.formulas import Jeffreys
from symbayes.families.writing import beside, over
from symbayes.terms.building import substitute
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import Indicator, is_infinite
from symbayes.terms.relations import relation


def _weights_are_valid(weights: sp.Tuple) -> tuple[Boolean, ...]:
    return (*(relation(sp.Ge, weight, 0) for weight in weights), relation(sp.Eq, sp.expand_mul(sp.Add(*weights)), 1))


def _is_table(made: Distribution) -> bool:
    """Whether the parameters are lists of one length."""
    return all(isinstance(arg, sp.Tuple) and 0 < len(arg) == len(made.args[0]) for arg in made.args)


def _require_scalar(value: Any, name: str) -> None:
    if not isinstance(value, Distribution) or value.is_vector or isinstance(value, Jeffreys):
        raise ReadError(f"{name} needs a distribution of one number, such as Beta(2, 2), and has {value}")


class Discrete(Distribution):
    """`Discrete({value: probability, ...})`.

    >>> import symbayes as sb
    >>> sb.Discrete({1: 0.25, 3: 0.75}).mean
    5/2
    """

    keywords = ("values", "probabilities")
    discrete = is_explicit = True
    in_scipy = staticmethod(lambda stats, values, chances: stats.rv_discrete(values=(values, chances))())

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        if len(args) == 1 and isinstance(args[0], Mapping):
            args = (list(args[0]), list(args[0].values()))
        made = super().__new__(cls, *args, **keywords) if len(args) + len(keywords) == 2 else None
        if made is None or not _is_table(made):
            raise ReadError("write Discrete({value: probability, ...})")
        return made

    @property
    def table(self) -> list[tuple[sp.Expr, sp.Expr]]:
        return list(zip(*self.args, strict=True))

    @functools.cached_property
    def support(self) -> Support:
        return listed(list(dict.fromkeys(self.args[0])))

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        return _weights_are_valid(self.args[1])

    def written(self, x: sp.Expr) -> sp.Expr:
        if x in self.args[0]:
            return sp.Add(*(chance for value, chance in self.table if value == x))
        return sp.Add(*(chance * Indicator(relation(sp.Eq, x, value)) for value, chance in self.table))

    def integrated(self, function: sp.Expr, x: sp.Expr, known: Assumptions) -> Derived[sp.Expr]:
        terms = (substitute(function, {x: value}) * chance for value, chance in self.table if chance != 0)
        return derive(sp.Add(*terms), Rule.ENUMERATION, of=function)

    def _sympystr(self, printer: Printer) -> str:
        return "Discrete({" + ", ".join(f"{printer._print(v)}: {printer._print(p)}" for v, p in self.table) + "})"


class Truncated(Distribution):
    """`Truncated(distribution, lo, hi)`: a distribution, given that it lies between the two ends.

    >>> import symbayes as sb
    >>> sb.Truncated(sb.Beta(2, 1), 0, 0.5).mean
    1/3
    """

    keywords = ("distribution", "lo", "hi")

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        made = super().__new__(cls, *args, **keywords)
        _require_scalar(made.args[0], "Truncated")
        return made

    @property
    def name(self) -> str:
        return f"Truncated{self.args[0].name}"

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return bool(self.args[0].discrete)

    @property
    def proper(self) -> bool:  # type: ignore[override]
        return bool(self.args[0].proper or not self.kept.has(sp.oo))

    @property
    def parameters(self) -> dict[str, sp.Basic]:
        return {**self.args[0].parameters, "lo": self.args[1], "hi": self.args[2]}

    @functools.cached_property
    def support(self) -> Support:
        whole, lo, hi = self.args
        known = Assumptions(whole.constraints)
        if points := [p for p in whole.support.points if known.at_most(lo, p) and known.at_most(p, hi)]:
            return listed(points)
        return whole.support._replace(points=()).above(lo, known).below(hi, known)

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        return (*self.args[0].constraints, relation(sp.Le if self.discrete else sp.Lt, *self.support[:2]))

    @functools.cached_property
    def kept(self) -> sp.Expr:
        """The probability of the range before truncation."""
        x, known = sp.Dummy("x"), Assumptions(self.constraints)
        found = self.args[0].mass(self.support, known)
        return self.args[0].integrated(self._indicator(x), x, known).value if found is None else found

    def _indicator(self, x: sp.Expr) -> sp.Expr:
        return sp.Mul(*indicators(x, Support(*self.args[1:])))

    def shape(self, x: sp.Expr) -> sp.Expr:
        return self.args[0].shape(x)

    def written(self, x: sp.Expr) -> sp.Expr:
        return over(self.args[0].written(x), self.kept) if self.proper else self.shape(x)

    def below(self, x: sp.Expr) -> sp.Expr | None:
        return self.mass(self.support._replace(hi=x), Assumptions(self.constraints))

    def mass(self, part: Support, known: Assumptions) -> sp.Expr | None:
        found = self.args[0].mass(part, known)
        return None if found is None else found / self.kept

    def integrated(self, function: sp.Expr, x: sp.Expr, known: Assumptions) -> Derived[sp.Expr]:
        inside = self.args[0].integrated(function * self._indicator(x), x, known)
        return derive(ratio(inside.value, self.kept, known), Rule.DEFINITION, inside, of=function)


class Affine(Distribution):
    """The distribution of `loc + scale * X`. A discrete one has a scale of 1 or -1."""

    keywords = ("distribution", "loc", "scale")

    @property
    def name(self) -> str:
        return f"{'Shifted' if self.args[2] == 1 else 'Scaled'}{self.args[0].name}"

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return bool(self.args[0].discrete)

    @property
    def parameters(self) -> dict[str, sp.Basic]:
        return {**self.args[0].parameters, "shift": self.args[1], "factor": self.args[2]}

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        return (*self.args[0].constraints, relation(sp.Gt, self._size, 0))

    @property
    def _reversed(self) -> bool:
        return Assumptions().sign(self.args[2]) == NEGATIVE

    @property
    def _size(self) -> sp.Expr:
        return -self.args[2] if self._reversed else self.args[2]

    def _outer(self, z: sp.Expr | None) -> sp.Expr | None:
        if z is None:
            return None
        return (-z if self._reversed else z) if is_infinite(z) else self.args[1] + self.args[2] * z

    def _inner(self, x: sp.Expr) -> sp.Expr:
        return (x - self.args[1]) / self.args[2]

    @property
    def support(self) -> Support:
        ends = [self._outer(end) for end in self.args[0].support[:2]]
        lo, hi = reversed(ends) if self._reversed else ends
        return Support(lo, hi, self.discrete)

    def written(self, x: sp.Expr) -> sp.Expr:
        return beside(over(1, self._size), self.args[0].written(self._inner(x)))

    @property
    def has_moments(self) -> bool:
        return bool(self.args[0].has_moments)

    def find_mean(self, known: Case) -> sp.Expr | None:
        return self._outer(self.args[0].find_mean(known))

    def find_variance(self, known: Case) -> sp.Expr | None:
        inner = self.args[0].find_variance(known)
        return inner if inner is None or is_infinite(inner) else self.args[2] ** 2 * inner

    def find_mode(self, known: Case) -> sp.Expr | None:
        return self._outer(self.args[0].find_mode(known))

    def to_stats(self, name: str | sp.Symbol = "X") -> sp.Expr:
        return self.args[1] + self.args[2] * self.args[0].to_stats(name)

    def below(self, x: sp.Expr) -> sp.Expr | None:
        found = self.args[0].below(self._inner(x) - int(self._reversed and self.discrete))
        return complement(found) if self._reversed and found is not None else found

    def inverse(self, q: sp.Expr) -> sp.Expr | None:
        return self._outer(self.args[0].inverse(1 - q if self._reversed else q))


class Mixture(Distribution):
    """`Mixture([weight, ...], [distribution, ...])`. A discrete part beside a continuous one is a point mass.

    >>> import symbayes as sb
    >>> sb.Mixture([0.5, 0.5], [sb.Beta(1, 3), sb.Beta(1, 1)]).mean
    3/8
    """

    keywords = ("weights", "components")

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        made = super().__new__(cls, *args, **keywords)
        if not _is_table(made):
            raise ReadError("write Mixture([weight, ...], [distribution, ...]), with one weight for each")
        for part in made.args[1]:
            _require_scalar(part, "Mixture")
        return made

    @property
    def parts(self) -> list[tuple[sp.Expr, Distribution]]:  # type: ignore[override]
        return list(zip(*self.args, strict=True))

    @property
    def is_explicit(self) -> bool:
        return all(part.is_explicit for part in self.args[1])

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return all(part.discrete for part in self.args[1])

    @property
    def proper(self) -> bool:  # type: ignore[override]
        return all(part.proper for part in self.args[1])

    @functools.cached_property
    def support(self) -> Support:
        each, known = [part.support for part in self.args[1]], Assumptions(self.constraints)
        if all(support.points for support in each):
            return listed(list(dict.fromkeys(point for support in each for point in support.points)))
        if self.discrete and not all(known.whole(point) for support in each for point in support.points):
            raise UndecidedError("a mixture of counts and of values that are not whole numbers is not supported")
        lows, highs = zip(*(support[:2] for support in each), strict=True)
        return Support(functools.reduce(known.smaller, lows), functools.reduce(known.larger, highs), self.discrete)

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        return (*_weights_are_valid(self.args[0]), *(c for part in self.args[1] for c in part.constraints))

    def written(self, x: sp.Expr) -> sp.Expr:
        return sp.Add(*(beside(weight, self._on_own_range(part, x)) for weight, part in self.parts), evaluate=False)

    def _on_own_range(self, part: Distribution, x: sp.Expr) -> sp.Expr:
        own = part.support
        if part.discrete and not self.discrete:
            if (points := own.values(100)) is None:
                raise UndecidedError(f"a mixture of {part.name} and a continuous distribution is not supported")
            return sp.Add(*(part.density(point) * sp.DiracDelta(x - point, evaluate=False) for point in points))
        return beside(part.written(x), *indicators(x, own, self.support))

    def integrated(self, function: sp.Expr, x: sp.Expr, known: Assumptions) -> Derived[sp.Expr]:
        means = [(weight, part.expect(function, x, known)) for weight, part in self.parts if weight != 0]
        value = sp.Add(*(weight * mean.value for weight, mean in means))
        return derive(value, Rule.ITERATION, *(mean for _, mean in means), of=function)
