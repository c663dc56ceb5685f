"""Why a step that fails as read may be no mistake: the text leaves something to its words."""

from typing import TYPE_CHECKING

import sympy as sp

from symbayes.check import cues, guesses
from symbayes.check.decimals import is_lone_decimal, new_numbers, with_decimals
from symbayes.check.passages import Entry
from symbayes.check.question import Question
from symbayes.context.context import Context
from symbayes.derivation.steps import Status
from symbayes.render.formula import text
from symbayes.terms.notation import Rounded, exact
from symbayes.terms.probability import Conditional, Probability, Term
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import unknowns
from symbayes.verify.dependence import Mismatch, mismatch
from symbayes.verify.resolve import resolver_for

if TYPE_CHECKING:
    from symbayes.check.judge import Judge


def excuse(judge: "Judge", question: Question, entry: Entry, facts: Context, gap: Mismatch) -> str:
    """Why a failure may only show that the text leaves something to its words."""
    left, _, right = question.first
    if isinstance(left, Conditional) and resolver_for(facts).defined(left.expr).has(sp.Sum):
        return ""  # the law of a statistic is refuted only by moments that the model gives
    cancelled = (
        question.left.has_terms
        and question.right.has_terms
        and not facts.laws
        and not any(isinstance(key, Term) for key in facts.values)
    )
    if gap.undetermined and not cancelled:
        return f"nothing stated gives the value of {text(gap.undetermined)}"
    known = judge.knowledge.modelled
    strangers = (gap.appeared | gap.vanished if gap.appeared else gap.appeared) - known
    if strangers and not guesses.is_stray(question, gap, judge, facts):
        return f"nothing stated relates {_listed(strangers)} to the other side"
    lost = gap.vanished - judge.knowledge.laws.keys()
    if lost & facts.variables or any(not isinstance(item, sp.Symbol | sp.IndexedBase) for item in lost):
        return f"it relies on something about {_listed(lost)} that is not stated in a formula"
    numbers = new_numbers(left, right)
    narrowed = cues.NARROWING.search(entry.words) or (question.is_first and _has_numbers_in_words(judge))
    put_in = question.is_first or (exact(right) not in (0, 1) and _has_numbers_in_words(judge))
    if gap.vanished and (numbers or narrowed or (put_in and exact(right).is_number and exact(right).is_finite)):
        return f"it relies on the value of {_listed(gap.vanished)}, which is not stated in a formula"
    if gap.is_abstract and any(isinstance(n, Rounded) or not n.is_Integer for n in numbers) and right.has(Rounded):
        return "it uses probabilities that are not stated in a formula"
    if gap.is_abstract and left.has(Probability) and cues.EVEN.search(entry.words):
        return "it may rely on equal prior probabilities, which no formula states"
    if gap.is_abstract and cues.CENTRED.search(judge.passage.text) and guesses.holds_if_centred(question, facts):
        return "it holds if a mean is zero, which no formula states"
    present = unknowns(resolver_for(facts).defined(sp.Tuple(left, right))) | unknowns(sp.Tuple(left, right))
    if tied := set().union(*(symbols for symbols in judge.knowledge.entangled if symbols <= present)):
        return f"an earlier equation that could not be decided bears on {_listed(tied)}"
    return ""


def doubt(judge: "Judge", question: Question, entry: Entry) -> str:
    """Why a step that is false as read may not be a mistake."""
    left, relation, right = question.first
    if question.left.guessed or question.right.guessed:
        return "it fails as read, but its notation leaves the reading in doubt"
    if cues.DENYING.search(entry.lead + " " + entry.tail):
        return "it is false, but the text may be saying so"
    if (
        question.is_first
        and left in judge.knowledge.restatable
        and left.has(Term)
        and _may_be_new_case(judge, left, right)
    ):
        return "it differs from the value given earlier, but the text may have moved to another case"
    case = cues.WORDED_CASE.search(entry.lead[-150:])
    is_worded = question.is_first and case and not cues.INDEPENDENT.search(case[0])
    has_formula = case and any(other.statement.signs for other in judge.passage.mentioned(case[0]))
    if is_worded and not has_formula and unknowns(sp.Tuple(left, right)) and not isinstance(left, Conditional):
        return "it may hold only in the case that the words describe"
    stated = {law.distribution.name.lower() for law in judge.knowledge.laws.values()}
    if isinstance(left, Probability) and not left.given and cues.families(entry.lead) - stated and stated:
        return "the name of this density may be in use for another distribution"
    rough = left.has(Term) and cues.APPROXIMATING.search(entry.words)
    fresh = right.atoms(Rounded) - left.atoms(Rounded)
    rounds = exact(left).is_number and not unknowns(right) and any(d.value / d.unit >= 100 for d in fresh)
    if relation is Relation.APPROXIMATE and (rough or not (is_lone_decimal(right) or right.is_Integer or rounds)):
        return "it is an approximation whose accuracy is not stated"
    if judge.knowledge.doubtful:
        sure = judge.knowledge.facts(sure=True)
        gap = mismatch(*question.first, sure, question.over[0])
        if with_decimals(judge.knowledge, question, sure).status is not Status.WRONG or excuse(
            judge, question, entry, sure, gap
        ):
            return "it fails with the values stated earlier, but the text may have changed them since"
    return ""


def _has_numbers_in_words(judge: "Judge") -> bool:
    return bool(cues.NUMBER.search(cues.LABEL.sub("", judge.passage.text)))


def _may_be_new_case(judge: "Judge", head: sp.Basic, value: sp.Basic) -> bool:
    """Whether a quantity had its value from the text's own statements, or is now given other numbers."""
    facts = judge.knowledge.facts()
    bare = facts.without(*facts.conclusions).without_values(lambda key: isinstance(key, Term))
    derived = isinstance(head, Probability) and any(part in judge.knowledge.stated.values for part in head.parts)
    return (
        derived or not unknowns(value) or isinstance(head, Conditional) or resolver_for(bare).resolved(head).has(Term)
    )


def _listed(items: set[sp.Basic] | frozenset[sp.Basic]) -> str:
    return ", ".join(sorted(text(item) if isinstance(item, sp.Basic) else str(item) for item in items))
