"""A decimal may be exact or rounded. It is right if it is right to the digits shown."""

from dataclasses import replace

import sympy as sp

from symbayes.algebra.notation import Rounded, exact
from symbayes.check.knowledge import Knowledge
from symbayes.check.question import Question
from symbayes.probability.facts import Facts
from symbayes.probability.steps import Relation, Status, Verdict

_SMALL_NUMBERS = {sp.Integer(k) for k in (-2, -1, 0, 1, 2)} | {sp.S.Half, -sp.S.Half}


def is_lone_decimal(expr: sp.Basic) -> bool:
    return isinstance(expr, sp.Expr) and isinstance(expr.as_coeff_Mul()[1], Rounded)


def new_numbers(left: sp.Basic, right: sp.Basic) -> set[sp.Basic]:
    """The numbers on the right that are not on the left, but for those that algebra throws up."""
    return _numbers(right) - _numbers(left) - _SMALL_NUMBERS


def _numbers(expr: sp.Basic) -> set[sp.Basic]:
    decimals = expr.atoms(Rounded)
    return decimals | expr.xreplace(dict.fromkeys(decimals, sp.Dummy())).atoms(sp.Rational)


def with_decimals(knowledge: Knowledge, question: Question, facts: Facts) -> Verdict:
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
    fresh = right.atoms(Rounded) - left.atoms(Rounded)
    rounded = {d for d in fresh if is_lone_decimal(right) or (abs(d.value) / d.unit >= 10 and d not in knowledge.exact)}
    rounded |= decimals & knowledge.rounded
    rounded |= {d for d in left.atoms(Rounded) - knowledge.exact if abs(d.value) / d.unit >= 100}
    loose = question.replaced({d: d.value for d in decimals - rounded})
    verdict = loose.ask(facts) if rounded else verdict
    if not verdict.holds and question.earlier and rounded:
        # The result may come from an earlier row, before its numbers were rounded.
        tried = (
            replace(loose, left=earlier).mapped(lambda s: s if s in loose.right.readings else exact(s)).ask(facts)
            for earlier in question.earlier
        )
        verdict = next((other for other in tried if other.holds), verdict)
    if verdict.holds:
        knowledge.rounded |= rounded & fresh
        return replace(verdict, status=Status.CONFIRMED, message="it is right to the digits shown")
    return verdict
