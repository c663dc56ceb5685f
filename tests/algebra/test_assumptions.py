"""A sign that `Assumptions` claims holds at every admissible point that is tried; sums keep their value."""

import random

import pytest
import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.floats import UndefinedError
from symbayes.algebra.roots import where
from symbayes.algebra.series import normalise
from symbayes.algebra.signs import NEGATIVE, POSITIVE, ZERO
from symbayes.algebra.support import Support
from symbayes.numerics.evaluate import evaluate
from symbayes.terms.notation import Indicator
from symbayes.terms.series import Largest

a, p, k, n, z, i = sp.symbols("a p k n z i")
y = sp.IndexedBase("y")
KNOWN = Assumptions([a > 0, p > 0, p < 1, k >= 0, k <= n])


def random_expression(rng, depth):
    if not depth:
        return rng.choice([a, p, k, n, z, 1 - p, sp.S(1), sp.S(-2), sp.S.Half])
    left, right = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    forms = [
        left + right,
        left - right,
        left * right,
        left / right,
        left**2,
        abs(left),
        sp.exp(-abs(left)),
        sp.log(left),
    ]
    return rng.choice([*forms, sp.sqrt(left), p**left])


@pytest.mark.parametrize("seed", range(4))
def test_a_claimed_sign_is_never_contradicted(seed):
    rng = random.Random(seed)
    for expr in (random_expression(rng, rng.choice([1, 2, 2, 3])) for _ in range(60)):
        signs = KNOWN.sign(expr)
        for _ in range(12):
            count = rng.choice([0, 1, 3])
            point = {
                a: rng.choice([0.125, 1, 5]),
                p: rng.choice([0.125, 0.5, 0.875]),
                k: count,
                n: count + rng.choice([0, 2]),
                z: rng.choice([-2, 0, 1]),
            }
            try:
                value = evaluate(expr, point)
                if any(evaluate(part.args[0], point) == 0 for part in expr.atoms(sp.log)):
                    continue
            except UndefinedError:
                continue
            assert signs & (POSITIVE if value > 0 else NEGATIVE if value < 0 else ZERO), (expr, point)


@pytest.mark.parametrize("expr", [a + n - k, 1 - p**2, 1 - a / (1 + a), p * a + (1 - p), -sp.log(p)], ids=str)
def test_common_signs_are_proved(expr):
    assert KNOWN.positive(expr)


def test_a_new_range_forgets_what_the_old_one_said_of_others():
    assert Assumptions([z > a]).within(z, sp.S.Zero, sp.oo).holds(z > a) is None


def test_a_pole_is_not_taken_for_a_root():
    assert where(1 / z > 0, z, Support(), Assumptions()) == [Support(sp.S.Zero, sp.oo)]


@pytest.mark.parametrize(
    "term",
    [(a * y[i]) ** y[i] * sp.exp(-((y[i] - p) ** 2)), p ** y[i] * (1 - p) ** (1 - y[i]), Indicator(y[i] <= a) / a],
    ids=str,
)
def test_a_product_keeps_its_value_and_frees_the_parameter(term):
    product, point = sp.Product(term, (i, 1, n)), {a: 4, p: 0.25, n: 3, y: [1, 3, 2]}
    normal = normalise(product, KNOWN)
    assert abs(evaluate(normal, point) / evaluate(product, point) - 1) < 1e-40
    assert not any(run.has(a, p) for run in normal.atoms(sp.Sum, sp.Product, Largest))
