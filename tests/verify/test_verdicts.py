"""The verifier on SymPy expressions: seeded properties, and one case for each kind of step."""

import random
from fractions import Fraction

import pytest
import sympy as sp

from symbayes.context.context import Context, declared_random
from symbayes.context.facts import Law
from symbayes.families import Beta, Binomial, Gamma
from symbayes.terms.notation import Indicator, Rounded
from symbayes.terms.probability import Conditional, Covariance, Expectation, Independent, Probability, Variance
from symbayes.verify.step import verify

a, b, x, y, n, theta, X, Y, Z = sp.symbols("a b x y n theta X Y Z")
RANDOM = Context.of(*declared_random([X, Y, Z]))
COIN = Context.of(Law(theta, Beta(a, b)), Law(y, Binomial(n, theta)))


def random_expression(rng, depth=3):
    if not depth:
        return rng.choice([a, b, x, sp.Integer(rng.randint(1, 5)), sp.Rational(1, rng.randint(2, 5))])
    left, right = random_expression(rng, depth - 1), random_expression(rng, depth - 1)
    return rng.choice([left + right, left * right, left / (1 + right), left**2, sp.exp(-left), sp.log(1 + left)])


@pytest.mark.parametrize("seed", range(40))
def test_a_true_rewriting_holds_and_a_changed_one_does_not(seed):
    rng = random.Random(seed)
    original = random_expression(rng) + x
    rewritten = rng.choice([sp.expand, sp.together, sp.factor_terms, sp.powsimp])(original)
    assert verify(original, "=", rewritten).holds
    change = rng.choice([sp.Rational(1, 10**80), x / 10**30, sp.exp(-200 - a), Indicator(x > 7), abs(x - 3) - (3 - x)])
    assert not verify(original, "=", rewritten + change).holds
    assert not verify(original, "=", rewritten * (1 + change)).holds


def test_a_counterexample_can_be_redone_by_hand():
    verdict = verify((x + a) ** 2, "=", x**2 + a**2)
    point = {sp.Symbol(name): sp.Rational(value) for name, value in verdict.counterexample.point.items()}
    assert all(value.is_Integer and value < 10 for value in point.values())
    assert sp.Rational(verdict.counterexample.left) == (point[x] + point[a]) ** 2


def test_a_counterexample_meets_the_conditions():
    verdict = verify(sp.Max(x, a), "=", a, Context.of(x > a, a > 10))
    point = verdict.counterexample.point
    assert Fraction(point["x"]) > Fraction(point["a"]) > 10


def test_an_identity_of_positive_numbers_is_not_passed_for_all():
    assert verify(sp.sqrt(x**2), "=", x).status == "unchecked"


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (Expectation(X**2), Expectation(X) ** 2),
        (Variance(Y), Expectation(Variance(Y, X))),
        (Probability(X, Y), Probability(Y, X)),
        (Expectation(X * Y), Expectation(X) * Expectation(Y)),
    ],
)
def test_near_misses_are_refuted_with_a_table(left, right):
    verdict = verify(left, "=", right, RANDOM)
    header, *rows = verdict.counterexample.table
    assert verdict.status == "wrong"
    assert header[-1] == "probability"
    assert sum(Fraction(row[-1]) for row in rows) == 1


def test_the_table_of_a_refutation_gives_the_two_values():
    example = verify(Expectation(X**2), "=", Expectation(X) ** 2, RANDOM).counterexample
    rows = [tuple(map(Fraction, row)) for row in example.table[1:]]
    assert Fraction(example.left) == sum(value**2 * chance for value, chance in rows)
    assert Fraction(example.right) == sum(value * chance for value, chance in rows) ** 2


def test_conditional_independence_is_not_independence():
    facts = RANDOM.adding(Independent(X, Y, Z))
    assert verify(Covariance(X, Y, Z), "=", sp.S.Zero, facts).status == "proved"
    assert verify(Covariance(X, Y), "=", sp.S.Zero, facts).status == "wrong"


def test_terms_take_their_values_from_the_model():
    assert verify(Expectation(theta, y), "=", (a + y) / (a + b + n), COIN).status == "proved"
    assert verify(Conditional(theta, y), "~", Beta(a + y, b + n - y), COIN).status == "proved"
    assert verify(Conditional(theta, y), "~", Beta(a + y, b + n), COIN).status == "wrong"


def test_one_kernel_on_two_ranges_is_two_distributions():
    from symbayes.families import Truncated

    facts = Context.of(Law(x, Truncated(Gamma(2, 1), 0, 3)))
    assert verify(Conditional(x), "~", Gamma(2, 1), facts).status == "wrong"


def test_proportion_is_about_one_variable():
    assert verify(a * theta**2, "∝", theta**2, over=[theta]).status == "proved"
    assert verify(a * theta**2, "∝", theta**2, over=[a]).status == "wrong"


@pytest.mark.parametrize(("digits", "holds"), [(666, False), (667, True), (668, False)])
def test_a_decimal_is_the_true_value_rounded(digits, holds):
    printed = Rounded(sp.Rational(digits, 1000), sp.Rational(1, 1000))
    assert verify(sp.Rational(2, 3), "≈", printed).holds is holds
