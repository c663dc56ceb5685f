"""Kernels in disguise, and the integrator."""

import pytest
import sympy as sp
from sympy import Rational, exp, log, oo, sqrt

import symbayes as sb
from symbayes.calculus.integration import integrate
from symbayes.families import Affine
from symbayes.numerics.integrals import number
from symbayes.terms.notation import Indicator

x = sp.Symbol("x")
a, b = sp.symbols("a b", positive=True)
HALF = Rational(1, 2)


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        (x**2 - 2 * x**3 + x**4, sb.Beta(3, 3)),
        (-(x**2) * (x - 1), sb.Beta(3, 2)),
        (sqrt(x - x**2), sb.Beta(1.5, 1.5)),
        (exp(a * log(x) + b * log(1 - x)), sb.Beta(a + 1, b + 1)),
        ((x / (1 - x)) ** a * (1 - x) ** (a + b), sb.Beta(a + 1, b + 1)),
        (x**10**9 * (1 - x) ** 10**9, sb.Beta(10**9 + 1, 10**9 + 1)),
        (x * 2**-x, sb.Gamma(2, log(2))),
        ((x**3 * exp(-x)) ** a, sb.Gamma(3 * a + 1, a)),
        (exp(-a * x**2) * exp(b * x + 7), sb.Normal(b / (2 * a), 1 / (2 * a))),
        (x ** -log(x), sb.LogNormal(HALF, HALF)),
        (Indicator(x > 2) / x**3, sb.Pareto(2, 2)),
        (sp.Piecewise((x**-3, x > 2), (0, True)), sb.Pareto(2, 2)),
        ((x**2 - 2 * x + 4) ** -2, sb.StudentT(3, 1, 1)),
        ((x - 1) ** 2 * (3 - x), Affine(sb.Beta(3, 2), 1, 2)),
        (3**x / sp.factorial(x), sb.Poisson(3)),
        (sp.binomial(10, x) * 2**x, sb.Binomial(10, Rational(2, 3))),
    ],
    ids=str,
)
def test_a_kernel_is_recognised(kernel, expected):
    assert sb.identify(kernel, x) == expected


def test_a_kernel_with_no_name_or_no_single_range():
    assert sb.identify(exp(-(x**4)), x).family is None
    with pytest.raises(sb.ReadError, match="ambiguous"):
        sb.identify(x**2 * exp(-(x**2)), x)
    with pytest.raises(sb.ModelError, match="diverges"):
        sb.identify(1 / (x * (1 - x)), x)


@pytest.mark.parametrize(
    ("integrand", "lo", "hi", "expected"),
    [
        (sqrt(x * (1 - x)), 0, 1, sp.pi / 8),
        (x ** (a - 1) * exp(-b * x), 0, oo, sp.gamma(a) / b**a),
        (x**4 * exp(-(x**2) / 2), -oo, oo, 3 * sqrt(2 * sp.pi)),
        (log(x) * exp(-x), 0, oo, -sp.EulerGamma),
        (exp(-1 / x**2) / x**3, 0, oo, HALF),
        (abs(x - 1) * exp(-x), 0, oo, 2 / sp.E),
        (x * Indicator(x**2 > 1), -2, 3, Rational(5, 2)),
        (1 / x, 2, 6, log(3)),
        (x**2, 3, 0, -9),
        (1 / x, 1, oo, oo),
    ],
    ids=str,
)
def test_an_integral(integrand, lo, hi, expected):
    found = integrate(integrand, x, lo, hi).value
    assert found == expected or abs(number((found / expected).subs({a: 2.5, b: 3})) - 1) < 1e-14


def test_sums():
    assert integrate(x * a**x / sp.factorial(x), x, 0, oo, discrete=True)[0] == a * exp(a)
    assert integrate(HALF**x, x, 3, oo, discrete=True)[0] == Rational(1, 4)
    assert integrate(x * sp.binomial(100, x), x, 0, 100, discrete=True)[0] == 100 * 2**99
