"""The exact prover accepts true identities, and nothing that is false on any part of the range."""

import random

import pytest
import sympy as sp
from sympy import Integral, Product, Sum, binomial, exp, factorial, gamma, log, pi, sqrt

from symbayes.algebra.equality import equal, free_of
from symbayes.terms.notation import Indicator
from symbayes.terms.probability import Probability

t, a, b, h, n, k, x, z, m, s, v, i, j = sp.symbols("t a b h n k x z m s v i j")
y = sp.IndexedBase("y")
RANGES = (t > 0, t < 1, a > 0, b > 0, n >= 1, s > 0, v > 0, y[i] > 0)
TOTAL = Sum(y[i], (i, 1, n))
PRECISION = 1 / s + n / v
CENTRE = (m / s + n * z / v) / PRECISION

TRUE = [
    (t**h * t ** (a - 1) * (1 - t) ** k * (1 - t), t ** (h + a - 1) * (1 - t) ** (k + 1)),
    ((t / (1 - t)) ** h * (1 - t) ** n, t**h * (1 - t) ** (n - h)),
    ((t - t**2) ** h, t**h * (1 - t) ** h),
    (exp(h * log(t) + k * log(1 - t)), t**h * (1 - t) ** k),
    (2**-x * exp(-x), exp(-x * (1 + log(2)))),
    (4**x * 3**x, 2**x * 6**x),
    ((x - a) ** 6000, (a - x) ** 6000),
    (t**10**9 * (1 - t) ** 10**9 * (t - t**2), (t * (1 - t)) ** (10**9 + 1)),
    ((h + a) / (n + a + b), n / (n + a + b) * h / n + (a + b) / (n + a + b) * a / (a + b)),
    (gamma(a + 2) / gamma(a + b + 1), a * (a + 1) * gamma(a) / ((a + b) * gamma(a + b))),
    (binomial(n, k) + binomial(n, k - 1), factorial(n + 1) / (factorial(k) * factorial(n - k + 1))),
    (sp.beta(a + 1, b) / sp.beta(a, b), a / (a + b)),
    (sqrt(1 / n), 1 / sqrt(n)),
    ((2 * pi * s**2) ** (-n / 2), (1 / (sqrt(2 * pi) * s)) ** n),
    (sqrt(x**2), sp.Abs(x)),
    ((sqrt(a + b) + 1) * (sqrt(a + b) - 1), a + b - 1),
    (log(t**h * (1 - t) ** k / 2), h * log(t) + k * log(1 - t) - log(2)),
    ((1 + exp(-x)) ** -n, exp(n * x) / (1 + exp(x)) ** n),
    (1 - 1 / (1 + exp(-x)), 1 / (1 + exp(x))),
    (Sum((y[j] - m) ** 2, (j, 1, n)), Sum(y[i] ** 2, (i, 1, n)) - 2 * m * TOTAL + n * m**2),
    (Sum((y[j] - TOTAL / n) ** 2, (j, 1, n)), Sum(y[i] ** 2, (i, 1, n)) - TOTAL**2 / n),
    (Product(t ** y[i] * (1 - t) ** (1 - y[i]), (i, 1, n)), t**TOTAL * (1 - t) ** (n - TOTAL)),
    ((a * (b + TOTAL)) ** h, a**h * (b + TOTAL) ** h),
    (Integral(a * (x * (1 - x)) ** h, (x, 0, 1)), a * Integral(z**h * (1 - z) ** h, (z, 0, 1))),
    (sp.Derivative(h * log(t), t), h / t),
    (Indicator(t < 1) * x, x),
    (
        exp(-((x - m) ** 2) / (2 * s)) * exp(-n * (x - z) ** 2 / (2 * v)),
        exp(-PRECISION * (x - CENTRE) ** 2 / 2 - (m - z) ** 2 / (2 * (s + v / n))),
    ),
]
FALSE = [
    (sqrt(x**2), x),
    (log(x**2), 2 * log(x)),
    (sqrt(x * z), sqrt(x) * sqrt(z)),
    ((x**2) ** h, x ** (2 * h)),
    (sqrt((t - 1) ** 2), t - 1),
    (sqrt((t - a) ** 2), a - t),
    ((x - a) ** 6000, (a - x) ** 5999),
    ((x + a) ** 6000, x**6000 + a**6000),
    (t**800 * (1 - t) ** 200, t**801 * (1 - t) ** 200),
    (gamma(a + 1), (a + 1) * gamma(a)),
    (Sum(y[i] ** 2, (i, 1, n)), TOTAL**2),
    (Sum(y[i], (i, 0, n)), TOTAL),
    (Integral(sp.Abs(t), (t, -1, 1)), Integral(t, (t, -1, 1))),
    (Integral(x * Probability(x), (x, 0, 1)), Integral(z * Probability(z), (z, 0, 1))),
    (Indicator(t < a), sp.S.One),
    (sp.oo + x, sp.oo + z),
    (x / ((a + b) ** 2 - a**2 - 2 * a * b - b**2), sp.S.Zero),
]


@pytest.mark.parametrize(("left", "right"), TRUE, ids=range(len(TRUE)))
def test_identities_are_proved_and_their_neighbours_are_not(left, right):
    assert equal(left, right, RANGES)
    assert equal(right, left, RANGES)
    assert not equal(left, right * (1 + sp.Rational(1, 10**40)), RANGES)
    assert not equal(left, right * t, RANGES)


@pytest.mark.parametrize(("left", "right"), FALSE, ids=range(len(FALSE)))
def test_near_misses_are_not_proved(left, right):
    assert not equal(left, right, RANGES)


def test_a_sign_comes_from_the_conditions():
    assert equal(sqrt(x**2), -x, [x < 0])
    assert equal(sqrt((1 - t * z) ** 2), 1 - t * z, [*RANGES, z > 0, z < 1])
    assert equal(sqrt((x - 1) ** 2), x - 1, [x > z, z > 2])
    assert not equal(sqrt((x - 3) ** 2), x - 3, [x > z, z > 2])


def test_free_of():
    assert free_of(exp(-((x - m) ** 2)) / exp(-(x**2) + 2 * m * x), [x])
    assert free_of((t - t**3) / (t * (1 - t) * (1 + t)) * a, [t])
    assert free_of(Integral(Probability(z, given=t) * Probability(t), t), [t])
    assert not free_of(sqrt(x**2) / x, [x])
    assert not free_of(TOTAL, [y[j]])
    assert not free_of(TOTAL, [y])
    assert free_of(y[1], [y[2]])


def test_whatever_is_proved_holds_at_points_of_either_sign():
    rng = random.Random(1)

    def grow(depth):
        if not depth:
            return rng.choice([x, z, t, 1 - t, t - 1, x - z, sp.Integer(2)])
        p, q = grow(depth - 1), grow(depth - 1)
        return rng.choice([p + q, p * q, p / q, sqrt(p**2), (p**2 * q**2) ** h, log(p**2 * t), exp(h * log(t)) * p])

    proved = 0
    for _ in range(120):
        left = grow(2)
        right = rng.choice([sp.expand_log, sp.powdenest, sp.expand_power_base])(left, force=True)
        if left != right and equal(left, right, RANGES):
            proved += 1
            for sign in (1, -1):
                point = {x: sign * 1.3, z: -sign * 0.4, t: 0.3, h: 0.37}
                assert complex(left.subs(point)) == pytest.approx(complex(right.subs(point)))
    assert proved > 5
