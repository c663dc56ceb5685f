"""LaTeX formulas, above all those that latex2sympy2 misreads when it is given them raw."""

import random

import pytest
import sympy as sp

from symbayes.errors import LimitError, ReadError
from symbayes.families import Gamma, Normal, Poisson
from symbayes.numerics.evaluate import evaluate
from symbayes.read.problem.formula import read_latex
from symbayes.render.formula import latex

a, b, c, d, i, n, t, x, H, T, alpha, beta, theta, tau, lam = sp.symbols(
    "a b c d i n t x H T alpha beta theta tau lambda"
)
y = sp.IndexedBase("y")


@pytest.mark.parametrize(
    ("formula", "meaning"),
    [
        (r"\Gamma(\alpha+\beta)", sp.gamma(alpha + beta)),
        (r"\theta^H(1-\theta)^T", theta**H * (1 - theta) ** T),
        (r"\alpha'", sp.Symbol("alphaprime")),
        (r"\log\theta", sp.log(theta)),
        (r"-\exp(x)", -sp.exp(x)),
        (r"-\ln(x)", -sp.log(x)),
        (r"\beta - (a + b)", beta - a - b),
        (r"\sum_{i=1}^n y_i", sp.Sum(y[i], (i, 1, n))),
        (r"\sum y_i", sp.Sum(y[i], (i, 1, n))),
        (r"\exp\left\{-x\right\}\tau^a", sp.exp(-x) * tau**a),
        (r"c d\theta", c * d * theta),
        (r"\bar y + \hat\theta + \theta^*", sp.Add(*sp.symbols("ybar thetahat thetastar"))),
        (r"n(\theta + 1)", n * (theta + 1)),
        (r"\frac12 x", x / 2),
        (r"0.6 + 60\%", sp.Rational(6, 5)),
        (r"e^{-n\lambda} \lambda^{a-1}", sp.exp(-n * lam) * lam ** (a - 1)),
        (r"\sqrt[3]{x} \cdot -2", -2 * x ** sp.Rational(1, 3)),
        (r"{n \choose t} n!", sp.binomial(n, t) * sp.factorial(n)),
        (r"|x - a| + 2|b|", abs(x - a) + 2 * abs(b)),
        (r"p(\theta) \propto θ²", theta**2),
    ],
)
def test_formulas(formula, meaning):
    assert read_latex(formula).expr == meaning


def test_statements():
    assert read_latex(r"\mu \sim \mathcal{N}(0, 10)").distribution == Normal(0, var=10)
    assert read_latex(r"\lambda \sim Gamma(2, \text{scale} = 4)").distribution == Gamma(2, rate=sp.Rational(1, 4))
    law = read_latex(r"y_i \mid \lambda \overset{iid}{\sim} \mathrm{Poi}(\lambda)")
    assert (law.variable, law.distribution, law.count) == (y[i], Poisson(lam), n)


def test_a_statement_may_have_any_index():
    law = read_latex(r"y_j \sim \mathrm{Poi}(\lambda x_j)")
    assert (law.variable, law.distribution) == (y[i], Poisson(lam * sp.IndexedBase("x")[i]))


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (r"\sqrt[3](8)", "braces"),
        (r"p(\theta) = \mathrm{Beta}(2, 3)", "state a distribution"),
        (r"x/2a", "could mean"),
        (r"(x + 1", "never closed"),
        (r"x \foo", r"\\foo"),
        (r"x^\top A x", "matrix"),
    ],
)
def test_what_is_unclear_is_refused(formula, cause):
    with pytest.raises(ReadError, match=cause):
        read_latex(formula)


@pytest.mark.parametrize("formula", ["(" * 10_000 + "x" + ")" * 10_000, "{" * 500 + "x" + "}" * 500, "1E999999999"])
def test_input_past_a_limit_is_refused(formula):
    with pytest.raises(LimitError):
        read_latex(formula)


def random_expression(rng, depth):
    if not depth:
        return rng.choice([a, theta, lam, sp.Symbol("mu_0"), sp.Integer(rng.randint(2, 12)), sp.Rational(3, 7)])
    left, right = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    shapes = [left + right, left * right, left / right, sp.sqrt(left), left ** (-a), sp.exp(-left), sp.log(1 + left)]
    return rng.choice([*shapes, sp.gamma(a + right), (left - right) ** 2 + 1])


@pytest.mark.parametrize("seed", range(60))
def test_what_is_printed_reads_back_with_the_same_value(seed):
    expr = random_expression(random.Random(seed), 3)
    point = {a: sp.Rational(5, 4), theta: sp.Rational(2, 7), lam: sp.Rational(7, 3), sp.Symbol("mu_0"): sp.Integer(3)}
    assert float(evaluate(read_latex(latex(expr)).expr, point)) == pytest.approx(float(expr.subs(point)), rel=1e-12)
