"""The verdict on one step of a document. It is wrong only if no plausible reading, and nothing left unsaid, saves it."""

from dataclasses import dataclass, replace

import sympy as sp

from symbayes.algebra.notation import Rounded, exact
from symbayes.check import cues, guesses
from symbayes.check.knowledge import Knowledge
from symbayes.check.passages import Entry, Passage
from symbayes.check.question import Question, unchecked
from symbayes.probability.facts import Facts
from symbayes.probability.steps import Relation, Status, Verdict
from symbayes.probability.terms import Conditional, Independent, Probability, Term
from symbayes.render.formula import text
from symbayes.verify.abstract import random_variables
from symbayes.verify.dependence import Mismatch, mismatch
from symbayes.verify.points import unknowns
from symbayes.verify.resolve import resolver_for

_SMALL_NUMBERS = {sp.Integer(k) for k in (-2, -1, 0, 1, 2)} | {sp.S.Half, -sp.S.Half}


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
        knowledge = self.knowledge
        facts = knowledge.facts()
        verdict = self._with_decimals(question, facts)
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
        own = self._with_decimals(question, carried) if carried != facts else verdict
        if own.holds:
            return Ruling(
                replace(own, message=f"it follows from the result of line {knowledge.carried_from}"), on_own_terms=True
            )
        gap = mismatch(*question.first, facts, question.over[0])
        if verdict.status is Status.WRONG or gap:
            if found := next(guesses.other_readings(question, entry, self, gap), None):
                return Ruling(found)
        reason = self._excuse(question, entry, facts, gap) if verdict.status is Status.WRONG else verdict.message
        if reason and own is not verdict and own.status is Status.WRONG:
            if not self._excuse(question, entry, carried, mismatch(*question.first, carried, question.over[0])):
                verdict, reason = own, ""
        if reason and gap.is_abstract and verdict.status is Status.WRONG:
            knowledge.entangled.add(
                frozenset(random_variables(question.first[::2], facts))
            )  # the step may be news about them
        if reason:
            return Ruling(unchecked(reason), is_open=bool(gap))
        return Ruling(unchecked(doubt) if (doubt := self._doubt(question, entry)) else verdict)

    def _in_general(self, question: Question, facts: Facts) -> Verdict | None:
        """A value given in passing does not rescue a step that keeps the symbol on both sides."""
        left, _, right = question.first
        kept = {key for key in self.knowledge.doubtful & unknowns(left) & unknowns(right) if key in facts.values}
        if not kept or question.left.guessed or question.right.guessed:
            return None
        general = replace(facts, values={key: value for key, value in facts.values.items() if key not in kept})
        verdict = self._with_decimals(question, general)
        is_slip = verdict.status is Status.WRONG and not mismatch(*question.first, general, question.over[0])
        return verdict if is_slip and _numbers(right) <= _numbers(left) | _SMALL_NUMBERS else None

    def _with_decimals(self, question: Question, facts: Facts) -> Verdict:
        """Decimals are taken as exact where that works, and otherwise as rounded where they may have been."""
        knowledge, (left, relation, right) = self.knowledge, question.first
        if relation is Relation.APPROXIMATE and right.is_Integer and right:
            unit = sp.Integer(10) ** (len(str(right)) - len(str(right).rstrip("0")))
            question, right = (
                question.mapped(lambda side, whole=right: Rounded(whole, unit) if side == whole else side),
                Rounded(right, unit),
            )
        decimals = sp.Tuple(left, right).atoms(Rounded)
        verdict = question.mapped(exact).ask(facts)
        if verdict.holds or not decimals:
            knowledge.exact |= decimals - knowledge.rounded
            return verdict
        fresh = right.atoms(Rounded) - left.atoms(Rounded)
        rounded = {
            d for d in fresh if is_lone_decimal(right) or (abs(d.value) / d.unit >= 10 and d not in knowledge.exact)
        }
        rounded |= decimals & knowledge.rounded
        rounded |= {d for d in left.atoms(Rounded) - knowledge.exact if abs(d.value) / d.unit >= 100}
        loose = question.mapped(lambda side: side.xreplace({d: d.value for d in decimals - rounded}))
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

    def _excuse(self, question: Question, entry: Entry, facts: Facts, gap: Mismatch) -> str:
        """Why a failure may only show that the text leaves something to its words."""
        left, _, right = question.first
        cancelled = (
            question.left.has_terms
            and question.right.has_terms
            and not facts.laws
            and not any(isinstance(key, Term) for key in facts.values)
        )
        if gap.undetermined and not cancelled:
            return f"nothing stated gives the value of {text(gap.undetermined)}"
        known = self.knowledge.modelled
        strangers = (gap.appeared | gap.vanished if gap.appeared else gap.appeared) - known
        if strangers and not guesses.is_stray(question, gap, self, facts):
            return f"nothing stated relates {_listed(strangers)} to the other side"
        lost = gap.vanished - self.knowledge.laws.keys()
        if lost & facts.variables or any(not isinstance(item, sp.Symbol | sp.IndexedBase) for item in lost):
            return f"it relies on something about {_listed(lost)} that is not stated in a formula"
        numbers = _numbers(right) - _numbers(left) - _SMALL_NUMBERS
        narrowed = cues.NARROWING.search(entry.words) or (question.is_first and self._has_numbers_in_words())
        if gap.vanished and (
            numbers or narrowed or (question.is_first and exact(right).is_number and exact(right).is_finite)
        ):
            return f"it relies on the value of {_listed(gap.vanished)}, which is not stated in a formula"
        if gap.is_abstract and any(isinstance(n, Rounded) or not n.is_Integer for n in numbers) and right.has(Rounded):
            return "it uses probabilities that are not stated in a formula"
        if gap.is_abstract and left.has(Probability) and cues.EVEN.search(entry.words):
            return "it may rely on equal prior probabilities, which no formula states"
        if gap.is_abstract and cues.CENTRED.search(self.passage.text) and guesses.holds_if_centred(question, facts):
            return "it holds if a mean is zero, which no formula states"
        present = unknowns(resolver_for(facts).defined(sp.Tuple(left, right))) | unknowns(sp.Tuple(left, right))
        if tied := set().union(*(symbols for symbols in self.knowledge.entangled if symbols <= present)):
            return f"an earlier equation that could not be decided bears on {_listed(tied)}"
        return ""

    def _has_numbers_in_words(self) -> bool:
        return bool(cues.NUMBER.search(cues.LABEL.sub("", self.passage.text)))

    def _may_be_new_case(self, head: sp.Basic, value: sp.Basic) -> bool:
        """Whether a quantity had its value from the text's own statements, or is now given other numbers."""
        bare = replace(
            self.knowledge.facts(),
            conclusions=(),
            values={k: v for k, v in self.knowledge.stated.values.items() if not isinstance(k, Term)},
        )
        derived = isinstance(head, Probability) and any(part in self.knowledge.stated.values for part in head.parts)
        return (
            derived
            or not unknowns(value)
            or isinstance(head, Conditional)
            or resolver_for(bare).resolved(head).has(Term)
        )

    def _doubt(self, question: Question, entry: Entry) -> str:
        """Why a step that is false as read may not be a mistake."""
        left, relation, right = question.first
        if question.left.guessed or question.right.guessed:
            return "it fails as read, but its notation leaves the reading in doubt"
        if cues.DENYING.search(entry.lead + " " + entry.tail):
            return "it is false, but the text may be saying so"
        if (
            question.is_first
            and left in self.knowledge.restatable
            and left.has(Term)
            and self._may_be_new_case(left, right)
        ):
            return "it differs from the value given earlier, but the text may have moved to another case"
        case = cues.WORDED_CASE.search(entry.lead[-150:])
        if question.is_first and case and not any(other.statement.signs for other in self.passage.mentioned(case[0])):
            if (
                unknowns(sp.Tuple(left, right))
                and not isinstance(left, Conditional)
                and not cues.INDEPENDENT.search(case[0])
            ):
                return "it may hold only in the case that the words describe"
        stated = {law.distribution.name.lower() for law in self.knowledge.laws.values()}
        if isinstance(left, Probability) and not left.given and cues.families(entry.lead) - stated and stated:
            return "the name of this density may be in use for another distribution"
        rough = left.has(Term) and cues.APPROXIMATING.search(entry.words)
        if relation is Relation.APPROXIMATE and (rough or not (is_lone_decimal(right) or right.is_Integer)):
            return "it is an approximation whose accuracy is not stated"
        if self.knowledge.doubtful:
            sure = self.knowledge.facts(sure=True)
            gap = mismatch(*question.first, sure, question.over[0])
            if self._with_decimals(question, sure).status is not Status.WRONG or self._excuse(
                question, entry, sure, gap
            ):
                return "it fails with the values stated earlier, but the text may have changed them since"
        return ""


def is_lone_decimal(expr: sp.Basic) -> bool:
    return isinstance(expr, sp.Expr) and isinstance(expr.as_coeff_Mul()[1], Rounded)


def _numbers(expr: sp.Basic) -> set[sp.Basic]:
    decimals = expr.atoms(Rounded)
    return decimals | expr.xreplace(dict.fromkeys(decimals, sp.Dummy())).atoms(sp.Rational)


def _listed(items: set[sp.Basic] | frozenset[sp.Basic]) -> str:
    return ", ".join(sorted(text(item) if isinstance(item, sp.Basic) else str(item) for item in items))
