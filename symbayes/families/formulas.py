"""Distributions that are given by a formula, which need not be normalised or even proper."""

import functools
from typing import Any, Self

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.simplify import ratio
from symbayes.algebra.support import Support
from symbayes.calculus.integration import total
from symbayes.errors import UndecidedError
from symbayes.families.distribution import Distribution
from symbayes.families.writing import over
from symbayes.numerics.integrals import is_finite
from symbayes.terms.building import substitute
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import ONE, is_infinite
from symbayes.terms.relations import relation


class Density(Distribution):
    """`Density(expression, variable, lo, hi)`: any formula, which is normalised if its integral is finite.

    >>> import symbayes as sb
    >>> from sympy import symbols
    >>> x = symbols("x")
    >>> sb.Density(1 + x, x, 0, 1).mean
    5/9
    """

    keywords = ("kernel", "variable", "lo", "hi")
    family = None

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return set(self.args[0].free_symbols - {self.args[1]} | self.args[2].free_symbols | self.args[3].free_symbols)

    @property
    def bound_symbols(self) -> list[sp.Basic]:
        return [self.args[1]]

    @property
    def support(self) -> Support:
        return Support(self.args[2], self.args[3], self.discrete)

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        return (relation(sp.Le if self.discrete else sp.Lt, *self.args[2:]),)

    @functools.cached_property
    def proper(self) -> bool:  # type: ignore[override]
        return is_finite(self.area)

    @property
    def area(self) -> sp.Expr:
        return self.normaliser.value

    @functools.cached_property
    def normaliser(self) -> Derived[sp.Expr]:
        """The integral of the formula."""
        return total(self.args[0], self.args[1], self.support, Assumptions(self.constraints))

    def shape(self, x: sp.Expr) -> sp.Expr:
        return self.args[0] if x == self.args[1] else substitute(self.args[0], {self.args[1]: x})

    def written(self, x: sp.Expr) -> sp.Expr:
        return over(self.shape(x), self.area) if self.proper else self.shape(x)

    def integrated(self, function: sp.Expr, x: sp.Expr, known: Assumptions) -> Derived[sp.Expr]:
        whole, weighted = (total(weight * self.shape(x), x, self.support, known) for weight in (ONE, function))
        return derive(ratio(weighted.value, whole.value, known), Rule.DEFINITION, whole, weighted, of=function)


class Mass(Density):
    """A `Density` on the whole numbers from `lo` to `hi`."""

    discrete = True


class Flat(Distribution):
    """`Flat(lo, hi)`: uniform, and improper if an end is infinite.

    >>> import symbayes as sb
    >>> from sympy import oo
    >>> sb.Flat(0, oo).proper, sb.Flat(0, 2).mean
    (False, 1)
    """

    keywords = ("lo", "hi")

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        return super().__new__(cls, *(args if args or keywords else (-sp.oo, sp.oo)), **keywords)

    @property
    def proper(self) -> bool:  # type: ignore[override]
        return not any(map(is_infinite, self.args))

    @property
    def support(self) -> Support:
        return Support(*self.args)

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        return (relation(sp.Lt, *self.args),)

    def written(self, x: sp.Expr) -> sp.Expr:
        return over(1, self.args[1] - self.args[0]) if self.proper else ONE


class Jeffreys(Distribution):
    """`Jeffreys()` stands for the prior that follows from the likelihood's Fisher information.

    >>> import symbayes as sb
    >>> sb.posterior("p ~ Jeffreys()", "x ~ Binomial(4, p)", {"x": 1}).distribution
    Beta(3/2, 7/2)
    """

    def written(self, x: sp.Expr) -> sp.Expr:
        raise UndecidedError("Jeffreys' prior has no density until a likelihood is stated")


class Likelihood(Distribution):
    """A likelihood given as a bare expression: the density of data that are not named."""

    keywords = ("expression",)
    is_explicit = True
    family = None

    def written(self, x: sp.Expr) -> sp.Expr:
        return self.args[0]
