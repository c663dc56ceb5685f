"""Distributions from `sympy.stats`. Each family declares its own name and arguments there."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from symbayes.context.declaration import FAMILIES
from symbayes.errors import ReadError
from symbayes.families.built import Discrete
from symbayes.families.distribution import Distribution
from symbayes.families.formulas import Density, Mass
from symbayes.numerics.integrals import number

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
