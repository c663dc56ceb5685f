"""An inequality or a membership: a range that is laid down, a condition, or a claim."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp

from symbayes.check import cues
from symbayes.check.question import Question, assumed, unchecked
from symbayes.derivation.steps import Status, Verdict
from symbayes.read.latex.conditions import related
from symbayes.terms.notation import exact
from symbayes.terms.probability import Term
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import is_variable, unknowns
from symbayes.verify.resolve import resolver_for

if TYPE_CHECKING:
    from symbayes.check.chains import Chain


def stated_range(chain: "Chain", left: sp.Basic, sign: str, right: sp.Basic) -> Verdict:
    items = left if isinstance(left, sp.Tuple) else [left]
    is_index = any(str(item) in chain.walk.readings.vocabulary.indices for item in items)
    is_named_set = isinstance(right, sp.Symbol) and sign == "∈"
    entry = chain.entry
    is_unsure = cues.UNSURE_RANGE.search(entry.lead) or re.match(r"\W*(or\W+⟦|for some)", entry.tail)
    if not (is_index or is_named_set or is_unsure or left.has(Term)):
        chain.knowledge.restrict(exact(related(left, sign, right)))
    return assumed("a range")


def inequality(chain: "Chain", k: int, question: Question) -> Verdict:
    left, relation, right = question.first
    is_range = all(sign in "<>≤≥≠" for sign in chain.signs) and not sp.Tuple(left, right).has(Term)
    if isinstance(left, sp.Tuple) or isinstance(right, sp.Tuple) or right.is_infinite or left.is_infinite:
        return stated_range(chain, left, relation, right)
    if relation is Relation.UNEQUAL:
        return assumed("a condition") if is_range else unchecked("a ≠ may only say that the sides can differ")
    if is_range and (is_variable(left) or is_variable(right)) and not chain.entry.statement.intro.endswith("⇒"):
        resolved = resolver_for(chain.knowledge.facts()).resolved(left - right)
        if not resolved.is_number or not (verdict := question.ask(chain.knowledge.facts())).holds:
            return stated_range(chain, left, relation, right)
        return verdict
    verdict = chain.walk.judge.rule(question, chain.entry).verdict
    if verdict.holds or (not unknowns(left - right) and not (left - right).has(Term)):
        return verdict
    if is_range:
        taken = stated_range(chain, left, relation, right)
        is_supposed = cues.CONDITIONAL.search(chain.entry.lead) or cues.SUPPOSING.search(chain.entry.lead[-30:])
        is_claimed = chain.entry.maths.display or cues.UNIVERSAL.search(chain.entry.lead + chain.entry.tail)
        if is_supposed or not is_claimed:
            return taken
        return unchecked("it does not hold throughout the stated ranges, so it is at most a condition")
    supposed = question.is_first and (
        cues.CONDITIONAL.search(chain.entry.lead) or right.is_number or not chain.entry.maths.display
    )
    if supposed or (
        not sp.Tuple(left, right).has(Term)
        and verdict.status is Status.WRONG
        and not _fails_everywhere(chain, question)
    ):
        return assumed("a condition") if supposed else unchecked("it holds only on a range that is not stated")
    return verdict


def _fails_everywhere(chain: "Chain", question: Question) -> bool:
    opposite = {"<": "≥", "≤": "≥", ">": "≤", "≥": "≤"}[question.relation]
    return replace(question, relation=Relation(opposite)).ask(chain.knowledge.facts()).holds
