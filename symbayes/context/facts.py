"""The kinds of thing that can be known, and where each piece of knowledge came from."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, TypeAlias

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.context.declaration import Declaration
from symbayes.terms.names import Name, Scope
from symbayes.terms.probability import Independent


@dataclass(frozen=True)
class Law:
    """`variable ~ distribution`, given the variables that the distribution's parameters mention.

    The variable is a Symbol, an IndexedBase (a vector such as a Dirichlet's), or `y[i]` with a `count`: that many
    components, numbered from 1, independent given their parents.
    """

    variable: sp.Basic
    distribution: Declaration
    count: sp.Expr | None = None

    @property
    def name(self) -> sp.Basic:
        """The variable as a whole: `y` for `y[i]`."""
        return self.variable.base if self.count is not None else self.variable


@dataclass(frozen=True)
class Conclusion:
    """`variable | given ~ distribution` where that is a conclusion, such as a posterior, and not part of the model."""

    law: Law
    given: frozenset[sp.Basic]


@dataclass(frozen=True)
class Value:
    """A symbol's value or definition, a vector's components, or the value of a statistic or of a term.

    The value of a random variable is its observed value: it applies where the variable is given or stands free, and
    not where it is averaged over.
    """

    subject: sp.Basic
    value: sp.Basic


@dataclass(frozen=True)
class Identical:
    """The components of a vector share one distribution."""

    vector: sp.Basic


# A Boolean is a range, or `Contains(k, Integers)`. A Name declares a random variable that has no law.
Content: TypeAlias = Law | Conclusion | Value | Identical | Independent | Name | Boolean


class Origin(StrEnum):
    GIVEN = "given"  # by a problem, or by the caller of a proof
    FORMULA = "formula"
    WORDS = "words"
    DERIVED = "derived"
    SUPPOSED = "supposed"  # to see whether a step would then hold


class Source(NamedTuple):
    origin: Origin = Origin.GIVEN
    line: int | None = None


GIVEN, DERIVED, SUPPOSED = Source(), Source(Origin.DERIVED), Source(Origin.SUPPOSED)


class Fact(NamedTuple):
    content: Content
    source: Source = GIVEN
    scope: Scope = Scope.DOCUMENT

    @property
    def topic(self) -> object:
        """What it is about. Two facts with one topic are rivals."""
        match self.content:
            case Law(name=name):
                return Law, name
            case Conclusion(law, given):
                return Conclusion, law.name, given
            case Value(subject):
                return Value, subject
            case Name(symbol):
                return Name, symbol
        return self.content
