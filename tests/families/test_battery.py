"""One battery for every family. Declaring a family enrols it."""

import math
import pickle
from itertools import pairwise

import numpy as np
import pytest
import sympy as sp
from scipy import integrate as quadrature

from symbayes.algebra.assumptions import Assumptions
from symbayes.calculus.integration import integrate
from symbayes.context.declaration import FAMILIES
from symbayes.errors import ReadError
from symbayes.families import Affine, Beta, Discrete, Gamma, Mixture, Normal, Truncated, lookup
from symbayes.families.interop import from_stats
from symbayes.infer.naming import named
from symbayes.numerics.evaluate import compiled
from symbayes.numerics.integrals import number

x = sp.Symbol("x")
SCALARS = [family(*family.example) for family in FAMILIES if not family.is_vector]
BUILT = [
    Truncated(Gamma(2.5, 1), 1, 4),
    Affine(Beta(2, 3.5), 1, -4),
    Mixture([0.3, 0.7], [Normal(-1, 2), Normal(1, 0.5)]),
    Discrete({1: 0.2, 2: 0.5, 5: 0.3}),
]
each = pytest.mark.parametrize("member", SCALARS + BUILT, ids=lambda member: member.name)
each_family = pytest.mark.parametrize("member", SCALARS, ids=lambda member: member.name)


def value(expr):
    return float(number(expr))


def brute_force(member, function, hi=math.inf):
    formula = compiled(member.density(x))
    lo, hi = float(member.support.lo), min(hi, float(member.support.hi))
    if member.discrete:
        return math.fsum(function(k) * float(formula({x: k})) for k in range(int(lo), int(min(hi, 2000)) + 1))
    edges = [lo, *(cut for cut in (-1, 1, 3) if lo < cut < hi), hi]
    parts = (quadrature.quad(lambda t: function(t) * float(formula({x: t})), a, b) for a, b in pairwise(edges))
    return sum(area for area, _ in parts)


@each
def test_the_density_sums_to_one(member):
    assert brute_force(member, lambda t: 1) == pytest.approx(1, rel=1e-8)
    assert value(integrate(member.density(x), x, *member.support[:3])[0]) == pytest.approx(1, rel=1e-14)


@each
def test_the_moments_match_quadrature(member):
    if member.mean is sp.nan:
        assert not np.isfinite(member.to_scipy().mean())
        return
    mean = brute_force(member, lambda t: t)
    assert value(member.mean) == pytest.approx(mean, rel=1e-7)
    assert value(member.variance) == pytest.approx(brute_force(member, lambda t: (t - mean) ** 2), rel=1e-6)


def rescaled(family, factor):
    """Another member than the example, so that a formula cannot be right by a coincidence of its numbers."""
    args = dict(zip(family.keywords, family.example, strict=True))
    for word, example in args.items():
        if word in family.vectors:
            args[word] = example[::-1]
        elif word in family.chances:
            args[word] = round(example / factor, 3)
        else:
            args[word] = round(example * factor, None if family.discrete and isinstance(example, int) else 3)
    return family(**args)


@pytest.mark.parametrize("factor", [1.3, 2.1])
@pytest.mark.parametrize("family", [f for f in FAMILIES if not f.is_vector], ids=lambda family: family.__name__)
def test_the_axioms_match_quadrature(family, factor):
    """The kernel trusts these: the density, its two moments, and the distribution function."""
    member = rescaled(family, factor)
    assert brute_force(member, lambda t: 1) == pytest.approx(1, rel=1e-7)
    for order in (1, 2):
        moment = member.moment(order, Assumptions())
        if moment is not None and moment.value.is_finite is not False and moment.value is not sp.nan:
            assert value(moment.value) == pytest.approx(brute_force(member, lambda t, k=order: t**k), rel=1e-6)
    place = member.quantile(0.45)
    if (below := member.below(place)) is not None:
        assert value(below) == pytest.approx(brute_force(member, lambda t: 1, hi=value(place)), rel=1e-7)


@each
def test_quantiles_and_the_cdf_match_quadrature(member):
    place = member.quantile(0.35)
    below = brute_force(member, lambda t: 1, hi=value(place))
    assert value(member.cdf(place)) == pytest.approx(below, rel=1e-8)
    assert below >= 0.35 > below - value(member.density(place)) if member.discrete else below == pytest.approx(0.35)


@each
def test_it_agrees_with_scipy(member):
    frozen, place = member.to_scipy(), member.quantile(0.6)
    theirs = frozen.pmf if member.discrete else frozen.pdf
    assert value(member.density(place)) == pytest.approx(theirs(value(place)), rel=1e-10)


@each
def test_nothing_is_higher_than_the_mode(member):
    if "Uniform" in member.name:
        return
    formula, (lo, hi) = compiled(member.density(x)), map(float, member.support[:2])
    grid = range(int(lo), int(min(hi, 60)) + 1) if member.discrete else np.linspace(max(lo, -9), min(hi, 9), 60)[1:-1]
    assert formula({x: number(member.mode)}) >= max(formula({x: point}) for point in grid)


@each_family
def test_it_is_recognised_from_its_own_kernel(member):
    found = named(7 * member.density(x), x, member.support, Assumptions(), type(member)).value
    assert (
        found == member or (member.vectors and found.args[1] == member.args[0]) or set(found.args) == set(member.args)
    )


@pytest.mark.parametrize("family", [f for f in FAMILIES if not f.vectors], ids=lambda family: family.__name__)
def test_it_is_recognised_with_symbols(family):
    member = family(*sp.symbols("a b c")[: len(family.keywords)])
    found = named(member.density(x), x, member.support, Assumptions(member.constraints), family).value
    assert type(found) is family
    assert set(found.args) == set(member.args)


@each_family
def test_it_goes_to_sympy_stats_and_back(member):
    from sympy import stats

    variable, place = member.to_stats("X"), member.quantile(0.6)
    theirs = stats.density(variable)
    height = theirs.dict[place] if hasattr(theirs, "dict") else theirs(place)
    assert complex(sp.N(height)) == pytest.approx(value(member.density(place)))
    assert value(from_stats(variable).density(place)) == pytest.approx(value(member.density(place)))


@pytest.mark.parametrize("family", [f for f in FAMILIES if f.is_vector], ids=lambda family: family.__name__)
def test_a_vector_family_agrees_with_scipy(family):
    member = family(*family.example)
    frozen, draw = member.to_scipy(), [1, 3, 2] if member.discrete else [0.25, 0.5, 0.25]
    assert value(member.density(draw)) == pytest.approx((frozen.pmf if member.discrete else frozen.pdf)(draw))
    assert [value(part) for part in member.mean] == pytest.approx(frozen.mean())
    assert [value(part) for part in member.variance] == pytest.approx(np.diag(frozen.cov()))


@each
def test_it_pickles(member):
    assert pickle.loads(pickle.dumps(member)) == member


def test_keywords_and_aliases():
    assert Gamma(2, scale=4) == Gamma(rate=0.25, shape=2) == lookup("Ga")(2, 0.25)
    assert Normal(0, sd=2) == Normal(0, precision=0.25) == lookup("N")(0, 4)
    with pytest.raises(ReadError, match="rate twice"):
        Gamma(2, 3, scale=4)
