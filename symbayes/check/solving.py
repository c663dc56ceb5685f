"""Equations that are solved row by row. Each row is held against the solutions of the one before."""

import itertools
import re
from dataclasses import dataclass, replace

import sympy as sp

from symbayes.check import cues
from symbayes.check.judge import Ruling
from symbayes.check.knowledge import Knowledge, is_numeric
from symbayes.check.passages import Entry
from symbayes.check.question import Question
from symbayes.context.context import Context
from symbayes.context.facts import Value
from symbayes.derivation.steps import Status, Verdict, unchecked
from symbayes.read.latex.nodes import spelling
from symbayes.render.formula import text
from symbayes.terms.names import is_estimate, is_solution_for
from symbayes.terms.notation import exact
from symbayes.terms.probability import Term
from symbayes.terms.symbols import is_variable, unknowns
from symbayes.verify.equations import solutions
from symbayes.verify.resolve import resolver_for

_FOLLOWS = re.compile(
    r"⇒|\b(so|gives?|giving|hence|thus|therefore|solv|rearrang|obtain|yield|multipl|simplif|get|then|is|at)",
    re.IGNORECASE,
)


@dataclass
class Solving:
    """`equation` is the last row as an expression that equals 0. `is_alone` says that no other is solved with it."""

    knowledge: Knowledge
    equation: sp.Expr | None = None
    unknowns: tuple[sp.Basic, ...] = ()
    place: Entry | None = None
    is_alone: bool = True
    is_announced: bool = False
    has_followed: bool = False

    def begin(self, question: Question, entry: Entry, ruling: Ruling, supposed: bool) -> bool:
        """Take a step that is no identity for an equation to solve, if anything marks it as one."""
        left, _, right = question.first
        knowledge = self.knowledge
        if question.is_first and ruling.verdict.status is Status.WRONG:
            self._forget_what_is_solved_for(entry, unknowns(left - right))
        equation = resolver_for(knowledge.facts(), self._moving(question)).resolved(exact(left - right))
        if not unknowns(equation) or equation.has(Term):
            return False
        to_zero = 0 in (left, right) or entry.statement.signs[-1].style.strip() in ("!", "set")
        has_slope = any(side.has(sp.Derivative) for side in (question.head or left, left, right))
        announced = _is_announced(entry) or (to_zero and (has_slope or any(map(is_estimate, unknowns(left - right)))))
        following = self._after(entry, 1)
        implies = any("⇒" in other.statement.intro for other in following)
        if not question.is_first:
            accepted = to_zero and (implies or ruling.is_open)
        elif left.has(Term, sp.Derivative, sp.Integral, sp.Limit) or isinstance(left, sp.Sum | sp.Product):
            accepted = False  # it has a value, which the step claims to give
        else:
            unrelated = right.is_number or left.is_number or not unknowns(left) & unknowns(right)
            accepted = announced or implies or (ruling.is_open and (unrelated or (supposed and not entry.in_theorem)))
        if not accepted and not (announced and (to_zero or ruling.is_open)):
            return False
        self.is_alone = self.equation in (None, equation) or not unknowns(self.equation) & unknowns(equation)
        self.equation, self.place, self.unknowns = equation, entry, self._moving(question)
        self.is_announced, self.has_followed = announced, False
        self._distrust_later_formulas(equation)
        has_next_row = any(other.maths is entry.maths and not other.statement.trailing for other in following)
        if not (announced or implies or has_next_row):
            knowledge.constrain(left, exact(right))
        return True

    def _after(self, entry: Entry, count: int) -> list[Entry]:
        return self.knowledge.readings.passage.entries[entry.number + 1 : entry.number + 1 + count]

    def expect(self, question: Question, entry: Entry) -> None:
        """Prepare for a step that words announce as an equation to be solved."""
        left, _, right = question.first
        if question.is_first and 0 in (left, right) and _is_announced(entry):
            self._distrust_later_formulas(left - right)

    def _distrust_later_formulas(self, equation: sp.Expr) -> None:
        """A later formula for an unknown is the solution, which is no evidence for the rows that lead to it."""
        for name in unknowns(equation):
            self.knowledge.later.pop(name, None)

    def _forget_what_is_solved_for(self, entry: Entry, present: frozenset[sp.Basic]) -> None:
        """In `4p = 3 ⇒ p = 0.75`, any number that p had before is over."""
        implied = itertools.takewhile(lambda other: "⇒" in other.statement.intro, self._after(entry, 5))
        heads = {spelling(other.statement.sides[0]) for other in implied}
        values = self.knowledge.stated.values
        for item in present & values.keys():
            if item.name.replace("_", "") in heads and is_numeric(values[item]):
                del values[item]

    def _moving(self, question: Question) -> tuple[sp.Basic, ...]:
        """The symbols that the equation may be solved for, the likeliest first."""
        both = sp.Tuple(question.head or 0, *question.both)
        slopes = [v for d in both.atoms(sp.Derivative) for v in d.variables]
        slopes += [p for s in both.atoms(sp.Subs) for p in s.point]
        hatted = sorted(filter(is_estimate, unknowns(both)), key=str)
        return tuple(v for v in dict.fromkeys([*hatted, *slopes, *question.over[0]]) if is_variable(v))

    def step(self, question: Question, entry: Entry) -> Verdict | None:
        """The verdict on a row that carries the solving on, or None if it does not."""
        left, _, right = question.first
        if self.equation is None or self.place is None or left.has(Term):
            return None
        same_chain = entry is self.place and left == 0
        is_next_row = question.is_first and self._is_near(self.place, entry) and not left.has(sp.Derivative)
        if not (same_chain or is_next_row):
            return None
        names = self._renamed(unknowns(left - right), unknowns(self.equation))
        facts = self.knowledge.facts().without_values({*names, *self.unknowns}.__contains__)
        question = question.replaced(names)
        row = resolver_for(facts, self.unknowns).resolved(exact(question.lhs - question.rhs))
        if not unknowns(row) or not unknowns(row) <= unknowns(self.equation) or question.ask(facts).holds:
            return None
        alone = [question.lhs] if question.lhs.is_Symbol else []
        verdict = self._follows(question, facts, [*self.unknowns, *alone, *sorted(unknowns(row), key=str)], row)
        if not verdict.holds:
            lost = unknowns(self.equation) - unknowns(row)
            is_about_another = alone and self.is_announced and alone[0] not in self.unknowns
            if not self._is_linked(self.place, entry, same_chain) or is_about_another or (right.is_number and lost):
                return None
            is_system = len(self.unknowns) > 1 and any(isinstance(v, sp.IndexedBase) for v in lost)
            if verdict.status is Status.WRONG and (is_system or not self.is_alone):
                verdict = unchecked("it may rely on another equation as well")
        self.equation, self.place, self.has_followed = row, entry, True
        return verdict

    def _is_linked(self, place: Entry, entry: Entry, same_chain: bool) -> bool:
        """Whether the text presents a row as following from the one before."""
        intro = entry.statement.intro
        if entry.statement.trailing and not intro.strip(" ,").removeprefix("and") and not self.has_followed:
            return False  # the two are to be solved together
        adjacent = entry.maths is place.maths or (entry.maths.display and not entry.gap.strip(" ¶"))
        if self.is_announced and (same_chain or adjacent or _FOLLOWS.search(entry.gap)):
            return True
        return "⇒" in intro or (self.has_followed and adjacent)

    def _is_near(self, place: Entry, entry: Entry) -> bool:
        """Whether a row is in the equation's display, or follows it closely with no heading or display between."""
        if entry.maths is place.maths:
            return True
        if entry.sentence > place.sentence + 2:
            return False
        since = self._after(place, entry.number - place.number)
        has_display = any(other.maths.display and other.signs for other in since[:-1])
        return not has_display and not any("§" in other.gap for other in since)

    def _renamed(self, items: frozenset[sp.Basic], old: frozenset[sp.Basic]) -> dict[sp.Basic, sp.Basic]:
        """The solution often takes a hat or a subscript that the unknown lacked."""
        new = (v for v in items - old if v.is_Symbol and (is_estimate(v) or v not in self.knowledge.stated.values))
        return {v: unknown for v in new for unknown in old if unknown.is_Symbol and is_solution_for(v, unknown)}

    def _follows(self, question: Question, facts: Context, candidates: list[sp.Basic], row: sp.Expr) -> Verdict:
        for unknown in dict.fromkeys(v for v in candidates if v.is_Symbol and row.has(v)):
            roots = solutions(self.equation, unknown, facts)
            others = facts.without(*(law for law in facts.laws if law.name == unknown))
            verdicts = [question.ask(others.supposing(Value(unknown, root))) for root in roots]
            if holding := next((verdict for verdict in verdicts if verdict.holds), None):
                return replace(holding, message="the solution of the equation before satisfies it")
            if wrong := next((verdict for verdict in verdicts if verdict.status is Status.WRONG), None):
                root = f"{text(unknown)} = {text(roots[verdicts.index(wrong)])}"
                return replace(wrong, message=f"the equation before gives {root}, which does not satisfy it")
        return unchecked("the equation before it could not be solved")


def _is_announced(entry: Entry) -> bool:
    return bool(cues.SOLVING.search(entry.gap[-200:] + entry.lead))
