"""Every part of a problem counts, or the problem is refused. Expected values are by hand or from SciPy."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from scipy import integrate
from scipy import stats as scipy_stats
from sympy import Rational, stats

import symbayes as sb

COUNTS = "r ~ Gamma(1, 1)", "y[i] ~ Poisson(r)"


@pytest.mark.parametrize(
    ("prior", "mean"),
    [
        (r"$\theta \sim \mathrm{Beta}(1, 1), \quad 0 < \theta < 1$", Rational(2, 3)),
        (r"$\theta \sim \mathrm{Beta}(1, 1), \quad \theta > 1/2$", Rational(7, 9)),
        (r"$p(\theta) \propto 1, \quad 0 < \theta < 1/2$", Rational(1, 3)),
    ],
)
def test_a_range_beside_a_latex_entry_counts(prior, mean):
    assert sb.posterior(prior, "y ~ Bernoulli(theta)", {"y": 1}).mean == mean


@pytest.mark.parametrize(
    "prior",
    [
        r"$r \sim \mathrm{Gamma}(2, 3) \text{ (scale)}$",
        r"$r \sim \mathrm{Gamma}(2, 3) \quad \text{truncated at 5}$",
        r"$\log p(r) \propto -r$",
        r"$H_1: r \sim \mathrm{Gamma}(2, 3)$",
        r"$r \sim N^+(0, 1)$",
        r"$r \sim \mathrm{Gamma}(a, 3), \quad a = 2$",
    ],
)
def test_a_latex_entry_with_a_part_that_is_not_read_is_refused(prior):
    with pytest.raises(sb.SymbayesError):
        sb.posterior(prior, "y ~ Normal(r, 1)", {"y": 1})


def test_the_range_of_an_index_must_fit_the_data():
    likelihood = r"$y_i \sim \mathrm{Poisson}(r), \quad i = 1, \dots, 3$"
    assert sb.posterior(COUNTS[0], likelihood, {"y": [1, 2, 3]}).distribution == sb.Gamma(7, 4)
    with pytest.raises(sb.SymbayesError):
        sb.posterior(COUNTS[0], likelihood, {"y": [1, 2, 3, 4]})


def test_an_arbitrary_constant_reaches_no_answer():
    with pytest.raises(sb.SymbayesError, match="improper"):
        sb.posterior("m ~ Flat(-oo, oo)", "y ~ Normal(m, 1)", {"y": 1}).ask("bayes_factor(m > 0)")
    with pytest.raises(sb.SymbayesError, match="improper"):
        sb.posterior("m ~ Mixture([1/2, 1/2], [Discrete({0: 1}), Flat(-oo, oo)])", "y ~ Normal(m, 1)", {"y": 1})


def test_two_indices_are_two_components():
    post = sb.posterior("t[i] ~ Gamma(2, 1)", "y[i] ~ Poisson(t[i])")
    answer = post.answer("Cov(t[i], t[j])")
    assert answer.exact == 0
    assert answer.provisos == (sp.Ne(*sp.symbols("i j")),)


def test_dunif_is_continuous():
    assert sb.posterior("t ~ dunif(0, 1)", "y ~ Bernoulli(t)", {"y": 1}).distribution == sb.Beta(2, 1)


def test_an_observed_value_is_known():
    post = sb.posterior(*COUNTS, {"y": [4, 0, 7]})
    assert (post.E("y[3]"), post.Var("y[3]"), post.P("y[2] == 0"), post.marginal("y[1]").mean) == (7, 0, 1, 4)


def test_a_constant_has_no_estimate_and_e_is_eulers_number():
    post = sb.posterior(*COUNTS, {"y": [1]})
    with pytest.raises(sb.SymbayesError):
        post.ask("mle(c)")
    assert float(post.P("r > e")) == pytest.approx(scipy_stats.gamma.sf(np.e, 2, scale=1 / 2))


def test_an_update_keeps_censored_observations():
    post = sb.posterior(COUNTS[0], ["y[i] ~ Exponential(r)", "Indicator(y[i] > c[i])"], {"c": [3, 4]})
    assert post.update({"c": [5]}).distribution == sb.Gamma(1, 13)
    with pytest.raises(sb.SymbayesError):
        post.update({"y": [5]})


def test_a_data_frame_gives_its_values_or_is_refused():
    assert sb.posterior(*COUNTS, {"y": pd.DataFrame({9: [5, 6, 7]})}).distribution == sb.Gamma(19, 4)
    assert sb.posterior(*COUNTS, {"y": pd.Series([5, 6, 7], index=[9, 8, 7])}).distribution == sb.Gamma(19, 4)
    with pytest.raises(sb.SymbayesError):
        sb.posterior(*COUNTS, {"y": pd.DataFrame({1: [5, 6], 2: [7, 8]})})


@pytest.mark.parametrize(
    ("prior", "density", "ends"),
    [
        (stats.Triangular("t", 0, 3, 1), scipy_stats.triang(1 / 3, 0, 3).pdf, (0, 3)),
        (stats.Kumaraswamy("t", 3, 2), lambda t: t**2 * (1 - t**3), (0, 1)),
        (stats.Frechet("t", 3, 1, 2), scipy_stats.invweibull(3, 2, 1).pdf, (2, 60)),
    ],
)
def test_a_sympy_stats_prior_keeps_its_range_and_takes_no_name(prior, density, ends):
    moments = [
        integrate.quad(lambda t, k=k: t**k * density(t) * t**2 * np.exp(-t), *ends, limit=200)[0] for k in (0, 1)
    ]
    post = sb.posterior(prior, "x ~ Poisson(t)", {"x": 2})
    assert float(post.mean) == pytest.approx(moments[1] / moments[0], rel=1e-6)


def test_a_von_mises_has_the_same_tails_in_scipy():
    def mass(hi):
        return integrate.quad(lambda x: np.exp(3 * np.cos(x - 2)), -np.pi, hi)[0]

    assert sb.VonMises(2, 3).to_scipy().cdf(1) == pytest.approx(mass(1) / mass(np.pi))


def test_a_plot_has_a_bar_at_each_decimal():
    post = sb.posterior("t ~ Discrete({0.1: 1/2, 0.3: 1/2})", "y ~ Bernoulli(t)", {"y": 1})
    assert post.plot().dataLim.ymax == pytest.approx(3 / 4)


def test_a_weighted_average_is_not_claimed_where_the_prior_has_no_mean():
    post = sb.posterior("s ~ InverseGamma(1/2, 1)", "y[i] ~ Normal(0, var=s)", {"y": [1, 2, 3, 4]})
    assert "Check" not in post.derivation.text()
    assert "weighted average" not in post.derivation.text()


def test_the_weighted_average_of_a_sample_of_binomials():
    proof = sb.prove("weighted-average", sb.posterior("q ~ Beta(2, 3)", "y[i] ~ Binomial(4, q)", {"y": [1, 2, 4]}))
    assert "12/17" in proof.text()  # 12 trials, beside a prior that is worth 5


@pytest.mark.parametrize("tower", ["9^9^9^9", "exp(exp(exp(99)))", "factorial(factorial(10^9))", "2^2^2^2^2^2^2"])
def test_a_tower_of_powers_is_refused(tower):
    with pytest.raises(sb.SymbayesError, match="limit"):
        sb.posterior(f"t ~ Beta({tower}, 1)", "y ~ Bernoulli(t)", {"y": 1})


def test_a_ratio_of_normals_has_no_mean():
    post = sb.posterior(["a ~ Normal(0, 1)", "b ~ Normal(0, 1)"], "y ~ Normal(b, 1)", {"y": 0})
    assert post.E("a/b") is post.E("b/a") is sp.nan
