"""The independences that are stated, and whether others follow from them by the semi-graphoid axioms."""

import functools
import itertools
from collections.abc import Iterable, Iterator

import sympy as sp

from symbayes.terms.probability import Independent, MutuallyIndependent
from symbayes.terms.symbols import is_variable, name_of, unknowns

# The first two sets of variables are independent given the third.
Separation = tuple[frozenset[sp.Basic], frozenset[sp.Basic], frozenset[sp.Basic]]
_Elementary = tuple[sp.Basic, sp.Basic, frozenset[sp.Basic]]
Members = dict[sp.Basic, list[sp.Basic]]  # each name's variables: itself, or its components


@functools.lru_cache(maxsize=128)
def all_follow(claims: tuple[Separation, ...], stated: tuple[Separation, ...]) -> bool:
    """X ⊥ Y and X ⊥ Z do not give X ⊥ (Y, Z)."""
    known = {triple for separation in stated for triple in _elementary(separation)}
    wanted = {triple for separation in claims for triple in _elementary(separation)}
    while not wanted <= known:
        # By contraction, a ⊥ b | G and a ⊥ c | (G, b) are the same as a ⊥ c | G and a ⊥ b | (G, c).
        pairs = [(a, b, c, given - {b}) for a, c, given in known for b in given if (a, b, given - {b}) in known]
        found = [triple for a, b, c, given in pairs for triple in ((a, c, given), (a, b, given | {c}))]
        fresh = {*found, *((b, a, given) for a, b, given in found)} - known
        if not fresh:
            return False
        known |= fresh
    return True


def _elementary(separation: Separation) -> Iterator[_Elementary]:
    """The statements about single variables that together say the same."""
    left, right, given = separation
    for a, b in itertools.product(left - given, right - given):
        others = (left | right) - {a, b} - given
        for size in range(len(others) + 1):
            for more in itertools.combinations(others, size):
                yield a, b, given.union(more)
                yield b, a, given.union(more)


def stated_separations(independences: Iterable[Independent], members: Members) -> Iterator[Separation]:
    """Some independences as they bear on the variables of a finite space."""

    def group(parts: Iterable[sp.Basic]) -> frozenset[sp.Basic]:
        items = [item for part in parts for item in ([part] if is_variable(part) else unknowns(part))]
        return frozenset(v for v in itertools.chain(*members.values()) if v in items or name_of(v) in items)

    for stated in independences:
        left, right, given = stated.args
        family = members.get(name_of(left[0]), [])
        is_any_row = isinstance(left[0], sp.Indexed) and left[0].indices[0].is_Symbol
        if isinstance(stated, MutuallyIndependent):
            yield from ((group([v]), group(family[:k]), group(given)) for k, v in enumerate(family) if k)
        elif is_any_row and name_of(right[0]) == left[0].base:
            yield from ((group([a]), group([b]), group(given)) for a, b in itertools.combinations(family, 2))
        elif len(left) == len(right) == 1 and left[0].is_Indexed and left[0].args[1:] == right[0].args[1:]:
            rows = zip(family, members.get(right[0].base, []), strict=False)
            yield from ((group([a]), group([b]), group(given)) for a, b in rows if is_any_row or a == left[0])
        elif any(isinstance(part, sp.Indexed) and part.indices[0].is_Symbol for part in (*left, *right)):
            yield group(map(name_of, left)), group(map(name_of, right)), group(given)
        elif group(left) and group(right):
            yield group(left), group(right), group(given)
