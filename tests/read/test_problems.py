"""Problems: expressions, statements, data and asks."""

import re
import time
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest
import sympy as sp

from symbayes import families
from symbayes.errors import LimitError, ModelError, ReadError, SymbayesError
from symbayes.read.data import data_from_flags
from symbayes.read.expression import read_expression
from symbayes.read.problem import load_problem, make_problem, with_data
from symbayes.read.problem.asks import read_ask
from symbayes.terms.column import Column
from symbayes.terms.series import Largest

theta, lam, a, b, c, x, n, i = sp.symbols("theta lambda a b c x n i")
y, t = sp.IndexedBase("y"), sp.IndexedBase("t")
R = sp.Rational
COIN = ("theta ~ Beta(2, 3)", "x ~ Binomial(10, theta)")
COUNTS = ("lambda ~ Gamma(2, 1)", "y[i] ~ Poisson(lambda)")
EXPOSED = (COUNTS[0], "y[i] ~ Poisson(lambda * t[i])")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lambda^2 * S/N + E - I", lam**2 * sp.Symbol("S") / sp.Symbol("N") + sp.Symbol("E") - sp.Symbol("I")),
        ("gamma * gamma(a)", sp.Symbol("gamma") * sp.gamma(a)),
        ("0.6 + 1e-30 + 5%", R(13, 20) + R(1, 10**30)),
        ("-a^b^c / b / c", -(a ** (b**c)) / (b * c)),
        ("a - b - c + 1_000", a - b - c + 1000),
        ("θ² × (1 − λ)", theta**2 * (1 - lam)),
        ("Sum(y[i], (i, 1, n))", sp.Sum(y[i], (i, 1, n))),
        ("+".join(["a"] * 500), 500 * a),
    ],
)
def test_expressions(text, expected):
    assert read_expression(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').system('true')", "character"),
        ("a.real", "not something that a formula can hold"),
        ("exec(a)", "unknown function exec"),
        ("[a for a in b]", "operator"),
        ("2a", r"\* is missing"),
        ("a(1 - a)", r"write a\*"),
        ("sqtr(a)", "did you mean sqrt"),
        ("(a", "brackets"),
        ("n!", "factorial"),
        ("1/0", "no real value"),
        ("sqrt(-1)", "no real value"),
        ("0x10", "missing"),
        ("1j", "missing"),
    ],
)
def test_what_is_not_a_formula_is_refused(text, message):
    with pytest.raises(ReadError, match=message):
        read_expression(text)


@pytest.mark.parametrize(
    "text", ["1E999999999", "(" * 9000 + "1" + ")" * 9000, "-" * 9000 + "1", "10^90000*" * 999 + "1", "a+" * 10**6]
)
def test_text_past_a_limit_is_refused(text):
    with pytest.raises(LimitError):
        read_expression(text)


@pytest.mark.parametrize(
    "text",
    [
        "10^10^10",
        "factorial(10^8)",
        "binomial(10^8, 5*10^7)",
        "exp(10^9*log(10))",
        "sqrt(10^90000 + 1)",
        "(2*a)^(10^10)",
    ],
)
def test_huge_numbers_are_not_worked_out(text):
    started = time.process_time()
    with suppress(LimitError):
        assert all(number.p.bit_length() < 10**6 for number in read_expression(text).atoms(sp.Rational))
    assert time.process_time() - started < 2


def test_a_model_with_constants_and_covariates():
    data = {"y": [3, 0], "t": [2, 0.5], "a": "1/2", "b": "2*a", "t_new": 4}
    problem = make_problem("lambda ~ Gamma(a, rate=b)", EXPOSED[1], data)
    prior, likelihood = problem.facts.laws
    assert (problem.unknowns, problem.observed) == ((lam,), (y,))
    assert prior.distribution == families.Gamma(R(1, 2), 1)
    assert (likelihood.variable, likelihood.count, likelihood.distribution.mean) == (y[i], 2, lam * t[i])
    assert problem.facts.values[t] == (2, R(1, 2))
    assert [(str(law.variable), law.distribution.mean) for law in problem.predictions] == [("y_new", 4 * lam)]


@pytest.mark.parametrize(
    "likelihood", ["y ~ Poisson(lambda * t)", "y_j | lambda ~ Poisson(λ * t_j)", "y[k] ~ Poisson(rate=lambda*t[k])"]
)
def test_ways_to_speak_of_each_observation(likelihood):
    data = {"y": [3, 0], "t": [2, 1]}
    assert make_problem(COUNTS[0], likelihood, data).facts == make_problem(*EXPOSED, data).facts


