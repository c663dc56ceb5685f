"""Every part of a problem counts, or the problem is refused. Expected values are by hand or from SciPy."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from scipy import integrate, special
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


def test_a_symbolic_coefficient_takes_one_sign():
    answer = sb.posterior("p ~ Beta(2, 2)", "x ~ Binomial(3, p)", {"x": 1}).answer("P(N*p > 10)")
    assert all(proviso.subs(sp.Symbol("N"), 20) for proviso in answer.provisos)
    assert float(answer.exact.subs(sp.Symbol("N"), 20)) == pytest.approx(scipy_stats.beta.sf(0.5, 3, 4))


def test_the_left_side_of_a_prior_says_what_it_is_a_density_of():
    likelihood, data = r"$y_i \sim N(0, s^2)$", {"y": [1, 2, -1, 3, 1, 2]}
    assert sb.posterior(r"$p(s^2) \propto 1/s^2$", likelihood, data).distribution == sb.InverseGamma(3, 10)
    assert sb.posterior(r"$p(s) \propto 1/s^2$", likelihood, data).E("s^2") == 4  # s² is InverseGamma(7/2, 10)
    with pytest.raises(sb.ReadError, match="density in s2"):
        sb.posterior(r"$p(s^2) \propto 1/s^2$", likelihood, data, param="s")


@pytest.mark.parametrize("line", [r"-\infty < t < \infty", r"t \in \mathbb{R}", r"t \in (-\infty, \infty)"])
def test_the_whole_line_is_a_range_too(line):
    post = sb.posterior(rf"$p(t) \propto e^{{t}}, \quad {line}$", "y ~ Normal(t, 1)", {"y": -2})
    assert post.distribution == sb.Normal(-1, 1)


def test_an_estimate_of_two_unknowns_is_the_highest_peak():
    likelihood = "y[i] ~ Mixture([0.7, 0.3], [Normal(a, 1), Normal(b, 1)])"
    post = sb.posterior(["a ~ Normal(0, 1)", "b ~ Normal(0, 1)"], likelihood, {"y": [1, 1.2, 8, 8.1, 7.9, 8.2, 7.8]})
    assert float(post.mle(of="a")) == pytest.approx(8)  # the heavier part takes the five observations


@pytest.mark.parametrize(
    ("likelihood", "data", "end"),
    [("BetaBinomial(10, t, t)", [5, 5, 4, 6], sp.oo), ("Truncated(Poisson(t), 1, oo)", [1, 1], 0)],
)
def test_rounding_error_near_an_end_is_no_peak(likelihood, data, end):
    assert sb.posterior("t ~ Exponential(1)", f"y[i] ~ {likelihood}", {"y": data}).mle() == end


def test_a_moment_of_a_prediction_exists_only_if_it_converges_absolutely():
    model = ["m ~ Flat(-oo, oo)", "log(sigma) ~ Flat(-oo, oo)"], "y[i] ~ Normal(m, sigma^2)"
    post = sb.posterior(*model, {"y": [1, 2, 4, 5]})  # the predictive is a t with 3 degrees of freedom
    assert (post.E("y_new"), post.E("y_new^3")) == (3, sp.nan)


def test_a_square_in_a_student_t_is_the_square_of_its_scale():
    post = sb.posterior(r"$m \sim t_4(0, 3^2)$", "y ~ Normal(m, 1)", {"y": 1})
    assert post.ask("prior(Var(m))") == 18


@pytest.mark.parametrize(
    ("prior", "likelihood", "data", "ask"),
    [
        (r"$t \sim \mathrm{Weibull}(\lambda = 2, k = 3)$", "y ~ Poisson(t)", {"y": 1}, "E(t)"),
        (r"$p(t) \propto \mathbb{1}_{\{1, 2, 3\}}(t)$", "y ~ Normal(t, 1)", {"y": 1}, "E(t)"),
        ("t ~ Jeffreys()", "y[i] ~ Normal(t, t^2)", {"y": [-4, -3]}, "E(t)"),
        ("t ~ Gamma(2, 1)", "y ~ Poisson(t*u)", {"y": 2, "s": 1, "u": "2*s", "s_new": 3}, "E(y_new)"),
        ("t ~ Normal(0, 1)", "y[i] ~ Laplace(t, 1)", {"y": [1, 3]}, "mle(t)"),
        ("t ~ Mixture([1/2, 1/2], [Discrete({1/2: 1}), Poisson(2)])", "y ~ Normal(t, 1)", {"y": 1}, "P(t == 1/2)"),
        (["t ~ Normal(0, 1)", "s ~ Exponential(1)"], "y[i] ~ Normal(t, sd=s)", {"y": [2, 2]}, "E(t)"),
        ("t ~ Gamma(2, 1)", ["y ~ Exponential(t)", "Indicator(y > 5)"], None, "P(y > 6)"),
        ("t ~ Gamma(2, 1)", ["y ~ Exponential(t)", "Indicator(y == 3)"], None, "E(t)"),
        (["a ~ Exponential(1)", "b ~ Exponential(1)"], "y ~ Poisson(a + b)", {"y": 0}, "E(a/b - b/a)"),
    ],
)
def test_what_has_no_sure_answer_is_refused(prior, likelihood, data, ask):
    with pytest.raises(sb.SymbayesError):
        sb.posterior(prior, likelihood, data).ask(ask)


def test_an_update_of_a_bare_likelihood_repeats_no_count():
    post = sb.posterior("p ~ Beta(1, 1)", "p^h*(1 - p)^t", {"h": 3, "t": 2})
    assert post.update({"h": 3, "t": 0}).distribution == sb.Beta(7, 3)
    with pytest.raises(sb.ReadError, match="takes t"):
        post.update({"h": 1})


def test_the_next_observation_has_the_next_index():
    post = sb.posterior("r ~ Gamma(2, 1)", "y[i] ~ Poisson(r*i*t[i])", {"y": [1, 2, 4], "t": [1, 1, 1], "t_new": 1})
    assert post.E("y_new") == 4 * Rational(9, 7)


def test_a_plot_reaches_the_top_of_a_narrow_peak():
    post = sb.posterior("t ~ Normal(0, var=100)", "y ~ Normal(t^2, sd=0.01)", {"y": 17})
    assert post.plot().dataLim.ymax == pytest.approx(scipy_stats.norm.pdf(0, 0, 0.01 / (2 * 17**0.5)) / 2, rel=0.07)


def test_a_heavy_tail_keeps_its_mean_in_scipy():
    post = sb.posterior("N ~ Density(1/N, 1, oo)", "y[i] ~ DiscreteUniform(1, N)", {"y": [60, 3, 4, 5]})
    assert post.to_scipy().mean() == pytest.approx(special.zeta(4, 60) / special.zeta(5, 60))


@pytest.mark.parametrize("flag", ["y={n=500,sum=1,200}", "y={n=3,n=4,sum=2}", "y=[1,,2]"])
def test_no_part_of_a_flag_is_dropped(cli, flag):
    assert cli("solve", "--prior", COUNTS[0], "--likelihood", COUNTS[1], "--data", flag)[0] == 2
