"""False claims that are easy to prove by a slip in substitution, ranges or independence. Each says what is true."""

import pytest
import sympy as sp
from sympy import Abs, Derivative, Eq, Integral, Product, Sum, Tuple, exp, log, oo, pi, sqrt
from sympy import Rational as R

from symbayes.context.context import Context, declared_random
from symbayes.context.facts import Conclusion, Law, Value
from symbayes.families import (
    Bernoulli,
    Beta,
    Binomial,
    Cauchy,
    Density,
    Dirichlet,
    Discrete,
    Exponential,
    Gamma,
    Geometric,
    Mixture,
    Multinomial,
    Normal,
    Poisson,
    Uniform,
)
from symbayes.families.discrete import DiscreteUniform
from symbayes.infer.certificates import propose
from symbayes.kernel.integrals import Part
from symbayes.kernel.prove import prove
from symbayes.terms.notation import Indicator
from symbayes.terms.probability import Conditional, Independent, NamedDensity
from symbayes.terms.probability import Covariance as Cov
from symbayes.terms.probability import Expectation as E
from symbayes.terms.probability import Probability as P
from symbayes.terms.probability import Variance as Var
from symbayes.terms.relations import Claim, Relation
from symbayes.verify.step import verify

a, b, c, m, n, i, j, k, t, u, w, x, z, new = sp.symbols("a b c m n i j k t u w x z new")
y, p = sp.IndexedBase("y"), sp.IndexedBase("p")
H, S = R(1, 2), sp.S
FLIPS = [Law(t, Beta(1, 2)), Law(y[i], Bernoulli(t), S(3)), Value(y, Tuple(0, 1, 1))]
SPIKE = [Law(t, Mixture([H, H], [Discrete({0: 1}), Uniform(0, 1)])), Law(x, Binomial(2, t))]
COUNTS = [Law(t, Gamma(2, 1)), Law(y[i], Poisson(t), n)]
PAIRS = [Independent(y[i], y[j]), *declared_random([y])]
THIRDS = Tuple(H, R(1, 4), R(1, 4))
CASES = {}


def lie(*parts):
    return lambda *request: list(parts)


def case(name, left, sign, right, facts, truth, over=(), proposer=propose):
    CASES[name] = (Claim(S(left), Relation(sign), S(right)), Context.of(*facts), over, proposer, truth)


