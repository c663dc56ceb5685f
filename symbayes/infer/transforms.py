"""The distribution of a function of random variables, by change of variables."""

import itertools
from typing import Any, NamedTuple, cast

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.linear import affine
from symbayes.algebra.roots import roots, where
from symbayes.algebra.simplify import tidy
from symbayes.algebra.support import Support
from symbayes.calculus.integration import value_at
from symbayes.context.context import Context
from symbayes.context.facts import Law
from symbayes.errors import UndecidedError
from symbayes.families import Discrete, Distribution
from symbayes.families.vectors import Proportions
from symbayes.infer.model import Given, Model, conclude, tidied
from symbayes.infer.naming import named
from symbayes.infer.network import Variable
from symbayes.terms.building import substitute
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import Indicator, plain
from symbayes.terms.relations import relation
from symbayes.terms.symbols import depends

_MOST_OUTCOMES = 5000


class Branch(NamedTuple):
    """One solution `old` of `new = function(old)`, the size of its derivative, and where it applies."""

    inverse: sp.Expr
    jacobian: sp.Expr
    condition: sp.Basic


def branches(function: sp.Expr, old: sp.Expr, new: sp.Symbol, support: Support, known: Assumptions) -> list[Branch]:
    """The ways in which `old` follows from `new`."""
    x = sp.Dummy("x")
    found = roots(substitute(function, {old: x}) - new, x, support.inside(x, known))
    solutions, needed = (found.value, found.conditions) if found else ([], ())
    inverses = [tidy(root) for root in solutions if depends(root, new)]
    if not inverses or (support.discrete and (len(inverses) > 1 or inverses[0].diff(new) not in (1, -1))):
        raise UndecidedError(f"{function} cannot be solved for {old}, so its distribution is not known")
    real, inside = sp.Dummy(real=True), known.given(*needed)
    result = []
    for inverse in inverses:
        condition = sp.And(*needed, *support._replace(discrete=False).conditions(inverse, support.discrete))
        slope = sp.factor(substitute(substitute(inverse, {new: real}).diff(real), {real: new}))
        if inside.holds(condition) is not False:
            result.append(Branch(inverse, inside.refined(sp.Abs(slope, evaluate=slope.is_number)), condition))
    return result


def as_scalars(
    model: Model, expr: sp.Expr, vector: Variable, distribution: Derived[Distribution]
) -> Derived[tuple[Model, sp.Expr]]:
    """An expression in some components of a vector, rewritten in the variables of a small model of scalars."""
    indices = sorted({p.indices[0] for p in expr.atoms(sp.Indexed) if p.base == vector}, key=sp.default_sort_key)
    if not indices:
        raise UndecidedError(f"{vector} is a vector; ask about a component, such as {vector}[1]")
    distinct = model.known.unproved(*(relation(sp.Ne, a, b) for a, b in itertools.combinations(indices, 2))) or ()
    parts, laws = cast(Proportions, distribution.value).split(vector, indices)
    expr = substitute(expr, parts).replace(
        lambda e: e.is_Relational, lambda e: relation(e.func, tidy(e.lhs - e.rhs), 0)
    )
    scalars = Model(Context.of(*(Law(*law) for law in laws)), model.known)
    return derive((scalars, tidy(expr)), Rule.SUBSTITUTION, distribution, provided=distinct)


def law_of(model: Model, expr: sp.Expr, given: Given, name: sp.Symbol | None = None) -> Derived[Distribution]:
    """The distribution of an expression. If it has no name, its density is written in the symbol `name`."""
    return model.remembered(("law", expr, given, name), lambda: _law_of(model, expr, given, name or sp.Dummy("z")))


def _law_of(model: Model, expr: sp.Expr, given: Given, z: sp.Symbol) -> Derived[Distribution]:
    is_variable = expr in model.laws or model.is_row(expr)
    if is_variable and (isinstance(expr, sp.IndexedBase) or not model.is_within(expr, given.variables)):
        return model.distribution(expr, given)
    expr = model.with_values(expr, given)
    free = model.free(expr, given)
    if not free:
        return Derived(Discrete({expr: 1}), Rule.GIVEN)
    if vectors := [variable for variable in free if isinstance(variable, sp.IndexedBase)]:
        if len(free) > 1 or model.is_plate(vectors[0]):
            raise UndecidedError(f"the distribution of {expr} is not known")
        scalars = as_scalars(model, expr, free[0], model.distribution(free[0], given))
        return conclude(Rule.SUBSTITUTION, scalars, law_of(*scalars.value, Given(), z), of=expr)
    joint = model.kernel(free, given)
    values = {variable: model.support(variable).values(_MOST_OUTCOMES) for variable in free}
    if None not in values.values() and sp.prod(len(each or ()) for each in values.values()) <= _MOST_OUTCOMES:
        return derive(_tabulated(expr, plain(joint.value), values, model.known), Rule.ENUMERATION, joint, of=expr)
    return _by_change_of_variables(model, expr, free, joint, z)


def _by_change_of_variables(
    model: Model, expr: sp.Expr, free: list[Variable], joint: Derived[sp.Expr], z: sp.Symbol
) -> Derived[Distribution]:
    kernel, discrete = plain(joint.value), all(map(model.is_discrete, free))
    usable = [v for v in free if model.is_discrete(v) == discrete and not model.support(v).points]
    if not usable:
        raise UndecidedError(f"the distribution of {expr} is not known")
    old = next((v for v in reversed(usable) if affine(expr, v, model.known)), usable[-1])
    others = [variable for variable in free if variable != old]
    if discrete and not model.known.whole(expr):
        raise UndecidedError(f"the values of {expr} are not whole numbers, so its distribution is not known")
    support = Support(sp.S.Zero if model.known.nonnegative(expr) else -sp.oo, sp.oo, discrete)
    options = branches(expr, old, z, model.support(old), model.known)
    terms = [substitute(kernel, {old: b.inverse}) * b.jacobian for b in options]
    ranges = [None if others else where(branch.condition, z, support, model.known) for branch in options]
    if ranges and all(each == ranges[0] and each and len(each) == 1 for each in ranges):
        support = ranges[0][0]  # type: ignore[index]
    else:
        terms = [term * Indicator(branch.condition) for term, branch in zip(terms, options, strict=True)]
    inner = Model(model.facts, support.inside(z, model.known)) if others else model
    parts = [inner.integrated([term], others) for term in terms]
    density = support.inside(z, model.known).refined(sp.Add(*(part.value for part in parts)))
    found = named(density, z, support, model.known)
    return derive(tidied(found.value), Rule.SUBSTITUTION, joint, *parts, found, of=expr)


def _tabulated(expr: sp.Expr, kernel: sp.Expr, values: dict[Variable, Any], known: Assumptions) -> Distribution:
    weights: dict[sp.Expr, sp.Expr] = {}
    for outcome in itertools.product(*values.values()):
        point = dict(zip(values, outcome, strict=True))
        if (weight := value_at(kernel, point, known)) != 0:
            value = substitute(expr, point)
            weights[value] = weights.get(value, 0) + weight
    whole = sp.Add(*weights.values())
    order = sorted(weights) if all(value.is_comparable for value in weights) else weights
    return Discrete({value: weights[value] / whole for value in order})
