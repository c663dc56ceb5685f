"""Each kind of model and ask, against hand algebra or SciPy."""

import math
import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, special, stats

import symbayes as sb
from symbayes.algebra.floats import MP
from symbayes.numerics.evaluate import evaluate
from symbayes.read.problem import make_problem
from symbayes.solve import solve

R = sp.Rational


def close(value):
    return pytest.approx(value, rel=1e-9, abs=0)


def number(post, ask):
    found = post.answer(ask).value
    return tuple(map(float, found)) if isinstance(found, tuple) else float(found)


@pytest.mark.parametrize(
    ("prior", "likelihood", "data", "posterior", "predictive"),
    [
        ("Beta(a, b)", "y ~ Binomial(n, t)", "k", "Beta(a + k, b - k + n)", "BetaBinomial(n, a + k, b - k + n)"),
        ("Gamma(2, 3)", "y[i] ~ Exponential(t)", [1, 4], "Gamma(4, 8)", "Lomax(4, 8)"),
        ("Gamma(2, 3)", "y[i] ~ Poisson(t)", [1, 4], "Gamma(7, 5)", "NegativeBinomial(7, 5/6)"),
        ("Normal(0, 1)", "y ~ Normal(t, 1)", 3, "Normal(3/2, 1/2)", "Normal(3/2, 3/2)"),
        ("Gamma(3, 2)", "y ~ Normal(0, precision=t)", 2, "Gamma(7/2, 4)", "StudentT(7, 0, 2*sqrt(14)/7)"),
        ("Poisson(m)", "y ~ Binomial(t, 1/4)", 2, "Affine(Poisson(3*m/4), 2, 1)", None),
        ("Uniform(0, 3)", "y ~ Poisson(t)", 2, "Truncated(Gamma(3, 1), 0, 3)", None),
        ("Gamma(2, 1)", "y ~ Normal(0, var=t)", 3, "GeneralizedInverseGaussian(3/2, 2, 9)", None),
        ("VonMises(0, 2)", "y ~ VonMises(t, 3)", 0, "VonMises(0, 5)", None),
        ("Density(1 + t, 0, 1)", "y ~ Bernoulli(t)", 1, "Mixture([2/5, 3/5], [Beta(3, 1), Beta(2, 1)])", None),
        ("Jeffreys()", "y[i] ~ Normal(t, 1)", [1, 2], "Normal(3/2, 1/2)", None),
        ("Jeffreys()", "y[i] ~ Geometric(t)", [2, 3], "Beta(2, 7/2)", None),
        ("Jeffreys()", "y[i] ~ Exponential(scale=t)", [2, 3], "InverseGamma(2, 5)", None),
        ("Jeffreys()", "y[i] ~ Density(t*exp(-t*y), 0, oo)", [2, 3], "Gamma(2, 5)", None),
        ("Dirichlet([1, 1])", "y ~ Multinomial(3, t)", [[1, 2], [3, 0]], "Dirichlet([5, 3])", None),
    ],
)
def test_posteriors_and_predictives_are_named(prior, likelihood, data, posterior, predictive):
    post = sb.posterior(f"t ~ {prior}", likelihood, {"y": data})
    assert str(post.distribution) == posterior
    assert predictive is None or str(post.predictive()) == predictive


def test_symbolic_observations_show_their_sufficient_statistics():
    post = sb.posterior("t ~ Gamma(a, b)", "y[i] ~ Poisson(t*e[i])")
    assert str(post.mean) == "(a + Sum(y[i], (i, 1, n)))/(b + Sum(e[i], (i, 1, n)))"
    known = sb.posterior("t ~ Pareto(1, 2)", "y[i] ~ Uniform(0, t)", {"y": [2, 5, 3]})
    assert {str(name): value for name, value in known.statistics.items()} == {"Largest(y[i], (i, 1, 3))": 5}


@pytest.mark.parametrize(
    ("prior", "likelihood", "data", "ask", "point"),
    [
        ("Truncated(Gamma(a, b), m, oo)", "y ~ Poisson(t)", "k", "Var(t)", {"a": 2, "b": 3, "m": 1, "k": 2}),
        ("Uniform(a, b)", "y ~ Normal(t, 1)", "k", "Var(y_new)", {"a": 0, "b": 2, "k": 3}),
        ("Uniform(a, b)", "y ~ Normal(t, 1)", "k", "mode(t)", {"a": 0, "b": 2, "k": 3}),
        ("Uniform(a, b)", "y ~ Binomial(5, t)", "k", "E(t)", {"a": R(1, 5), "b": R(3, 5), "k": 3}),
        ("Beta(a, b)", "y ~ Binomial(n, t)", "k", "P(y_new > 1)", {"a": 2, "b": 3, "n": 5, "k": 3}),
        ("Beta(a, b)", "y ~ Binomial(n, t)", "k", "P(y_new > 1)", {"a": 2, "b": 3, "n": 1, "k": 1}),
        ("Poisson(a)", "y ~ Binomial(t, 1/2)", "k", "P(t > 1)", {"a": 3, "k": 3}),
        ("Pareto(a, b)", "y ~ Uniform(0, t)", "k", "P(t > 2)", {"a": 1, "b": 2, "k": 3}),
    ],
)
def test_a_formula_in_symbols_agrees_with_the_same_model_in_numbers(prior, likelihood, data, ask, point):
    post = sb.posterior(f"t ~ {prior}", likelihood, {"y": data})
    formula = evaluate(post.ask(ask), {sp.Symbol(name): value for name, value in point.items()})
    assert float(formula) == close(number(post.subs(point), ask))