def test_the_number_of_observations():
    assert make_problem(*COUNTS).likelihoods[0].count == n
    assert make_problem(*COUNTS, {"n": 4}).likelihoods[0].count == 4
    assert make_problem(COIN[0], "y[i] ~ Binomial(n, theta)", {"n": 4}).likelihoods[0].count == sp.Symbol("n_y")
    pumps = make_problem(["theta[i] ~ Gamma(2, b)", "b ~ Gamma(1, 1)"], "y[i] ~ Poisson(theta[i])", {"y": [1, 2, 3]})
    assert [(str(law.name), law.count) for law in pumps.facts.laws] == [("b", None), ("theta", 3), ("y", 3)]


def test_a_repeat_of_the_experiment_may_have_other_constants():
    problem = make_problem(COIN[0], "x ~ Binomial(n, theta)", {"x": 2, "n": 5, "n_new": 8})
    assert (problem.likelihoods[0].distribution.mean, problem.predictions[0].distribution.mean) == (
        5 * theta,
        8 * theta,
    )


def test_summaries_become_sums():
    values = make_problem(*COUNTS, {"y": {"n": 3, "mean": 3, "var": 7, "max": 6}}).facts.values  # of 1, 2 and 6
    limits = (i, 1, 3)
    assert values == {sp.Sum(y[i], limits): 9, sp.Sum(y[i] ** 2, limits): 41, Largest(y[i], limits): 6}


@pytest.mark.parametrize(
    "summaries",
    [
        {"n": 2.5, "sum": 1},
        {"n": 2, "sum": 4, "mean": 3},
        {"n": 2, "mean": 1, "var": -1},
        {"n": 2, "sum": 4, "sum_sq": 7},
        {"n": 2, "mean": 5, "max": 4},
        {"n": 0, "sum": 4},
    ],
)
def test_impossible_summaries(summaries):
    with pytest.raises(ModelError):
        make_problem(*COUNTS, {"y": summaries})


@pytest.mark.parametrize(
    ("second", "variance"), [("1", 1), ("15**2", 225), ("c^2", c**2), ("sd=2", 4), ("precision=2", 0.5)]
)
def test_the_normals_second_argument(second, variance):
    problem = make_problem(f"theta ~ Normal(0, {second})", "x ~ Normal(theta, 1)")
    assert problem.priors[0].distribution.variance == sp.nsimplify(variance)


def test_pi_is_the_constant_unless_it_has_a_distribution():
    assert make_problem("pi ~ Beta(1, 1)", "x ~ Bernoulli(pi)").likelihoods[0].distribution.mean == sp.Symbol("pi")
    assert make_problem("theta ~ Uniform(0, pi)", "theta^2").priors[0].distribution.mean == sp.pi / 2


@pytest.mark.parametrize(
    ("prior", "likelihood", "ends"),
    [
        ("theta^(a - 1)*(1 - theta)^(b - 1)", "theta^h*(1 - theta)^t", (0, 1)),
        ("theta^(a - 1)*e^(-b*theta)", "theta^S*exp(-N*theta)", (0, sp.oo)),
        ("1", "x ~ Binomial(10, theta)", (0, 1)),
    ],
)
def test_the_unknown_and_its_range_are_inferred(prior, likelihood, ends):
    problem = make_problem(prior, likelihood)
    support = problem.priors[0].distribution.support
    assert (problem.unknowns, support.lo, support.hi) == ((theta,), *ends)
    assert "theta" in problem.notes[-1]


def test_a_joint_bare_prior_is_shared_out():
    problem = make_problem("1/b", "y[i] ~ Normal(a, var=b)", param=["a", "b"], support=["(-oo, oo)", "[0, oo)"])
    assert [(law.variable, law.distribution.support.lo) for law in problem.priors] == [(a, -sp.oo), (b, 0)]


@pytest.mark.parametrize(
    ("prior", "ends", "ratio"),
    [
        ("log(theta) ~ Flat(-oo, oo)", (0, sp.oo), 2),
        ("logit(theta) ~ Flat(-oo, oo)", (0, 1), R(4, 3)),
        ("1/theta ~ Uniform(1, 5)", (R(1, 5), 1), 4),
    ],
)
def test_a_prior_on_a_function_gets_its_jacobian(prior, ends, ratio):
    distribution = make_problem(prior, "x ~ Poisson(theta)").priors[0].distribution
    density = distribution.density(theta)
    assert (distribution.support.lo, distribution.support.hi) == ends
    assert density.subs(theta, R(1, 4)) / density.subs(theta, R(1, 2)) == ratio


