"""Each kind of model gets its working, with no row left out."""

import logging

import pytest
import sympy as sp
from scipy.stats import norm

from symbayes.prove.worksheet import Worksheet
from symbayes.prove.writing import decimal, in_decimals
from symbayes.read.problem import make_problem
from symbayes.solve import solve

BINOMIAL = "x ~ Binomial(10, theta)"
KINDS = {
    "conjugate": (
        ("lam ~ Gamma(2, 1)", "y[i] ~ Poisson(lam)", {"y": [3, 2, 5, 4, 2]}, ["E(lam)", "Var(y_new)"]),
        ["Gamma(2 + 16, 1 + 5) = Gamma(18, 6)", "weighted average", "law of total variance", "18/6 + 18/6²", "= 3.5"],
    ),
    "normal": (
        ("mu ~ Normal(0, var=4)", "y ~ Normal(mu, var=9)", {"y": 13}, ["P(mu > 5)"]),
        ["Normal(4, 36/13)", "standardise", "≈ 0.2739"],
    ),
    "truncated": (("theta ~ Uniform(1/2, 1)", BINOMIAL, {"x": 4}, ["mode(theta)"]), ["Beta(5, 7)", "at the edge"]),
    "mixture": (
        ("theta ~ Mixture([1/2, 1/2], [Beta(1, 1), Beta(3, 1)])", "x ~ Bernoulli(theta)", {"x": 1}, ["E(theta)"]),
        ["= 2/5", "= 3/5", "w₁ Beta(2, 1) + w₂ Beta(4, 1)"],
    ),
    "table": (
        ("s ~ Bernoulli(0.6)", "x ~ Bernoulli(0.9*s + 0.3*(1 - s))", {"x": 1}, []),
        ["0.4 · 0.3 + 0.6 · 0.9", "= 0.66", "9/11"],
    ),
    "narrowed": (
        ("t ~ Pareto(2, 3)", "y[i] ~ Uniform(0, t)", {"y": [1, 5]}, ["mle(t)"]),
        ["𝟙{t ≥ 5}", "Pareto(5, 5)"],
    ),
    "mean and variance": (
        (["v ~ InverseGamma(3, 2)", "mu ~ Normal(0, var=v)"], "y[i] ~ Normal(mu, var=v)", {"y": [1, 3]}, ["E(v)"]),
        ["InverseGamma(4, 13/3)", "StudentT(8, 4/3", "13/9"],
    ),
    "groups": (
        (
            ["a ~ Beta(1, 1)", "b ~ Beta(1, 1)"],
            ["x ~ Bernoulli(a)", "z ~ Bernoulli(b)"],
            {"x": 1, "z": 0},
            ["E(a - b)"],
        ),
        ["p(a | x) p(b | z)", "2/3 − 1/3"],
    ),
    "vector": (
        ("p ~ Dirichlet([1, 2, 3])", "y ~ Multinomial(10, p)", {"y": [2, 3, 5]}, ["E(p[1])"]),
        ["Beta(3, 13)", "3/16"],
    ),
    "jeffreys": (
        ("theta ~ Jeffreys()", BINOMIAL, {"x": 3}, []),
        ["Fisher information", "10/(θ(1 − θ))", "Beta(7/2, 15/2)"],
    ),
    "change of variables": (
        ("theta ~ Beta(2, 3)", BINOMIAL, {"x": 3}, ["density(theta/(1 - theta))"]),
        ["Jacobian", "BetaPrime(5, 10)"],
    ),
    "conditionals": (
        (["b ~ Gamma(1, 1)", "r[i] ~ Gamma(2, b)"], "y[i] ~ Poisson(r[i])", None, []),
        ["Gibbs", "Gamma(2 + yᵢ, b + 1)"],
    ),
    "no name": (
        ("mu ~ Laplace(0, 1)", "x ~ Cauchy(mu, 1)", {"x": 0}, ["P(mu > 0)"]),
        ["No standard family", "0.5"],
    ),
    "unanswerable": (("theta ~ Beta(2, 3)", BINOMIAL, {"x": 3}, ["E(thetta)"]), ["cannot be answered", "did you mean"]),
}


