"""An inequality or a membership: a range that is laid down, a condition, or a claim."""

import re
from dataclasses import replace

import sympy as sp

from symbayes.check import cues
from symbayes.check.chains import ChainState
from symbayes.check.question import Question, assumed
from symbayes.check.roles import items_of
from symbayes.derivation.steps import Status, Verdict, unchecked
from symbayes.read.latex.conditions import related
from symbayes.terms.notation import exact
from symbayes.terms.probability import Term
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import is_variable, unknowns


def is_named_set(sign: str, side: sp.Basic) -> bool:
    return sign == "∈" and isinstance(side, sp.Symbol)


def stated_range(chain: ChainState, left: sp.Basic, sign: str, right: sp.Basic) -> Verdict:
    is_index = any(str(item) in chain.knowledge.readings.vocabulary.indices for item in items_of(left))
    is_unsure = cues.UNSURE_RANGE.search(chain.entry.lead) or re.match(r"\W*(or\W+⟦|for some)", chain.entry.tail)
    if not (is_index or is_named_set(sign, right) or is_unsure or left.has(Term)):
        chain.knowledge.restrict(exact(related(left, sign, right)))
    return assumed("a range")


def inequality(chain: ChainState, question: Question) -> Verdict:
    (left, relation, right), entry, knowledge = question.first, chain.entry, chain.knowledge
    is_range = all(sign in "<>≤≥≠" for sign in chain.signs) and not question.both.has(Term)
    if any(isinstance(side, sp.Tuple) or side.is_infinite for side in question.both):
        return stated_range(chain, left, relation, right)
    if relation is Relation.UNEQUAL:
        return assumed("a condition") if is_range else unchecked("a ≠ may only say that the sides can differ")
    if is_range and (is_variable(left) or is_variable(right)) and not entry.statement.intro.endswith("⇒"):
        if knowledge.resolved(left - right).is_number and (verdict := question.ask(knowledge.facts())).holds:
            return verdict
        return stated_range(chain, left, relation, right)
    verdict = chain.rule(question).verdict
    if verdict.holds or (not unknowns(left - right) and not (left - right).has(Term)):
        return verdict
    if is_range:
        taken = stated_range(chain, left, relation, right)
        is_supposed = cues.CONDITIONAL.search(entry.lead) or cues.SUPPOSING.search(entry.lead[-30:])
        if is_supposed or not (entry.maths.display or cues.UNIVERSAL.search(entry.lead + entry.tail)):
            return taken
        return unchecked("it does not hold throughout the stated ranges, so it is at most a condition")
    if question.is_first and (cues.CONDITIONAL.search(entry.lead) or right.is_number or not entry.maths.display):
        return assumed("a condition")
    opposite = replace(question, relation=Relation.AT_LEAST if relation in "<≤" else Relation.AT_MOST)
    if verdict.status is Status.WRONG and not question.both.has(Term) and not opposite.ask(knowledge.facts()).holds:
        return unchecked("it holds only on a range that is not stated")
    return verdict
