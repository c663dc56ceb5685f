"""To and from `sympy.stats`, and to SciPy. Each family declares its own name and arguments there."""

import math
from collections.abc import Callable
from typing import Any

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.context.declaration import FAMILIES
from symbayes.errors import ModelError, ReadError
from symbayes.families.built import Affine, Discrete
from symbayes.families.distribution import Distribution
from symbayes.families.formulas import Density, Mass
from symbayes.numerics.integrals import number
from symbayes.terms.notation import plain

# SymPy 1.14 gives (0, oo) for each of these.
_TRUE_SUPPORTS: dict[str, Callable[[Any], tuple[object, object]]] = {
    "Kumaraswamy": lambda theirs: (0, 1),
    "Frechet": lambda theirs: (theirs.m, sp.oo),
    "Davis": lambda theirs: (theirs.mu, sp.oo),
}


def from_stats(variable: sp.Expr) -> Distribution:
    """The distribution of a `sympy.stats` variable, in which each random parameter becomes its symbol."""
    from sympy.stats.compound_rv import CompoundDistribution
    from sympy.stats.rv import RandomSymbol

    theirs = getattr(variable.pspace, "distribution", None)
    if theirs is None:
        raise ReadError(f"{variable} is not a single random variable of sympy.stats")
    theirs = theirs.args[0] if isinstance(theirs, CompoundDistribution) else theirs
    parents = {parent: parent.symbol for parent in theirs.atoms(RandomSymbol)}
    args = [sp.Tuple(*arg) if isinstance(arg, sp.MatrixBase) else arg.xreplace(parents) for arg in theirs.args]
    name = type(theirs).__name__.removesuffix("Distribution")
    for family in FAMILIES:
        if family.in_stats[:1] == (name,) and args[len(family.in_stats) - 1 :] in ([], [1, 0]):
            return family(**dict(zip(family.in_stats[1:], args, strict=False)))
    if hasattr(theirs, "dict") and not theirs.is_symbolic:
        return Discrete({sp.S(value): sp.S(chance).xreplace(parents) for value, chance in theirs.dict.items()})
    values, x = theirs.set, variable.symbol
    if not isinstance(values, sp.Interval | sp.Range | type(sp.S.Naturals)) or getattr(values, "step", 1) != 1:
        raise ReadError(f"the {name} distribution of sympy.stats is not supported")
    lo, hi = _TRUE_SUPPORTS[name](theirs) if name in _TRUE_SUPPORTS else (values.inf, values.sup)
    kind = Density if isinstance(values, sp.Interval) else Mass
    value = sp.Dummy(integer=True) if kind is Mass else sp.Dummy(real=True)
    found = kind(*(sp.S(part).xreplace({**parents, value: x}) for part in (theirs.pdf(value), x, lo, hi)))
    is_sympys_own = "Handmade" not in name
    if is_sympys_own and not found.free_symbols and not abs(number(found.area) - 1) < 1e-8:
        raise ReadError(f"SymPy's {name} density does not integrate to 1 on its support; write it with Density")
    return found


def to_stats(distribution: Distribution, name: str | sp.Symbol) -> sp.Expr:
    from sympy import stats

    symbol = sp.Symbol(name) if isinstance(name, str) else name
    given, (maker, *words) = distribution.parameters, distribution.in_stats or ("",)
    others = {word: way.back(given[way.keyword]) for word, way in distribution.alternatives.items()}
    if maker and all(given[word] == value for word, value in distribution.defaults.items()):
        args = [(given | others)[word] for word in words]
        return getattr(stats, maker)(symbol, *(list(arg) if isinstance(arg, sp.Tuple) else arg for arg in args))
    if isinstance(distribution, Affine):
        return distribution.args[1] + distribution.args[2] * to_stats(distribution.args[0], name)
    support = distribution.support
    if (values := support.values(1000)) is not None:
        return stats.FiniteRV(symbol, {value: distribution.density(value) for value in values})
    if support.discrete:
        return stats.DiscreteRV(symbol, distribution.density(symbol), sp.Range(support.lo, support.hi + 1))
    return stats.ContinuousRV(symbol, distribution.density(symbol), sp.Interval(support.lo, support.hi))


def to_scipy(distribution: Distribution) -> Any:
    try:
        from scipy import stats
    except ImportError:
        raise ModelError("SciPy is not installed; run pip install scipy") from None
    if distribution.free_symbols:
        raise ModelError(f"SciPy needs numbers, and {distribution} has symbols")
    if distribution.in_scipy is not None:
        frozen = distribution.in_scipy(stats, *map(_floats, distribution.args))
        if distribution.is_vector or _is_on_the_support(frozen, distribution):
            return frozen
    if distribution.is_vector or not isinstance(distribution.support.lo, sp.Expr):
        raise ModelError(f"SciPy has no {distribution.name} distribution")
    x, known = sp.Dummy("x"), distribution.support
    formula = plain(distribution.written(x))

    def each(function: Any) -> Any:
        import numpy as np

        return staticmethod(np.vectorize(lambda value: float(number(function(sp.Rational(value)))), otypes=[float]))

    methods = {"_pmf" if known.discrete else "_pdf": each(lambda value: formula.xreplace({x: value}))}
    methods |= {"_cdf": each(distribution.cdf), "_ppf": each(distribution.quantile)}
    # SciPy would sum or integrate for these, and cut a heavy tail short.
    methods["_munp"] = staticmethod(lambda order: float(number(distribution.expect(x ** int(order), x, Assumptions()))))
    kind = type(distribution.name, (stats.rv_discrete if known.discrete else stats.rv_continuous,), methods)
    return kind(a=_floats(known.lo), b=_floats(known.hi), shapes="")()


def _is_on_the_support(frozen: Any, distribution: Distribution) -> bool:
    """SciPy's von Mises is on the turn around its own centre, and some of its counts take only whole parameters."""
    lo, hi = map(_floats, distribution.support[:2])
    if distribution.discrete:
        return not math.isnan(frozen.pmf(lo))
    return bool(abs(frozen.cdf(lo)) < 1e-14 and abs(frozen.cdf(hi) - 1) < 1e-14)


def _floats(parameter: sp.Basic) -> Any:
    return [_floats(part) for part in parameter] if isinstance(parameter, sp.Tuple) else float(number(parameter))
