"""A chain of steps: each is passed to the module for its kind, and the result is kept for those that follow."""

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp

from symbayes.budget import STATEMENT, budget
from symbayes.check import densities, distributions, model
from symbayes.check.equations import between_lists, equation
from symbayes.check.inequalities import inequality, stated_range
from symbayes.check.naming import definition
from symbayes.check.passages import Entry
from symbayes.check.proportional import in_the_new_variable, variables_of
from symbayes.check.question import Question, assumed, unchecked
from symbayes.context.ranges import value_conditions
from symbayes.derivation.steps import Status, Verdict
from symbayes.errors import SymbayesError
from symbayes.families import Distribution
from symbayes.read.latex.conditions import Counting
from symbayes.read.latex.reader import ParsedSide as Side
from symbayes.terms.names import Scope
from symbayes.terms.notation import Rounded, exact
from symbayes.terms.probability import Conditional, Independent, Probability, Term
from symbayes.terms.relations import Relation
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import is_variable, unknowns
from symbayes.verify.resolve import resolver_for

if TYPE_CHECKING:
    from symbayes.check.walk import Walk


def independence(left: Conditional, right: Conditional) -> Independent:
    first, second = (side.expr if isinstance(side.expr, sp.Tuple) else [side.expr] for side in (left, right))
    return Independent(first, second, right.given)


class Chain:
    def __init__(self, walk: "Walk", entry: Entry) -> None:
        self.walk, self.entry, self.knowledge = walk, entry, walk.knowledge
        self.sides, self.values = walk.readings.sides(entry), walk.readings.values(entry)
        self.signs = [sign.text for sign in entry.statement.signs]
        self.head = self.values[0]
        self.verdicts: list[Verdict] = []
        self.last_question: Question | None = None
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
        facts, aliases = self.knowledge.facts(), self.walk.readings.roles.aliases
        values = {variable: value for value, variable in aliases.items() if self.head.has(value)}
        stated = tuple(condition.xreplace(values) for condition in facts.conditions if condition.has(*values))
        found = [*stated, *value_conditions(self.head, facts.adding(*stated, scope=Scope.CHAIN))]
        return [
            condition for condition in found if condition.free_symbols and condition not in self.knowledge.conditions
        ]

    def held_fixed(self) -> list[sp.Basic]:
        """In a chain for p(β | y), y is data, although the text may have defined it as βx + ε."""
        head = self.head.args[0] if isinstance(self.head, sp.log) else self.head
        if not isinstance(head, Probability):
            return []
        values = self.knowledge.stated.values
        return [name for name in head.given if name in values and values[name].has(*head.parts)]

    def step(self, k: int) -> tuple[Question | None, Verdict]:
        question = None
        try:
            with budget(STATEMENT):
                question = self._question(k)
                verdict = self._verdict(k, question)
        except SymbayesError as error:
            verdict = unchecked(str(error))
        except Exception as error:
            verdict = unchecked(self.walk.readings.passage.failed(self.entry, error))
        self.is_off_model = self.is_off_model or verdict.status in (Status.WRONG, Status.UNCHECKED)
        self.verdicts.append(verdict)
        self.last_question = question
        return question, verdict

    def question_at(self, k: int) -> Question | None:
        """A step by itself, if both of its sides were read."""
        if k >= len(self.signs) or self.signs[k] not in set(Relation):
            return None
        left, right = self.sides[k : k + 2]
        if isinstance(left, str) or isinstance(right, str):
            return None
        return Question(left, Relation(self.signs[k]), right, variables_of(self, k), self.head, k == 0)

    def _question(self, k: int) -> Question | None:
        if (question := self.question_at(k)) is None:
            return None
        question = in_the_new_variable(question, self.knowledge)
        earlier: list[Side] = []
        for j in reversed(range(k)):
            if self.signs[j] not in "=≈" or not self.verdicts[j].holds or isinstance(side := self.sides[j], str):
                break
            earlier.append(side)
        if len(question.left.readings) > 1 and self.last_question is not None and self.verdicts[-1].holds:
            question = question.after(self.last_question, self.knowledge.facts())
        return replace(question, earlier=tuple(earlier))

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
            return stated_range(self, left, "∈", right)
        if question is None:
            return assumed("")
        if isinstance(left, Distribution) or isinstance(right, Distribution):
            return distributions.named_in_chain(self, k, question)
        if sign in "<>≤≥≠":
            return inequality(self, k, question)
        if isinstance(right, sp.Tuple | sp.IndexedBase | sp.Lambda) or isinstance(left, sp.Tuple | sp.IndexedBase):
            return between_lists(self, question)
        if sign == "∝":
            self.walk.last_over = question.over[0]
        return equation(self, k, question)

    def _labelled(self, question: Question | None) -> Verdict:
        """What follows a label such as `H_0:` holds only under it."""
        if question and question.relation is not Relation.DISTRIBUTED and not is_variable(self.head):
            verdict = question.ask(self.knowledge.facts())
            if verdict.holds or (verdict.status is Status.WRONG and not unknowns(sp.Tuple(*question.first[::2]))):
                return verdict
        return assumed("it holds under its label only")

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
        if isinstance(self.head, Probability) and densities.carry_density(self, self.head, last):
            return
        if not isinstance(last, sp.Expr) or resolver_for(knowledge.facts()).defined(last).has(self.head):
            return
        if pair and key == self.defined and key not in knowledge.stated.values and model.takes_value(knowledge, *pair):
            knowledge.define(*pair)
        elif pair or isinstance(self.head, (Term, *SERIES)):
            scale = densities.some_constant(self.head) if "∝" in signs and not pair else 1
            knowledge.carried.values[key] = pair[1] if pair else exact(last) * scale
