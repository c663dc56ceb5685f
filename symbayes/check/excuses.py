"""Why a step that fails as read may be no mistake: the text leaves something to its words."""

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symbayes.check import cues
from symbayes.check.decimals import is_lone_decimal, new_numbers, with_decimals
from symbayes.check.guesses import FailedStep, is_mistyped
from symbayes.derivation.steps import Status
from symbayes.render.formula import text
from symbayes.terms.notation import Rounded, exact
from symbayes.terms.probability import Conditional, Probability, Term
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import unknowns
from symbayes.verify.resolve import resolver_for


def excuse(step: FailedStep) -> str:
    """Why a failure may only show that the text leaves something to its words."""
    question, facts, resolver = step.question, step.facts, resolver_for(step.facts)
    if isinstance(question.lhs, Conditional) and resolver.defined(question.lhs.expr).has(sp.Sum):
        return ""  # the law of a statistic is refuted only by moments that the model gives
    has_model = facts.laws or any(isinstance(key, Term) for key in facts.values)
    if step.gap.undetermined and (has_model or not (question.left.has_terms and question.right.has_terms)):
        return f"nothing stated gives the value of {text(step.gap.undetermined)}"
    if reason := _on_one_side(step):
        return reason
    if step.gap.is_abstract and question.lhs.has(Probability) and cues.EVEN.search(step.entry.words):
        return "it may rely on equal prior probabilities, which no formula states"
    present = unknowns(resolver.defined(question.both)) | unknowns(question.both)
    if tied := set().union(*(symbols for symbols in step.knowledge.undecided if symbols <= present)):
        return f"an earlier equation that could not be decided bears on {_sorted(tied)}"
    return ""


def _on_one_side(step: FailedStep) -> str:
    """Words may relate a symbol that only one side has to the others, or give its value."""
    question, gap, right = step.question, step.gap, exact(step.question.rhs)
    unrelated = (gap.appeared | gap.vanished) - step.knowledge.modelled
    if gap.appeared and unrelated and not is_mistyped(step):
        return f"nothing stated relates {_sorted(unrelated)} to the other side"
    lost = gap.vanished - step.knowledge.laws.keys()
    if lost & step.facts.variables or any(not isinstance(item, sp.Symbol | sp.IndexedBase) for item in lost):
        return f"it relies on something about {_sorted(lost)} that is not stated in a formula"
    numbers_in_words = cues.NUMBER.search(cues.LABEL.sub("", step.prose))
    narrowed = cues.NARROWING.search(step.entry.words) or (question.is_first and numbers_in_words)
    put_in = right.is_number and right.is_finite and (question.is_first or (right not in (0, 1) and numbers_in_words))
    if gap.vanished and (new_numbers(*question.both) or narrowed or put_in):
        return f"it relies on the value of {_sorted(gap.vanished)}, which is not stated in a formula"
    return ""


def doubt(step: FailedStep) -> str:
    """Why a step that is false as read may not be a mistake."""
    question, entry, knowledge, left = step.question, step.entry, step.knowledge, step.question.lhs
    if question.left.guessed or question.right.guessed:
        return "it fails as read, but its notation leaves the reading in doubt"
    if cues.DENYING.search(entry.lead + " " + entry.tail):
        return "it is false, but the text may be saying so"
    if question.is_first and left in knowledge.restatable and left.has(Term) and _may_be_new_case(step):
        return "it differs from the value given earlier, but the text may have moved to another case"
    if question.is_first and unknowns(question.both) and not isinstance(left, Conditional) and _has_case_in_words(step):
        return "it may hold only in the case that the words describe"
    stated = {law.distribution.name.lower() for law in knowledge.laws.values()}
    if isinstance(left, Probability) and not left.given and cues.families(entry.lead) - stated and stated:
        return "the name of this density may be in use for another distribution"
    if question.relation is Relation.APPROXIMATE and not _is_rounding(step):
        return "it is an approximation whose accuracy is not stated"
    if knowledge.doubtful:
        sure = replace(step, facts=knowledge.facts(sure=True))
        if with_decimals(knowledge, question, sure.facts).status is not Status.WRONG or excuse(sure):
            return "it fails with the values stated earlier, but the text may have changed them since"
    return ""


def _has_case_in_words(step: FailedStep) -> bool:
    case = cues.WORDED_CASE.search(step.entry.lead[-150:])
    if not case or cues.INDEPENDENT.search(case[0]):
        return False
    return not any(other.signs for other in step.knowledge.readings.mentioned(case[0]))


def _is_rounding(step: FailedStep) -> bool:
    """Whether a ≈ only says that a number has been rounded."""
    left, right = step.question.both
    if left.has(Term) and cues.APPROXIMATING.search(step.entry.words):
        return False
    has_digits = any(d.value / d.unit >= 100 for d in right.atoms(Rounded) - left.atoms(Rounded))
    return is_lone_decimal(right) or right.is_Integer or (has_digits and exact(left).is_number and not unknowns(right))


def _may_be_new_case(step: FailedStep) -> bool:
    """Whether a quantity had its value from the text's own statements, or is now given other numbers."""
    head, value = step.question.both
    bare = step.facts.without(*step.facts.conclusions).without_values(lambda key: isinstance(key, Term))
    derived = isinstance(head, Probability) and any(part in step.knowledge.stated.values for part in head.parts)
    is_restated = derived or not unknowns(value) or isinstance(head, Conditional)
    return is_restated or resolver_for(bare).resolved(head).has(Term)


def _sorted(items: Iterable[sp.Basic]) -> str:
    return ", ".join(sorted(text(item) if isinstance(item, sp.Basic) else str(item) for item in items))