def worked(prior, likelihood, data, ask, **more):
    return solve(make_problem(prior, likelihood, data, ask=ask, **more)).derivation


@pytest.mark.parametrize(("problem", "expected"), KINDS.values(), ids=KINDS)
def test_the_working_of_each_kind(problem, expected, caplog):
    with caplog.at_level(logging.INFO, "symbayes"):
        derivation = worked(*problem)
    text = " ".join(derivation.text().split())
    assert not caplog.messages
    assert all(step.verdict.holds for step in derivation.steps)
    assert [words for words in expected if words not in text] == []


def test_models_are_compared_side_by_side():
    priors = {"flat": "theta ~ Beta(1, 1)", "keen": "theta ~ Beta(3, 1)"}
    text = worked(None, "x ~ Bernoulli(theta)", {"x": 1}, ["bayes_factor(keen, flat)"], compare=priors).text()
    assert "3/4 under keen and 1/2 under flat" in " ".join(text.split())


def test_a_question_sheet_gives_no_answer_away():
    sheet = worked("lam ~ Gamma(2, 1)", "x ~ Poisson(lam)", {"x": 15}, ["E(lam)", "plugin(P(x_new > 5))"]).text(
        solutions=False
    )
    assert "Find" in sheet
    assert "17" not in sheet


@pytest.mark.parametrize(
    ("value", "resolving", "shown"),
    [
        ("2/3", None, "0.6667"),
        ("0.99996512", None, "0.999965"),
        ("5000.00123", "1/1000", "5000.00123"),
        ("123456.7", None, "123457"),
    ],
)
def test_a_decimal_keeps_the_digits_that_matter(value, resolving, shown):
    assert decimal(sp.Rational(value), resolving=resolving and sp.Rational(resolving)).value == sp.Rational(shown)


def test_the_weights_of_a_mixture_stay_with_their_components():
    prior = "mu ~ Mixture([0.9, 0.1], [Normal(0, sd=0.1), Normal(0, sd=3)])"
    narrow, wide = 0.9 * norm.pdf(2.8, scale=1.01**0.5), 0.1 * norm.pdf(2.8, scale=10**0.5)
    text = " ".join(worked(prior, "x ~ Normal(mu, 1)", {"x": 2.8}, []).text().split())
    assert f"≈ {narrow / (narrow + wide):.4f} w₂ =" in text
    assert "w₂ Normal(2.52, 0.9)" in text


def test_an_exact_decimal_gets_no_allowance_for_rounding():
    draft = Worksheet(make_problem("theta ~ Beta(2, 3)", BINOMIAL, {"x": 3})).draft(sp.Rational(22, 25))
    assert not draft.offer(in_decimals(sp.Rational(9, 10)), relation="≈")
    assert not draft.offer(decimal(sp.Rational(9, 10), digits=1))
    assert draft.offer(decimal(sp.Rational(9, 10), digits=1), relation="≈")


def test_a_long_list_is_stated_and_verified_by_its_sums(caplog):
    data = {"y": [k % 4 for k in range(20_000)], "t": [1 + k % 2 for k in range(20_000)]}
    with caplog.at_level(logging.INFO, "symbayes"):
        text = worked("lam ~ Gamma(2, 1)", "y[i] ~ Poisson(lam*t[i])", data, ["E(lam)", "mle(lam)"]).text()
    assert not caplog.messages
    assert "yᵢ = 30000" in text
    assert "Gamma(30002, 30001)" in text


def test_a_prediction_is_named_when_the_unknown_is_a_standard_deviation():
    priors, data = ["mu ~ Flat(-oo, oo)", "log(sigma) ~ Flat(-oo, oo)"], {"y": {"n": 66, "mean": 26.2, "sd": 10.8}}
    page = worked(priors, "y[i] ~ Normal(mu, sd=sigma)", data, ["interval(y_new, 0.95)"]).text()
    assert "P(ỹ < 4.468 | y) ≈ 0.025" in page  # 26.2 - 1.99714 × 10.8 × √(1 + 1/66), from a table of t with 65 df
