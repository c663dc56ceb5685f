"""Paths in the directed graph that the laws form."""

from collections.abc import Callable, Iterable

import sympy as sp

from symbayes.context.context import Context
from symbayes.terms.symbols import unknowns


def reachable(starts: Iterable[sp.Basic], parents: Callable[[sp.Basic], Iterable[sp.Basic]]) -> set[sp.Basic]:
    """All that is one or more steps up from these variables."""
    found: set[sp.Basic] = set()
    pending = list(starts)
    while pending:
        fresh = set(parents(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found


def ancestors(names: Iterable[sp.Basic], model: Context) -> set[sp.Basic]:
    parents = {law.name: unknowns(law.distribution) | unknowns(law.count or sp.S.One) for law in model.laws}
    return reachable(names, lambda name: parents.get(name, frozenset()))
