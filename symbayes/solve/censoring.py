"""Observations of which only a range is known."""

from dataclasses import replace

import sympy as sp

from symbayes.algebra.notation import Indicator
from symbayes.probability.expectation import mean
from symbayes.probability.model import Model, observing
from symbayes.read.problem import Problem


def uncensored(problem: Problem) -> Problem:
    """The problem with each unobserved `y` in a bare `Indicator(y > 100)` averaged out, which leaves its chance."""
    gated = sp.Tuple(*(gate for factor in problem.factors for gate in factor.atoms(Indicator)))
    valued = sp.Tuple(*problem.facts.values)
    hidden = [name for name in problem.observed if gated.has(name) and not valued.has(name)]
    if not hidden:
        return problem
    model, observed = Model(problem.facts), tuple(name for name in problem.observed if name not in hidden)
    chance = mean(model, sp.Mul(*problem.factors), observing(observed).also(problem.unknowns))
    facts = replace(problem.facts, laws=tuple(law for law in problem.facts.laws if law.name not in hidden))
    note = f"Only a range is known for {' and '.join(map(str, hidden))}, so the likelihood is the probability of that."
    factors = (model.known.refined(chance),)
    return replace(problem, facts=facts, observed=observed, factors=factors, notes=(*problem.notes, note))