def test_infinite_and_undefined_moments_say_which_and_why():
    heavy = sb.posterior("t ~ Flat(-oo, oo)", "y[i] ~ Cauchy(t, 1)", {"y": [1, 4]})
    assert (number(heavy, "Var(t)"), heavy.ask("E(t**3)"), heavy.ask("E(t**4)")) == (close(3.25), sp.nan, sp.oo)
    assert "does not exist" in heavy.answer("E(t**3)").note
    # The mean given the shape is finite only above 1, and the posterior has mass below that.
    assert sb.posterior("a ~ Gamma(2, 1)", "y[i] ~ Pareto(10, a)", {"y": [12, 31]}).E("y_new") == sp.oo


def test_estimates_keep_a_normaliser_that_depends_on_the_unknown():
    post = sb.posterior("t ~ Gamma(2, 1)", "y[i] ~ Truncated(Poisson(t), 1, oo)", {"y": [1, 2, 1, 4]})
    assert number(post, "mle(t)") == close(optimize.brentq(lambda t: t / -math.expm1(-t) - 2, 0.1, 5, xtol=1e-14))
    assert sb.posterior("t ~ Gamma(2, 1)", "y ~ Weibull(2, 1/sqrt(t))", {"y": 2}).mle() == R(1, 4)
    assert sb.posterior("t ~ Uniform(0, 1/2)", "y ~ Binomial(4, t)", {"y": 3}).mle() == R(3, 4)


def test_change_of_variables():
    post = sb.posterior("t ~ Flat(0, oo)", "y ~ Poisson(t)", {"y": 3})
    assert str(post.ask("prior(density(log(t)))")) == "Density(exp(phi), phi, -oo, oo)"
    assert (post.marginal("1/t"), post.ask("mode(log(t))")) == (sb.InverseGamma(4, 1), sp.log(4))
    assert number(post, "median(log(t))") == close(math.log(stats.gamma(4).median()))


def test_a_point_mass_in_a_prior_and_bayes_factors():
    spike = "t ~ Mixture([0.5, 0.5], [Discrete({0.5: 1}), Beta(1, 1)])"
    assert sb.posterior(spike, "x ~ Binomial(10, t)", {"x": 8}).ask("bayes_factor(t == 0.5)") == R(45 * 11, 1024)
    compare = {"fair": "t ~ Discrete({0.5: 1})"}
    problem = make_problem(
        "t ~ Beta(1, 1)", "x ~ Binomial(10, t)", {"x": 8}, ask=["bayes_factor(fair, main)", "E(t)"], compare=compare
    )
    solution = solve(problem)
    assert [answer.exact for answer in solution.answers] == [R(45 * 11, 1024), R(3, 4)]
    assert solution.alternatives[0].answers[1].exact == R(1, 2)


def test_the_tank_problem_with_an_improper_prior_on_the_whole_numbers():
    post = sb.posterior("N ~ Density(1/N, 1, oo)", "y[i] ~ DiscreteUniform(1, N)", {"y": [60, 30, 90]})
    assert number(post, "E(N)") == close(special.zeta(3, 90) / special.zeta(4, 90))
    assert special.zeta(4, float(post.median) + 1) <= special.zeta(4, 90) / 2 < special.zeta(4, float(post.median))


def test_a_prediction_whose_support_depends_on_the_unknown():
    post = sb.posterior("k ~ Binomial(5, 0.3)", "y ~ Hypergeometric(5, k, 2)", {"y": 1})
    k = np.arange(6)
    weight = stats.binom.pmf(k, 5, 0.3) * stats.hypergeom.pmf(1, 5, k, 2)
    assert number(post, "P(y_new == 2)") == close(weight @ stats.hypergeom.pmf(2, 5, k, 2) / weight.sum())


def test_an_equation_in_a_continuous_unknown_has_a_chance_only_where_its_function_is_flat():
    post = sb.posterior("t ~ Flat(-oo, oo)", "y ~ Normal(t, 1)", {"y": 1})
    assert (post.P("t**2 == 1"), number(post, "P(Max(t, 0) == 0)")) == (0, close(stats.norm.cdf(-1)))
    assert number(post, "P(floor(t) == 0)") == close(0.5 - stats.norm.cdf(-1))