case("component/pinned", E(y[1], Eq(y[1], 1)), "=", 0, FLIPS, "1: y[1] is pinned at 1, but its datum 0 is put in")
case("component/pinned-mass", E(t * y[1], Eq(y[1], 1)), "=", 0, FLIPS, "1/2: the mean of Beta(2, 2)")
case("component/derivative", Derivative(y[1] ** 2 + y[1], y[1]), "=", 0, FLIPS, "1: 2 y[1] + 1 at y[1] = 0")
case("component/proportional", P(y[1], t), "∝", 1, FLIPS, "t^y (1-t)^(1-y) is not constant in y[1]", (y[1],))
case("component/distributed", Conditional(y[1], t), "~", Bernoulli(R(1, 7)), FLIPS, "Bernoulli(t)")
case(
    "product-positive/occupancy",
    P([z > 0, x < 1]),
    "=",
    R(3, 4),
    [Law(z, Bernoulli(H)), Law(a, Uniform(0, 1)), Law(x, Bernoulli(a * z))],
    "1/4: a z >= 0 does not give z > 0",
)
case(
    "product-positive/given",
    P(z > 0, x < 1),
    "=",
    1,
    [Law(z, Bernoulli(H)), Law(x, Bernoulli(a * z))],
    "(1-a)/(2-a): z may be 0",
)
case("atom/rules", P(t >= 0), "=", P(t > 0), SPIKE, "1 against 1/2: there is a point mass at 0")
case("atom/posterior", P(t > 0, Eq(x, 0)), "=", 1, SPIKE, "1/4: (1/6) / (1/2 + 1/6)")
case("atom/free", t, ">", 0, SPIKE, "t = 0 has probability 1/2")
case("atom/pinned", P(x >= 1, Eq(x, 1)), "=", P(x > 1, Eq(x, 1)), [Law(x, Exponential(1))], "1 against 0")
case(
    "premise/bound-factorial",
    Abs(z) * Sum(2**z / sp.factorial(z), (z, 0, oo)),
    "=",
    z * exp(2),
    [],
    "|z| e^2: the free z may be negative",
)
case(
    "premise/bound-density",
    Abs(z) * Integral(NamedDensity(z, Exponential(1)), (z, 0, oo)),
    "=",
    z,
    [],
    "|z|: the free z may be negative",
)
case(
    "premise/bound-span",
    Abs(j - 1) + Sum(Sum(1, (i, 1, j)), (j, 1, 2)),
    "=",
    j + 2,
    [],
    "|j - 1| + 3: the free j may be 0",
)
case(
    "whole-range/continuous",
    Sum(NamedDensity(z, Exponential(1)), (z, -oo, oo)),
    "=",
    1,
    [],
    "e/(e-1): a sum was done as an integral",
)
case(
    "whole-range/law",
    Sum(2 ** -Abs(x), (x, -oo, oo)),
    "=",
    2,
    [Law(x, Poisson(1))],
    "3: the body is not 0 off the support",
)
case(
    "whole-range/added",
    Sum(NamedDensity(z, Bernoulli(H)) + 2 ** -Abs(z), (z, -oo, oo)),
    "=",
    R(5, 2),
    [],
    "4: the body is not 0 off the support",
)
case(
    "tilde/multinomial",
    Conditional(y),
    "~",
    Multinomial(5, THIRDS),
    [Law(y, Multinomial(4, THIRDS))],
    "Multinomial(4, .): totals are not compared",
)
case(
    "tilde/dirichlet",
    Conditional(p),
    "~",
    Dirichlet([2, 3]),
    [Law(p, Dirichlet([2, 3, 1]))],
    "Dirichlet(2, 3, 1): sizes are not compared",
)
case(
    "tilde/density-range",
    P(t),
    "~",
    Uniform(0, 1),
    [Law(t, Uniform(0, 2))],
    "Uniform(0, 2): the claimed support is assumed",
    (t,),
)
case(
    "tilde/density-discrete",
    P(t),
    "~",
    Geometric(1 - exp(-1)),
    [Law(t, Exponential(1))],
    "Exponential(1), which is continuous",
    (t,),
)
case("capture/density-data", Density(x, x, 0, 1), "~", Density(x**2, x, 0, 1), [Value(x, S(1))], "2x against 3x^2")
case(
    "capture/density-law",
    E(t),
    "=",
    H,
    [Law(t, Density(x**2, x, 0, 1)), Value(x, S(2))],
    "3/4: the x of the Density is bound",
)
case("capture/plate", E(y[j]), "=", 14, [Law(y[i], Normal(Sum(i * j, (j, 1, 3)), 1), n)], "6 j")
case(
    "capture/datum",
    Sum(x * k, (k, 1, 3)),
    "=",
    14,
    [Law(x, Poisson(1)), Value(x, k)],
    "6 k: the observed value k is captured",
)
case("capture/subs", sp.Subs(Product(a + k, (k, 1, n)), a, k), "=", Product(2 * k, (k, 1, n)), [], "(k+1)...(k+n)")
case(
    "capture/pinned",
    P(y, Eq(x, i)),
    "=",
    Product(1 / (pi * (1 + (y[i] - i) ** 2)), (i, 1, n)),
    [Law(x, Poisson(1)), Law(y[i], Cauchy(x, 1), n)],
    "every y[j] has the one centre i",
)
case(
    "multinomial/hidden-total",
    E(n, y),
    "=",
    R(19, 5),
    [Law(n, DiscreteUniform(3, 4)), Law(y, Multinomial(n, THIRDS)), Value(y, Tuple(1, 1, 1))],
    "3: the counts add up to n",
)
case(
    "plate/random-count",
    E(n, y),
    "=",
    R(4, 3),
    [Law(n, DiscreteUniform(1, 2)), Law(y[i], Bernoulli(H), n), Value(y, Tuple(1, 1))],
    "2: there are two observations",
)
case(
    "plate/beyond", E(y[2 * n], y), "=", y[2 * n], COUNTS, "(2 + sum y)/(1 + n): y[2n] is not among the n observations"
)
case("plate/beyond2", E(y[n + m], y), "=", y[n + m], [*COUNTS, m > 0], "(2 + sum y)/(1 + n)")
case(
    "stated/random-value",
    P(Eq(x, w)),
    "=",
    w / 3,
    [Value(P(x), x / 3), Law(w, DiscreteUniform(1, 2)), *declared_random([x])],
    "a number (1/2 if independent), not a function of w",
)
case(
    "stated/inside-term2",
    P(Eq(x, 1)),
    "=",
    R(1, 5),
    [Value(P(x), x * E(x) / 5), Law(x, Discrete({1: R(1, 3), 2: R(2, 3)}))],
    "1/3: x = 1 is put inside E[x]",
)
case(
    "inverse/sunrise",
    E(n * x, t),
    "=",
    E(x**2, t),
    [Law(t, Beta(1, 1)), Law(x, Binomial(n, t)), Value(x, n)],
    "n^2 t against n t (1-t) + n^2 t^2: the datum x = n became n := x",
)
case(
    "inverse/variance",
    Var(w),
    "=",
    2,
    [Law(x, Normal(0, 1)), Law(w, Normal(m, 1)), Value(x, m)],
    "1: the datum x = m became m := x",
)
case("inverse/sign", a, "≥", 0, [Law(w, Exponential(1)), Law(x, Normal(a, 1)), Value(w, a**2)], "a may be negative")
case(
    "parameter/derivative-defined",
    Derivative(E(x), m),
    "=",
    0,
    [Law(x, Normal(m, 1)), Value(m, S(2))],
    "1: the law had m = 2 put in first",
)
case(
    "parameter/derivative",
    Derivative(E(x**3), m),
    "=",
    0,
    [Law(x, Normal(m, 1))],
    "3 m^2 + 3: a term depends on its law's parameters",
)
case("parameter/proportional", P(x) * m, "∝", P(x) ** 2 * m, [Law(x, Normal(m, 1))], "P(x) depends on m", (m,))
case(
    "range/points",
    Sum(P([x, w]), (x, 0, 1)),
    "=",
    P(w),
    [Law(x, Discrete({0: R(1, 3), H: R(1, 3), 1: R(1, 3)})), Law(w, Normal(0, 1))],
    "2/3 P(w): the sum misses x = 1/2",
)
case(
    "diagonal/any-test",
    Sum(Cov(y[i], y[j]) * (1 + Indicator(i < j)), (i, 1, n), (j, 1, n)),
    "=",
    0,
    PAIRS,
    "the sum of the variances",
)
case("antiderivative/order", Integral(1, x), "<", 2 * x, [], "slopes in order do not put the functions in order")
case(
    "antiderivative/defined",
    Integral(1, x),
    "=",
    x + c,
    [Value(c, x**2)],
    "x + const: the slopes are taken before c = x^2 is put in",
)
B = 2 * (1 + z**2 + a) / ((1 + z**2 + a) ** 2 - 4 * a * z**2)
case(
    "certificate/complex",
    Integral(B, (z, -oo, oo)),
    "=",
    2 * pi,
    [a < -1],
    "0 (a = -4: 2(z^2-3)/((z^2+1)(z^2+9))): the centres sqrt(a) are not real",
    (),
    lie(Part(pi, Cauchy(sqrt(a), 1)), Part(pi, Cauchy(-sqrt(a), 1))),
)
case(
    "certificate/closed-range",
    Derivative(Integral(1, (z, 0, a)), a),
    "=",
    0,
    [a >= 1, a <= 1],
    "1: a value that holds only at a = 1 is differentiated",
    (),
    lie(Part(S(1), Uniform(0, 1))),
)


