"""Go through a passage in order, giving each step its verdict and learning from each statement."""

from collections.abc import Mapping
from dataclasses import replace

import sympy as sp

from symbayes.budget import STEP
from symbayes.check import cues, hints, words
from symbayes.check.chains import ChainState
from symbayes.check.dispatch import check_step, finish, independence
from symbayes.check.implied import add_implied
from symbayes.check.knowledge import Knowledge, is_numeric
from symbayes.check.model import seed
from symbayes.check.naming import definition
from symbayes.check.order import in_order_of_effect
from symbayes.check.passages import Entry, Passage
from symbayes.check.question import Question
from symbayes.check.readings import Readings
from symbayes.check.solving import Solving
from symbayes.context.context import Context
from symbayes.context.facts import Origin, Source
from symbayes.derivation.steps import Status, Verdict
from symbayes.read.latex.nodes import written
from symbayes.render.findings import Finding
from symbayes.terms.relations import Relation


class Walk:
    """`findings` has the result, in the order of the page."""

    def __init__(
        self, passage: Passage, model: Context | None, conventions: Mapping[str, str], explain: bool = True
    ) -> None:
        self.passage, self.explain, self.readings = passage, explain, Readings(passage, conventions)
        independences = [independence(*sides) for sides in self._statements("⊥")]
        self.knowledge = Knowledge(self.readings, later=self._definitions(), later_independences=independences)
        self.solving = Solving(self.knowledge)
        self.findings: list[Finding] = []
        self._read_up_to = 0
        self._passing: list[sp.Basic] = []
        seed(self.knowledge, model)
        self._run()

    def _definitions(self) -> dict[sp.Basic, sp.Basic]:
        """The first formula that the passage gives for each name. A number may be a special case, so it is left out."""
        found: dict[sp.Basic, sp.Basic] = {}
        for left, right in self._statements("="):
            pair = definition(left, right) if isinstance(right, sp.Expr) else None
            if pair and not is_numeric(pair[1]) and not pair[1].has(pair[0]):
                found.setdefault(*pair)
        return found

    def _statements(self, sign: str) -> list[list[sp.Basic]]:
        """The two sides of each first step that has this sign and could be read."""
        steps = (self.readings.values(entry)[:2] for entry in self.passage.entries if entry.signs[:1] == [sign])
        return [sides for sides in steps if None not in sides]

    def _run(self) -> None:
        ordered, theorems = in_order_of_effect(self.readings)
        knowledge, waiting = self.knowledge, []
        for entry in ordered:
            with self.passage.guarded(entry, STEP):
                self._read_words(entry)
            if entry in theorems:
                waiting.append((entry, dict(knowledge.laws), list(knowledge.independences)))
            else:
                self._check(entry)
        for entry, laws, independences in waiting:
            knowledge.laws |= laws
            knowledge.restatable.clear()
            knowledge.independences += independences
            self._check(entry)
        self.findings.sort(key=lambda finding: finding.chain)

    def _read_words(self, entry: Entry) -> None:
        knowledge = self.knowledge
        if entry.sentence >= self._read_up_to:
            knowledge.conditions = [c for c in knowledge.conditions if c not in self._passing]
            knowledge.doubtful.update(self._passing)
            self._passing = []
            while knowledge.plug_ins:
                knowledge.laws.pop(knowledge.plug_ins.pop(), None)
        for sentence in self.passage.sentences[self._read_up_to : entry.sentence + 1]:
            place = next(iter(self.passage.mentioned(sentence)), entry)  # only formulas know their lines
            knowledge.now_reading(Source(Origin.WORDS, place.maths.line))
            words.take_in(sentence, knowledge)
        self._read_up_to = max(self._read_up_to, entry.sentence + 1)
        if cues.NEW_CASE.search(entry.gap):
            knowledge.restatable |= knowledge.heads
        if entry.gap.strip():
            words.raise_doubts(entry.gap, knowledge)

    def _check(self, entry: Entry) -> None:
        knowledge, guarded = self.knowledge, self.passage.guarded
        knowledge.now_reading(Source(Origin.FORMULA, entry.maths.line))
        with guarded(entry, STEP):
            add_implied(knowledge, entry)
        old_conditions, old_values = set(knowledge.conditions), dict(knowledge.stated.values)
        chain = ChainState(entry, knowledge, self.solving)
        with guarded(entry, STEP):
            knowledge.local = chain.local_conditions()
        knowledge.conditions += knowledge.local
        held = {name: knowledge.stated.values.pop(name) for name in chain.held_fixed()}
        for k, sign in enumerate(entry.signs):
            question, verdict = check_step(chain, k)
            if sign in set(Relation) and entry.maths.checked and not entry.statement.aside:
                self.findings.append(self._finding(entry, k, question, verdict))
        with guarded(entry, STEP):
            finish(chain)
        knowledge.conditions = [condition for condition in knowledge.conditions if condition not in knowledge.local]
        knowledge.local, knowledge.stated.values = [], held | knowledge.stated.values
        knowledge.heads.add(chain.head)
        knowledge.restatable.discard(chain.head)
        if chain.is_in_passing():
            self._passing += set(knowledge.conditions) - old_conditions
            self._passing += (k for k, v in knowledge.stated.values.items() if is_numeric(v) and old_values.get(k) != v)

    def _finding(self, entry: Entry, k: int, question: Question | None, verdict: Verdict) -> Finding:
        sign, (left, right) = entry.statement.signs[k], map(written, entry.statement.sides[k : k + 2])
        cause, fix, reading = "", None, question.both.args if question else None
        if question and self.explain and verdict.status is Status.WRONG and self.solving.place is not entry:
            cause, fix = hints.explanation(question, entry, k, self.knowledge)
        message = cause or verdict.message
        step = Finding(sign.line, verdict.status, message, Relation(sign.text), left, right, "", entry.number)
        return replace(step, reading=reading, counterexample=verdict.counterexample, fix=fix, file=entry.maths.file)
