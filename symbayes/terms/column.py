"""A long vector of observations, held as plain numbers so that no SymPy object is made for each."""

import math
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial, reduce
from itertools import chain, repeat
from operator import eq, mul, truediv

import sympy as sp

from symbayes.terms.building import number, substitute

_SAMPLE = 100
_BITS = 148  # below the largest number, to which the others are kept


class Column(sp.Atom):
    """Whole numbers and floats, each float standing for the decimal that it prints as.

    Where floats have more than 15 digits, which nobody types, sums are those of their binary values.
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

    @cached_property
    def whole(self) -> bool:
        return self._sampled_scale == 1 and self._scaled[1] == 1

    @cached_property
    def total(self) -> sp.Rational:
        """Their sum, which is wanted most often and can be had without making an integer of each."""
        if self._integer_sum is not None:
            return sp.Integer(self._integer_sum)
        scale = self._sampled_scale
        if scale is None:  # a rough sum and its remainder hold twice the digits of a float
            rough = sum(self.numbers)
            return sp.Rational(Fraction(rough) + Fraction(math.fsum(chain(self.numbers, [-rough]))))
        rounded = Fraction(math.fsum(self.numbers))
        nearest = Fraction(round(rounded * scale), scale)
        rounding = len(self) * max(map(abs, self._sample)) * sys.float_info.epsilon
        if abs(nearest - rounded) <= rounding < 0.001 / scale:
            return sp.Rational(nearest)
        return sp.Rational(sum(self._scaled[0]), self._scaled[1])

    @cached_property
    def _sample(self) -> Sequence[float]:
        return self.numbers[:: len(self) // _SAMPLE + 1]

    @cached_property
    def _integer_sum(self) -> int | None:
        total = sum(self.numbers) if all(isinstance(x, int) for x in self._sample) else None
        return total if isinstance(total, int) else None

    @cached_property
    def _sampled_scale(self) -> int | None:
        """The power of ten that makes a sample of them whole, unless they have too many digits to be decimals."""
        places = max(-Decimal(repr(+x)).normalize().as_tuple().exponent for x in self._sample)  # type: ignore[operator]
        return 10 ** max(places, 0) if places <= _most_places(max(map(abs, self._sample))) or places <= 0 else None

    @cached_property
    def _scaled(self) -> tuple[Sequence[int], int]:
        """Integers, and what to divide them by."""
        if self._integer_sum is not None:
            return self.numbers, 1  # type: ignore[return-value]
        size = float(max(-self.smallest, self.largest))
        if self._sampled_scale:
            for scale in (self._sampled_scale, 10 ** max(_most_places(size), 0)):
                integers = list(map(round, map(mul, self.numbers, repeat(scale))))
                if all(map(eq, map(truediv, integers, repeat(scale)), self.numbers)):
                    return integers, scale
                del integers
        shift = max(_BITS - math.frexp(size)[1], 0)
        return list(map(int, map(math.ldexp, self.numbers, repeat(shift)))), 2**shift


def _most_places(size: float) -> int:
    """With no more decimal places than this, a number of this size is the only one that rounds to its float."""
    return min(sys.float_info.dig - Decimal(size).adjusted() - 1, 22)


def polynomial_sum(term: sp.Expr, columns: Mapping[sp.Basic, Column]) -> sp.Expr | None:
    """The sum of `term` over the rows, or None if it is not a polynomial in the keys, such as `y[i]`."""
    polynomial = term.as_poly(*columns)
    if polynomial is None or any(coefficient.has(*columns) for coefficient in polynomial.coeffs()):
        return None
    total = sp.S.Zero
    for powers, coefficient in polynomial.terms():
        factors = [column for column, power in zip(columns.values(), powers, strict=True) for _ in range(power)]
        if len(factors) > 1:
            vectors, scales = zip(*(column._scaled for column in factors), strict=True)
            total += coefficient * sp.Rational(sum(reduce(partial(map, mul), vectors)), math.prod(scales))
        else:
            total += coefficient * (factors[0].total if factors else len(next(iter(columns.values()))))
    return total


def tallied(term: sp.Basic, columns: Mapping[sp.Basic, Column], at_most: int) -> list[tuple[sp.Basic, int]] | None:
    """`term` at each distinct row with how often that row occurs, or None if there are more rows than `at_most`."""
    counts = Counter(zip(*(column.numbers for column in columns.values()), strict=True))
    if len(counts) > at_most:
        return None
    return [(substitute(term, dict(zip(columns, map(_rational, row), strict=True))), k) for row, k in counts.items()]


def _rational(value: float) -> sp.Rational:
    return sp.Integer(+value) if isinstance(value, int) else number(repr(value))