def test_a_prior_on_a_square():
    problem = make_problem("s^2 ~ InverseGamma(3, 2)", "x ~ Normal(0, s^2)", ask="E(s)")
    assert problem.likelihoods[0].distribution.variance == problem.asks[0].args[0] ** 2 == sp.Symbol("s2")


@pytest.mark.parametrize(
    ("prior", "likelihood", "options"),
    [
        (r"$\sigma^2 \sim \mathrm{IG}(3, 2)$", r"$x \sim N(0, \sigma^2)$", {}),
        (r"$1/\sigma^2$", "x ~ Normal(0, sd=sigma)", {"param": "sigma^2"}),
        ("1/sigma^2 ~ Gamma(3, 2)", "x ~ Normal(0, sigma^2)", {}),
        ("sigma2 ~ Gamma(1, 1)", "x ~ Normal(0, sigma^2)", {}),
    ],
)
def test_a_variance_has_one_name(prior, likelihood, options):
    problem = make_problem(prior, likelihood, **options)
    assert problem.unknowns == (problem.likelihoods[0].distribution.variance,) == (sp.Symbol("sigma2"),)


def test_latex_entries():
    problem = make_problem(r"$\pi (1 - \pi)$", r"$Y_i \mid \pi \sim \mathrm{Bin}(4, \pi)$", {"Y": [1, 2]}, param="pi")
    assert (problem.likelihoods[0].count, problem.likelihoods[0].distribution.mean) == (2, 4 * sp.Symbol("pi"))


def test_the_index_as_a_covariate():
    assert (
        make_problem(COUNTS[0], "y[i] ~ Poisson(i * lambda)", {"y": [1, 2]}).predictions[0].distribution.mean == 3 * lam
    )


def test_the_callers_own_symbols_are_kept():
    p, h = sp.symbols("theta h", positive=True)
    problem = make_problem(p**0.5, "theta^h * c", {"c": h}, param="theta", support=(0, 1), ask="E(theta + h)")
    assert (problem.unknowns, problem.factors, problem.asks[0].args) == ((p,), (p**h * h,), (p + h,))
    assert not problem.priors[0].distribution.has(sp.Float)


def test_a_callers_product_may_count_from_zero():
    k = sp.Symbol("k", integer=True)
    problem = make_problem(COIN[0], sp.Product(theta ** ((k + 1) * y[k]), (k, 0, n - 1)), {"y": [5, 7]})
    assert problem.factors[0].doit().subs({y[1]: 5, y[2]: 7}) == theta**19


def test_sympy_stats_variables():
    from sympy import stats

    rate = stats.Gamma("L", 2, 4)
    problem = make_problem(rate, stats.Poisson("Y", rate), {"Y": [1, 2]})
    assert problem.priors[0].distribution.mean == 8
    assert (problem.likelihoods[0].count, problem.likelihoods[0].distribution.mean) == (2, rate.symbol)


def test_vectors():
    problem = make_problem("p ~ Dirichlet(a)", "y ~ Multinomial(6, p)", {"a": [1, 2, 3], "y": [0, 1, 5]}, ask="E(p[1])")
    p = sp.IndexedBase("p")
    assert problem.priors[0].distribution == families.Dirichlet([1, 2, 3])
    assert (problem.unknowns, problem.likelihoods[0].count, problem.asks[0].args) == ((p,), None, (p[1],))
    assert "count from 1 to 3" in read_ask("E(p[0])", problem).error


def test_python_values_as_data():
    import numpy as np

    values = make_problem(
        *COUNTS, {y: [np.int64(1), np.float32(0.1), Fraction(1, 3), Decimal("0.7"), True]}
    ).facts.values
    assert values[y] == (1, R(1, 10), R(1, 3), R(7, 10), 1)
    for long in (range(1000), np.arange(1000), list(np.arange(1000))):
        assert make_problem(*COUNTS, {"y": long}).facts.values[y] == Column(list(range(1000)))


def test_flags():
    flags = data_from_flags(["y=[3, 0]", "t = {n=2, sum='1/2'}"])
    assert make_problem(*EXPOSED, flags).facts == make_problem(*EXPOSED, {"y": [3, 0], "t": {"n": 2, "sum": 0.5}}).facts


