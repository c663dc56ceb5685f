"""Maximum likelihood estimates."""

import itertools
from collections.abc import Collection, Mapping
from operator import add

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.floats import MP
from symbayes.algebra.simplify import tidy
from symbayes.algebra.statistics import Kernel, factors_of
from symbayes.algebra.support import Support
from symbayes.context.graph import reachable
from symbayes.errors import ModelError, UndecidedError
from symbayes.families import Dirichlet, Likelihood
from symbayes.infer.model import Given, Model
from symbayes.infer.naming import allowed
from symbayes.infer.network import Variable
from symbayes.numerics.evaluate import evaluate
from symbayes.numerics.integrals import as_float
from symbayes.numerics.maximum import argmax
from symbayes.terms.building import substitute
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import Indicator, is_infinite, plain

_MOST_SWEEPS, _MOST_STARTS = 8, 4
_REACH = 1000  # how many times further out than a peak a higher one is looked for
Estimate = dict[sp.Basic, sp.Basic]


def estimates(model: Model, expr: sp.Expr, observed: Given) -> Derived[list[sp.Expr]]:
    """The value of an expression in the unknowns where the likelihood is highest in all; several if they tie."""
    above = [v for v in model.ancestors(observed.variables) if v not in observed.variables]
    unknowns = [v for v in above if not model.is_plate(v)]
    wanted = model.variables(expr)
    if not wanted:
        raise ModelError(f"{expr} is a constant, and only an unknown has a maximum likelihood estimate")
    if not any(wanted & model.parents(name) for name in observed.variables):  # what lies between is integrated out
        unknowns = [v for v in unknowns if v in wanted or not wanted.intersection(model.ancestors([v]))]
    if stray := wanted.difference(unknowns):
        raise ModelError(f"{min(stray, key=str)} is not a parameter of the likelihood")
    joint = model.likelihood(observed, unknowns)
    likelihood = plain(joint.value)
    linked = _linked(model, likelihood, wanted).intersection(unknowns)
    places: dict[sp.Basic, sp.Basic] = {}
    for vector in (v for v in linked if isinstance(v, sp.IndexedBase)):
        places |= _proportions(model, likelihood, vector, expr)
    scalars = [v for v in reversed(unknowns) if v in linked and v.is_Symbol and not isinstance(v, sp.IndexedBase)]
    ranges = {v: _narrowed(_range(model, v), v, likelihood, model) for v in scalars}
    known = model.known
    for variable, support in ranges.items():
        known = support.inside(variable, known)
    if len(ranges) == 1 and ranges[only := next(iter(ranges))].discrete:
        best = argmax(likelihood, only, ranges[only], known)
        return derive([substitute(expr, places | {only: place}) for place in best.value], Rule.MAXIMUM, joint, best)
    peak = _highest(likelihood, ranges, known, wanted)
    return derive([tidy(substitute(expr, places | peak.value))], Rule.MAXIMUM, joint, peak)


def _linked(model: Model, likelihood: sp.Expr, wanted: Collection[Variable]) -> set[Variable]:
    parts = (sp.Add.make_args(f.args[0]) if isinstance(f, sp.exp) else [f] for f in sp.Mul.make_args(likelihood))
    groups = [model.variables(term) for terms in parts for term in terms]
    return reachable(wanted, lambda v: (other for group in groups if v in group for other in group)).union(wanted)


def _proportions(model: Model, likelihood: sp.Expr, vector: Variable, expr: sp.Expr) -> dict[sp.Basic, sp.Basic]:
    own = model.laws[vector].distribution
    match = own.updated(likelihood, vector, model.known) if isinstance(own, Dirichlet) else None
    if match is None:
        raise UndecidedError(f"the maximum likelihood estimate of the vector {vector} has no closed form")
    counts = match[0]
    excess = counts.added(lambda k: counts.part(k) - 1)
    return {part: (counts.part(part.indices[0]) - 1) / excess for part in expr.atoms(sp.Indexed) if part.base == vector}


def _narrowed(support: Support, variable: Variable, likelihood: sp.Expr, model: Model) -> Support:
    """The part of a range that the data allow, whatever the other unknowns are."""
    bounds = [f for f in factors_of(likelihood) if isinstance(f, Indicator) and model.variables(f) <= {variable}]
    return Kernel(sp.Mul(*bounds), variable, support, model.known).support if bounds else support


def _range(model: Model, variable: Variable) -> Support:
    """The values that the likelihood allows. A table of values, or a bare likelihood, leaves it to the prior."""
    prior = model.support(variable) if model.law(variable) else Support()
    if prior.points or any(isinstance(law.distribution, Likelihood) for law in model.children(variable)):
        return prior
    known = model.known.within(variable, -sp.oo, sp.oo)
    pieces = allowed(model.requirements(variable), variable, known)
    pieces = [p for p in pieces if not p.above(prior.lo, known).below(prior.hi, known).is_empty(known)]
    if not pieces:
        return prior
    found = Support(pieces[0].lo, pieces[-1].hi)
    if prior.discrete and pieces[0].discrete:
        return Support(discrete=True).above(found.lo, known).below(found.hi, known)
    return prior if prior.discrete else found


