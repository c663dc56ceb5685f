"""Each rule against brute force on random finite spaces, and the identities that the rules must and must not give."""

import random
from fractions import Fraction
from itertools import product

import pytest
import sympy as sp
from sympy import Eq, Integral, Product, Sum

from symbayes.algebra.equality import equal
from symbayes.context.context import Context, declared_random
from symbayes.context.facts import Identical, Law
from symbayes.families import Gamma, Normal, Poisson
from symbayes.kernel.rules import normal_form
from symbayes.terms.notation import Indicator
from symbayes.terms.probability import Covariance as Cov
from symbayes.terms.probability import Expectation as E
from symbayes.terms.probability import Independent
from symbayes.terms.probability import Probability as P
from symbayes.terms.probability import Variance as Var

X, Y, Z, c, v, i, n, m, mu, new, rate = sp.symbols("X Y Z c v i n m mu new rate")
y, theta = sp.IndexedBase("y"), sp.IndexedBase("theta")
NAMES = (X, Y, Z)
RANGES = tuple(condition for name in NAMES for condition in (name >= 0, name <= 2))
FREE = Context.of(*declared_random(NAMES), *RANGES)
APART = FREE.adding(Independent(X, Y))
SCREENED = FREE.adding(Independent(X, Y, given=Z))


def space(facts, rng):
    def weights(size):
        raw = [rng.randint(1, 9) for _ in range(size)]
        return [Fraction(w, sum(raw)) for w in raw]

    one, two, three = weights(3), [weights(3) for _ in range(3)], [weights(3) for _ in range(9)]
    chance = {
        id(FREE): lambda x, y, z: one[x] * two[x][y] * three[3 * x + y][z],
        id(APART): lambda x, y, z: one[x] * two[0][y] * three[3 * x + y][z],
        id(SCREENED): lambda x, y, z: one[z] * two[z][x] * three[z][y],
    }[id(facts)]
    return [(dict(zip(NAMES, map(sp.Integer, o), strict=True)), chance(*o)) for o in product(range(3), repeat=3)]


def brute(expr, at, outcomes):
    """The value at an outcome, straight from the definitions."""

    def agreeing(parts):
        constants = {k: value for k, value in at.items() if k not in NAMES}
        rows = [(constants | o, w) for o, w in outcomes]
        return [(o, w) for o, w in rows if all(o[p] == at[p] if p.is_Symbol else p.xreplace(o) for p in parts)]

    def mean(f):
        rows = agreeing(expr.given)
        return sum(f(o) * w for o, w in rows) / sum(w for _, w in rows)

    if isinstance(expr, P):
        return sp.Rational(
            sum(w for _, w in agreeing([*expr.parts, *expr.given])) / sum(w for _, w in agreeing(expr.given))
        )
    if isinstance(expr, E):
        return mean(lambda o: brute(expr.expr, o, outcomes))
    if isinstance(expr, Var | Cov):
        a, b = (mean(lambda o, e=e: brute(e, o, outcomes)) for e in (expr.args[0], expr.args[-2]))
        return mean(lambda o: (brute(expr.args[0], o, outcomes) - a) * (brute(expr.args[-2], o, outcomes) - b))
    if isinstance(expr, Sum):
        name, low, high = expr.limits[0]
        return sum(brute(expr.function, at | {name: sp.Integer(k)}, outcomes) for k in range(low, high + 1))
    return expr.func(*(brute(arg, at, outcomes) for arg in expr.args)) if expr.args else at.get(expr, expr)


def meet(left, right, facts):
    return equal(normal_form(left, facts)[0], normal_form(right, facts)[0])


