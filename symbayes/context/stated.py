"""The value that the facts state for a term."""

from collections.abc import Callable

import sympy as sp

from symbayes.context.context import Context
from symbayes.context.facts import Value
from symbayes.terms.building import substitute
from symbayes.terms.probability import Probability, Term
from symbayes.terms.symbols import is_variable


def unpinned(term: Term, chosen: Callable[[sp.Basic, sp.Basic], bool]) -> tuple[Term, dict[sp.Basic, sp.Basic]]:
    """The term with events such as X = 2 as plain variables, and the values to put in afterwards."""
    moves: dict[sp.Basic, sp.Basic] = {}

    def loosened(part: sp.Basic) -> sp.Basic:
        if isinstance(part, sp.Eq) and is_variable(part.lhs) and part.lhs not in moves and chosen(*part.args):
            moves[part.lhs] = part.rhs
            return part.lhs
        return part

    args = [sp.Tuple(*map(loosened, arg)) if isinstance(arg, sp.Tuple) else arg for arg in term.args]
    return term.func(*args), moves


def stated_value(term: Term, facts: Context) -> tuple[Value, sp.Basic] | None:
    """The fact about this term or about its general form, and the value that it gives this one."""
    forms: list[tuple[Term, dict[sp.Basic, sp.Basic]]] = [(term, {})]
    if isinstance(term, Probability):
        forms.append(unpinned(term, lambda variable, value: True))
    for form, moves in forms:
        for key, value in facts.values.items():
            is_about_it = type(key) is type(form) and _arrangement(key) == _arrangement(form)
            if is_about_it and not any(inner.has(*moves) for inner in value.atoms(Term)):
                return Value(key, value), substitute(value, moves)
    return None


def _arrangement(term: Term) -> tuple[object, ...]:
    return tuple(frozenset(arg) if isinstance(arg, sp.Tuple) else arg for arg in term.args)