def test_a_censored_observation_counts_by_its_probability():
    post = sb.posterior("t ~ Gamma(2, 1)", ["y ~ Exponential(t)", "Indicator(y > 100)"])
    assert (post.distribution, post.evidence()) == (sb.Gamma(2, 101), R(1, 101**2))


def test_a_tie_in_the_likelihood_is_mentioned():
    found = sb.posterior("N ~ Poisson(9)", "y ~ Binomial(N, 1/2)", {"y": 4}).answer("mle(N)")
    assert (found.exact, found.note) == (7, "The likelihood is just as high at 8.")


def test_a_change_point():
    prior, y = ["k ~ DiscreteUniform(1, 3)", "a ~ Gamma(1, 1)", "b ~ Gamma(1, 1)"], [4, 5, 1, 0]
    post = sb.posterior(prior, "y[i] ~ Poisson(Piecewise((a, i <= k), (b, True)))", {"y": y})
    weights = [
        math.prod(R(math.factorial(sum(s)), (len(s) + 1) ** (sum(s) + 1)) for s in (y[:k], y[k:])) for k in (1, 2, 3)
    ]
    assert post.P("k == 2") == weights[1] / sum(weights)
    assert post.ask("conditional(a)").subs(sp.Symbol("k"), 2) == sb.Gamma(10, 3)


def test_a_region_that_reaches_the_end_of_the_range_beyond_its_peak():
    post = sb.posterior("t ~ Flat(0, oo)", "y ~ Normal(t, 1)", {"y": 0.1})
    assert number(post, "hdi(t, 0.8)") == close((0, stats.truncnorm(-0.1, np.inf, 0.1).ppf(0.8)))


def test_a_scale_that_is_squared_is_positive_unless_the_prior_says_otherwise():
    for prior in ("s ~ Jeffreys()", "1"):
        assert sb.posterior(prior, "y[i] ~ Normal(0, s**2)", {"y": [1, 2, 3]}).distribution.support[:2] == (0, sp.oo)


def test_two_groups():
    post = sb.posterior(
        ["a ~ Beta(1, 1)", "b ~ Beta(1, 1)"], ["x ~ Binomial(60, a)", "z ~ Binomial(50, b)"], {"x": 30, "z": 15}
    )
    first, second = stats.beta(31, 31), stats.beta(16, 36)

    def gap_below(c):
        return integrate.quad(lambda b: second.pdf(b) * first.cdf(b + c), 0, 1, epsabs=0, epsrel=1e-12)[0]

    assert (post.distribution.family, number(post, "P(a > b)")) == ("Independent", close(1 - gap_below(0)))
    assert gap_below(number(post, "quantile(a - b, 0.9)")) == close(0.9)


def test_dirichlet_components():
    post = sb.posterior("p ~ Dirichlet([1, 2, 3])", "y ~ Multinomial(10, p)", {"y": [2, 3, 5]})
    assert (post.Cov("p[1]", "p[2]"), post.marginal("p[1]/(p[1] + p[2])")) == (R(-15, 16**2 * 17), sb.Beta(3, 5))
    assert number(post, "P(y_new[1] == 2)") == close(stats.betabinom(10, 3, 13).pmf(2))
    general = sb.posterior("p ~ Dirichlet(alpha)", "y ~ Multinomial(n, p)").E("p[1]")
    assert evaluate(general, {sp.IndexedBase("alpha"): [1, 2], sp.IndexedBase("y"): [3, 2], sp.Symbol("K"): 2}) == 0.5


def test_two_unknowns_with_no_name_agree_with_a_grid():
    x, y = np.array([-2, -1, 0, 1, 2]), np.array([0, 1, 0, 1, 1])
    post = sb.posterior(
        ["a ~ Normal(0, 1)", "b ~ Normal(0, 1)"],
        "y[i] ~ Bernoulli(1/(1 + exp(-a - b*x[i])))",
        {"x": x.tolist(), "y": y.tolist()},
    )
    a, b = np.meshgrid(*[np.linspace(-10, 10, 301)] * 2)
    weight = np.exp(-(a**2 + b**2) / 2) * np.prod(
        [special.expit((2 * t - 1) * (a + b * s)) for s, t in zip(x, y, strict=True)], axis=0
    )
    assert (post.distribution.family, number(post, "E(b)")) == (None, close((b * weight).sum() / weight.sum()))
    assert post.answer("E(b)").numerical


