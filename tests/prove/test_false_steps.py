"""False steps of the kind that a student might write. The comment above each gives the truth."""

import pytest
import sympy as sp
from sympy import Eq, Integral, Ne, Product, Sum, log, oo

import symbayes as sb
from symbayes import Covariance as Cov
from symbayes import Expectation as E
from symbayes import Probability as P
from symbayes import Variance as Var

X, a, i, j, k, m, n, x, w, theta = sp.symbols("X a i j k m n x w theta")
y, U, A = map(sp.IndexedBase, "yUA")
H = sp.S.Half
MODELS = {
    "coin": ("theta ~ Beta(2, 2)", "x ~ Binomial(3, theta)", {"x": 2}),
    "pois": ("theta ~ Gamma(2, 1)", "y[i] ~ Poisson(theta)", {"y": [4, 2, 5]}),
    "poisn": ("theta ~ Gamma(2, 1)", "y[i] ~ Poisson(theta)"),
    "flat": ("theta ~ Flat()", "x ~ Normal(theta, 1)", {"x": 1}),
    "norm": ("theta ~ Normal(m, 1)", "x ~ Normal(theta, 1)"),
}
GP = r"Let $\theta\sim\text{Gamma}(2,1)$ and $y_i \mid \theta \sim \text{Poisson}(\theta)$, $i=1,\dots,n$. "
NN = r"Let $\theta \sim N(0,1)$ and $y \mid \theta \sim N(\theta,1)$. Then $y \sim N(0,2)$. "


def case(left, sign, right, model=None, over=(), **options):
    return left, sign, right, model, over, options


STEPS = [
    # 13/4 (n = 3 observations)
    case(E(y[n + 1], y), "=", y[n + 1], "pois"),
    # Gamma(13 + y4, 5) against Gamma(13, 4)
    case(P(theta, [y, y[n + 1]]), "=", P(theta, y), "pois"),
    # the predictive variance, positive
    case(Var(y[m], y), "=", 0, "poisn", assume=[m > n]),
    # positive
    case(Var(Sum(y[i], (i, n + 1, m)), y), "=", 0, "poisn"),
    # 3 (13/4 + 13/16) = 195/16
    case(Sum(Var(y[i], y), (i, 4, 6)), "=", 0, "pois"),
    # below 1
    case(Product(P(y[i], y), (i, n + 1, n + 2)), "=", 1, "poisn"),
    # positive
    case(Var(y[n + 1], y), "=", 0, "poisn"),
    # 33/320 against 3/10
    case(Integral(P(x, theta) * P(theta), (theta, 0, H)), "=", P(x), "coin", assume=[theta < H]),
    # w e^w
    case(w * X, "∝", w, where={w: log(X)}, random=[X], over=[w]),
    # the left is 1
    case(w * a, "∝", w, where={w: 1 / a}, over=[w]),
    # the ratio is e^w
    case(P(w, x), "∝", P(w, x) * theta, "coin", where={w: log(theta)}, over=[w]),
    # p(y) moves with y[1]
    case(P(y[1], theta), "∝", P(y[1], theta) * P(y), "poisn", over=[y[1]]),
    # m^3 + 6m against m^4 + 12m^2 + 12
    case(E(m * x**3), "∝", E(m * x**4), "norm", over=[m]),
    # the ratio is m^3 + 3m
    case(P(x, m), "∝", P(x, m) * E(theta**3), "norm", over=[m]),
    # 47 against 3m^3 + 18m
    case(Sum(E(m * x**3), (m, 1, 2)), "=", 3 * E(x**3 + m) - 3 * m, "norm"),
    # 1 against 1 - 3/2, by the density convention
    case(P(Ne(theta, H)), "=", 1 - P(Eq(theta, H)), "coin"),
    # infinite
    case(Integral(P(theta), (theta, -oo, oo)), "=", 1, "flat"),
    # infinite
    case(Integral(P(x), (x, -oo, oo)), "=", 1, "flat"),
    # 0 (k = 1/2, 3/2, 5/2) against 4/5
    case(Sum(P(Eq(x, k)), (k, H, 3)), "=", P(x >= H), "coin"),
    # the sum of the conditional variances
    case(Sum(Sum(Cov(U[i], U[j], A[k]), (i, 1, n)), (j, 1, n)), "=", 0, assume=[sb.Independent(U[i], U[j], A[k])]),
]
DOCUMENTS = [
    # needs independence
    r"$$P(X=Y) = \sum_y P(X=y) P(Y=y)$$",
    # 1 against 1/2
    r"Let $X\sim\text{Bernoulli}(1/2)$ and $Y \mid X\sim\text{Bernoulli}(X)$. "
    r"Then $$P(X=Y) = \sum_y P(X=y) P(Y=y)$$",
    # 1 against 1/2 for a continuous X = Y
    r"$$P(X\le Y) = \int P(X\le y) f_Y(y) dy$$",
    # N(y/2, 1/2) against N(0, 1)
    NN + r"Hence $$p(\theta \mid y) = p(\theta)$$",
    # 1
    r"Let $X \sim N(0,1)$ and $Y \mid X \sim N(X,1)$. "
    r"Then marginally $Y \sim N(0,2)$, and so $$\text{Cov}(X,Y) = 0$$",
    # m (2 + sum y)/(n + 1)
    GP + r"Then $$\sum_{i=n+1}^{n+m} E[y_i \mid y] = \sum_{i=n+1}^{n+m} y_i$$",
    # at x = 2, 63/320 against 3/10
    r"Let $\theta \sim \text{Beta}(2,2)$ and $x \mid \theta \sim \text{Bin}(3,\theta)$. "
    r"For $\theta > 1/2$, $$\int_{1/2}^1 p(x\mid\theta) p(\theta) d\theta = p(x)$$",
    # the ratio is e^phi
    r"Let $\phi = \log\theta$. Then $$p(\phi \mid y) \propto \theta\, p(\phi \mid y)$$",
]


@pytest.mark.parametrize(("left", "sign", "right", "model", "over", "options"), STEPS)
def test_a_proof_does_not_take_it(left, sign, right, model, over, options):
    proof = sb.Proof(left, model and sb.posterior(*MODELS[model]), **options)
    with pytest.raises((sb.FalseStepError, sb.UndecidedError)):
        proof.step(sign, right, over=over)


@pytest.mark.parametrize("text", DOCUMENTS)
def test_a_document_does_not_pass_it(text):
    assert sb.check(text).steps[-1].verdict not in ("proved", "confirmed")


def test_the_next_observation_has_the_predictive_mean():
    proof = sb.Proof(E(y[n + 1], y), sb.posterior(*MODELS["poisn"]))
    assert proof.equals((2 + Sum(y[i], (i, 1, n))) / (n + 1)).steps[0].verdict.holds