@pytest.mark.parametrize(
    ("first", "more", "both"),
    [
        ([1, 2], [6], [1, 2, 6]),
        ([1] * 600, [0.5], [1] * 600 + [0.5]),
        ([1, 3] * 300, {"n": 1, "sum_sq": 4, "max": 2}, {"n": 601, "sum_sq": 3004, "max": 3}),
        ({"n": 2, "mean": 1.5}, [6], {"n": 3, "sum": 9}),
        ({"n": 2, "mean": 1.5, "var": 0.5}, {"n": 1, "sum": 6, "sum_sq": 36}, {"n": 3, "sum": 9, "sum_sq": 41}),
    ],
)
def test_batches_join(first, more, both):
    joined = with_data(make_problem(*COUNTS, {"y": first}), {"y": more})
    assert joined.facts == make_problem(*COUNTS, {"y": both}).facts


def test_a_stated_number_of_observations_grows_with_them():
    assert with_data(make_problem(*COUNTS, {"y": [1, 0], "n": 2}), {"y": [4]}).likelihoods[0].count == 3


def test_a_second_experiment_joins_the_first():
    model = (COIN[0], "x ~ Binomial(m, theta)")
    joined = with_data(make_problem(*model, {"x": 6, "m": 10}), {"x": [23, 4], "m": 40})
    assert joined.facts == make_problem(*model, {"x": [6, 23, 4], "m": [10, 40, 40]}).facts


@pytest.mark.parametrize(
    ("text", "kind", "args", "stage"),
    [
        ("P(0.4 < theta <= 0.6)", "P", ((theta > R(2, 5)) & (theta <= R(3, 5)),), "posterior"),
        ("plugin(P(not x_new = 1))", "P", (sp.Ne(sp.Symbol("x_new"), 1),), "plugin"),
        ("prior(hdi(theta, 90%))", "hdi", (theta, R(9, 10)), "prior"),
        ("E[(c - theta)^2 | x]", "E", ((c - theta) ** 2,), "posterior"),
        ("evidence()", "evidence", (), "posterior"),
    ],
)
def test_asks(text, kind, args, stage):
    ask = read_ask(text, make_problem(*COIN, {"x": 2}))
    assert (ask.kind, ask.stage, ask.error) == (kind, stage, "")
    assert [arg.canonical if arg.is_Relational else arg.simplify() for arg in ask.args] == [
        arg.simplify() for arg in args
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("E(thetta)", "did you mean theta"),
        ("P(x_new > thta)", "did you mean theta"),
        ("E(z_new)", "unknown name z_new"),
        ("intreval(theta, 0.9)", "did you mean interval"),
        ("interval(theta, 95)", "between 0 and 1"),
        ("quantile(theta)", "is written as"),
        ("P(theta)", "not an event"),
        ("P(theta > 0.5 | x_new == 1)", "divide P"),
    ],
)
def test_a_bad_ask_leaves_the_others(text, message):
    bad, good = make_problem(*COIN, ask=[text, "E(theta)"]).asks
    assert message in bad.error and not good.error


