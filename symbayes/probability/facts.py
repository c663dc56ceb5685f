"""What is known at a step: the model, the data and definitions, the ranges and the independences."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.probability.terms import Independent

if TYPE_CHECKING:
    from symbayes.families import Distribution


@dataclass(frozen=True)
class Law:
    """`variable ~ distribution`, given the variables that the distribution's parameters mention.

    The variable is a Symbol, an IndexedBase (a vector such as a Dirichlet's), or `y[i]` with a `count`: that many
    components, numbered from 1, independent given their parents.
    """

    variable: sp.Basic
    distribution: "Distribution"
    count: sp.Expr | None = None

    @property
    def name(self) -> sp.Basic:
        """The variable as a whole: `y` for `y[i]`."""
        return self.variable.base if self.count is not None else self.variable


@dataclass(frozen=True)
class ConditionalLaw:
    """`variable | given ~ distribution` where that is a conclusion, such as a posterior, and not part of the model."""

    law: Law
    given: frozenset[sp.Basic]


@dataclass(frozen=True)
class Facts:
    """All that a step may rely on. Every symbol is real.

    The laws form a directed graphical model, and so imply its independences. `values` maps a symbol to its value or
    definition, an IndexedBase to a Tuple of its components, a statistic such as `Sum(y[i], (i, 1, n))` or
    `Largest(y[i], (i, 1, n))` to its value, and a term such as P(A | B) to its stated value. The value of a random
    variable is its observed value: it applies where the variable is given or stands free, not where it is averaged.
    `random` lists the random variables that have no law. `conditions` are ranges, and `Contains(k, Integers)`.
    `identical` lists the vectors whose components share one distribution. `conclusions` give values to the terms that
    the laws do not determine. `customary` says that the facts are a document's, whose writer need not say that a
    standard deviation is positive, that n is a count, or that a variable which is only ever 0 or 1 has no other value.
    """

    laws: tuple[Law, ...] = ()
    values: Mapping[sp.Basic, sp.Basic] = field(default_factory=dict)
    conditions: tuple[Boolean, ...] = ()
    random: frozenset[sp.Basic] = frozenset()
    independences: tuple[Independent, ...] = ()
    identical: frozenset[sp.Basic] = frozenset()
    conclusions: tuple[ConditionalLaw, ...] = ()
    customary: bool = False

    def __hash__(self) -> int:
        return hash((self.laws, tuple(self.values.items()), self.conditions, self.random, self.conclusions))

    @property
    def variables(self) -> frozenset[sp.Basic]:
        """Every random variable, with or without a law."""
        return self.random | {law.name for law in self.laws}