def _highest(
    likelihood: sp.Expr, ranges: Mapping[Variable, Support], known: Assumptions, wanted: Collection[Variable]
) -> Derived[Estimate]:
    """Maximise in one unknown at a time where that has a closed form, and search otherwise."""
    failure: Exception | None = None
    for variable in ranges:
        try:
            best = argmax(likelihood, variable, ranges[variable], known)
        except UndecidedError as error:
            failure = error
            continue
        places = best.value
        if len(places) > 1 and not ranges[variable].discrete:
            raise ModelError(f"the likelihood is equally high at {variable} = {' and '.join(map(str, places))}")
        others = {other: support for other, support in ranges.items() if other != variable}
        if not others or (set(wanted) == {variable} and not places[0].has(*others)):
            return best.giving({variable: places[0]})
        if not is_infinite(places[0]) and places[0] != 0:  # else the likelihood has no value there to go on from
            rest = _highest(substitute(likelihood, {variable: places[0]}), others, known, others)
            return derive(rest.value | {variable: substitute(places[0], rest.value)}, Rule.MAXIMUM, best, rest)
    if len(ranges) > 1 and likelihood.free_symbols <= set(ranges) and not any(s.discrete for s in ranges.values()):
        return Derived(_global_peak(likelihood, ranges, known), Rule.MAXIMUM)
    if failure:
        raise failure
    return Derived({}, Rule.GIVEN)


def _global_peak(
    likelihood: sp.Expr, ranges: Mapping[Variable, Support], known: Assumptions
) -> dict[sp.Basic, sp.Basic]:
    """Climb to a peak, and start again wherever a search of the plane of two unknowns finds a higher point."""
    start = {variable: support.middle() for variable, support in ranges.items()}
    for _ in range(_MOST_STARTS):
        peak = _climbed(likelihood, start, ranges, known)
        planes = (_higher(likelihood, peak, pair, ranges) for pair in itertools.combinations(ranges, 2))
        if (higher := next(filter(None, planes), None)) is None:
            return peak
        start = higher
    raise UndecidedError("no single peak of the likelihood was found")


def _higher(
    likelihood: sp.Expr, peak: Estimate, pair: tuple[Variable, Variable], ranges: Mapping[Variable, Support]
) -> Estimate | None:
    """A point at which the likelihood is higher than at a peak, if moving two unknowns can reach one."""
    from symbayes.numerics import peaks

    held = substitute(likelihood, {v: value for v, value in peak.items() if v not in pair})
    reach = _REACH * (1 + max(abs(float(peak[v])) for v in pair))
    ends = [(max(float(ranges[v].lo), -reach), min(float(ranges[v].hi), reach)) for v in pair]
    point = peak | dict(zip(pair, map(sp.Rational, peaks.highest_sample(held, pair, ends)), strict=True))
    try:
        here, there = (evaluate(substitute(likelihood, place)) for place in (peak, point))
    except UndecidedError:
        return None
    return point if there > here * (1 + 1e-9) else None


def _climbed(likelihood: sp.Expr, start: Estimate, ranges: Mapping[Variable, Support], known: Assumptions) -> Estimate:
    """Climb one unknown at a time, then finish by Newton's method. The result is a strict peak, or is refused."""
    point = dict(start)
    for _ in range(_MOST_SWEEPS):
        for variable, support in ranges.items():
            held = substitute(likelihood, {other: value for other, value in point.items() if other != variable})
            place = argmax(held, variable, support, known).value[0]
            if place in support[:2]:
                raise UndecidedError("the likelihood has no peak inside the range of its unknowns")
            point[variable] = sp.Rational(MP.nstr(evaluate(place), 8))

    def height(*values: sp.Expr) -> sp.Expr:
        return MP.log(evaluate(likelihood, dict(zip(ranges, values, strict=True))))

    size, at = len(ranges), MP.matrix([evaluate(value) for value in point.values()])
    orders = [[int(j == k) for j in range(size)] for k in range(size)]
    for _ in range(30):
        slope = MP.matrix([MP.diff(height, tuple(at), order) for order in orders])
        bend = MP.matrix([[MP.diff(height, tuple(at), list(map(add, a, b))) for a in orders] for b in orders])
        is_defined = MP.isfinite(MP.mnorm(bend) + MP.norm(slope) + height(*at))
        if not is_defined or max(MP.eigsy(bend, eigvals_only=True)) >= 0:
            break
        try:
            at -= (step := MP.lu_solve(bend, slope))
        except ZeroDivisionError:  # it is flat in some direction
            break
        if MP.norm(step) < 1e-20 * MP.norm(at):
            return {variable: as_float(value) for variable, value in zip(ranges, at, strict=True)}
    raise UndecidedError("no single peak of the likelihood was found")
