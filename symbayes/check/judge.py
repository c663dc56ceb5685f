"""The verdict on a step of a document. It is wrong only if no plausible reading, and nothing unsaid, saves it."""

from dataclasses import dataclass, replace

from symbayes.check import presumptions
from symbayes.check.decimals import new_numbers, with_decimals
from symbayes.check.excuses import doubt, excuse
from symbayes.check.guesses import FailedStep, other_reading, without_constants
from symbayes.check.knowledge import Knowledge
from symbayes.check.passages import Entry
from symbayes.check.question import Question
from symbayes.context.context import Context
from symbayes.derivation.steps import Status, Verdict, unchecked
from symbayes.terms.symbols import unknowns
from symbayes.verify.abstract import random_variables


@dataclass(frozen=True)
class Ruling:
    """`is_open` says that the step may be true by something that the text has not put in a formula.

    `on_own_terms` says that it follows from the document's own working, but not from the model.
    """

    verdict: Verdict
    is_open: bool = False
    on_own_terms: bool = False


def rule(question: Question, entry: Entry, knowledge: Knowledge) -> Ruling:
    if doubt_of_reading := presumptions.in_the_notation(question, knowledge):
        return Ruling(unchecked(doubt_of_reading))
    verdict = with_decimals(knowledge, question, facts := knowledge.facts())
    if verdict.holds:
        ruling = Ruling(_in_general(question, knowledge, facts) or verdict)
    elif loosened := without_constants(question, knowledge):
        ruling = rule(loosened, entry, knowledge)
        if ruling.verdict.holds:
            ruling = replace(ruling, verdict=replace(ruling.verdict, message="it holds up to a constant"))
    else:
        ruling = _on_failure(question, entry, knowledge, verdict)
    if ruling.verdict.holds and (presumed := presumptions.relied_on(question, knowledge)):
        return Ruling(unchecked(presumed))
    return ruling


def _on_failure(question: Question, entry: Entry, knowledge: Knowledge, verdict: Verdict) -> Ruling:
    facts, carried = knowledge.facts(), knowledge.facts(carried=True)
    own = with_decimals(knowledge, question, carried) if carried != facts else verdict
    if own.holds:
        message = f"it follows from the result of line {knowledge.carried_from}"
        return Ruling(replace(own, message=message), on_own_terms=True)
    failure = FailedStep(question, entry, knowledge, facts)
    gap, is_wrong = failure.gap, verdict.status is Status.WRONG
    if (is_wrong or gap) and (found := other_reading(failure)):
        return Ruling(found)
    reason = excuse(failure) if is_wrong else verdict.message
    if reason and own is not verdict and own.status is Status.WRONG and not excuse(replace(failure, facts=carried)):
        verdict, reason = own, ""
    if reason and gap.is_abstract and is_wrong:  # the step may be news about its variables
        knowledge.undecided.add(frozenset(random_variables(question.both, facts)))
    if reason:
        return Ruling(unchecked(reason), is_open=bool(gap))
    return Ruling(unchecked(reason) if (reason := doubt(failure)) else verdict)


def _in_general(question: Question, knowledge: Knowledge, facts: Context) -> Verdict | None:
    """A value given in passing does not rescue a step that keeps the symbol on both sides."""
    kept = knowledge.doubtful & unknowns(question.lhs) & unknowns(question.rhs) & facts.values.keys()
    if not kept or question.left.guessed or question.right.guessed:
        return None
    general = facts.without_values(kept.__contains__)
    verdict = with_decimals(knowledge, question, general)
    is_slip = verdict.status is Status.WRONG and not question.mismatch(general)
    return verdict if is_slip and not new_numbers(*question.both) else None
