"""Terms worked out on a model, against hand algebra."""

import pytest
import sympy as sp

from symbayes.context.context import Context, declared_random
from symbayes.context.facts import Law, Value
from symbayes.errors import UndecidedError
from symbayes.families import Beta, Binomial, Flat, Gamma, Normal, Poisson
from symbayes.infer.inference import derived, distribution, kernel, value
from symbayes.numerics.evaluate import evaluate
from symbayes.terms.derived import Rule
from symbayes.terms.probability import Covariance, Expectation, Probability, Variance

a, b, n, i, k, rate, new, X, Y = sp.symbols("a b n i k rate y_new X Y")
y = sp.IndexedBase("y")
TOTAL = sp.Sum(y[i], (i, 1, n))
COUNTS = Context.of(Law(rate, Gamma(a, b)), Law(y[i], Poisson(rate), n), Law(new, Poisson(rate)), n >= 1)
FACTORIALS = sp.Product(sp.factorial(y[i]), (i, 1, n))
POINT = {a: 2.5, b: 1.5, n: 3, rate: 0.75, new: 2, y: [1, 0, 4]}


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (Probability(y, rate), rate**TOTAL * sp.exp(-n * rate) / FACTORIALS),
        (Probability(y), b**a * sp.gamma(a + TOTAL) / (sp.gamma(a) * (b + n) ** (a + TOTAL) * FACTORIALS)),
        (Probability(new, [rate, y]), rate**new * sp.exp(-rate) / sp.factorial(new)),
        (Probability(sp.Eq(new, 0), y), ((b + n) / (b + n + 1)) ** (a + TOTAL)),
        (Expectation(rate, y[1]), (a + y[1]) / (b + 1)),
        (Expectation(y[n + 1], y), (a + TOTAL) / (b + n)),
        (Variance(TOTAL / n, rate), rate / n),
        (Variance(Expectation(new, rate), y), (a + TOTAL) / (b + n) ** 2),
        (Covariance(y[1], y[2]), a / b**2),
    ],
    ids=str,
)
def test_a_term_of_the_gamma_poisson_model(term, expected):
    assert abs(evaluate(value(term, COUNTS), POINT) / evaluate(expected, POINT) - 1) < 1e-30


def test_an_observed_value_applies_only_where_the_variable_is_given():
    facts = Context.of(Law(rate, Beta(2, 2)), Law(X, Binomial(4, rate)), Value(X, sp.S(3)))
    assert [value(Expectation(rate, given), facts).expand() for given in (X, (), sp.Eq(X, k))] == [
        sp.Rational(5, 8),
        sp.S.Half,
        (k + 2) / 8,
    ]
    assert value(Expectation(Expectation(rate, X)), facts) == sp.S.Half


def test_a_parent_with_no_law_determines_only_conditionals():
    facts = Context.of(Law(Y, Poisson(rate)), *declared_random([rate]))
    assert value(Variance(Y, rate), facts) == rate
    for term in (Expectation(Y), Probability(rate, Y)):
        with pytest.raises(UndecidedError, match="not stated"):
            value(term, facts)


def test_an_improper_prior_has_a_kernel_and_no_density():
    facts = Context.of(Law(X, Flat(-sp.oo, sp.oo)), Law(Y, Normal(X, 1)))
    assert sp.simplify(kernel(X, Y, facts) / sp.exp(-((X - Y) ** 2) / 2)).is_number
    with pytest.raises(UndecidedError, match="improper"):
        value(Probability(Y), facts)


def test_the_distribution_of_a_function():
    gammas = Context.of(Law(X, Gamma(a, k)), Law(Y, Gamma(b, k)))
    assert (distribution(X + Y, (), gammas), distribution(X / (X + Y), (), gammas)) == (Gamma(a + b, k), Beta(a, b))
    assert distribution(X + Y, (), Context.of(Law(X, Poisson(a)), Law(Y, Poisson(b)))) == Poisson(a + b)


def test_a_result_comes_with_its_reasons_and_its_conditions():
    found = derived(Expectation(1 / rate), COUNTS)
    assert (found.value, found.conditions) == (b / (a - 1), (a - 1 > 0,))
    recognised = [step.value for step in found.steps() if step.rule is Rule.RECOGNITION]
    assert Gamma(a - 1, b) in recognised
    assert derived(Expectation(rate), COUNTS).conditions == ()