IDENTITIES = [
    ("the definition of variance", FREE, Var(X, Z), E((X - E(X, Z)) ** 2, Z)),
    ("the definition of covariance", FREE, Cov(X + Y, X - Y), Var(X) - Var(Y)),
    ("linearity", FREE, E(c * X + Y + 3), c * E(X) + E(Y) + 3),
    ("taking out what is known", FREE, E(Z**2 * X, Z), Z**2 * E(X, Z)),
    ("taking out what is known", FREE, E(Z * X, Eq(Z, 2)), 2 * E(X, Eq(Z, 2))),
    ("iterated expectations", FREE, E(E(X, [Y, Z]), Z), E(X, Z)),
    ("iterated expectations", FREE, E(Var(X, Z)) + Var(E(X, Z)), Var(X)),
    ("iterated expectations", FREE, E(Cov(X, Y, Z)) + Cov(E(X, Z), E(Y, Z)), Cov(X, Y)),
    ("iterated expectations", FREE, E((X - E(X, Z)) * E(Y, Z)), 0 * X),
    ("iterated expectations", FREE, E(P(X > 1, Z)), P(X > 1)),
    ("iterated expectations", FREE, E(E(X, [Y, Z]), Eq(Z, 1)), E(X, Eq(Z, 1))),
    ("the product rule", FREE, P(X, Y), P(Y, X) * P(X) / P(Y)),
    ("the product rule", FREE, P([X, Y], Z), P(X, [Y, Z]) * P(Y, Z)),
    ("the sum rule", FREE, Sum(P(X, Y) * P(Y), (Y, 0, 2)), P(X)),
    ("the sum rule", FREE, Sum(P(Y, X), (Y, 1, 2)), P(Y >= 1, X)),
    ("the sum rule", FREE, P((X > 1) | Eq(Y, 0)), 1 - P(X <= 1) + P(Eq(Y, 0)) - P([X > 1, Eq(Y, 0)])),
    ("the definition of expectation", FREE, Sum(X**2 * P(X, Z), (X, 0, 2)), E(X**2, Z)),
    ("the definition of expectation", FREE, Sum(E(X, Eq(Y, v)) * P(Eq(Y, v)), (v, 0, 2)), E(X)),
    ("the definition of expectation", FREE, E(Indicator(X > 0), Y), P(X > 0, Y)),
    ("independence", APART, Var(X + Y), Var(X) + Var(Y)),
    ("independence", APART, P(X, Y), P(X)),
    ("conditional independence", SCREENED, P(X, [Y, Z]), P(X, Z)),
    ("conditional independence", SCREENED, E(E(X, Z), Y), E(X, Y)),
    ("conditional independence", SCREENED, Sum(P(X, Z) * P(Z, Y), (Z, 0, 2)), P(X, Y)),
    ("conditional independence", SCREENED, Cov(X, Y, Eq(Z, 1)), 0 * X),
]
NEAR_MISSES = [
    (FREE, E(X**2), E(X) ** 2),
    (FREE, Var(X), E(Var(X, Z))),
    (FREE, P(X, Y), P(Y, X)),
    (FREE, E(X * Y), E(X) * E(Y)),
    (FREE, E(E(X, Z), Y), E(X, Y)),
    (FREE, E(Y * X, Z), Y * E(X, Z)),
    (FREE, Sum(P(X, Y), (Y, 0, 2)), P(X)),
    (FREE, Sum(P([X, Y]), (Y, 0, 1)), P(X)),
    (FREE, E(E(X, Z > 0)), E(X)),
    (APART, Cov(X, Y, Z), 0 * X),
    (SCREENED, Cov(X, Y), 0 * X),
    (SCREENED, Cov(X, Y, Z > 0), 0 * X),
]
SOMEWHERE = {X: sp.Integer(1), Y: sp.Integer(2), Z: sp.Integer(1), c: sp.Integer(5)}


@pytest.mark.parametrize(("rule", "facts", "left", "right"), IDENTITIES, ids=range(len(IDENTITIES)))
def test_identities_hold_by_brute_force_and_by_the_named_rule(rule, facts, left, right):
    outcomes = space(facts, random.Random(2))
    form, used = normal_form(left, facts)
    assert brute(left, SOMEWHERE, outcomes) == brute(right, SOMEWHERE, outcomes) == brute(form, SOMEWHERE, outcomes)
    assert meet(left, right, facts)
    assert rule in used


