"""A long vector of observations, held as plain numbers so that no SymPy object is made for each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import MAX_PREC, Context, Decimal, localcontext
from functools import cached_property, reduce
from itertools import repeat
from math import prod
from operator import mul, truediv

import sympy as sp

from symbayes.algebra.bounded import number, substitute

_SAMPLE = 100
_SURE_DIGITS = 15  # a decimal this short is the only one that rounds to its float


class Column(sp.Atom):
    """Whole numbers and floats, each float standing for the decimal that it prints as.

    It has a Tuple's length, items and iteration, which make a Rational at a time. Its other members are quick.
    """

    numbers: Sequence[float]

    def __new__(cls, numbers: Sequence[float]) -> "Column":
        column = super().__new__(cls)
        column.numbers = numbers
        return column

    def __getnewargs__(self) -> tuple[Sequence[float]]:
        return (self.numbers,)

    def _hashable_content(self) -> tuple[Sequence[float]]:
        return (self.numbers,)

    def __hash__(self) -> int:
        return len(self)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, position: int) -> sp.Rational:
        return _rational(self.numbers[position])

    def __iter__(self) -> Iterator[sp.Rational]:
        return map(_rational, self.numbers)

    def _sympystr(self, printer: object) -> str:
        return f"({self[0]}, {self[1]}, ..., {self[-1]})"

    @cached_property
    def smallest(self) -> sp.Rational:
        return _rational(min(self.numbers))

    @cached_property
    def largest(self) -> sp.Rational:
        return _rational(max(self.numbers))

    @property
    def whole(self) -> bool:
        return self._scaled[1] == 1 and isinstance(self._scaled[0][0], int)

    @cached_property
    def _scaled(self) -> tuple[Sequence[int] | Sequence[Decimal], int]:
        """Numbers whose arithmetic is exact, and what to divide them by."""
        if isinstance(sum(self.numbers), int):
            return self.numbers, 1  # type: ignore[return-value]
        sample = self.numbers[:: len(self) // _SAMPLE + 1]
        scale = int(sp.ilcm(1, *(_rational(x).q for x in sample)))
        for guess in (scale, scale * 1000):
            if guess * max(-self.smallest, self.largest, 1) < 10**_SURE_DIGITS:
                integers = list(map(round, map(mul, self.numbers, repeat(float(guess)))))
                if list(map(truediv, integers, repeat(guess))) == self.numbers:
                    return integers, guess
        return list(map(Decimal, map(repr, self.numbers))), 1


def polynomial_sum(term: sp.Expr, columns: Mapping[sp.Basic, Column]) -> sp.Expr | None:
    """The exact sum of `term` over the rows, or None if it is not a polynomial in the keys, such as `y[i]`."""
    polynomial = term.as_poly(*columns)
    if polynomial is None or any(coefficient.has(*columns) for coefficient in polynomial.coeffs()):
        return None
    rows = len(next(iter(columns.values())))
    total = sp.S.Zero
    for powers, coefficient in polynomial.terms():
        factors = [c._scaled for c, power in zip(columns.values(), powers, strict=True) for _ in range(power)]
        with localcontext(Context(prec=MAX_PREC)):
            vectors = [vector for vector, _ in factors]
            exact = sum(reduce(lambda a, b: map(mul, a, b), vectors)) if factors else rows  # type: ignore
        total += coefficient * sp.Rational(*exact.as_integer_ratio()) / prod(scale for _, scale in factors)
    return total


def tallied(term: sp.Basic, columns: Mapping[sp.Basic, Column], at_most: int) -> list[tuple[sp.Basic, int]] | None:
    """`term` at each distinct row with how often that row occurs, or None if there are more rows than `at_most`."""
    counts = Counter(zip(*(column.numbers for column in columns.values()), strict=True))
    if len(counts) > at_most:
        return None
    return [(substitute(term, dict(zip(columns, map(_rational, row), strict=True))), k) for row, k in counts.items()]


def _rational(value: float) -> sp.Rational:
    return sp.Integer(value) if isinstance(value, int) else number(repr(value))
