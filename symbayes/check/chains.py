"""A chain of steps while it is being checked."""

from dataclasses import replace

import sympy as sp

from symbayes.check import cues
from symbayes.check.judge import Ruling, rule
from symbayes.check.knowledge import Knowledge
from symbayes.check.passages import Entry
from symbayes.check.proportional import in_the_new_variable, variables_of
from symbayes.check.question import Question
from symbayes.check.solving import Solving
from symbayes.context.ranges import value_conditions
from symbayes.derivation.steps import Verdict
from symbayes.read.latex.reader import ParsedSide
from symbayes.terms.names import Scope
from symbayes.terms.probability import Probability, Term
from symbayes.terms.relations import Relation


class ChainState:
    def __init__(self, entry: Entry, knowledge: Knowledge, solving: Solving) -> None:
        self.entry, self.signs, self.knowledge, self.solving = entry, entry.signs, knowledge, solving
        self.sides, self.values = knowledge.readings.sides(entry), knowledge.readings.values(entry)
        self.head = self.values[0]
        self.verdicts: list[Verdict] = []
        self.last_question: Question | None = None
        self.is_off_model = False  # whether its last side may differ from what the model or definition gives
        self.defined: sp.Basic | None = None

    def rule(self, question: Question) -> Ruling:
        return rule(question, self.entry, self.knowledge)

    def is_in_passing(self) -> bool:
        """Whether it holds for its own sentence only. The proof of a theorem may begin with the general case."""
        entry = self.entry
        is_special_case = entry.in_theorem and self.signs == ["="] and "with" in entry.lead[-12:]
        has_cue = bool(cues.PASSING.search(entry.lead[-40:].rpartition("⟧")[2]))
        return is_special_case or has_cue or entry.statement.aside

    def local_conditions(self) -> list[sp.Basic]:
        """The x of P(X ≤ x) is a possible value of X, all the way down the chain."""
        if self.head is None or not self.head.has(Term):
            return []
        facts, aliases = self.knowledge.facts(), self.knowledge.readings.roles.aliases
        values = {variable: value for value, variable in aliases.items() if self.head.has(value)}
        stated = tuple(condition.xreplace(values) for condition in facts.conditions if condition.has(*values))
        found = [*stated, *value_conditions(self.head, facts.adding(*stated, scope=Scope.CHAIN))]
        return [c for c in found if c.free_symbols and c not in self.knowledge.conditions]

    def held_fixed(self) -> list[sp.Basic]:
        """In a chain for p(β | y), y is data, although the text may have defined it as βx + ε."""
        head = self.head.args[0] if isinstance(self.head, sp.log) else self.head
        if not isinstance(head, Probability):
            return []
        values = self.knowledge.stated.values
        return [name for name in head.given if name in values and values[name].has(*head.parts)]

    def question_at(self, k: int) -> Question | None:
        """A step by itself, if both of its sides were read."""
        if k >= len(self.signs) or self.signs[k] not in set(Relation):
            return None
        left, right = self.sides[k : k + 2]
        if isinstance(left, str) or isinstance(right, str):
            return None
        over = variables_of(self.head, sp.Tuple(*self.values[k : k + 2]), self.entry, self.knowledge)
        return Question(left, Relation(self.signs[k]), right, over, self.head, k == 0)

    def question_in_turn(self, k: int) -> Question | None:
        """A step in the light of those before it."""
        if (question := self.question_at(k)) is None:
            return None
        question = in_the_new_variable(question, self.knowledge)
        earlier: list[ParsedSide] = []
        for j in reversed(range(k)):
            if self.signs[j] not in "=≈" or not self.verdicts[j].holds or isinstance(side := self.sides[j], str):
                break
            earlier.append(side)
        if len(question.left.readings) > 1 and self.last_question is not None and self.verdicts[-1].holds:
            question = question.after(self.last_question, self.knowledge.facts())
        return replace(question, earlier=tuple(earlier))
