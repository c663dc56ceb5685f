"""Faults that users have reported in similar tools. Each expected value is from hand algebra."""

import json

import pytest
import sympy as sp
from sympy import Rational, stats

import symbayes as sb
from symbayes.read.problem import make_problem
from symbayes.solve import solve


def test_a_predictive_does_not_confuse_p_with_its_complement():
    counts = sb.posterior("lambda ~ Flat(0, oo)", "y[i] ~ Poisson(lambda)", {"y": {"n": 10, "sum": 20}})
    assert counts.P("y_new == 0") == Rational(10, 11) ** 21
    assert float(counts.P("y_new > 5")) == pytest.approx(0.026462, abs=5e-7)
    coin = sb.posterior("theta ~ Beta(2, 5)", "x ~ Binomial(3, theta)", {"x": 2})
    assert (coin.distribution, coin.P("x_new == 0")) == (sb.Beta(4, 6), Rational(14, 55))


def test_a_variance_is_never_taken_for_a_standard_deviation():
    post = sb.posterior("mu ~ Normal(0, var=4)", "y ~ Normal(mu, var=9)", {"y": 13})
    assert (post.distribution, post.Var("y_new")) == (sb.Normal(4, Rational(36, 13)), Rational(153, 13))
    with pytest.raises(sb.SymbayesError, match=r"var=.*sd=.*precision="):
        sb.posterior("mu ~ Normal(0, 4)", "y ~ Normal(mu, var=9)", {"y": 13})


def test_the_student_predictive_has_the_right_scale():
    prior = ["sigma2 ~ InverseGamma(3, 2)", "mu ~ Normal(0, var=sigma2)"]
    post = sb.posterior(prior, "y[i] ~ Normal(mu, var=sigma2)", {"y": [1, 3]})
    assert (post.E("mu"), post.E("sigma2"), post.Var("y_new")) == (Rational(4, 3), Rational(13, 9), Rational(52, 27))


def test_trials_and_failures_are_told_apart():
    found = [
        sb.posterior("t ~ Uniform(0, 1)", f"x ~ {law}", {"x": 3}) for law in ("Geometric(t)", "NegativeBinomial(1, t)")
    ]
    assert [post.distribution for post in found] == [sb.Beta(2, 3), sb.Beta(2, 4)]


def test_the_mode_formula_is_used_only_where_it_holds():
    assert sb.posterior("theta ~ Beta(1/2, 1/2)", "x ~ Binomial(3, theta)", {"x": 0}).mode == 0
    general = sb.posterior("theta ~ Beta(a, b)", "x ~ Binomial(3, theta)", {"x": 0})
    assert general.answer("mode(theta)").provisos == (sp.Symbol("a") > 1,)
    assert general.subs({"a": 0.5, "b": 0.5}).mode == 0


def test_a_skewed_posterior_has_two_kinds_of_interval():
    post = sb.posterior("theta ~ Uniform(0, 1)", "x ~ Bernoulli(theta)", {"x": 1})
    assert list(map(float, post.hdi(0.95))) == pytest.approx([0.05**0.5, 1])
    assert list(map(float, post.interval(0.95))) == pytest.approx([0.025**0.5, 0.975**0.5])


def test_a_symbolic_beta_kernel_with_a_half_power():
    theta, (a, b) = sp.Symbol("theta"), sp.symbols("a b", positive=True)
    assert sb.identify(theta ** (a - sp.S.Half) * (1 - theta) ** (b - 1), theta) == sb.Beta(a + sp.S.Half, b)


def test_a_random_variable_whose_parameter_is_another():
    chance = stats.Beta("T", 2, 2)
    post = sb.posterior(chance, stats.Binomial("X", 3, chance), data={"X": 2})
    assert (post.distribution, post.mean, post.P(chance > 0.5)) == (sb.Beta(4, 3), Rational(4, 7), Rational(21, 32))


def test_names_that_sympy_reserves_are_ordinary():
    post = sb.posterior("lambda**(alpha - 1) * exp(-beta*lambda)", "lambda**S * exp(-N*lambda)", param="lambda")
    alpha, beta, total, count = sp.symbols("alpha beta S N")
    assert post.distribution == sb.Gamma(alpha + total, beta + count)


def test_variants_of_an_exercise_are_the_same_on_every_run():
    def records():
        problems = (make_problem("t ~ Beta(2, 2)", "x ~ Binomial(3, t)", {"x": x}, ask="E(t)") for x in range(4))
        return [solve(problem).json() for problem in problems]

    assert [record["answers"][0]["exact"] for record in records()] == ["2/7", "3/7", "4/7", "5/7"]
    assert json.dumps(records()) == json.dumps(records())