def test_p_is_a_variable_and_an_ask():
    problem = make_problem("S ~ Bernoulli(0.6)", "P ~ Bernoulli(S/2)", {"P": 1}, ask="P(P_new == 1)")
    assert problem.asks[0].args == (sp.Eq(sp.Symbol("P_new"), 1),)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ((COIN[0], "x ~ Binomal(3, theta)"), {}, "likelihood .*did you mean Binomial"),
        (("theta ~ Normal(0, 10)", COIN[1]), {}, "var=10, sd=10 or precision=10"),
        ((COIN[0], "x ~ Binomial(3, thta)"), {}, "has thta, and not the unknown theta"),
        (("1/sigma^2", "x ~ Normal(0, sigma^2)"), {}, "ambiguous"),
        (("theta ~ Normal(0, sd=s)", COIN[1]), {"data": {"s": -1}}, "positive"),
        (("theta ~ Beta([1, 2], 2)", COIN[1]), {}, "not a number"),
        (("Beta(2, 2)", COIN[1]), {}, "which variable"),
        (("1", "theta^h"), {}, "could be h or theta"),
        (("a ~ Gamma(b, 1)", "b ~ Poisson(a)"), {}, "depend on each other"),
        (("theta ~ Beta(theta, 1)", COIN[1]), {}, "depends on itself"),
        (([COIN[0], COIN[0]], COIN[1]), {}, "two distributions"),
        (("1/theta ~ Normal(0, 1)", COIN[1]), {}, "one-to-one"),
        (COIN, {"data": {"X": 2}}, "data X.*did you mean x"),
        (COIN, {"data": {"x": 2, "theta": 0.5}}, "nothing is left"),
        (COIN, {"data": {"x": "1e5000"}}, "limit"),
        (COIN, {"data": {"x": "1,5"}}, "comma"),
        (COIN, {"support": "(0, 0.5)"}, "Truncated"),
        (COIN, {"assume": "theta > 0.5"}, "Truncated"),
        (("theta ~ Beta(a, 1)", COIN[1]), {"assume": "a > 2", "data": {"a": 1}}, "contradict"),
        (("1", "theta"), {"support": "(1, 0)"}, "empty"),
        (COUNTS, {"data": {"y": {"n": 2, "summ": 3}}}, "did you mean sum"),
        (COUNTS, {"data": {"y": [1] * 900 + [float("nan")]}}, "item 901"),
        (COUNTS, {"data": {"y": [1, "NA"]}}, "missing value"),
        (EXPOSED, {"data": {"y": [1, 2], "t": [1]}}, "t has 1 and y has 2"),
    ],
)
def test_bad_problems_get_one_clear_line(model, options, message):
    with pytest.raises(SymbayesError, match=message) as caught:
        make_problem(*model, **options)
    assert "\n" not in str(caught.value)


def test_models_side_by_side():
    compare = {"open": "theta ~ Beta(1, 1)", "other": {"prior": COIN[0], "likelihood": "x ~ Poisson(theta)"}}
    problem = make_problem(None, COIN[1], {"x": 2}, ask="bayes_factor(other)", compare=compare)
    (other,) = problem.alternatives
    assert (problem.label, other.label, other.likelihoods[0].distribution.mean) == ("open", "other", theta)
    assert [label.name for label in problem.asks[0].args] == ["open", "other"]


HEAD = 'prior = "lambda ~ Gamma(2, 1)"\nlikelihood = "y[i] ~ Poisson(lambda)"\n'


def test_a_problem_file_with_a_table_beside_it(tmp_path):
    (tmp_path / "calls.csv").write_text("day;calls\nMon;2\nTue;5\n")
    text = f'title = "Calls"\n{HEAD}[data]\ny = {{ file = "calls.csv", column = "calls" }}\n'
    (tmp_path / "p.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    problem = load_problem(tmp_path / "p.toml")
    assert (problem.title, problem.facts.values[y]) == ("Calls", (2, 5))
    assert problem.sources == (str((tmp_path / "calls.csv").resolve()),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + 'asks = ["E(lambda)"]', "did you mean ask"),
        (HEAD + '[data]\nask = ["E(lambda)"]', "move it above"),
        (HEAD + '[data]\ny = { file = "../secret.csv" }', "outside"),
        ('prior = "$\\lambda$"', "line 1.*single quotes"),
        ('prior = "$\\theta$"\nlikelihood = "1"', "single quotes"),
        ("prior = “1”", "straight quotes"),
        (f"```toml\n{HEAD}```\n", "backticks"),
        ("", "prior is missing"),
        ("ask = " + "[" * 10**4, "limit"),
    ],
)
def test_bad_files(tmp_path, text, message):
    (tmp_path / "p.toml").write_text(text, "utf-8")
    with pytest.raises(ReadError, match=rf"p\.toml: .*{message}"):
        load_problem(tmp_path / "p.toml")


@pytest.mark.parametrize(
    ("place", "mean"),
    [(0, R(3 + 8, 2 + 6)), (1, R(1 + 15, 2 + 20))],
    ids=["Gamma with exposures", "first of two Betas"],
)
def test_the_examples_in_the_manual(tmp_path, place, mean):
    from symbayes.solve.solution import solve

    manual = (Path(__file__).parents[2] / "docs" / "problems.md").read_text("utf-8")
    (tmp_path / "p.toml").write_text(re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)[place], "utf-8")
    result = solve(load_problem(tmp_path / "p.toml")).json()
    assert (result["error"], result["answers"][0]["exact"]) == (None, str(mean))


def test_an_unnamed_argument_after_a_named_one_is_explained():
    with pytest.raises(ReadError, match="without a name follows"):
        make_problem("mu ~ Normal(sd=sqrt(2), 0)", "x ~ Normal(mu, sd=1)")