@pytest.mark.parametrize(("facts", "left", "right"), NEAR_MISSES, ids=range(len(NEAR_MISSES)))
def test_near_misses_fail_by_brute_force_and_do_not_meet(facts, left, right):
    outcomes = space(facts, random.Random(3))
    assert brute(left, SOMEWHERE, outcomes) != brute(right, SOMEWHERE, outcomes)
    assert not meet(left, right, facts)


@pytest.mark.parametrize("seed", range(45))
def test_the_normal_form_of_a_random_expression_keeps_its_value(seed):
    rng = random.Random(seed)
    facts = (FREE, APART, SCREENED)[seed % 3]

    def given():
        return [rng.choice([name, name, name, name > 0, Eq(name, 1)]) for name in rng.sample(NAMES, rng.randint(0, 2))]

    def inner():
        a, b = rng.sample(NAMES, 2)
        return rng.choice([a, a * b, a + c * b, E(a * b, given()), E(a, given()), P(a > 0, given()), Var(a, given())])

    expr = rng.choice([E(inner() * inner(), given()), E(inner() + inner(), given()), Cov(inner(), X, given())])
    outcomes = space(facts, rng)
    assert brute(normal_form(expr, facts)[0], SOMEWHERE, outcomes) == brute(expr, SOMEWHERE, outcomes)


def test_a_model_implies_its_independences_and_moments():
    facts = Context.of(Law(rate, Gamma(2, 3)), Law(y[i], Poisson(rate), n), Law(new, Poisson(rate)))
    assert meet(P(y, rate), Product(P(y[i], rate), (i, 1, n)), facts)
    assert meet(P(new, y), Integral(P(new, rate) * P(rate, y), (rate, 0, sp.oo)), facts)
    assert meet(P(y), Integral(P(rate) * Product(P(y[i], rate), (i, 1, n)), rate), facts)
    assert meet(P(rate > 2, y), Integral(P(rate, y), (rate, 2, sp.oo)), facts)
    assert meet(Var(new, y), E(rate, y) + Var(rate, y), facts)
    assert meet(E(y[n + 1], y), E(rate, y), facts)
    assert meet(Var(Sum(y[i], (i, 1, n)), rate), n * rate, facts)
    assert not meet(Var(Sum(y[i], (i, 1, n))), n * Var(y[1]), facts)
    assert not meet(P(y), Product(P(y[i]), (i, 1, n)), facts)
    assert not meet(P(new, y), P(new), facts)
    assert not meet(P(y[1], y[2]), P(y[1]), facts)
    assert not meet(P(y[i], [y[m], rate]), P(y[i], rate), facts)
    assert not meet(P(new, y), Integral(P(new, rate) * P(rate, y), (rate, 0, 1)), facts)


def test_separation_in_a_hierarchy_and_at_a_collider():
    groups = Context.of(Law(mu, Normal(0, 1)), Law(theta[i], Normal(mu, 1), n), Law(y[i], Normal(theta[i], 1), n))
    assert meet(P(mu, [theta, y]), P(mu, theta), groups)
    assert meet(P(y, theta), Product(P(y[i], theta[i]), (i, 1, n)), groups)
    assert not meet(P(theta[1], y), P(theta[1], y[1]), groups)
    collider = Context.of(Law(X, Normal(0, 1)), Law(Y, Normal(0, 1)), Law(Z, Normal(X + Y, 1)))
    assert meet(P(X, Y), P(X), collider)
    assert not meet(P(X, [Y, Z]), P(X, Z), collider)


def test_a_sample_with_no_stated_law():
    j = sp.Symbol("j")
    total = Sum(y[i], (i, 1, n))
    apart = Context.of(*declared_random([y]), Independent(y[i], y[j]))
    alike = apart.adding(Identical(y))
    assert meet(Var(total), Sum(Var(y[j]), (j, 1, n)), apart)
    assert meet(Var(total / n), Var(y[1]) / n, alike)
    assert meet(E(y[1] * y[2]), E(y[1]) * E(y[2]), apart)
    assert not meet(E(y[1] * y[m]), E(y[1]) * E(y[m]), apart)
    assert not meet(Var(total), n * Var(y[1]), apart)
    assert not meet(Var(total), Sum(Var(y[j]), (j, 1, n)), apart.without(*apart.independences))
