"""What each step of a chain is doing: defining a name, stating a value or a range, or making a claim."""

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.algebra.notation import Indicator, Rounded, exact
from symbayes.algebra.sums import SERIES
from symbayes.check import cues, distributions, model
from symbayes.check.judge import Ruling
from symbayes.check.knowledge import is_numeric
from symbayes.check.passages import Entry
from symbayes.check.question import Over, Question, unchecked
from symbayes.errors import SymbayesError
from symbayes.families import Distribution
from symbayes.limits import STEP_SECONDS, attempt
from symbayes.probability.rules.independence import is_variable, name_of
from symbayes.probability.steps import Relation, Status, Verdict
from symbayes.probability.terms import Conditional, Expectation, Independent, Probability, Term, Variance
from symbayes.read.latex.conditions import Counting, related
from symbayes.read.latex.nodes import has_sign
from symbayes.read.latex.reader import Side
from symbayes.read.latex.signs import GREEK
from symbayes.verify.dependence import has_no_value, mismatch
from symbayes.verify.modelled import value_conditions
from symbayes.verify.points import letter, unknowns
from symbayes.verify.resolve import resolver_for

if TYPE_CHECKING:
    from symbayes.check.walk import Walk

_USUAL_UNKNOWNS = ("theta", "lambda", "mu", "p", "tau", "sigma", "phi", "x")


def assumed(what: str) -> Verdict:
    return Verdict(Status.ASSUMED, what)


def definition(head: sp.Basic, value: sp.Basic) -> tuple[sp.Basic, sp.Basic] | None:
    """The name that `head = value` would define and what it would stand for, if the head is a name."""
    if isinstance(head, sp.Indexed) and all(index.is_Symbol for index in head.indices):
        return head.base, sp.Lambda(head.indices, value)
    if isinstance(head, AppliedUndef):
        plain = all(arg.is_Symbol for arg in head.args) and len(set(head.args)) == len(head.args)
        return (head.func, sp.Lambda(head.args, value)) if plain and value.has(*head.args) else (head, value)
    if head.is_Symbol and head.is_finite and not head.is_positive and not value.has(sp.Indexed):  # the name of a vector
        j = sp.Symbol("j")
        parts = {s: sp.IndexedBase(s.name)[j] for s in value.free_symbols if s.is_finite and not s.is_positive}
        if parts:
            return sp.IndexedBase(head.name), sp.Lambda(j, value.xreplace(parts))
    return (head, value) if is_variable(head) else None


def independence(left: Conditional, right: Conditional) -> Independent:
    return Independent(
        *(side.expr if isinstance(side.expr, sp.Tuple) else [side.expr] for side in (left, right)), right.given
    )


