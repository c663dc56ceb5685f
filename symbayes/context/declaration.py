"""What a distribution declares of itself. These are the kernel's axioms, and the tests hold each to quadrature."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.special import complement
from symbayes.algebra.support import Support
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import ONE, is_infinite
from symbayes.terms.relations import relation

FAMILIES: list[Any] = []  # the classes, in the order in which recognition tries them


class Case:
    """The one case of a formula that is worked out: the first whose conditions are not known to be false."""

    def __init__(self, known: Assumptions) -> None:
        self.known = known
        self.conditions: list[Boolean] = []

    def assumes(self, *conditions: Boolean) -> bool:
        """Whether the conditions may all hold. If so, the formula is provided that they do."""
        unproved = self.known.unproved(*conditions)
        self.conditions += unproved or ()
        return unproved is not None

    def exceeds(self, expr: sp.Expr, bound: sp.Expr | int) -> bool:
        return self.assumes(relation(sp.Gt, expr, bound))


class Declaration(sp.Basic):
    """The part of a `Distribution` that needs no solver."""

    keywords: ClassVar[tuple[str, ...]] = ()
    positive: ClassVar[tuple[str, ...]] = ()  # the parameters that must be above 0,
    chances: ClassVar[tuple[str, ...]] = ()  # from 0 to 1,
    counts: ClassVar[tuple[str, ...]] = ()  # or whole numbers from 0
    vectors: ClassVar[tuple[str, ...]] = ()
    is_vector: ClassVar[bool] = False
    discrete: ClassVar[bool] = False

    proper = True
    spelled: Mapping[str, sp.Expr] = {}  # the alternative keywords that this one was made with

    size: sp.Expr  # of a vector, and what its components add up to
    total: sp.Expr
    parts: Sequence[tuple[sp.Expr, "Declaration"]] = ()  # those of a mixture, with their weights

    def written(self, x: sp.Expr) -> sp.Expr:
        """The density or mass function on the support, unevaluated and in a textbook's order."""
        raise NotImplementedError

    @property
    def support(self) -> Support:
        return Support()

    def find_mean(self, known: Case) -> sp.Expr | None:
        """The mean, if it has a closed form. The variance and the mode are declared likewise."""
        return None

    def find_variance(self, known: Case) -> sp.Expr | None:
        return None

    def find_mode(self, known: Case) -> sp.Expr | None:
        return None

    def below(self, x: sp.Expr) -> sp.Expr | None:
        """P(X <= x) for x in the support, if it has a closed form."""
        return None

    def inverse(self, q: sp.Expr) -> sp.Expr | None:
        """The quantile, if it has a closed form."""
        return None

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def parameters(self) -> dict[str, sp.Basic]:
        return dict(zip(self.keywords, self.args, strict=True))

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        """What the parameters must satisfy."""
        given = self.parameters
        found = [relation(sp.Gt, given[word], 0) for word in self.positive]
        found += [relation(sp.Ge, given[word], 0) for word in self.chances + self.counts]
        found += [relation(sp.Le, given[word], 1) for word in self.chances]
        found += [sp.Contains(given[word], sp.S.Integers) for word in self.counts]
        return (*found, *(relation(sp.Gt, value, 0) for value in self.spelled.values()))

    def shape(self, x: sp.Expr) -> sp.Expr:
        """The density without any constant that is costly to find."""
        return self.written(x)

    @property
    def is_explicit(self) -> bool:
        """Whether `written` is a proper density that was declared whole, with no constant left to the solver."""
        return type(self) in FAMILIES

    @property
    def has_moments(self) -> bool:
        """Whether the mean and the variance are declared, and need no integral."""
        return type(self).find_variance is not Declaration.find_variance

    @property
    def has_point_mass(self) -> bool:
        return bool(self.discrete) or any(part.discrete for inner in self.atoms(Declaration) for _, part in inner.parts)

    @property
    def has_mode(self) -> bool:
        return type(self).find_mode is not Declaration.find_mode

    def declared(self, formula: Callable[[Case], sp.Expr | None], known: Assumptions) -> Derived[sp.Expr] | None:
        """One of the `find_` formulas, with the conditions that it needs."""
        case = Case(known)
        value = formula(case)
        return None if value is None else derive(value, Rule.DECLARED, provided=case.conditions, of=self)

    def moment(self, order: int, known: Assumptions) -> Derived[sp.Expr] | None:
        """The mean or the mean square, if it is declared. It may be infinite."""
        mean = self.declared(self.find_mean, known)
        if order == 1 or mean is None:
            return mean
        variance = self.declared(self.find_variance, known)
        if variance is None:
            return None
        is_finite = variance.value is not sp.nan and not is_infinite(variance.value)
        return derive(variance.value + mean.value**2 if is_finite else sp.oo, Rule.DEFINITION, mean, variance)

    def mass(self, part: Support, known: Assumptions) -> sp.Expr | None:
        """The probability of a range within the support, from the tail that keeps its accuracy."""
        lo, hi = self.support[:2]
        before = part.lo - 1 if self.discrete and not is_infinite(part.lo) else part.lo
        upper = ONE if known.at_most(hi, part.hi) else self.below(part.hi)
        lower = sp.S.Zero if known.at_most(part.lo, lo) else self.below(before)
        if upper is None or lower is None:
            return None
        if upper is ONE or (lower.is_number and known.positive(lower - sp.S.Half)):
            return complement(lower) - complement(upper)
        return upper - lower
