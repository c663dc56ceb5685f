"""The conditions under which a step is judged."""

from collections.abc import Iterator

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.context.ranges import conditions_of, implied_conditions, value_conditions
from symbayes.kernel.substitution import Substitution
from symbayes.terms.notation import Indicator
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import unknowns


def premises(known: Substitution, sides: sp.Tuple) -> list[Boolean]:
    """The ranges of the symbols in the sides, which have had their definitions put in."""
    conditions = list(known.conditions)
    if sides.has(Indicator):
        tested = _tested(known, sides)
        conditions = [condition for condition in conditions if condition not in tested]
    return [*conditions, *map(known.observed, value_conditions(sides, known.model)), *implied_conditions(sides)]


def _tested(known: Substitution, sides: sp.Tuple) -> set[Boolean]:
    """The ranges that an indicator in the step is about. It has to be right on both sides of its edge."""
    model, edges = known.model, unknowns(sp.Tuple(*sides.atoms(Indicator)))
    implied = (c for c in known.conditions if c not in model.conditions and not c.has(sp.Contains))
    tested = {c for c in implied if len(unknowns(c)) > 1 and unknowns(c) - model.variables <= edges}
    if edges.intersection(known.over):
        tested |= _bounds_from_data(known)
    concluded = {c for conclusion in model.conclusions for c in conditions_of(conclusion.law)}
    concluded -= {c for law in model.laws for c in conditions_of(law)}
    return tested | {c for c in concluded if 0 not in c.args}


def _bounds_from_data(known: Substitution) -> set[Boolean]:
    """What the observations' ranges say of the variables of a ∝, which a claimed support has to get right."""
    facts, over = known.facts, known.over
    bounded = [law for law in facts.laws if any(end.has(*over) for end in law.distribution.support[:2])]
    others = Substitution(facts.without(*bounded), over).conditions if bounded else known.conditions
    return {c for c in known.conditions if c not in others and c.has(*over) and c.is_Relational and 0 not in c.args}


def ranges_of_statistics(known: Substitution) -> Iterator[Boolean]:
    """A name for the sum of some counts is a count too."""
    for law in known.model.laws:
        each = Assumptions(law.distribution.support.conditions(law.variable, closed=True))
        for statistic, value in known.model.values.items():
            if isinstance(statistic, SERIES) and statistic.has(law.name) and value.free_symbols:
                yield from each.limits(statistic, value)
