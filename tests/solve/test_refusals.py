"""A model with no answer gets one line that names the cause."""

import pytest

import symbayes as sb
from symbayes.read.problem import make_problem
from symbayes.solve import solve

REFERENCE = ["m ~ Flat(-oo, oo)", "s ~ Density(1/s, 0, oo)"]
MODELS = [
    ("t ~ Density(1/(t*(1 - t)), 0, 1)", "x ~ Binomial(n, t)", {"x": 0}, "posterior is improper"),
    ("t ~ Flat(0, oo)", "x ~ Uniform(0, t)", {"x": 2}, "posterior is improper"),
    ("b ~ Flat(-oo, oo)", "y[i] ~ Bernoulli(1/(1 + exp(-b*x[i])))", {"y": [0, 1], "x": [-1, 2]}, "improper"),
    ("t ~ Uniform(0, 1)", "1/(t - 1/2)**2", None, "improper"),
    (REFERENCE, "y[i] ~ Normal(m, var=s)", {"y": [1, 1]}, "improper"),
    ([*REFERENCE, "t[i] ~ Normal(m, sd=s)"], "y[i] ~ Normal(t[i], 1)", {"y": [1, 4, 7, 3]}, "improper"),
    ("t ~ Gamma(2, -3)", "x ~ Poisson(t)", {"x": 1}, "rate must be positive"),
    ("t ~ Uniform(3, 1)", "x ~ Poisson(t)", {"x": 1}, "a must be less than b"),
    ("t ~ Discrete({0: 0.5, 1: 0.4})", "x ~ Bernoulli(t)", {"x": 1}, "sum to 1"),
    ("t ~ Beta(1, 1)", "x ~ Binomial(2.5, t)", {"x": 1}, "whole number"),
    ("t ~ Gamma(2, 1)", "x ~ Binomial(10, t)", {"x": 3}, "which the prior allows: p must be at most 1"),
    ("t ~ Normal(0, 1)", "x ~ Normal(0, sd=t)", {"x": 3}, "sd must be positive"),
    ("t ~ Normal(0, 1)", "x ~ Rayleigh(sqrt(t))", {"x": 3}, "root or a logarithm"),
    ("t ~ Normal(0, 1)", "y[i] ~ Normal(t, sd=s[i])", {"y": [1, 2], "s": [1, -1]}, r"at s\[i\] = -1"),
    ("t ~ Beta(1, 1)", "y[i] ~ Binomial(k[i], t)", {"y": [0, 5], "k": [3, 4]}, "5 is outside the support"),
    ("t ~ Gamma(1, 1)", "y[i] ~ Poisson(t)", {"y": [1.5, 5]}, "3/2 is outside the support"),
    ("t ~ Gamma(1, 1)", "y[i] ~ Poisson(t)", {"y": [2] * 5000 + [-1]}, "-1 is outside the support"),
    ("t ~ Gamma(1, 1)", "y[i] ~ Poisson(t*k[i])", {"y": [1, 5], "k": [0, 4]}, "impossible"),
    ("t ~ Normal(0, 1)", "y ~ LogNormal(t, 1)", {"y": 0}, "outside the support"),
    ("t ~ Beta(1, 1)", "y[i] ~ Geometric(t)", {"y": {"n": 5, "sum": 3}}, "cannot be 3"),
    ("p ~ Dirichlet([1, 1, 1])", "y ~ Multinomial(5, p)", {"y": [1, 1, 1]}, "add up to 5"),
    ("t ~ Uniform(0, 2)", "y[i] ~ Uniform(0, t)", {"y": [1, 5]}, "impossible under this prior"),
    ("t ~ Discrete({0: 1, 1: 0})", "y ~ Bernoulli(t)", {"y": 1}, "impossible under this prior"),
    ("s ~ InverseGamma(2, 1)", "y[i] ~ Normal(0, var=s)", {"y": {"n": 5, "mean": 2}}, "not sufficient"),
    ("t ~ Density(t - 1/2, 0, 1)", "t**2", None, "prior is negative"),
    ("t ~ Jeffreys()", "x ~ Uniform(0, t)", {"x": 2}, "no Fisher information"),
]
THREE = [f"{name} ~ Normal(0, 1)" for name in "abc"], "y[i] ~ Bernoulli(1/(1 + exp(-a - b*x[i] - c*x[i]**2)))"
ASKS = [
    ("t ~ Flat(0, oo)", "x ~ Poisson(t)", {"x": 2}, "evidence()", "prior of t is improper"),
    ("t ~ Flat(0, oo)", "x ~ Poisson(t)", {"x": 2}, "prior(median(t))", "prior is improper"),
    ("t ~ Normal(0, 1)", "y[i] ~ Normal(t, 1)", {"y": {"n": 5, "mean": 2}}, "evidence()", "do not determine"),
    ("t ~ Flat(-oo, oo)", "x ~ Uniform(t, t + 1)", {"x": 2}, "mode(t)", "no single mode"),
    ("t ~ Flat(-oo, oo)", "y[i] ~ Cauchy(t, 1)", {"y": [1, 9]}, "hdi(t, 0.5)", "not one interval"),
    ("t ~ Normal(0, 1)", "x ~ Normal(t, 1)", {"x": 2}, "E(log(t))", "t can be negative"),
    ("t ~ Beta(1/2, 2)", "x ~ Bernoulli(t)", {"x": 1}, "pseudocounts(t)", "no meaning"),
    (*THREE, {"y": [0, 1, 1], "x": [1, 2, 3]}, "E(a)", "sampler"),
]


@pytest.mark.parametrize(("prior", "likelihood", "data", "cause"), MODELS)
def test_a_model_is_refused(prior, likelihood, data, cause):
    with pytest.raises(sb.ModelError, match=cause) as refusal:
        sb.posterior(prior, likelihood, data)
    assert "\n" not in str(refusal.value)


def test_a_plate_indexed_by_data_is_refused():
    with pytest.raises(sb.UndecidedError, match="mixes the rows"):
        sb.posterior("t[j] ~ Normal(0, 1)", "y[i] ~ Normal(t[g[i]], 1)", {"y": [1, 2, 3], "g": [1, 1, 2]})


@pytest.mark.parametrize(("prior", "likelihood", "data", "ask", "cause"), ASKS)
def test_an_ask_is_refused_and_the_next_is_answered(prior, likelihood, data, ask, cause):
    other = f"conditional({(prior if isinstance(prior, str) else prior[0])[0]})"
    record = solve(make_problem(prior, likelihood, data, ask=[ask, other])).json()
    assert cause in record["error"]
    assert [answer["exact"] is None for answer in record["answers"]] == [True, False]