def stale(body, v, domain, conditions):
    parts = propose(body, v, domain, conditions)
    return parts and [q._replace(constant=q.constant * Abs(w) / w) if v == t else q for q in parts]


case(
    "certificate/stale",
    sp.Subs(E(w), w, -1),
    "=",
    -H,
    [Law(t, Uniform(0, 1)), Law(w, Exponential(1 / t))],
    "1/2: a constant mentions w after it was integrated out",
    (),
    stale,
)
case(
    "certificate/stale2",
    sp.Subs(E(w), w, -1),
    "=",
    -2,
    [Law(t, Gamma(2, 1)), Law(w, Uniform(0, 2 * t))],
    "2: a constant mentions w after it was integrated out",
    (),
    stale,
)
case(
    "premise/guarded",
    sp.Piecewise((sp.factorial(k), k >= 0), (1, True)) * Abs(k),
    "=",
    sp.Piecewise((sp.factorial(k), k >= 0), (1, True)) * k,
    [],
    "1 against -1 at k = -1",
)
case(
    "proportional/event",
    P(Eq(x, k)),
    "∝",
    k**7,
    [Law(x, Poisson(1))],
    "1/k!: `over` defaults to the event, of which everything is free",
)
case("proportional/event2", P(Eq(t, c), x), "∝", 1, [Law(t, Beta(2, 3)), Law(x, Binomial(4, t))], "c^(x+1) (1-c)^(6-x)")
case(
    "proportional/transformed",
    t * w,
    "∝",
    w,
    [Law(t, Exponential(1)), Value(w, log(t))],
    "w e^w: t is held fixed while w = log t moves",
    (w,),
)
case(
    "proportional/transformed2",
    exp(-t) * exp(-(w**2) / 2),
    "~",
    Normal(0, 1),
    [Law(t, Exponential(1)), Value(w, log(t))],
    "t = e^w moves with w",
    (w,),
)
case(
    "definition/list",
    E(y[j]),
    "=",
    y[j],
    [Law(t, Normal(0, 1)), Law(w, Normal(0, 1)), Value(y, Tuple(t, w))],
    "0: y = (t, w) is random",
)
case(
    "definition/list-var",
    Var(Sum(y[j], (j, 1, n))),
    "=",
    0,
    [Law(t, Normal(0, 1)), Value(y[1], t)],
    "1: y[1] = t is random",
)
case(
    "plate/count-independent",
    P([y, n]),
    "=",
    P(y) * P(n),
    [Law(n, DiscreteUniform(1, 2)), Law(y[i], Bernoulli(H), n)],
    "the length of y is n",
)
case(
    "plate/sum-beyond",
    E(Sum(y[i], (i, 1, n + 1)), y),
    "=",
    Sum(y[i], (i, 1, n + 1)),
    COUNTS,
    "sum y + (2 + sum y)/(1 + n): y[n+1] is not observed",
)
case("plate/sum-beyond2", Var(Sum(y[i], (i, n + 1, n + 3)), y), "=", 0, COUNTS, "positive: three future counts")
case(
    "conclusion/component",
    E(y[1] * t**2, y[1]),
    "=",
    R(105, 4),
    [*COUNTS, Value(y[1], S(3)), Conclusion(Law(t, Gamma(5, 2)), frozenset([y[1]]))],
    "45/2 = 3 E[t^2 | y[1]]: y[1] is given, but is averaged over",
)


# The solver reads these by a convention, such as that a sum with no finite end runs over a variable's support.
READ_OTHERWISE = {"whole-range/law", "whole-range/added", "range/points", "premise/guarded", "stated/random-value"}


@pytest.mark.parametrize("name", CASES)
def test_the_kernel_alone_does_not_prove_it(name):
    claim, facts, over, proposer, truth = CASES[name]
    assert prove(claim, facts, over, proposer) is None, truth


@pytest.mark.parametrize("name", [name for name in CASES if name not in READ_OTHERWISE])
def test_the_verifier_does_not_accept_it(name):
    claim, facts, over, _, truth = CASES[name]
    assert not verify(claim.left, claim.relation, claim.right, facts, over).holds, truth
