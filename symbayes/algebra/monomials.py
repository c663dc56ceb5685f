"""Exact arithmetic on products of powers, in which a sum is multiplied out only as far as an addition needs.

Every operation is an identity wherever its operands are defined, so a difference that comes out as `ZERO` is zero.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from symbayes.budget import spend
from symbayes.limits import DIGITS

_WORK = 60_000  # multiplications of monomials: about half a second
_LONGEST_EXPANSION = 1500


class GiveUp(Exception):
    """The expression is too large, or is undefined, so nothing is claimed about it."""


class Form(NamedTuple):
    """A rational number, times whole powers, times radicals.

    A factor is (number of an atom or a sum, exponent). A radical is (number of a base, number of a symbolic exponent,
    fraction in [0, 1)): the whole part of its exponent has gone to the factors, which makes equal powers meet.
    """

    coefficient: Fraction
    factors: tuple[tuple[int, int], ...] = ()
    radicals: tuple[tuple[int, int, Fraction], ...] = ()

    def times(self, number: Fraction | int) -> "Form":
        return Form(self.coefficient * number, self.factors, self.radicals) if number else ZERO


ZERO, ONE = Form(Fraction(0)), Form(Fraction(1))


def merged(forms: Iterable[Form]) -> list[Form]:
    """The terms of a sum with like terms collected, in a fixed order."""
    totals: dict[tuple, Fraction] = {}
    for coefficient, factors, radicals in forms:
        key = factors, radicals
        totals[key] = totals[key] + coefficient if key in totals else coefficient
    return [Form(totals[key], *key) for key in sorted(totals) if totals[key]]


class Arithmetic:
    """The tables that give the numbers in a Form their meaning, for one question."""

    def __init__(self) -> None:
        self.sums: dict[int, tuple[Form, ...]] = {}
        self.bases: list[Form] = []
        self.exponents: list[Form] = [ZERO]
        self._symbols: list[frozenset] = []
        self._numbers: dict[Hashable, int] = {}
        self._splits: dict[Form, tuple[int, Fraction]] = {}
        self._work = 0

    def atom(self, key: Hashable, symbols: Iterable = ()) -> Form:
        """The quantity called `key`, which depends on `symbols` and of which nothing else is known."""
        if key not in self._numbers:
            self._numbers[key] = len(self._symbols)
            self._symbols.append(frozenset(symbols))
        return Form(Fraction(1), ((self._numbers[key], 1),))

    def symbols(self, *forms: Form) -> frozenset:
        found: frozenset = frozenset()
        for form in forms:
            found = found.union(*(self._symbols[number] for number, _ in form.factors))
            for base, exponent, _ in form.radicals:
                found |= self.symbols(self.bases[base], self.exponents[exponent])
        return found

    def pieces(self, form: Form) -> list[Form]:
        """Each factor and each radical by itself, without the coefficient."""
        one = Fraction(1)
        return [Form(one, (f,)) for f in form.factors] + [Form(one, (), (r,)) for r in form.radicals]

    def multiply(self, *forms: Form) -> Form:
        return self.product([(form, 1) for form in forms])

    def divide(self, top: Form, bottom: Form) -> Form:
        return self.product([(top, 1), (bottom, -1)])

    def product(self, powers: Iterable[tuple[Form, int]]) -> Form:
        """The product of whole powers."""
        spend(2)
        self._work += 1
        if self._work > _WORK:
            raise GiveUp
        coefficient = Fraction(1)
        factors: dict[int, int] = defaultdict(int)
        radicals: dict[int, list[tuple[int, Fraction, int]]] = defaultdict(list)
        for form, power in powers:
            if form.coefficient != 1:
                coefficient *= form.coefficient if power == 1 else _raised(form.coefficient, power)
            for number, exponent in form.factors:
                factors[number] += exponent * power
            for base, exponent, fraction in form.radicals:
                radicals[base].append((exponent, fraction, power))
        if not coefficient:
            return ZERO
        kept, spilled = [], []
        for base, parts in sorted(radicals.items()):
            exponent, offset = parts[0][:2]
            if len(parts) > 1 or parts[0][2] != 1:
                exponent, offset = self.split(self.add(self.exponents[e].times(k) for e, _, k in parts))
                offset += sum(fraction * k for _, fraction, k in parts)
            if exponent or offset % 1:
                kept.append((base, exponent, offset % 1))
            if offset // 1:
                spilled.append((self.bases[base], offset // 1))
        result = Form(coefficient, tuple(sorted(item for item in factors.items() if item[1])), tuple(kept))
        return self.product([(result, 1), *spilled]) if spilled else result

    def radical(self, base: Form, exponent: Form) -> Form:
        """`base ** exponent` with the base kept whole, which is right whatever its sign."""
        if base == ONE:
            return ONE
        return self.product([(Form(Fraction(1), (), ((self.index(self.bases, base), *self.split(exponent)),)), 1)])

    def exponent(self, radical: tuple[int, int, Fraction]) -> Form:
        return self.add([self.exponents[radical[1]], Form(radical[2])])

    def add(self, forms: Iterable[Form]) -> Form:
        terms = merged(forms)
        if len(terms) < 2:
            return terms[0] if terms else ZERO
        common, terms = _common_factor(terms)
        if any(self._opens(*factor) for term in terms for factor in term.factors):
            return self.multiply(common, self.add([part for term in terms for part in self.expand(term)]))
        whole = self.atom(tuple(terms), self.symbols(*terms))
        self.sums[whole.factors[0][0]] = tuple(terms)
        return self.multiply(common, whole)

    def subtract(self, left: Form, right: Form) -> Form:
        return self.add([left, right.times(-1)])

    def expand(self, form: Form) -> list[Form]:
        """The terms of `form` multiplied out. Denominators and long powers stay as they are."""
        opened = [factor for factor in form.factors if self._opens(*factor)]
        terms = [form._replace(factors=tuple(factor for factor in form.factors if factor not in opened))]
        for number, power in opened:
            for _ in range(power):
                terms = merged(self.multiply(term, other) for term in terms for other in self.sums[number])
        return terms

    def constant(self, form: Form) -> Fraction | None:
        """The rational number that `form` is, if it is one. Fractions are not kept in lowest terms."""
        if not (form.factors or form.radicals):
            return form.coefficient
        below = Form(Fraction(1), tuple((number, -power) for number, power in form.factors if power < 0))
        if not any(number in self.sums for number, _ in below.factors):
            return None
        top, bottom = self.expand(self.multiply(form, below)), self.expand(below)
        ratio = top[0].coefficient / bottom[0].coefficient if top and bottom else None
        return ratio if ratio and top == [term.times(ratio) for term in bottom] else None

    def split(self, form: Form) -> tuple[int, Fraction]:
        """`form` as one of the known exponents plus a rational number."""
        if form not in self._splits:
            for number, known in enumerate(self.exponents):
                if (offset := self.constant(self.subtract(form, known))) is not None:
                    self._splits[form] = number, offset
                    break
            else:
                self._splits[form] = len(self.exponents), Fraction(0)
                self.exponents.append(form)
        return self._splits[form]

    def index(self, table: list[Form], form: Form) -> int:
        """The place in `table` of something equal to `form`, which is added if there is none."""
        if form in table:
            return table.index(form)
        symbols = self.symbols(form)
        for number, known in enumerate(table):
            if symbols & self.symbols(known) and self.subtract(form, known) == ZERO:
                return number
        table.append(form)
        return len(table) - 1

    def _opens(self, number: int, power: int) -> bool:
        if number not in self.sums or not 0 < power < 150:
            return False
        return power == 1 or math.comb(power + len(self.sums[number]) - 1, power) < _LONGEST_EXPANSION


def _raised(number: Fraction, power: int) -> Fraction:
    size = max(abs(number.numerator), number.denominator).bit_length() - 1
    if size * abs(power) > 4 * DIGITS or (not number and power <= 0):
        raise GiveUp
    return number**power


def _common_factor(terms: Sequence[Form]) -> tuple[Form, list[Form]]:
    """A factor, and the terms without it: whole coefficients, the first positive, and no denominators."""
    powers = [dict(term.factors) for term in terms]
    least = {number: min(own.get(number, 0) for own in powers) for number in sorted(set().union(*powers))}
    shared = set(terms[0].radicals).intersection(*(term.radicals for term in terms))
    rest = merged(
        Form(
            term.coefficient,
            tuple((number, own.get(number, 0) - low) for number, low in least.items() if own.get(number, 0) != low),
            tuple(radical for radical in term.radicals if radical not in shared),
        )
        for term, own in zip(terms, powers, strict=True)
    )
    content = Fraction(
        math.gcd(*(term.coefficient.numerator for term in rest)) * (1 if rest[0].coefficient > 0 else -1),
        math.lcm(*(term.coefficient.denominator for term in rest)),
    )
    common = Form(content, tuple(item for item in least.items() if item[1]), tuple(sorted(shared)))
    return common, rest if content == 1 else [term.times(1 / content) for term in rest]
