"""The conditions under which a step is judged."""

from collections.abc import Iterator

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.context.graph import ancestors
from symbayes.context.ranges import conditions_of, implied_conditions, value_conditions
from symbayes.errors import UndecidedError
from symbayes.kernel.rules.independence import Dependence
from symbayes.kernel.substitution import Substitution
from symbayes.terms.building import renamed_apart
from symbayes.terms.notation import Indicator
from symbayes.terms.probability import Probability, Term, parts_of, without_terms
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import name_of, unknowns


def premises(known: Substitution, sides: sp.Tuple) -> list[Boolean]:
    """The ranges of the symbols in the sides, which have had their definitions put in."""
    conditions = list(known.conditions)
    if sides.has(Indicator):
        tested = _tested(known, sides)
        conditions = [condition for condition in conditions if condition not in tested]
    # What a bound variable or one case needs says nothing of a namesake outside it.
    sides = renamed_apart(sides, sides.free_symbols)
    unguarded = set(implied_conditions(sides.xreplace(dict.fromkeys(sides.atoms(sp.Piecewise), sp.Dummy()))))
    implied = (c for c in implied_conditions(sides) if c in unguarded or isinstance(c, sp.Contains))
    return [*conditions, *map(known.observed, value_conditions(sides, known.model)), *implied]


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


def variables_of_proportion(left: sp.Basic, over: tuple[sp.Basic, ...]) -> tuple[sp.Basic, ...]:
    """What a ∝ is about: by default the variables of the density on its left. Of P(X = k), that is k."""
    parts = over or (left.parts if isinstance(left, Probability) else ())
    moving = tuple(part.rhs if isinstance(part, sp.Eq) else part for part in parts)
    return () if any(part.is_number or not isinstance(part, sp.Expr) for part in moving) else moving


def hides_a_parameter(sides: sp.Tuple, known: Substitution) -> bool:
    """Whether a term depends, through a law, on a constant that the step moves."""
    operators = sides.atoms(sp.Derivative, sp.Subs, ExprWithLimits)
    moving = {*known.over, *(variable for node in operators for variable in node.variables)} & known.parameters
    terms = sides.atoms(Term)
    moving -= known.facts.variables.union(*(set(parts_of(term)) - set(term.given) for term in terms))
    return bool(moving) and any(ancestors(unknowns(term), known.model) & moving - set(term.given) for term in terms)


def require_well_posed(sides: sp.Tuple, known: Substitution) -> None:
    """Refuse a step that would be judged with something held fixed that is not. The solver is held to this too."""
    for name in known.facts.values.keys() & set(known.over):
        behind = unknowns(known.facts.values[name])
        behind = behind & known.facts.variables if len(behind) > 1 else behind
        if behind and behind <= unknowns(without_terms(sides)):
            raise UndecidedError(f"{name} is defined by the other symbols, which cannot stay fixed as it moves")
    improper = {law.name for law in known.model.laws if not law.distribution.proper}
    for density in (total.function for total in sides.atoms(sp.Integral, sp.Sum)):
        behind = unknowns(density) | ancestors(unknowns(density), known.model)
        if isinstance(density, Probability) and not density.given and behind & improper:
            raise UndecidedError("under an improper prior, a density need not have a finite total")
    last = {limit[0]: limit[-1] for series in sides.atoms(*SERIES) for limit in series.limits}
    for term in sides.atoms(Term):
        model = Dependence(known.model, term)
        for variable in model.variables(*term.args[:-1]) | {part for part in parts_of(term) if part.is_Indexed}:
            runs_past = model.is_beyond(
                final := variable.xreplace(last) if variable.is_Indexed else variable
            ) and not model.is_beyond(variable)
            if name_of(variable) in term.given and (runs_past or model.may_be_beyond(final)):
                raise UndecidedError(f"it is not clear which components of {name_of(variable)} are given")
        for law in (model.laws[part] for part in parts_of(term) if part in model.laws):
            size = sp.Tuple(law.count or 1, law.distribution.total if law.distribution.is_vector else 1)
            if not model.covers(term.given, model.variables(size) & model.laws.keys()):
                raise UndecidedError(f"the length or the total of {law.name} is random")
        for item in term.atoms(sp.Indexed):
            if item.base not in model.random and model.variables(item) - model.variables(*item.indices):
                raise UndecidedError(f"{item} may be any of several random variables")
