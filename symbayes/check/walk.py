"""Go through a passage in order, giving each step its verdict and learning from each statement."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import sympy as sp

from symbayes.budget import STEP
from symbayes.check import cues, hints, words
from symbayes.check.chains import Chain, independence
from symbayes.check.implied import add_implied
from symbayes.check.judge import Judge
from symbayes.check.knowledge import Knowledge, is_numeric
from symbayes.check.model import seed
from symbayes.check.naming import definition
from symbayes.check.order import in_order_of_effect
from symbayes.check.passages import Entry, Passage
from symbayes.check.readings import Readings
from symbayes.check.solving import Solving
from symbayes.context.context import Context
from symbayes.context.facts import Origin, Source
from symbayes.derivation.steps import Status
from symbayes.read.latex.nodes import has_sign, written
from symbayes.render.findings import Finding
from symbayes.terms.probability import Independent
from symbayes.terms.relations import Relation

_REPORTED = set(Relation)


class Walk:
    def __init__(
        self, passage: Passage, model: Context | None, conventions: Mapping[str, str], explain: bool = True
    ) -> None:
        self.explain = explain
        self.readings = Readings(passage, conventions)
        self.knowledge = Knowledge(
            random=set(self.readings.roles.random),
            conditioning=self.readings.roles.conditioning,
            said_constant=self.readings.constants,
        )
        self.judge = Judge(self.knowledge, passage, self._definitions(), self._independences())
        self.solving = Solving(self.judge)
        self.last_over: tuple[sp.Basic, ...] = ()
        self._read_up_to = 0
        self._passing: list[sp.Basic] = []
        seed(self.knowledge, self.readings, model)

    def _definitions(self) -> dict[sp.Basic, sp.Basic]:
        """The first formula that the passage gives for each name. A number may be a special case, so it is left out."""
        found: dict[sp.Basic, sp.Basic] = {}
        for entry in self.readings.passage.entries:
            sides = self.readings.values(entry)
            if entry.statement.signs and entry.statement.signs[0].is_sign("=") and None not in sides[:2]:
                pair = definition(sides[0], sides[1]) if isinstance(sides[1], sp.Expr) else None
                if pair and not is_numeric(pair[1]) and not pair[1].has(pair[0]):
                    found.setdefault(*pair)
        return found

    def _independences(self) -> list[Independent]:
        entries = (entry for entry in self.readings.passage.entries if has_sign(entry.statement.signs[:1], "⊥"))
        return [independence(left, right) for left, right, *_ in map(self.readings.values, entries) if left and right]

    def findings(self) -> Iterator[tuple[tuple[int, int], Finding]]:
        """Each finding with its place on the page."""
        ordered, theorems = in_order_of_effect(self.readings)
        knowledge, passage, waiting = self.knowledge, self.readings.passage, []
        for entry in ordered:
            with passage.guarded(entry, STEP):
                self._read_words(entry)
            if entry in theorems:
                waiting.append((entry, dict(knowledge.laws), list(knowledge.independences)))
            else:
                yield from self._check(entry)
        for entry, laws, independences in waiting:
            knowledge.laws |= laws
            knowledge.restatable.clear()
            knowledge.independences += independences
            yield from self._check(entry)

    def _read_words(self, entry: Entry) -> None:
        knowledge, sentences = self.knowledge, self.readings.passage.sentences
        knowledge.now_reading(Source(Origin.WORDS, entry.maths.line))
        if entry.sentence >= self._read_up_to:
            knowledge.conditions = [c for c in knowledge.conditions if c not in self._passing]
            knowledge.doubtful.update(self._passing)
            self._passing = []
            while knowledge.plug_ins:
                knowledge.laws.pop(knowledge.plug_ins.pop(), None)
        for sentence in sentences[self._read_up_to : entry.sentence + 1]:
            words.take_in(sentence, self.readings, knowledge)
        self._read_up_to = max(self._read_up_to, entry.sentence + 1)
        if cues.NEW_CASE.search(entry.gap):
            knowledge.restatable |= knowledge.heads
        if entry.gap.strip():
            words.raise_doubts(entry.gap, self.readings, knowledge)

    def _check(self, entry: Entry) -> Iterator[tuple[tuple[int, int], Finding]]:
        statement, knowledge, passage = entry.statement, self.knowledge, self.readings.passage
        knowledge.now_reading(Source(Origin.FORMULA, entry.maths.line))
        with passage.guarded(entry, STEP):
            add_implied(knowledge, self.readings, entry)
        before = (set(knowledge.conditions), dict(knowledge.stated.values))
        chain = Chain(self, entry)
        local: list[sp.Basic] = []
        with passage.guarded(entry, STEP):
            local = chain.local_conditions()
        knowledge.conditions += local
        held = {name: knowledge.stated.values.pop(name) for name in chain.held_fixed()}
        for k, sign in enumerate(statement.signs):
            question, verdict = chain.step(k)
            if sign.text in _REPORTED and entry.maths.checked and not statement.aside:
                left, right = (written(side) for side in statement.sides[k : k + 2])
                finding = Finding(
                    sign.line, verdict.status, verdict.message, Relation(sign.text), left, right, "", entry.number
                )
                finding = replace(finding, counterexample=verdict.counterexample, file=entry.maths.file)
                if question is not None:
                    finding = replace(finding, reading=question.first[::2])
                    if self.explain and verdict.status is Status.WRONG and self.solving.place is not entry:
                        finding = hints.explained(finding, question, self, entry, k)
                yield (entry.number, k), finding
        with passage.guarded(entry, STEP):
            chain.finish()
        knowledge.conditions = [condition for condition in knowledge.conditions if condition not in local]
        knowledge.stated.values = held | knowledge.stated.values
        knowledge.heads.add(chain.head)
        knowledge.restatable.discard(chain.head)
        if cues.PASSING.search(entry.lead[-40:].rpartition("⟧")[2]) or statement.aside or chain.is_special_case:
            self._passing += set(knowledge.conditions) - before[0]
            self._passing += (k for k, v in knowledge.stated.values.items() if is_numeric(v) and before[1].get(k) != v)
