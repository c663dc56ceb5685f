"""A decimal may be exact or rounded. It is right if it is right to the digits shown."""

from dataclasses import replace

import sympy as sp

from symbayes.check.knowledge import Knowledge
from symbayes.check.question import Question
from symbayes.context.context import Context
from symbayes.derivation.steps import Status, Verdict
from symbayes.terms.notation import Rounded, exact
from symbayes.terms.relations import Relation

_SMALL_NUMBERS = {sp.Integer(k) for k in (-2, -1, 0, 1, 2)} | {sp.S.Half, -sp.S.Half}


def is_lone_decimal(expr: sp.Basic) -> bool:
    return isinstance(expr, sp.Expr) and isinstance(expr.as_coeff_Mul()[1], Rounded)


def new_numbers(left: sp.Basic, right: sp.Basic) -> set[sp.Basic]:
    """The numbers on the right that are not on the left, but for those that algebra throws up."""
    return _numbers(right) - _numbers(left) - _SMALL_NUMBERS


def _numbers(expr: sp.Basic) -> set[sp.Basic]:
    decimals = expr.atoms(Rounded)
    return decimals | expr.xreplace(dict.fromkeys(decimals, sp.Dummy())).atoms(sp.Rational)


def with_decimals(knowledge: Knowledge, question: Question, facts: Context) -> Verdict:
    """Decimals are taken as exact where that works, and otherwise as rounded where they may have been."""
    left, relation, right = question.first
    if relation is Relation.APPROXIMATE and right.is_Integer and right:
        unit = sp.Integer(10) ** (len(str(right)) - len(str(right).rstrip("0")))
        whole, right = right, Rounded(right, unit)
        question = question.mapped(lambda side: right if side == whole else side)
    decimals = sp.Tuple(left, right).atoms(Rounded)
    verdict = question.mapped(exact).ask(facts)
    if verdict.holds or not decimals:
        knowledge.exact |= decimals - knowledge.rounded
        return verdict
    result, working = (left, right) if is_lone_decimal(left) and not is_lone_decimal(right) else (right, left)
    fresh = result.atoms(Rounded) - working.atoms(Rounded)
    rounded = fresh if is_lone_decimal(result) else {d for d in fresh - knowledge.exact if abs(d.value) >= 10 * d.unit}
    if relation in "<>≤≥≠":
        rounded = set()  # a bound is exact
    rounded = rounded | (decimals & knowledge.rounded)
    if rounded and (loose := _as_rounded(question, decimals - rounded, facts)).holds:
        knowledge.rounded |= rounded & fresh
        return replace(loose, status=Status.CONFIRMED, message="it is right to the digits shown")
    return loose if rounded and (loose.status is Status.WRONG or decimals & knowledge.rounded) else verdict


def _as_rounded(question: Question, exact_ones: set[Rounded], facts: Context) -> Verdict:
    loose = question.replaced({decimal: decimal.value for decimal in exact_ones})
    verdict = loose.ask(facts)
    if verdict.holds:
        return verdict
    for earlier in question.earlier:  # the result may come from an earlier row, before its numbers were rounded
        row = replace(loose, left=earlier).mapped(lambda side: side if side in loose.right.readings else exact(side))
        if (other := row.ask(facts)).holds:
            return other
    return verdict
