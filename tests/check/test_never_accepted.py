"""False steps that hang on a detail: a kind of object, a domain, a qualifier, a size or a last digit."""

import tomllib
from pathlib import Path

import pytest
import sympy as sp
from sympy.physics.quantum import Operator

import symbayes as sb
from symbayes import Covariance as Cov
from symbayes import Expectation as E
from symbayes import Independent
from symbayes import Variance as Var

X, Y, Z, a = sp.symbols("X Y Z a")

MATRICES = [
    r"Let $A$ and $B$ be square matrices. \[ (A + B)^2 = A^2 + 2AB + B^2 \]",
    r"\[ \mathbf{A}\mathbf{B} = \mathbf{B}\mathbf{A} \]",
    r"\[ (CD)^{-1} = C^{-1} D^{-1} \] for invertible matrices.",
    r"Let $u, v \in \mathbb{R}^d$. \[ (u + v)^2 = u^2 + v^2 \]",
    r"Let $S \in \mathbb{R}^{p \times p}$ and $M \in \mathbb{R}^{p \times p}$. \[ S M S^{-1} = M \]",
    r"\[ \boldsymbol\Sigma^{-1} \boldsymbol\mu = \frac{\boldsymbol\mu}{\boldsymbol\Sigma} \]",
]
FALSE = {
    "residuals are not Euler's number": r"\[ e_1 - e_2 = 0 \]",
    "weights are not π": r"\[ \pi_0 + \pi_1 = 2\pi_0 \]",
    "an integral over part of the range": r"\[ \int_{\Theta_1} p(y \mid \theta) p(\theta)\,d\theta = p(y) \]",
    "a sum over part of the range": r"\[ \sum_{x \in A} p(x, y) = p(y) \]",
    "a half Normal": r"Let $s \sim N^+(0, 1)$. \[ E[s] = 0 \]",
    "contradictory ranges": r"Let $x > 2$ and $x < 1$. \[ |x| = -x \]",
    "integrals that never both converge": r"\[ \int_0^\infty e^{ax} dx + \int_0^\infty e^{-ax} dx = 0 \]",
    "∝ on another support": r"Let $\theta \sim U(0, 1)$. \[ p(\theta) \propto 1(0 < \theta < 2) \]",
    "pairwise independence": r"$X$, $Y$ and $Z$ are pairwise independent. \[ E[XYZ] = E[X]E[Y]E[Z] \]",
    "true for small counts only": r"Let $n$ be a positive integer. \[ n^2 \le 100 n \]",
    "true for small numbers only": r"Let $x > 0$. \[ \min(x, 500) = x \]",
    "one side of a limit": r"\[ \lim_{x \to 0} \frac{|x|}{x} = 1 \]",
    "an exact decimal to a high power": r"\[ 0.99^{200} = 0.3 \]",
    "exact decimals that cancel": r"\[ \frac{1}{0.51 - 0.50} = 150 \]",
}


SLIPS = tomllib.loads(Path(__file__).with_name("false_steps.toml").read_text("utf-8"))


def last(text):
    return str(sb.check(text).steps[-1].verdict)


@pytest.mark.parametrize("text", MATRICES)
def test_matrix_algebra_is_left_unchecked(text):
    assert last(text) == "unchecked"


def test_numbers_beside_matrices_are_still_checked():
    assert last(r"Let $A$ be a matrix, so $A^\top A = I$. \[ (a + b)^2 = a^2 + b^2 \]") == "wrong"


@pytest.mark.parametrize("text", FALSE.values(), ids=FALSE)
def test_a_false_step_does_not_hold(text):
    assert last(text) not in ("proved", "confirmed")


@pytest.mark.parametrize(
    "text",
    [
        r"\[ \int_{\Theta} p(y \mid \theta) p(\theta)\,d\theta = p(y) \]",
        r"Let $\theta \sim U(0, 1)$. \[ p(\theta) \propto 1(0 < \theta < 1) \]",
        r"\[ \lim_{x \to 0^+} \frac{|x|}{x} = 1 \]",
        r"\[ 0.99^{200} = 0.134 \]",
        r"\[ \frac{\partial}{\partial \theta_k} \sum_{k=1}^K n_k \log \theta_k = \frac{n_k}{\theta_k} \]",
        r"Let $X_i \sim N(\mu, 1)$ iid. \[ \sum_{i=1}^n \sum_{j=1}^n E[X_i X_j] = n + n^2\mu^2 \]",
        r"Let $\theta \sim N(0, 1)$ and $y_i \mid \theta \sim N(\theta, 1)$. \[ Var(\theta \mid \bar y) = 1/(n + 1) \]",
        r"Let $g(t) = \int_0^1 t x \, dx$. \[ g(x) = x/2 \]",
        r"Let $X \sim N(0, 4)$, with variance 16. \[ E[X^2] = 16 \]",
        r"Let $X \sim \mathrm{Bin}(10, 1/2)$. \[ P(X \ge 8) \le 0.055 \]",
        r"Let $X_1, \dots, X_n$ be independent with the same mean. \[ E[\sum_{i=1}^n X_i] = n E[X_1] \]",
        r"$X$, $Y$ and $Z$ are independent. \[ E[XYZ] = E[X]E[Y]E[Z] \]",
        r"\[ h_{ii} + h_{ii} = 2 h_{ii} \]",
    ],
)
def test_its_true_neighbour_does(text):
    assert last(text) in ("proved", "confirmed")


