"""Observations of which only a range is known."""

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symbayes.errors import ModelError, UndecidedError
from symbayes.infer.expectation import mean
from symbayes.infer.model import Model, observing
from symbayes.read.problem import Problem
from symbayes.terms.notation import Indicator


def uncensored(problem: Problem) -> Problem:
    """The problem with each unobserved `y` in a bare `Indicator(y > 100)` averaged out, which leaves its chance."""
    ranges = sp.Tuple(*(indicator for factor in problem.factors for indicator in factor.atoms(Indicator)))
    valued = sp.Tuple(*problem.facts.values)
    hidden = [name for name in problem.observed if ranges.has(name) and not valued.has(name)]
    if not hidden:
        return problem
    model = Model(problem.facts)
    for name in hidden:
        if any(test.has(name) for test in ranges.atoms(sp.Eq)) and not model.laws[name].distribution.discrete:
            raise ModelError(f"{name} is continuous, so a single value of it has no probability; give it in the data")
    observed = tuple(name for name in problem.observed if name not in hidden)
    given, chances = observing(observed).also(problem.unknowns), []
    for limits, body in _by_plate(problem.factors).items():
        chance = model.known.refined(mean(model, body, given).value)
        chances.append(sp.Product(chance, limits) if limits else chance)
    facts = problem.facts.without(*(law for law in problem.facts.laws if law.name in hidden))
    note = f"Only a range is known for {' and '.join(map(str, hidden))}, so the likelihood is the probability of that."
    notes = (*problem.notes, note)
    return replace(problem, facts=facts, observed=observed, factors=tuple(chances), censored=tuple(hidden), notes=notes)


def _by_plate(factors: tuple[sp.Expr, ...]) -> dict[tuple, sp.Expr]:
    """The factors about each observation of a plate, under its limits, since the observations are independent."""
    bodies: dict[tuple, sp.Expr] = {}
    for factor in factors:
        is_of_plate = isinstance(factor, sp.Product) and len(factor.limits) == 1
        limits, body = (tuple(factor.limits[0]), factor.function) if is_of_plate else ((), factor)
        bodies[limits] = bodies.get(limits, sp.S.One) * body
    plates = {vector for limits, body in bodies.items() if limits for vector in body.atoms(sp.IndexedBase)}
    return {(): sp.Mul(*factors)} if bodies.get((), sp.S.One).has(*plates) else bodies


def require_kept(before: Problem, after: Problem) -> None:
    """More data must come after the censored observations, and not take their place."""
    if not before.censored:
        return
    if after.censored != before.censored or (after.facts, after.factors) == (before.facts, before.factors):
        name = before.censored[0]
        raise ModelError(
            f"more data would replace the censored {name}; give it a statement of its own, "
            f"or write Indicator({name}[i] > c[i]) and update the list c"
        )


def require_uncensored(problem: Problem, quantities: Iterable[sp.Basic]) -> None:
    names = {str(symbol) for quantity in quantities for symbol in quantity.atoms(sp.Symbol)}
    if asked := [name for name in problem.censored if str(name) in names]:
        raise UndecidedError(f"{asked[0]} is censored and has been averaged out; ask about {asked[0]}_new")
