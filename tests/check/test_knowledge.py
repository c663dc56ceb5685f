"""Each fact that the checker learns says where it came from and how far it reaches."""

import pytest
import sympy as sp

import symbayes as sb
from symbayes.check.knowledge import Knowledge
from symbayes.check.passages import read_passages
from symbayes.check.walk import Walk
from symbayes.context.context import Context
from symbayes.context.facts import GIVEN, Law, Origin, Source, Value
from symbayes.read.files import document_from_text
from symbayes.terms.names import Scope

m, n, theta = sp.symbols("m n theta")


def knowledge_after(*lines, model=None):
    (passage,) = read_passages(document_from_text("\n".join(lines)))
    return Walk(passage, model, {}).knowledge


def test_each_fact_has_its_own_source_and_scope():
    prior = Law(theta, sb.Beta(2, 3))
    knowledge = knowledge_after("Let $m$ be positive.", "Some words.", "Take $n = 10$.", model=Context.of(prior))
    assert {fact.content: fact[1:] for fact in knowledge.facts()} == {
        prior: (GIVEN, Scope.DOCUMENT),
        m > 0: (Source(Origin.WORDS, 1), Scope.PASSAGE),
        Value(n, 10): (Source(Origin.FORMULA, 3), Scope.PASSAGE),
    }


def test_a_value_that_comes_back_has_its_new_line():
    (fact,) = knowledge_after("Let $n = 10$.", "Now let $n = 20$.", "Now let $n = 10$.").facts()
    assert fact.source == Source(Origin.FORMULA, 3)


def test_a_wrong_result_is_carried_as_derived():
    knowledge = knowledge_after(r"Let $\theta \sim \mathrm{Beta}(2, 3)$.", r"Then $E[\theta] = 3/5$.")
    (carried,) = set(knowledge.facts(carried=True)) - set(knowledge.facts())
    assert carried.source == Source(Origin.DERIVED, 2)


def test_the_range_of_a_value_lasts_for_its_chain(monkeypatch):
    seen, facts = set(), Knowledge.facts

    def recorded(*args, **keywords):
        seen.update(context := facts(*args, **keywords))
        return context

    monkeypatch.setattr(Knowledge, "facts", recorded)
    knowledge = knowledge_after(r"Let $X \sim \mathrm{Exp}(1)$.", r"Then $P(X \le x) = 1 - e^{-x}$.")
    assert {fact.scope for fact in seen if isinstance(fact.content, sp.Rel)} == {Scope.CHAIN}
    assert knowledge.facts().conditions == ()


@pytest.mark.parametrize("carried", [False, True])
def test_facts_are_rebuilt_only_after_a_change(carried):
    knowledge = knowledge_after("Let $n = 10$.")
    assert knowledge.facts(carried) is knowledge.facts(carried)
    knowledge.define(n, sp.Integer(20))
    assert knowledge.facts(carried).values == {n: 20}