def test_a_definition_of_a_diagonal_entry_costs_no_other_step():
    assert last(r"\[ h_{ii} = \frac{1}{n} + x_i^2 \] \[ 1 + 1 = 3 \]") == "wrong"


@pytest.mark.parametrize(
    "pair",
    [
        (sp.MatrixSymbol("A", 3, 3), sp.MatrixSymbol("B", 3, 3)),
        sp.symbols("A B", commutative=False),
        (Operator("A"), Operator("B")),
    ],
)
def test_a_proof_does_not_commute_what_may_not(pair):
    first, second = pair
    with pytest.raises(sb.UndecidedError, match="matrices"):
        sb.Proof(first * second).equals(second * first)


def test_what_is_independent_is_random():
    with pytest.raises(sb.FalseStepError):
        sb.Proof(Var(X - Y), assume=[Independent(X, Y)]).equals(Var(X) - Var(Y))


def test_a_moment_needs_to_know_what_is_random():
    with pytest.raises(sb.SymbayesError, match="random"):
        sb.Proof(E(X**2)).equals(E(X) ** 2)
    assert sb.Proof(Cov(X, a), random=[X], constant=[a]).equals(0).steps[0].verdict.status == "proved"


def test_independence_of_components_in_pairs_is_not_mutual():
    x, (i, j) = sp.IndexedBase("x"), sp.symbols("i j")
    pairs = [Independent(x[i], x[j])]
    assert sb.Proof(E(x[1] * x[2]), assume=pairs).equals(E(x[1]) * E(x[2])).steps[0].verdict.holds
    with pytest.raises(sb.SymbayesError):
        sb.Proof(E(x[1] * x[2] * x[3]), assume=pairs).equals(E(x[1]) * E(x[2]) * E(x[3]))


def test_contradictory_assumptions_prove_nothing():
    with pytest.raises(sb.SymbayesError):
        sb.Proof(sp.Abs(a), assume=[a > 1, a < 0]).equals(-a)


def test_a_float_is_exact_unless_the_step_is_an_approximation():
    with pytest.raises(sb.FalseStepError):
        sb.Proof(sp.Rational(4, 7)).equals(0.6)
    assert sb.Proof(sp.Rational(4, 7)).step("≈", 0.6).steps[0].verdict.holds


@pytest.mark.parametrize("kind", SLIPS)
def test_no_slip_of_a_kind_holds(kind):
    assert [text for text in SLIPS[kind] if last(text) in ("proved", "confirmed")] == []


V, W, (i, j, n, t) = sp.IndexedBase("V"), sp.IndexedBase("W"), sp.symbols("i j n t")


@pytest.mark.parametrize(
    ("left", "sign", "right", "facts"),
    [
        (sp.Integral(sp.exp(sp.sin(t)), (t, 1, 0)), ">", 0, {}),
        (Var(E(X, given=Y + Z)), "=", 0, {"random": [X, Y, Z]}),
        (E(X, given=Y**2), "=", E(X, given=Y), {"random": [X, Y]}),
        (sp.Sum(Cov(V[i], V[j]), (i, 1, n), (j, 1, n)), "=", 0, {"assume": [Independent(V[i], V[j])]}),
        (Cov(V[1], W[2]), "=", 0, {"assume": [Independent(V[i], W[i])]}),
        (Cov(X, Z), "=", 0, {"assume": [Independent(X + Y, Z)]}),
        (Cov(X, Y, given=Z), "=", 0, {"assume": [Independent(X, Y, given=Z > 0)]}),
        (sp.Derivative(sp.Sum(V[i] ** 2, (i, 1, n)), V[i]), "=", 2 * sp.Sum(V[i], (i, 1, n)), {}),
        (sp.Derivative(t * a, t), "=", a, {"where": {t: sp.log(a)}}),
        (sp.log(a), "<", a - 1, {"assume": [a > 0]}),
        (sp.Limit((a * n + 1) / (a * n + 2), n, sp.oo), "=", 1, {"assume": [a >= 0]}),
        (sp.Abs(V[2]), "=", V[2], {"assume": [V[n] > 0]}),
        (sp.tanh(200), "=", 1, {}),
        (sp.sqrt(Var(a * X)), "=", a * sp.sqrt(Var(X)), {"random": [X]}),
    ],
)
def test_a_proof_takes_no_false_step(left, sign, right, facts):
    with pytest.raises((sb.FalseStepError, sb.UndecidedError)):
        sb.Proof(left, **facts).step(sign, right)
