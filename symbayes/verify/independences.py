"""Whether some independences follow from others, by the semi-graphoid axioms."""

import functools
import itertools
from collections.abc import Iterator

import sympy as sp

# The first two sets of variables are independent given the third.
Separation = tuple[frozenset[sp.Basic], frozenset[sp.Basic], frozenset[sp.Basic]]
_Elementary = tuple[sp.Basic, sp.Basic, frozenset[sp.Basic]]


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
