"""The verdict on a step of a document. It is wrong only if no plausible reading, and nothing unsaid, saves it."""

from dataclasses import dataclass, replace

import sympy as sp

from symbayes.check import guesses, presumptions
from symbayes.check.decimals import new_numbers, with_decimals
from symbayes.check.excuses import doubt, excuse
from symbayes.check.knowledge import Knowledge
from symbayes.check.passages import Entry, Passage
from symbayes.check.question import Question, unchecked
from symbayes.context.context import Context
from symbayes.derivation.steps import Status, Verdict
from symbayes.terms.probability import Independent
from symbayes.terms.symbols import unknowns
from symbayes.verify.abstract import random_variables
from symbayes.verify.dependence import mismatch


@dataclass(frozen=True)
class Ruling:
    """`is_open` says that the step may be true by something that the text has not put in a formula.

    `on_own_terms` says that it follows from the document's own working, but not from the model.
    """

    verdict: Verdict
    is_open: bool = False
    on_own_terms: bool = False


@dataclass
class Judge:
    knowledge: Knowledge
    passage: Passage
    later: dict[sp.Basic, sp.Basic]  # the passage's definitions, some of which follow their use
    independences: list[Independent]  # and all that it states with a ⊥

    def rule(self, question: Question, entry: Entry) -> Ruling:
        if doubt_of_reading := presumptions.in_the_notation(question, self.knowledge):
            return Ruling(unchecked(doubt_of_reading))
        ruling = self._ruling(question, entry)
        if ruling.verdict.holds and (presumed := presumptions.relied_on(question, self.knowledge)):
            return Ruling(unchecked(presumed))
        return ruling

    def _ruling(self, question: Question, entry: Entry) -> Ruling:
        knowledge = self.knowledge
        facts = knowledge.facts()
        verdict = with_decimals(self.knowledge, question, facts)
        if verdict.holds:
            return Ruling(self._in_general(question, facts) or verdict)
        if question.head is not None and (loosened := guesses.without_constants(question, self)):
            ruling = self.rule(loosened, entry)
            return (
                replace(ruling, verdict=replace(ruling.verdict, message="it holds up to a constant"))
                if ruling.verdict.holds
                else ruling
            )
        carried = knowledge.facts(carried=True)
        own = with_decimals(self.knowledge, question, carried) if carried != facts else verdict
        if own.holds:
            return Ruling(
                replace(own, message=f"it follows from the result of line {knowledge.carried_from}"), on_own_terms=True
            )
        gap = mismatch(*question.first, facts, question.over[0])
        if (verdict.status is Status.WRONG or gap) and (
            found := next(guesses.other_readings(question, entry, self, gap), None)
        ):
            return Ruling(found)
        reason = excuse(self, question, entry, facts, gap) if verdict.status is Status.WRONG else verdict.message
        if reason and own is not verdict and own.status is Status.WRONG:
            own_gap = mismatch(*question.first, carried, question.over[0])
            if not excuse(self, question, entry, carried, own_gap):
                verdict, reason = own, ""
        if reason and gap.is_abstract and verdict.status is Status.WRONG:  # the step may be news about its variables
            knowledge.entangled.add(frozenset(random_variables(question.first[::2], facts)))
        if reason:
            return Ruling(unchecked(reason), is_open=bool(gap))
        return Ruling(unchecked(reason) if (reason := doubt(self, question, entry)) else verdict)

    def _in_general(self, question: Question, facts: Context) -> Verdict | None:
        """A value given in passing does not rescue a step that keeps the symbol on both sides."""
        left, _, right = question.first
        kept = {key for key in self.knowledge.doubtful & unknowns(left) & unknowns(right) if key in facts.values}
        if not kept or question.left.guessed or question.right.guessed:
            return None
        general = facts.without_values(kept.__contains__)
        verdict = with_decimals(self.knowledge, question, general)
        is_slip = verdict.status is Status.WRONG and not mismatch(*question.first, general, question.over[0])
        return verdict if is_slip and not new_numbers(left, right) else None
