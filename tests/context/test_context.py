import pickle

import pytest
import sympy as sp

import symbayes as sb
from symbayes.context.context import Context, declared_random
from symbayes.context.facts import Law, Origin, Source, Value
from symbayes.derivation.steps import Status
from symbayes.families import Beta, Binomial, Gamma, Poisson
from symbayes.terms.names import Name, Scope, Sort
from symbayes.terms.probability import Expectation
from symbayes.verify.step import verify

a, b, c, n, i, theta, x, rate = sp.symbols("a b c n i theta x rate")
y = sp.IndexedBase("y")
PRIOR, DATA, NEXT = Law(theta, Beta(2, 3)), Law(x, Binomial(5, theta)), Law(sp.Symbol("x_new"), Binomial(5, theta))
FACTS = Context.of(
    PRIOR, DATA, NEXT, Value(x, sp.S(4)), Value(c, a + b), Value(n, sp.S(9)), b > 0, Law(rate, Gamma(1, 1))
)


def used(verdict):
    return {fact.content for fact in verdict.facts}


def test_a_context_does_not_change():
    assert FACTS.adding(a > 0) != FACTS == FACTS.adding(a > 0).without(a > 0) == pickle.loads(pickle.dumps(FACTS))
    with pytest.raises(AttributeError):
        FACTS.facts = ()
    with pytest.raises(TypeError):
        FACTS.values[a] = 1


def test_a_narrower_fact_hides_a_wider_one_whichever_came_first():
    local = FACTS.adding(Value(n, sp.S(2)), scope=Scope.CHAIN)
    assert local.values[n] == local.adding(Value(n, sp.S(7))).values[n] == 2


def test_a_name_has_a_sort_a_shape_and_a_scope():
    facts = Context.of(*declared_random([i])).adding(Law(y[i], Poisson(rate), n), scope=Scope.PASSAGE)
    assert facts.name(y) == Name(y, Sort.RANDOM, (n,), Scope.PASSAGE)
    assert (facts.name(i).sort, Context().name(i).sort, facts.name(a).sort) == (Sort.RANDOM, Sort.INDEX, Sort.NUMBER)
    assert facts.name(matrix := sp.MatrixSymbol("A", 2, 3)) == Name(matrix, Sort.MATRIX, (2, 3))


@pytest.mark.parametrize(
    ("left", "right", "status", "expected"),
    [
        (Expectation(theta, x), sp.Rational(6, 10), Status.PROVED, {PRIOR, DATA, Value(x, sp.S(4))}),
        (Expectation(theta), sp.Rational(3, 5), Status.WRONG, {PRIOR}),
        (c - a, sp.sqrt(b**2), Status.PROVED, {Value(c, a + b), b > 0}),
        ((a + 1) ** 2, a**2 + 2 * a + 1, Status.PROVED, set()),
    ],
)
def test_a_verdict_says_which_facts_it_rests_on(left, right, status, expected):
    verdict = verify(left, "=", right, FACTS)
    assert (verdict.status, used(verdict)) == (status, expected)
    assert verify(left, "=", right, verdict.facts).status is status


def test_a_documents_facts_know_their_lines(monkeypatch):
    from symbayes.check import question

    verdicts = []
    monkeypatch.setattr(question, "verify", lambda *args: verdicts.append(verify(*args)) or verdicts[-1])
    sb.check("Let $u = 7$.\n\nLet $\\theta \\sim \\mathrm{Beta}(2, 3)$.\n\nThen $E[\\theta] = \\frac{2}{5}$.")
    assert [(fact.content, fact.source) for fact in verdicts[-1].facts] == [(PRIOR, Source(Origin.FORMULA, 3))]