def test_full_conditionals_of_the_pump_model():
    prior = ["alpha ~ Exponential(1)", "beta ~ Gamma(0.1, 1)", "theta[i] ~ Gamma(alpha, beta)"]
    post = sb.posterior(prior, "y[i] ~ Poisson(theta[i]*t[i])", {"y": [5, 1, 14], "t": [94, 16, 126]})
    found = {str(name): str(law) if law.family else None for name, law in post.conditionals.items()}
    assert found == {
        "alpha": None,
        "beta": "Gamma(3*alpha + 1/10, Sum(theta[i], (i, 1, 3)) + 1)",
        "theta[i]": "Gamma(alpha + y[i], beta + t[i])",
    }


def test_a_school_of_a_hierarchical_model_agrees_with_quadrature():
    y, s = np.array([28, 8, -3, 7, -1]), np.array([15, 10, 16, 11, 9])
    prior = ["mu ~ Flat(-oo, oo)", "tau ~ Uniform(0, 30)", "theta[i] ~ Normal(mu, sd=tau)"]
    post = sb.posterior(prior, "y[i] ~ Normal(theta[i], sd=s[i])", {"y": y.tolist(), "s": s.tolist()})

    def weighted(tau, shrunk):
        w = 1 / (s**2 + tau**2)
        centre = w @ y / w.sum()
        height = np.sqrt(w.prod() / w.sum()) * np.exp(-w @ (y - centre) ** 2 / 2)
        return height * ((tau**2 * y[0] + s[0] ** 2 * centre) * w[0] if shrunk else 1)

    above, below = (
        integrate.quad(weighted, 0, 30, args=(shrunk,), epsabs=0, epsrel=1e-12)[0] for shrunk in (True, False)
    )
    assert number(post, "E(theta[1])") == close(above / below)


def test_a_billion_observations_and_far_tails():
    post = sb.posterior("t ~ Beta(2, 2)", "x ~ Binomial(1000000000, t)", {"x": 300000000})
    theirs = stats.beta(300000002, 700000002)
    assert number(post, "interval(t, 0.95)") == close(theirs.interval(0.95))
    assert number(post, "P(t < 0.2997)") == pytest.approx(theirs.cdf(0.2997), rel=1e-8)
    assert number(post, "P(t < 0.2997)") < 1e-90


def test_evidence_below_the_smallest_double():
    problem = make_problem(
        "t ~ Beta(1, 1)", "y[i] ~ Bernoulli(t)", {"y": {"n": 10**6, "sum": 300000}}, ask="evidence()"
    )
    written = solve(problem).json()["answers"][0]["decimal"]
    assert float(MP.log(MP.mpf(written))) == pytest.approx(special.betaln(300001, 700001), abs=1e-8)


def test_a_posterior_pressed_against_the_end_of_its_range():
    post = sb.posterior("mu ~ Flat(0, oo)", "y[i] ~ Normal(mu, 1)", {"y": {"n": 10**6, "mean": -3}})
    assert number(post, "median(mu)") == pytest.approx(math.log(2) / 3e6, rel=1e-6)
    tiny = sb.posterior("t ~ Discrete({0.3: 0.5, 0.3001: 0.5})", "x ~ Binomial(1000000000, t)", {"x": 300050000})
    odds = 300050000 * math.log1p(1 / 3000) + 699950000 * math.log1p(-1 / 7000)
    assert number(tiny, "P(t == 0.3001)") == close(special.expit(odds))


def test_many_rows_without_a_sufficient_statistic():
    y = stats.cauchy(2).ppf(np.linspace(0.05, 0.9, 120)).round(3)
    post = sb.posterior("m ~ Normal(0, 1)", "y[i] ~ Cauchy(m, 1)", {"y": y.tolist()})
    grid = np.linspace(-1, 5, 3001)
    weight = np.exp(stats.cauchy.logpdf(y, grid[:, None]).sum(axis=1) - grid**2 / 2)
    assert number(post, "E(m)") == close(grid @ weight / weight.sum())


def test_updating_gives_what_one_batch_would():
    model = ["s ~ InverseGamma(3, 2)", "m ~ Normal(0, var=s)"], "y[i] ~ Normal(m, var=s)"
    post = sb.posterior(*model, {"y": [1, 3]}).update({"y": [2.5]})
    assert post == sb.posterior(*model, {"y": [2.5, 3, 1]}) == pickle.loads(pickle.dumps(post))
    assert post.distribution.parameters == {"mean": R(13, 8), "kappa": 4, "shape": R(9, 2), "scale": R(155, 32)}


def test_results_are_in_the_callers_symbols():
    theta, (a, n) = sp.Symbol("theta", real=True), sp.symbols("a n", positive=True)
    post = sb.posterior(theta ** (a - 1) * sp.exp(-theta), sp.exp(-n * theta), param=theta)
    assert (post.mean, post.E(theta**2)) == (a / (n + 1), a * (a + 1) / (n + 1) ** 2)
    assert "Gamma" in sp.latex(post)
