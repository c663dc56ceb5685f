"""Break each rule of the solver in turn. The wrong results that follow must not be `proved`."""

import sys

import pytest
import sympy as sp

from symbayes.algebra.equality import equal
from symbayes.budget import forget
from symbayes.context.context import Context
from symbayes.context.declaration import FAMILIES
from symbayes.context.facts import Law, Value
from symbayes.derivation.steps import Status
from symbayes.errors import SymbayesError
from symbayes.families import (
    Beta,
    Binomial,
    Density,
    Discrete,
    Distribution,
    Gamma,
    Mixture,
    NegativeBinomial,
    Normal,
    Poisson,
    Uniform,
)
from symbayes.infer import inference
from symbayes.terms import derived
from symbayes.terms.derived import Rule
from symbayes.terms.probability import Conditional, Covariance, Median, Mode
from symbayes.terms.probability import Expectation as E
from symbayes.terms.probability import Probability as P
from symbayes.terms.probability import Variance as Var
from symbayes.verify.step import verify

t, u, w, m, k, y, z, new, d, g, s, f = sp.symbols("t u w m k y z new d g s f")
FACTS = Context.of(
    *(Law(t, Gamma(3, 2)), Law(y, Poisson(4 * t)), Law(new, Poisson(t)), Value(y, sp.S(15))),
    *(Law(u, Beta(2, 3)), Law(k, Binomial(4, u)), Law(m, Normal(1, 4)), Law(z, Normal(m, 1)), Value(z, sp.S(2))),
    *(Law(w, Uniform(1, 3)), Law(d, Discrete({1: 0.25, 4: 0.75})), Law(g, Poisson(3))),
    *(Law(s, Density(1 + s, s, 0, 1)), Law(f, Mixture([0.5, 0.5], [Beta(1, 3), Beta(4, 1)]))),
)
TERMS = [
    *(E(t, y), Var(t, y), E(new, y), Var(new, y), P(sp.Eq(new, 2), y), P(y), Mode(t, y), E(1 / t, y), E(sp.log(t))),
    *(E(m, z), Var(m, z), P(m > 0, z), Median(m, z), E(sp.exp(m)), Mode(2 * m + 1), E(sp.sin(w))),
    *(
        E(u, k),
        E(k * u + u),
        Covariance(k, u),
        P(sp.Eq(k, 1)),
        E(abs(w - 2)),
        P(w**2 < 2),
        E(1 / w),
        E(d**3),
        E(E(k, u)),
    ),
    P([y, k]),
    *(P(sp.Eq(g, 2)), E(s), Mode(s), E(f), E(t**-3), E(t) + 1, E(t, (t,)), E(sp.exp(-(w**2)) * w)),
]
UNTRUSTED = tuple(f"symbayes.{name}" for name in ("calculus", "infer", "families", "numerics", "algebra.roots"))


def spoiled(value):
    if isinstance(value, Distribution) and type(value) in FAMILIES:
        return value.func(value.args[0] + 1, *value.args[1:])
    if isinstance(value, list):
        return [spoiled(item) for item in value]
    if not isinstance(value, sp.Expr):
        return value
    if value.is_infinite:
        return sp.S(7)
    return value * sp.Rational(9, 10) + (0 if value.free_symbols else sp.Rational(1, 100))


def break_rule(monkeypatch, rule):
    """Outside the kernel, whatever is derived by this rule comes out wrong."""

    def broken(make):
        class Broken:
            def __new__(cls, value, by, *rest, **more):
                return make(spoiled(value) if by is rule else value, by, *rest, **more)

            def __class_getitem__(cls, kind):  # as in the annotation of an inner function
                return make[kind]

        return Broken

    for name, module in list(sys.modules.items()):
        for maker in ("derive", "Derived"):
            if name.startswith(UNTRUSTED) and hasattr(module, maker):
                monkeypatch.setattr(module, maker, broken(getattr(derived, maker)))


def answers():
    forget()
    found = {}
    for term in TERMS:
        try:
            found[term] = inference.value(term, FACTS)
        except SymbayesError:
            continue
    return found


@pytest.fixture(scope="module")
def right():
    return answers()


@pytest.fixture(autouse=True)
def nothing_broken_is_remembered():
    yield
    forget()


def differ(a, b):
    return a != b and (a.is_infinite or b.is_infinite or not equal(a, b))


def test_the_kernel_proves_the_right_results(right):
    proved = {term for term in TERMS if verify(term, "=", right[term], FACTS).status is Status.PROVED}
    assert proved >= {E(t, y), Var(t, y), E(new, y), Var(new, y), P(y), E(m, z), Var(m, z), P(m > 0, z), E(u, k), E(f)}


@pytest.mark.parametrize("rule", [rule for rule in Rule if rule is not Rule.DECLARED], ids=lambda rule: rule.name)
def test_no_wrong_result_of_a_broken_rule_is_proved(rule, right, monkeypatch):
    break_rule(monkeypatch, rule)
    wrong = {term: value for term, value in answers().items() if differ(value, right[term])}
    assert wrong, "no case uses this rule"
    assert [term for term, value in wrong.items() if verify(term, "=", value, FACTS).status is Status.PROVED] == []


@pytest.mark.parametrize("term", [Var(t, y), Var(t), Var(new, y)], ids=str)
def test_a_wrong_formula_for_a_gammas_variance_is_not_proved(term, right, monkeypatch):
    forget()
    true = inference.value(term, FACTS)
    for family in (Gamma, NegativeBinomial):
        monkeypatch.setattr(family, "find_variance", lambda self, known: self.args[0] / self.args[1] ** 3)
    forget()
    wrong = inference.value(term, FACTS)
    assert wrong != true
    assert verify(term, "=", wrong, FACTS).status is not Status.PROVED


def test_a_posterior_that_is_misnamed_is_not_proved(monkeypatch):
    assert verify(Conditional(t, y), "~", Gamma(18, 6), FACTS).status is Status.PROVED
    break_rule(monkeypatch, Rule.BAYES)
    forget()
    wrong = inference.distribution(t, y, FACTS)
    assert wrong == Gamma(19, 6)
    assert verify(Conditional(t, y), "~", wrong, FACTS).status is not Status.PROVED
