"""A chain that is written a step at a time. The verifier sees each step as it is added."""

import functools
import math
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Self, TypeAlias

import sympy as sp

from symbayes.context.context import Context
from symbayes.derivation.steps import Chain, Counterexample, Status, Step
from symbayes.errors import ReadError, SymbayesError, UndecidedError
from symbayes.prove.writing import Terminating
from symbayes.read.data import exact_floats
from symbayes.render.formula import text
from symbayes.terms.building import substitute
from symbayes.terms.notation import Rounded, exact, plain
from symbayes.terms.probability import Probability
from symbayes.terms.relations import Claim, Relation
from symbayes.verify.step import certified, screened

Word: TypeAlias = str | sp.Basic | Claim


class FalseStepError(SymbayesError):
    """A step that was added to a proof is false. `counterexample` holds the values that show it.

    >>> import symbayes as sb
    >>> from sympy import symbols
    >>> x = symbols("x")
    >>> try:
    ...     sb.Proof((x + 1) ** 2).equals(x**2 + 1)
    ... except sb.FalseStepError as error:
    ...     list(error.counterexample.point)
    ['x']
    """

    def __init__(self, message: str, counterexample: Counterexample | None = None) -> None:
        super().__init__(message)
        self.counterexample = counterexample


class Calculation:
    """Verified steps from one expression, under some facts. A step that does not hold raises, and is not added."""

    def __init__(self, start: sp.Basic, facts: Context) -> None:
        self.start, self.facts = as_expression(start), facts
        self.steps: tuple[Step, ...] = ()

    @property
    def last(self) -> sp.Basic:
        """The expression that the proof has reached."""
        return self.steps[-1].expression if self.steps else self.start

    def step(self, relation: str, expression: sp.Basic, *reason: Word, over: Iterable[sp.Basic] = ()) -> Self:
        """Add `last RELATION expression`, the relation being one of = ∝ ≈ ~ < ≤ > ≥ ≠. A reason may hold formulas."""
        sign, expression = _relation(relation), as_expression(expression)
        if not over and isinstance(start := plain(self.start), Probability):
            over = start.parts
        facts = self._facts_for(expression)
        question = (Claim(_meant(self.last, sign), sign, _meant(expression, sign)), facts, tuple(over))
        verdict = screened(*question)
        if not verdict.holds:
            step = f"step {len(self.steps) + 1}, {text(self.last)} {sign} {text(expression)},"
            if verdict.status is Status.WRONG:
                raise FalseStepError(f"{step} is false: {verdict.message}", verdict.counterexample)
            raise UndecidedError(f"{step} could not be decided: {verdict.message}")
        self.facts = facts
        self.steps += (Step(sign, expression, reason, functools.partial(certified, verdict, *question)),)
        return self

    def equals(self, expression: sp.Basic, *reason: Word) -> Self:
        """Add a step with `=`."""
        return self.step(Relation.EQUAL, expression, *reason)

    def proportional(self, expression: sp.Basic, *reason: Word, over: Iterable[sp.Basic] = ()) -> Self:
        """Add a step with `∝`, in the variables `over`, or else in those of the density that starts the proof."""
        return self.step(Relation.PROPORTIONAL, expression, *reason, over=over)

    @property
    def chain(self) -> Chain:
        return Chain(self.start, self.steps)

    def _facts_for(self, expression: sp.Basic) -> Context:
        return self.facts


def _meant(expr: sp.Basic, sign: Relation) -> sp.Basic:
    """Only under ≈ may a decimal be a rounded one."""
    if decimals := {decimal: decimal.value for decimal in expr.atoms(Terminating)}:
        expr = substitute(expr, decimals)
    return expr if sign is Relation.APPROXIMATE else exact(expr)


def _relation(sign: str) -> Relation:
    try:
        return Relation({"<=": "≤", ">=": "≥", "!=": "≠"}.get(sign, sign))
    except ValueError:
        raise ReadError(f"{sign!r} is not a relation; use one of {' '.join(Relation)}") from None


def as_expression(value: object) -> sp.Basic:
    """Python's numbers are taken in, a float as the decimal that was typed. Text is never parsed."""
    if not isinstance(value, sp.Basic | int | float | Fraction):
        raise ReadError(f"a step must be a SymPy expression or a number, not {type(value).__name__}")
    if not isinstance(value, float | sp.Float):
        return exact_floats(sp.sympify(value, strict=True))
    if not math.isfinite(number := float(value)):
        return sp.sympify(number, strict=True)
    typed = Decimal(repr(number))
    return Rounded(sp.Rational(*typed.as_integer_ratio()), sp.Integer(10) ** typed.as_tuple().exponent)