class Chain:
    def __init__(self, walk: "Walk", entry: Entry) -> None:
        self.walk, self.entry, self.knowledge = walk, entry, walk.knowledge
        self.sides, self.values = walk.readings.sides(entry), walk.readings.values(entry)
        self.signs = [sign.text for sign in entry.statement.signs]
        self.head = self.values[0]
        self.verdicts: list[Verdict] = []
        self.is_off_model = False  # whether its last side may differ from what the model or definition gives
        self.defined: sp.Basic | None = None

    @property
    def is_special_case(self) -> bool:
        """Whether it gives a number to a symbol in a theorem, whose proof may begin with the general case."""
        return self.entry.in_theorem and self.signs == ["="] and "with" in self.entry.lead[-12:]

    def local_conditions(self) -> list[sp.Basic]:
        """The x of P(X ≤ x) is a possible value of X, all the way down the chain."""
        if self.head is None or not self.head.has(Term):
            return []
        found = value_conditions(self.head, self.knowledge.facts())
        return [
            condition for condition in found if condition.free_symbols and condition not in self.knowledge.conditions
        ]

    def step(self, k: int) -> tuple[Question | None, Verdict]:
        question = None
        try:
            with attempt(3 * STEP_SECONDS):
                question = self._question(k)
                verdict = self._verdict(k, question)
        except SymbayesError as error:
            verdict = unchecked(str(error))
        self.is_off_model = self.is_off_model or verdict.status in (Status.WRONG, Status.UNCHECKED)
        self.verdicts.append(verdict)
        return question, verdict

    def _question(self, k: int) -> Question | None:
        left, right = self.sides[k : k + 2]
        if isinstance(left, str) or isinstance(right, str) or self.signs[k] not in set(Relation):
            return None
        earlier: list[Side] = []
        for j in reversed(range(k)):
            if self.signs[j] not in "=≈" or not self.verdicts[j].holds:
                break
            earlier.append(self.sides[j])
        return Question(left, Relation(self.signs[k]), right, self._over(k), self.head, k == 0, tuple(earlier))

    def _over(self, k: int) -> tuple[Over, ...]:
        """What a ∝ at this step may be about, the likeliest first."""
        head = self.head.args[0] if isinstance(self.head, sp.log) else self.head
        knowledge = self.knowledge
        if isinstance(head, Probability):
            parts, given = (tuple(v for part in side for v in _moving(part)) for side in head.args)
            parents = tuple(v for v in given if any(v in knowledge.ancestors(name_of(part)) for part in parts))
            looks_like_data = not any(letter(v) in GREEK or name_of(v) in knowledge.parameters for v in parts)
            parents = parents or tuple(v for v in given if looks_like_data and (letter(v) in GREEK or letter(v) == "p"))
            unknown = tuple(v for v in parts if letter(v) in GREEK or v in knowledge.parameters)
            if parents and looks_like_data:
                return tuple(dict.fromkeys([parents, parts, *((parent,) for parent in parents)]))
            return tuple(dict.fromkeys([unknown or parts, parts]))
        if isinstance(head, AppliedUndef) and all(map(is_variable, head.args)):
            return (head.args,)
        present = unknowns(
            resolver_for(knowledge.facts()).defined(sp.Tuple(*(v for v in self.values[k : k + 2] if v is not None)))
        )
        for candidates in (self.walk.last_over, knowledge.parameters):
            if found := tuple(v for v in candidates if v in present):
                return tuple(dict.fromkeys([found, *((v,) for v in found)]))
        usual = [(v,) for name in _USUAL_UNKNOWNS for v in sorted(present, key=str) if v.name.rstrip("2") == name]
        return tuple(usual[:1] or [(v,) for v in sorted(present, key=str)] or [()])

    def _verdict(self, k: int, question: Question | None) -> Verdict:
        sign, (left, right) = self.signs[k], self.values[k : k + 2]
        if self.entry.statement.label:
            return self._labelled(question)
        if sign == "~" and (question is None or k == 0):
            return distributions.stated_or_claimed(self, question)
        if left is None or right is None:
            if k == 0 and sign == "=" and left is not None and (pair := definition(left, left)):
                self.knowledge.stated.forget(pair[0])
                self.defined = pair[0]
            if not self.entry.statement.sides[k]:
                return unchecked("its left side is not in the formula")
            return unchecked("it cannot be read: " + str(self.sides[k] if left is None else self.sides[k + 1]))
        if sign == "⊥":
            self.knowledge.independences.append(independence(left, right))
        if sign == "∈" or isinstance(right, Counting):
            return self._range(left, "∈", right)
        if question is None:
            return assumed("")
        if isinstance(left, Distribution) or isinstance(right, Distribution):
            return distributions.named_in_chain(self, k, question)
        if sign in "<>≤≥≠":
            return self._inequality(k, question)
        if isinstance(right, sp.Tuple | sp.IndexedBase | sp.Lambda) or isinstance(left, sp.Tuple | sp.IndexedBase):
            return self._lists(question)
        if sign == "∝":
            self.walk.last_over = question.over[0]
        return self.equation(k, question)

    def _labelled(self, question: Question | None) -> Verdict:
        """What follows a label such as `H_0:` holds only under it."""
        if question and question.relation is not Relation.DISTRIBUTED and not is_variable(self.head):
            if (verdict := question.ask(self.knowledge.facts())).holds or (
                verdict.status is Status.WRONG and not unknowns(sp.Tuple(*question.first[::2]))
            ):
                return verdict
        return assumed("it holds under its label only")

    def _range(self, left: sp.Basic, sign: str, right: sp.Basic) -> Verdict:
        items = left if isinstance(left, sp.Tuple) else [left]
        if not isinstance(right, sp.Symbol) or sign != "∈":
            if not any(str(item) in self.walk.readings.vocabulary.indices for item in items) and not left.has(Term):
                self.knowledge.restrict(exact(related(left, sign, right)))
        return assumed("a range")

    def _inequality(self, k: int, question: Question) -> Verdict:
        left, relation, right = question.first
        is_range = all(sign in "<>≤≥≠" for sign in self.signs) and not sp.Tuple(left, right).has(Term)
        if isinstance(left, sp.Tuple) or isinstance(right, sp.Tuple) or right.is_infinite or left.is_infinite:
            return self._range(left, relation, right)
        if relation is Relation.UNEQUAL:
            return assumed("a condition") if is_range else unchecked("a ≠ may only say that the sides can differ")
        if is_range and (is_variable(left) or is_variable(right)) and not self.entry.statement.intro.endswith("⇒"):
            resolved = resolver_for(self.knowledge.facts()).resolved(left - right)
            if not resolved.is_number or not (verdict := question.ask(self.knowledge.facts())).holds:
                return self._range(left, relation, right)
            return verdict
        verdict = self.walk.judge.rule(question, self.entry).verdict
        if verdict.holds or (not unknowns(left - right) and not (left - right).has(Term)):
            return verdict
        if is_range:
            return self._range(left, relation, right)
        supposed = question.is_first and (
            cues.CONDITIONAL.search(self.entry.lead) or right.is_number or not self.entry.maths.display
        )
        if supposed or (
            not sp.Tuple(left, right).has(Term)
            and verdict.status is Status.WRONG
            and not self._fails_everywhere(question)
        ):
            return assumed("a condition") if supposed else unchecked("it holds only on a range that is not stated")
        return verdict

    def _fails_everywhere(self, question: Question) -> bool:
        opposite = {"<": "≥", "≤": "≥", ">": "≤", "≥": "≤"}[question.relation]
        return replace(question, relation=Relation(opposite)).ask(self.knowledge.facts()).holds

    def _lists(self, question: Question) -> Verdict:
        left, _, right = question.first
        if isinstance(left, sp.Tuple) and isinstance(right, sp.Tuple) and len(left) == len(right):
            pairs = [
                replace(question, left=Side((a,)), right=Side((b,)), earlier=())
                for a, b in zip(left, right, strict=True)
            ]
            verdicts = [self.equation(0 if is_variable(pair.first[0]) else 1, pair) for pair in pairs]
            order = [Status.WRONG, Status.UNCHECKED, Status.ASSUMED, Status.CONFIRMED, Status.PROVED]
            self.defined = None
            return min(verdicts, key=lambda verdict: order.index(verdict.status))
        if is_variable(left) and isinstance(right, sp.Tuple) and not has_sign(self.entry.statement.sides[1], "±"):
            model.observe(self.knowledge, self.walk.readings, name_of(left), exact(right))
        elif isinstance(left, sp.Tuple) and all(item.is_Symbol for item in left) and isinstance(right, sp.Expr):
            for item in left:
                self.knowledge.define(item, exact(right))
        elif not is_variable(left):
            return unchecked("it relates a list to something else")
        return assumed("a definition")

    def equation(self, k: int, question: Question) -> Verdict:
        left, relation, right = question.first
        walk, knowledge = self.walk, self.knowledge
        opens = k == 0 or (
            self.verdicts[-1].status is Status.ASSUMED
            and is_variable(self.head)
            and (is_variable(left) or isinstance(left, AppliedUndef))
        )
        if relation is Relation.EQUAL and (verdict := walk.solving.step(question, self.entry)):
            if verdict.holds and is_variable(left) and "hat" in left.name:
                knowledge.define(left, right)
            return verdict
        is_name = not any(
            node.is_operator or node.kind in ("command", "number") for node in self.entry.statement.sides[k]
        )
        if opens and is_name and (pair := definition(left, exact(right))):
            return self._name(question, *pair)
        if k == 0 and left.has(Term) and not (question.right.has_terms and not right.has(Term)):
            if has_no_value(left, relation, right, knowledge.facts(), question.over[0]) and not self._is_carried(left):
                return self._value(question)
        ruling = walk.judge.rule(question, self.entry)
        self.is_off_model = self.is_off_model or ruling.on_own_terms
        if ruling.verdict.holds or ruling.verdict.status is Status.ASSUMED:
            return ruling.verdict
        return self._statement(k, question, ruling) or ruling.verdict

    def _is_carried(self, head: sp.Basic) -> bool:
        return not resolver_for(self.knowledge.facts(carried=True)).resolved(head).has(Term)

    def _name(self, question: Question, key: sp.Basic, value: sp.Basic) -> Verdict:
        """`name = ...` defines a name that has no value yet. For one that has, it is a claim or a new definition."""
        left, relation, right = question.first
        knowledge, entry = self.knowledge, self.entry
        old = resolver_for(knowledge.facts()).resolved(left)
        circular = resolver_for(knowledge.facts()).defined(right).has(left)
        if old != left or circular:
            ruling = self.walk.judge.rule(question, entry)
            if ruling.verdict.holds:
                knowledge.doubtful.discard(key)
                self.is_off_model = self.is_off_model or ruling.on_own_terms
                return ruling.verdict
            if ruling.verdict.status is Status.WRONG and self._is_claim(key, question):
                return ruling.verdict
            if (
                ruling.is_open
                and is_numeric(value)
                and not old.is_number
                and not old.has(Term)
                and knowledge.constrain(left, value)
            ):
                return assumed("a stated value")
            if circular and old == left:
                return self._statement(0, question, ruling) or unchecked("it may be an equation, or an update")
            if self.walk.solving.last_defined.get(key) is entry.maths and entry.maths.display and not is_numeric(value):
                if (verdict := question.ask(knowledge.facts())).status is Status.WRONG and not entry.gap.strip():
                    return replace(verdict, message=f"this display has already defined it otherwise: {verdict.message}")
        if relation is Relation.EQUAL:
            knowledge.exact |= right.atoms(Rounded)
        verdict = model.meaning_of_function(self, question) or assumed("a definition")
        if model.takes_value(knowledge, key, value):
            knowledge.define(key, value)
            model.gather_components(knowledge, key)
            self.walk.solving.last_defined[key] = entry.maths
            self.defined = key
            if (relation is not Relation.EQUAL and not isinstance(left, AppliedUndef)) or (
                len(question.right.readings) > 1 and "/" in str(entry.statement.sides[1])
            ):
                knowledge.doubtful.add(key)
        return verdict

    def _is_claim(self, key: sp.Basic, question: Question) -> bool:
        """Whether a second formula for a name must agree with the first."""
        old, facts, head = self.knowledge.stated.values.get(key), self.knowledge.facts(), question.first[0]
        # I(σ²) is not I(σ) at another point: like p, the letter is used afresh for each parameter.
        if head in self.knowledge.restatable or (
            isinstance(head, AppliedUndef) and head.name in "IJ" and head not in self.knowledge.heads
        ):
            return False
        cue = cues.NAMING if self.entry.maths.display and len(self.signs) > 1 else cues.DEFINING
        if (
            old is None
            or is_numeric(old)
            or (cue.search(self.entry.lead[-60:].rpartition("⟧")[2]) and not self.entry.in_theorem)
        ):
            return isinstance(question.first[0], AppliedUndef) and old is None
        if (
            isinstance(old, sp.Lambda)
            and isinstance(question.first[0], AppliedUndef)
            and not old.has(Expectation, Variance)
        ):
            rescaled = replace(question, relation=Relation.PROPORTIONAL)
            if any(other.ask(facts).holds for other in (rescaled, rescaled.mapped(sp.exp))):
                return False
        return not mismatch(*question.first, facts, question.over[0])

    def _value(self, question: Question) -> Verdict:
        """The first statement of the value of a probability, an expectation or the like."""
        left, relation, right = question.first
        knowledge, right = self.knowledge, exact(right)
        if isinstance(left, Probability):
            left, right = distributions.general(knowledge, left, right)
            if distributions.state_density(self, left, relation, right):
                return assumed("a statement of the model")
            edges = (
                c for c in knowledge.conditions if c.has(*left.parts) and c.has(*left.given) and isinstance(c, sp.Rel)
            )
            right *= sp.Mul(*map(Indicator, edges))
        if relation is Relation.EQUAL and self._defines_backwards(0, left, right):
            return assumed("a definition")
        knowledge.constrain(
            left, right * (distributions.some_constant(left) if relation is Relation.PROPORTIONAL else 1)
        )
        (knowledge.exact if relation is Relation.EQUAL else knowledge.rounded).update(question.first[2].atoms(Rounded))
        model.close_partitions(knowledge)
        self.is_off_model = self.is_off_model or relation is Relation.APPROXIMATE
        return assumed("a stated value")

    def _defines_backwards(self, k: int, left: sp.Basic, right: sp.Basic) -> bool:
        """`... = S` gives a name to the left side, if S has no meaning yet."""
        knowledge = self.knowledge
        resolver, names = resolver_for(knowledge.facts()), right.free_symbols
        if any(resolver.resolved(side).has(*names) for side in self.values[:k] if side is not None):
            return False
        if names & knowledge.modelled and (k or (left.has(Term) and not resolver.resolved(left).has(Term))):
            return False
        return knowledge.name(exact(left), right)

    def _statement(self, k: int, question: Question, ruling: Ruling) -> Verdict | None:
        """An equation that does not hold by itself may be a definition, a supposition, or one to be solved."""
        left, relation, right = question.first
        knowledge, entry = self.knowledge, self.entry
        if (
            k == 0
            and isinstance(left, Probability)
            and len(left.parts) == 1
            and left.parts[0] in knowledge.laws
            and not left.given
        ):
            replaced = (
                cues.REPLACING.search(entry.lead)
                or left in knowledge.restatable
                or (ruling.is_open and unknowns(right) <= set(left.parts))
            )
            replaced = replaced and not knowledge.parents(left.parts[0]) & knowledge.laws.keys() and not right.has(Term)
            if replaced and distributions.state_density(self, left, relation, exact(right)):
                return assumed("a statement of the model")
        if relation is not Relation.EQUAL:
            return None
        if self._defines_backwards(k, left, right):
            return assumed("a definition")
        supposed = k == 0 and (cues.CONDITIONAL.search(entry.lead[-120:]) or entry.statement.signs[0].style == "def")
        both = sp.Tuple(left, right)
        if k == 0 and (supposed or cues.INDEPENDENT.search(entry.lead) or cues.SUPPOSING.search(entry.lead)):
            if model.state_independence(knowledge, question):
                return assumed("a statement of independence")
        if self.walk.solving.begin(question, entry, ruling, bool(supposed)):
            return assumed("an equation to be solved")
        statistic = resolver_for(knowledge.facts()).defined(left).has(*SERIES) and not both.has(Term)
        is_summary = exact(right).is_number or (k == 0 and not unknowns(both) & set(knowledge.parameters))
        if ruling.is_open and is_summary and statistic and knowledge.constrain(left, exact(right)):
            return assumed("a stated value")
        if (
            k == 0
            and not self.entry.in_theorem
            and supposed
            and ruling.verdict.status is Status.WRONG
            and unknowns(both)
        ):
            if not entry.maths.display or (both.has(Term) and cues.SUPPOSING.search(entry.lead[-40:])):
                knowledge.constrain(left, exact(right))
                return assumed("a supposition")
        return None

    def finish(self) -> None:
        """Remember what the chain arrived at, for the steps that build on it."""
        signs, last = self.signs, self.values[-1]
        if isinstance(self.head, Conditional) or self.head is None or last is None or not set(signs) <= set("=∝≈~"):
            return
        knowledge, rounded = self.knowledge, bool(last.atoms(Rounded) & self.knowledge.rounded)
        pair = definition(self.head, exact(last)) if isinstance(last, sp.Expr) else None
        key = pair[0] if pair else self.head
        if not (self.is_off_model or rounded):
            knowledge.carried.forget(key)
            return
        knowledge.carried_from = self.entry.statement.signs[-1].line
        if isinstance(self.head, Probability) and distributions.carry_density(self, last):
            return
        if not isinstance(last, sp.Expr) or resolver_for(knowledge.facts()).defined(last).has(self.head):
            return
        if pair and key == self.defined and key not in knowledge.stated.values and model.takes_value(knowledge, *pair):
            knowledge.define(*pair)
        elif pair or isinstance(self.head, (Term, *SERIES)):
            scale = distributions.some_constant(self.head) if "∝" in signs and not pair else 1
            knowledge.carried.values[key] = pair[1] if pair else exact(last) * scale


def _moving(part: sp.Basic) -> list[sp.Basic]:
    """What varies when a part of a density does: the variable, or the symbol that it is set equal to."""
    if isinstance(part, sp.Eq):
        return sorted(unknowns(part.rhs), key=str)
    return [part] if is_variable(part) else sorted(unknowns(part), key=str)
