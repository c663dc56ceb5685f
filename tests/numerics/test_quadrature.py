"""Quadrature and summation on integrands that defeat a plain rule, and the distribution functions."""

import pytest
import sympy as sp
from scipy import special
from sympy import Rational, exp, oo, pi, sqrt

from symbayes.algebra.floats import MP
from symbayes.algebra.special import IncompleteBeta, LowerGamma, UpperGamma, besselk
from symbayes.errors import UndecidedError
from symbayes.numerics.evaluate import evaluate
from symbayes.numerics.inert import Integral, Sum
from symbayes.numerics.integrals import number

x, y = sp.symbols("x y")
LINE = (x, -oo, oo)


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (Integral(exp(-500000 * (x - 5000) ** 2), LINE), sqrt(pi / 500000)),
        (Integral(exp(-(x**2)) + 1000 * exp(-1000000 * (x - 7) ** 2), LINE), 2 * sqrt(pi)),
        (Integral(exp(-((x / 10**20 - 6000) ** 2)), LINE), 10**20 * sqrt(pi)),
        (Integral(1 / sqrt(x * (1 - x)), (x, 0, 1)), pi),
        (Integral(x ** Rational(-99, 100) * exp(-x), (x, 0, oo)), sp.gamma(Rational(1, 100))),
        (Integral(exp(-abs(x - 1)), LINE), 2),
        (Integral(exp(3 * x - exp(x)), LINE), 2),
        (Integral(exp(-(x**2) - y**2 - x * y), LINE, (y, -oo, oo)), 2 * pi / sqrt(3)),
        (Integral(exp(10**9 * x - x**2 / 2), (x, -oo, 10**9)), exp(10**18 // 2) * sqrt(pi / 2)),
        (Sum(sp.gamma(x + 10**9 + 1) / sp.gamma(x + 10**9), (x, 0, 99)), 10**11 + 4950),
        (Sum(1 / x**2, (x, 1, oo)), pi**2 / 6),
        (Sum(10 ** (9 * x) / sp.factorial(x), (x, 0, oo)), exp(10**9)),
    ],
    ids=str,
)
def test_it_is_right_to_eleven_digits(expr, expected):
    assert abs(number(expr) / evaluate(sp.S(expected)) - 1) < 1e-11


def test_divergence_is_decided_or_admitted():
    assert number(Integral(1 / (1 - x), (x, 0, 1))) == number(Sum(1 / x, (x, 1, oo))) == MP.inf
    assert MP.isnan(number(Integral(x / (1 + x**2), LINE)))
    with pytest.raises(UndecidedError, match="computed accurately"):
        number(Integral(1 / (x * sp.log(x)), (x, 2, oo)))


@pytest.mark.parametrize("size", [30.5, 1e4, 1e9])
@pytest.mark.parametrize("sigmas", [-12, -0.3, 2])
def test_distribution_functions_agree_with_scipy(size, sigmas):
    place = max(size + sigmas * size**0.5, 1)
    share = place / (3 * size)
    a, at, part = map(sp.Rational, (size, place, share))
    assert float(number(LowerGamma(a, at))) == pytest.approx(
        float(1 - MP.gammainc(size, place, regularized=True)), rel=1e-10
    )
    assert float(number(UpperGamma(a, at))) == pytest.approx(special.gammaincc(size, place), rel=1e-6)
    assert float(number(IncompleteBeta(a, 2 * a, part))) == pytest.approx(
        special.betainc(size, 2 * size, share), rel=1e-8
    )


@pytest.mark.parametrize(("order", "z"), [(0, 1e-6), (3, 2), (-2.5, 40), (100, 1)])
def test_bessel_k_agrees_with_scipy(order, z):
    assert float(besselk.numeric(MP.mpf(order), MP.mpf(z))) == pytest.approx(special.kv(order, z), rel=1e-12)
