"""The kernel by itself, with no solver or trial to veto it, and with certificates that lie."""

import pytest
import sympy as sp
from sympy import Rational, exp, oo

from symbayes.context.context import Context, declared_random
from symbayes.context.facts import Conclusion, Law, Value
from symbayes.derivation.steps import Status, Verdict
from symbayes.families import (
    Bernoulli,
    Beta,
    Binomial,
    Dirichlet,
    Exponential,
    Flat,
    Gamma,
    Likelihood,
    Multinomial,
    Normal,
    Pareto,
    Poisson,
    Truncated,
    Uniform,
)
from symbayes.infer.certificates import propose
from symbayes.kernel.integrals import Part
from symbayes.kernel.prove import prove
from symbayes.kernel.theorem import Theorem
from symbayes.terms.probability import Conditional, NamedDensity
from symbayes.terms.probability import Expectation as E
from symbayes.terms.probability import Probability as P
from symbayes.terms.probability import Variance as Var
from symbayes.terms.relations import Claim, Relation

a, b, n, i, t, x, new, z = sp.symbols("a b n i t x new z")
y, p = sp.IndexedBase("y"), sp.IndexedBase("p")
S = sp.Sum(y[i], (i, 1, n))
COIN = Context.of(Law(t, Beta(a, b)), Law(x, Binomial(n, t)))
COUNTS = Context.of(Law(t, Gamma(a, b)), Law(y[i], Poisson(t), n), Law(new, Poisson(t)))
TAXI = Context.of(Law(t, Pareto(2, 3)), Law(x, Uniform(0, t)), Value(x, sp.S(5)))
MEAN = Context.of(Law(t, Flat(-oo, oo)), Law(x, Normal(t, 4)))
DICE = Context.of(
    Law(p, Dirichlet([1, 2, 3])), Law(y, Multinomial(4, sp.Tuple(p[1], p[2], p[3]))), Value(y, sp.Tuple(3, 0, 1))
)
STATED = Context.of(Conclusion(Law(t, Gamma(5, 2)), frozenset([x])), Law(new, Poisson(t)), *declared_random([t, x]))
CUT = Context.of(Law(t, Truncated(Exponential(1), 0, 2)))
FLIPS = Context.of(Law(t, Beta(1, 2)), Law(y[i], Bernoulli(t), sp.S(3)), Value(y, sp.Tuple(0, 1, 1)))
NONE = Context()


def theorem(left, right, facts, proposer=propose):
    sign = Relation.DISTRIBUTED if isinstance(left, Conditional) else Relation.EQUAL
    return prove(Claim(left, sign, sp.sympify(right)), facts, (), proposer)


# Each has the textbook's result, and a near miss.
CASES = [
    (E(t, x), COIN, (a + x) / (a + b + n), (a + x) / (a + b + n + 1)),
    (E(x), COIN, n * a / (a + b), n * b / (a + b)),
    (Conditional(t, x), COIN, Beta(a + x, b + n - x), Beta(a + x, b + n)),
    (Var(t, y), COUNTS, (a + S) / (b + n) ** 2, (a + S) / (b + n) ** 3),
    (E(new, y), COUNTS, (a + S) / (b + n), a / b),
    (E(y[2]), FLIPS, Rational(1, 3), 1),
    (E(y[1] * y[2]), COUNTS, a * (a + 1) / b**2, a**2 / b**2),
    (P(sp.Eq(new, 0)), COUNTS, (b / (b + 1)) ** a, exp(-a / b)),
    (P(sp.Eq(new, -1), t), COUNTS, 0, exp(-t) / t),
    (Conditional(t, x), TAXI, Pareto(5, 4), Pareto(2, 4)),
    (E(t, x), TAXI, Rational(20, 3), Rational(8, 3)),
    (Conditional(t, x), MEAN, Normal(x, 4), Truncated(Normal(x, 4), 0, oo)),
    (E(t**2, x), MEAN, x**2 + 4, x**2),
    (E(p[1], y), DICE, Rational(4, 10), Rational(1, 6)),
    (E(new, x), STATED, Rational(5, 2), 5),
    (P(t > 1), CUT, (exp(-1) - exp(-2)) / (1 - exp(-2)), exp(-1)),
    (E(t, t > 1), Context.of(Law(t, Uniform(0, 3))), 2, Rational(3, 2)),
    (sp.Integral(NamedDensity(z, Gamma(2, 1)), (z, -oo, oo)), NONE, 1, 0),
    (sp.Integral(z**2 * exp(-z), (z, 0, oo)), NONE, 2, 1),
    (sp.Sum(2**z / sp.factorial(z), (z, 0, oo)), NONE, exp(2), exp(2) - 1),
]


@pytest.mark.parametrize(("left", "facts", "true", "false"), CASES, ids=lambda value: str(value)[:30])
def test_it_proves_the_result_and_not_its_near_miss(left, facts, true, false):
    assert theorem(left, true, facts).conditions == ()
    assert theorem(left, false, facts) is None


def test_a_condition_travels_with_the_theorem():
    assert theorem(sp.Integral(exp(-a * z), (z, 0, oo)), 1 / a, NONE).conditions == (a > 0,)


def test_conditions_that_exclude_each_other_prove_nothing():
    assert theorem(sp.Integral(exp(-a * z), (z, 0, oo)) + sp.Integral(exp(a * z), (z, 0, oo)), 0, NONE) is None
    assert theorem(sp.sqrt(a**2), a, Context.of(a > 1, a < 0)) is None


@pytest.mark.parametrize(
    ("part", "claimed"),
    [
        (Part(sp.S(3), Gamma(3, 1)), 3),
        (Part(sp.S(1), Gamma(2, 1)), 1),
        (Part(z, Gamma(2, 1)), z),
        (Part(sp.S(1), Likelihood(z**2 * exp(-z))), 1),
        (Part(sp.S(1), Exponential(1), order=3), 6),
        (Part(z**2 * exp(-z) / z, Uniform(0, 1 / z)), 1),
    ],
    ids=str,
)
def test_a_false_certificate_proves_nothing(part, claimed):
    assert theorem(sp.Integral(z**2 * exp(-z), (z, 0, oo)), claimed, NONE, lambda *request: [part]) is None


@pytest.mark.parametrize(
    ("integral", "part"),
    [
        (sp.Integral(exp(-z), (z, 1, oo)), Part(sp.S(1), Exponential(1))),
        (sp.Integral(exp(-z), (z, -1, oo)), Part(sp.S(1), Exponential(1))),
        (sp.Sum(exp(-z), (z, 0, oo)), Part(sp.S(1), Exponential(1))),
        (sp.Integral(-exp(z), (z, 0, oo)), Part(sp.S(-1), Exponential(-1))),
    ],
    ids=str,
)
def test_a_density_integrates_to_one_only_on_its_own_range_and_with_valid_parameters(integral, part):
    assert theorem(integral, 1, NONE, lambda *request: [part]) is None


def test_it_gives_up_on_a_kind_of_node_that_it_does_not_know():
    class Strange(sp.Expr):
        is_commutative = True

    first, second = sp.MatrixSymbol("A", 2, 2), sp.MatrixSymbol("B", 2, 2)
    assert theorem(Strange(a), Strange(a), NONE) is theorem(first * second, second * first, NONE) is None


def test_nothing_else_makes_a_theorem_or_a_proved_verdict():
    with pytest.raises(TypeError):
        Theorem(claim=Claim(a, Relation.EQUAL, b))
    with pytest.raises(TypeError):
        Verdict(Status.PROVED)
