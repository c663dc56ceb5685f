"""The built-in proofs are real: each step is proved, and a corrupted step is turned down."""

import logging

import pytest
import sympy as sp

from symbayes.derivation.steps import Status
from symbayes.errors import ModelError, ReadError
from symbayes.families import Distribution
from symbayes.prove import IDENTITIES, prove
from symbayes.prove.average import SymbolicProblem
from symbayes.prove.calculation import Calculation
from symbayes.prove.worksheet import Worksheet
from symbayes.read.problem import make_problem
from symbayes.terms.notation import exact, plain
from symbayes.terms.probability import Probability
from symbayes.terms.relations import Relation
from symbayes.verify.step import verify

COUNTS = ("lam ~ Gamma(a, b)", "y[i] ~ Poisson(lam)", {"y": {"n": "n", "mean": "ybar"}})
COIN = ("theta ~ Beta(2, 3)", "x ~ Binomial(7, theta)", {"x": 5})
MEAN = ("mu ~ Normal(m, tau**2)", "y[i] ~ Normal(mu, sigma**2)", {"y": {"n": "n", "mean": "ybar"}})
CASES = [
    *((name, None) for name in IDENTITIES),
    *((name, COUNTS) for name in ("weighted-average", "total-variance", "predictive", "sequential-updating")),
    *((name, COIN) for name in ("squared-loss", "iterated-expectations", "bayes")),
    ("weighted-average", MEAN),
]


def corrupted(proof, relation, expression):
    """A wrong version of a step's right side."""
    expression = exact(plain(expression))
    if isinstance(expression, Distribution):
        return expression.func(expression.args[0] + 1, *expression.args[1:])
    if relation is Relation.PROPORTIONAL:
        return expression * (2 + plain(proof.start).parts[0] ** 2)
    return 2 * expression + sp.Rational(1, 7)


@pytest.mark.parametrize(("name", "model"), CASES, ids=[f"{name}-{bool(model)}" for name, model in CASES])
def test_each_step_is_proved_and_its_corruption_is_not(name, model, monkeypatch, caplog):
    genuine, verdicts = Calculation.step, []

    def step(proof, relation, expression, *reason, over=()):
        start, relation = plain(proof.start), Relation(relation)
        about = tuple(start.parts) if isinstance(start, Probability) else ()
        wrong = corrupted(proof, relation, sp.sympify(expression))
        verdicts.append(verify(proof.last, relation, wrong, proof.facts, about))
        return genuine(proof, relation, expression, *reason, over=over)

    monkeypatch.setattr(Calculation, "step", step)
    with caplog.at_level(logging.INFO, "symbayes"):
        steps = prove(name, model and make_problem(*model)).steps
    assert not caplog.messages
    assert len(verdicts) == len(steps) >= 3
    assert {step.verdict.status for step in steps} == {Status.PROVED}
    assert not any(verdict.holds for verdict in verdicts)


@pytest.mark.parametrize(
    ("model", "target", "weight"),
    [
        (COIN, "theta", sp.Rational(7, 12)),
        (("lam ~ Gamma(3, 2)", "y[i] ~ Poisson(lam)", {"y": [1, 4, 2]}), "lam", sp.Rational(3, 5)),
        (("lam ~ Gamma(3, 2)", "y[i] ~ Exponential(lam)", {"y": [1, 4, 2]}), "1/lam", sp.Rational(3, 5)),
        (("mu ~ Normal(0, var=2)", "y[i] ~ Normal(mu, var=3)", {"y": [1, 4]}), "mu", sp.Rational(4, 7)),
        (("p ~ Beta(4, 2)", "y[i] ~ Geometric(p)", {"y": [1, 4]}), "1/p", sp.Rational(2, 5)),
        (("v ~ InverseGamma(3, 2)", "y[i] ~ Normal(0, var=v)", {"y": [1, 4]}), "v", sp.Rational(1, 3)),
        (("lam ~ Gamma(3, 2)", "y[i] ~ Poisson(lam*t[i])", {"y": [1, 4], "t": [2, 3]}), "lam", sp.Rational(5, 7)),
    ],
)
def test_the_weight_is_derived_for_the_model(model, target, weight):
    general = SymbolicProblem(Worksheet(make_problem(*model)))
    average = general.in_numbers(general.average())
    assert (str(average.target), average.weight) == (target, weight)
    assert "Check" in prove("weighted-average", make_problem(*model)).text()


def test_the_default_weighted_average_ends_with_its_numbers():
    last = prove("weighted-average").json()["steps"][-1]
    assert last["left"] == r"\frac{4}{7}"
    assert last["right"] == r"\frac{3}{7} \cdot \frac{2}{3} + \frac{4}{7} \cdot \frac{1}{2}"


def test_uniform_pareto_is_told_why_it_has_no_weighted_average():
    text = " ".join(prove("weighted-average", make_problem("t ~ Pareto(2, 3)", "y[i] ~ Uniform(0, t)")).text().split())
    assert "not a linear function of the MLE" in text
    assert "Claim" not in text


@pytest.mark.parametrize(
    ("name", "model", "cause"),
    [
        ("weighted-average", ("lam ~ Flat(0, oo)", "x ~ Poisson(lam)", {"x": 2}), "improper"),
        ("zero-one-loss", COIN, "continuous"),
        ("total-covariance", COIN, "takes no model"),
        ("squared-loss", ("t ~ Pareto(1, 1)", "x ~ Uniform(0, t)", {"x": 3}), "not finite"),
    ],
)
def test_a_model_that_does_not_suit_is_refused_with_the_cause(name, model, cause):
    with pytest.raises(ModelError, match=cause):
        prove(name, make_problem(*model))


def test_an_unknown_identity_gets_the_nearest():
    with pytest.raises(ReadError, match="did you mean total-variance"):
        prove("total-varience")
