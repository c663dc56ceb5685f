"""A step as it was read, in all of its readings."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import sympy as sp

from symbayes.context.context import Context
from symbayes.derivation.steps import Reason, Status, Verdict, unchecked
from symbayes.read.latex.base import Omission, Subscript
from symbayes.read.latex.reader import MOST_READINGS, ParsedSide
from symbayes.render.formula import text
from symbayes.terms.relations import Relation
from symbayes.verify.dependence import Mismatch, mismatch
from symbayes.verify.step import verify

Over = tuple[sp.Basic, ...]


@dataclass(frozen=True)
class Question:
    """`over` holds each reading of what a ∝ is about. `head` starts the chain, and `earlier` are the rows before the
    left side that equal it."""

    left: ParsedSide
    relation: Relation
    right: ParsedSide
    over: tuple[Over, ...] = ((),)
    head: sp.Basic | None = None
    is_first: bool = True
    earlier: tuple[ParsedSide, ...] = ()

    @property
    def first(self) -> tuple[sp.Basic, Relation, sp.Basic]:
        """The likeliest reading, as are `lhs`, `rhs` and `both`."""
        return self.lhs, self.relation, self.rhs

    @property
    def lhs(self) -> sp.Basic:
        return self.left.readings[0]

    @property
    def rhs(self) -> sp.Basic:
        return self.right.readings[0]

    @property
    def both(self) -> sp.Tuple:
        return sp.Tuple(self.lhs, self.rhs)

    def with_left(self, expr: sp.Basic) -> "Question":
        return replace(self, left=ParsedSide((expr,)))

    def up_to_a_factor(self) -> "Question":
        return replace(self, relation=Relation.PROPORTIONAL)

    def mismatch(self, facts: Context) -> Mismatch:
        return mismatch(*self.first, facts, self.over[0])

    def mapped(self, change: Callable[[sp.Basic], sp.Basic]) -> "Question":
        left, right = (replace(side, readings=tuple(map(change, side.readings))) for side in (self.left, self.right))
        return replace(self, left=left, right=right)

    def replaced(self, changes: Mapping[sp.Basic, sp.Basic]) -> "Question":
        return self.mapped(lambda side: side.xreplace(changes))

    def after(self, previous: "Question", facts: Context) -> "Question":
        """A row means one thing: it keeps only the readings under which the step before it is not false."""
        sides = [replace(self.left, readings=(reading,)) for reading in self.left.readings]
        if replace(previous, right=sides[0]).ask(facts).holds and replace(self, left=sides[0]).ask(facts).holds:
            return self
        verdicts = {side.readings[0]: replace(previous, right=side).ask(facts) for side in sides}
        if not any(verdict.holds for verdict in verdicts.values()):
            return self
        kept = tuple(reading for reading, verdict in verdicts.items() if verdict.status is not Status.WRONG)
        return replace(self, left=replace(self.left, readings=kept))

    def before(self, following: "Question", facts: Context) -> "Question":
        """A row that is stated, and not derived, has the readings under which the next step holds, if any does."""
        sides = (replace(self.right, readings=(reading,)) for reading in self.right.readings)
        kept = tuple(side.readings[0] for side in sides if replace(following, left=side).ask(facts).holds)
        return replace(self, right=replace(self.right, readings=kept)) if kept else self

    def ask(self, facts: Context) -> Verdict:
        """The first verdict that holds, or else that on the likeliest reading unless another is left undecided."""
        if clash := _rival_subscripts(self.left.subscripts | self.right.subscripts):
            return unchecked(f"the subscripts {' and '.join(clash)} name distributions that are not stated")
        if clash := _rival_omissions(self.left.omissions | self.right.omissions):
            return unchecked(f"it has {' and '.join(clash)}, which are not told apart")
        overs = self.over if self.relation is Relation.PROPORTIONAL else self.over[:1]
        readings = list(itertools.product(self.left.readings, self.right.readings, overs))
        verdicts = []
        for left, right, over in readings[: 2 * MOST_READINGS]:
            verdicts.append(verify(left, self.relation, right, facts, over))
            if verdicts[-1].holds or verdicts[-1].reason is Reason.OVER_BUDGET:
                return verdicts[-1]
        if len(readings) > len(verdicts):
            return unchecked("it can be read in too many ways")
        undecided = (v for v in verdicts if v.status is Status.UNCHECKED and v.reason is not Reason.NO_POINT)
        return next(undecided, verdicts[0])


def _rival_subscripts(subscripts: frozenset[Subscript]) -> list[str]:
    """One subscript on E or P can be left out as understood. Two tell distributions apart."""
    for first, second in itertools.combinations(sorted(subscripts, key=lambda subscript: subscript.text), 2):
        are_foreign = not any(letter in own.text for own in (first, second) for letter in own.letters)
        if first.text != second.text and (are_foreign or first.letters == second.letters):
            return [first.text, second.text]
    return []


def _rival_omissions(omissions: frozenset[Omission]) -> list[str]:
    """What is left out of a reading does no harm while it is the same throughout the step."""
    pairs = itertools.pairwise(sorted(omissions))
    return next(([first.text, second.text] for first, second in pairs if first.subject == second.subject), [])


def assumed(what: str) -> Verdict:
    return Verdict(Status.ASSUMED, what)


def listed(items: Iterable[sp.Basic]) -> str:
    return " and ".join(map(text, items))
