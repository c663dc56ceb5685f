import pytest
import sympy as sp

from symbayes.render.formula import latex, text
from symbayes.terms.notation import Indicator, Labelled, Marked, Rounded
from symbayes.terms.probability import Covariance, Expectation, Independent, Probability, Variance

alpha, beta, theta, mu, nu, h, i, n, p, t, x, X, Y = sp.symbols("alpha beta theta mu nu h i n p t x X Y")
lam, sigma2, y = sp.Symbol("lambda"), sp.Symbol("sigma2", positive=True), sp.IndexedBase("y")
R = sp.Rational


def product(*factors):
    return sp.Mul(*factors, evaluate=False)


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (1 - theta, r"1 - \theta"),
        (theta**2 - 2 * theta + 1, r"\theta^2 - 2 \theta + 1"),
        (
            theta ** (alpha + h - 1) * (1 - theta) ** (beta + t - 1),
            r"\theta^{\alpha + h - 1} (1 - \theta)^{\beta + t - 1}",
        ),
        (1 / sp.sqrt(2 * sp.pi * sigma2), r"\frac{1}{\sqrt{2 \pi \sigma^2}}"),
        (1 / sp.sqrt(18 * sp.pi), r"\frac{1}{3 \sqrt{2 \pi}}"),
        (sp.exp(-((x - mu) ** 2) / (2 * sigma2)), r"\exp\left(-\frac{(x - \mu)^2}{2 \sigma^2}\right)"),
        (sp.exp(-(beta + n) * lam), r"e^{-(\beta + n) \lambda}"),
        ((1 + x**2 / nu) ** (-(nu + 1) / 2), r"\left(1 + \frac{x^2}{\nu}\right)^{-(\nu + 1)/2}"),
        (sigma2**-3 * sp.exp(-2 / sigma2), r"(\sigma^2)^{-3} e^{-2/\sigma^2}"),
        (sp.exp(-x / (2 * theta)), r"e^{-x/(2 \theta)}"),
        (p * (1 - p), r"p \cdot (1 - p)"),
        (2 * 2**x, r"2 \cdot 2^x"),
        (product(2, R(1, 2)), r"2 \cdot \frac{1}{2}"),
        (product(sp.Product(y[i], (i, 1, n)), theta), r"\left[\prod_{i=1}^n y_i\right] \theta"),
        (sp.Sum(y[i] - mu, (i, 1, n)), r"\sum_{i=1}^n (y_i - \mu)"),
        (product(sp.log(theta), h), r"(\log \theta) h"),
        (sp.log(theta) ** 2, r"(\log \theta)^2"),
        (sp.Add(h, alpha, -1, evaluate=False), r"h + \alpha - 1"),
        (sp.Add(x, product(-1, h + t), evaluate=False), r"x - (h + t)"),
        (sp.Add(Marked(2, "prior"), Marked(-n, "likelihood"), evaluate=False), "2 - n"),
        (product(Marked(alpha + h, "prior"), x), r"(\alpha + h) x"),
        (product(18, sp.Pow(sp.Pow(6, 2, evaluate=False), -1, evaluate=False)), r"\frac{18}{6^2}"),
        (Labelled(x, "50% of it"), r"\underbrace{x}_{\text{50}\%\text{ of it}}"),
        (Rounded(R(4, 5), R(1, 100)), "0.80"),
        (Rounded(R(-35, 10**7), R(1, 10**8)), r"-3.50 \times 10^{-6}"),
        (Rounded(sp.Integer(1200), sp.Integer(100)), r"1.2 \times 10^3"),
        (Indicator(sp.And(theta > 0, theta <= x)), r"\mathbf{1}\{0 < \theta \le x\}"),
        (Probability(theta, y), r"p(\theta \mid y)"),
        (Probability(theta > 1, y), r"P(\theta > 1 \mid y)"),
        (Expectation(X**2) - Expectation(X) ** 2, r"\mathrm{E}[X^2] - (\mathrm{E}[X])^2"),
        (Covariance(X, Y, theta), r"\mathrm{Cov}(X, Y \mid \theta)"),
        (Independent(X, Y, theta), r"X \perp Y \mid \theta"),
        (sp.Integral(theta + 1, (theta, 0, sp.oo)), r"\int_0^{\infty} (\theta + 1) \, d\theta"),
    ],
)
def test_latex_has_a_textbooks_form(expr, expected):
    assert latex(expr) == expected


@pytest.mark.parametrize(
    ("name", "in_latex", "in_text"),
    [
        ("alpha_0", r"\alpha_0", "α₀"),
        ("ybar", r"\bar{y}", "ȳ"),
        ("y_new", r"\tilde{y}", "ỹ"),
        ("xprime", "x'", "x′"),
        ("thetastar", r"\theta^*", "θ*"),
        ("sigma2_0", r"\sigma_0^2", "σ₀²"),
        ("x1", "x_1", "x₁"),
        ("nova", r"\mathrm{nova}", "nova"),
        ("call_rate", r"\mathrm{call\_rate}", "call_rate"),
        ("p_heads", r"p_{\mathrm{heads}}", "p_heads"),
        (r"\input{x}", r"\backslash \text{input}\{\text{x}\}", r"\input{x}"),
    ],
)
def test_names(name, in_latex, in_text):
    assert (latex(sp.Symbol(name)), text(sp.Symbol(name))) == (in_latex, in_text)


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (theta ** (alpha - 1) * (1 - theta) ** 2, "θ^(α − 1) (1 − θ)²"),
        ((alpha + h) / (2 * n), "(α + h)/(2n)"),
        (product(R(3, 7), R(2, 3)), "(3/7)(2/3)"),
        (Variance(Expectation(X, Y)), "Var(E[X | Y])"),
        (sp.Sum(y[i], (i, 1, n)) / n, "(1/n) ∑ᵢ₌₁ⁿ yᵢ"),
    ],
)
def test_text(expr, expected):
    assert text(expr) == expected


def test_a_long_integer_is_exact_outside_a_document():
    assert latex(sp.Integer(10**5000 + 1)) == "1" + "0" * 4999 + "1"
