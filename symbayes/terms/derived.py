"""A result of inference, with the reasons for it and the conditions under which it holds."""

from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from typing import Any, Generic, NamedTuple, TypeVar

import sympy as sp
from sympy.logic.boolalg import Boolean

Result = TypeVar("Result")
Other = TypeVar("Other")


class Rule(StrEnum):
    """Each rule of the solver, in the words that give it as a reason."""

    GIVEN = "what is given"
    ALGEBRA = "algebra"
    ROOTS = "solving an equation"
    MAXIMUM = "maximising"
    DECLARED = "the family's formula"
    RECOGNITION = "recognising the kernel"
    NORMALISATION = "a density integrates to 1"
    ENUMERATION = "summing over the values"
    POINT_MASS = "a point mass"
    ANTIDERIVATIVE = "an elementary integral"
    DIVERGENCE = "the integral diverges"
    CASES = "splitting the range"
    TERMS = "integrating term by term"
    TILTING = "differentiating under the integral"
    SUBSTITUTION = "a change of variables"
    QUADRATURE = "numerical evaluation"
    PRODUCT = "the product rule"
    SUM = "the sum rule"
    BAYES = "Bayes' rule"
    LINEARITY = "linearity"
    ITERATION = "iterated expectations"
    DEFINITION = "the definition"
    QUANTILE = "inverting the distribution function"


class Derived(NamedTuple, Generic[Result]):
    """`value` follows by `rule` from the `premises`, wherever the `conditions` hold, which include the premises' own.

    `subject` is what the rule was applied to: an integrand, or a quantity whose mean or law was wanted.
    """

    value: Result
    rule: Rule
    premises: tuple["Derived[Any]", ...] = ()
    conditions: tuple[Boolean, ...] = ()
    subject: sp.Basic | None = None

    def giving(self, value: Other) -> "Derived[Other]":
        """The same result, written another way."""
        return Derived(value, *self[1:])

    def discharging(self, settled: Collection[Boolean]) -> "Derived[Result]":
        """The same result, without conditions that have been shown not to matter."""
        return self._replace(conditions=tuple(c for c in self.conditions if c not in settled)) if settled else self

    def steps(self) -> Iterator["Derived[Any]"]:
        """The whole tree, each result after its premises."""
        for premise in self.premises:
            yield from premise.steps()
        yield self


def derive(
    value: Result, rule: Rule, *premises: Derived[Any], provided: Iterable[Boolean] = (), of: sp.Basic | None = None
) -> Derived[Result]:
    """A result that needs the conditions of its premises, and any that are `provided` besides."""
    conditions = [condition for premise in premises for condition in premise.conditions]
    conditions += provided
    return Derived(value, rule, premises, tuple(dict.fromkeys(conditions)) if conditions else (), of)
