"""Random points that meet what is known. Small, plain numbers come first, so that a person can redo the sums."""

import functools
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.floats import MP, Bound, UndefinedError, to_number, whole
from symbayes.budget import spend
from symbayes.errors import LimitError, UndecidedError
from symbayes.numerics.evaluate import compiled
from symbayes.terms.names import is_count, is_generic, is_often_a_probability, is_positive_by_custom
from symbayes.terms.symbols import free_indices, name_of, unknowns

PLAIN_TRIALS = 4
_SHARES = [Fraction(*pair) for pair in ((1, 3), (1, 4), (2, 3), (1, 5), (3, 4), (2, 5), (1, 2))]
# The powers of ten that a wide point reaches, where its value can be computed exactly and where it cannot.
_SCALES, _MODEST_SCALES = (-30, -6, -3, -2, -1, -1, 0, 0, 0, 1, 1, 2, 2, 3, 4, 6, 9, 30), (-1, 0, 0, 1)
_LONGEST_WIDE_SUM = 40
_LONGEST_VECTOR = 200
_MOST_VALUES = 1000

Key: TypeAlias = sp.Basic | tuple[sp.Basic, tuple[int, ...]]
End: TypeAlias = Fraction | float  # a float if it is infinite


class RangeEnd(NamedTuple):
    """A bound on a symbol or on the components of a vector. `indices` are the components', as written."""

    is_lower: bool
    strict: bool
    value: sp.Expr
    indices: tuple[sp.Expr, ...]


@dataclass
class Ranges:
    """The conditions of a step, arranged for drawing one value at a time.

    `totals` gives the length and the sum of each vector whose sum is fixed, and `fixed` the values already known.
    `landmarks` are numbers near which the step may change its behaviour, and `lengths` the symbols that sums run to.
    """

    conditions: list[Boolean]
    totals: Mapping[sp.Basic, tuple[sp.Expr, sp.Expr]]
    fixed: Mapping[sp.Basic, Any]
    landmarks: list[Fraction]
    lengths: frozenset[sp.Basic]
    customary: bool
    scales: tuple[int, ...] = _SCALES

    def __post_init__(self) -> None:
        self.conditions = list(dict.fromkeys(part for c in self.conditions for part in sp.And.make_args(c)))
        self.integers: set[sp.Basic] = set()
        self.limits: dict[sp.Basic, list[RangeEnd]] = defaultdict(list)
        self.options: dict[sp.Basic, list[sp.Expr]] = {}
        self.stated: set[sp.Basic] = set()
        for condition in self.conditions:
            self._arrange(condition)
        for limits in list(self.limits.values()) * 2:  # from x > a and a > 10, x > 10: whichever is drawn first
            for limit in [limit for limit in limits if limit.value.is_Symbol]:
                beyond = (far for far in self.limits.get(limit.value, ()) if far.is_lower == limit.is_lower)
                limits += [far for far in beyond if far.value.is_number and far not in limits]

    def keep_modest(self) -> None:
        """For a step with an integral, a derivative or a limit, which are slow or inexact at extreme values."""
        self.scales = _MODEST_SCALES
        self.landmarks = [mark for mark in self.landmarks if mark < 1000]

    def _arrange(self, condition: Boolean) -> None:
        if isinstance(condition, sp.Contains):
            self.integers.add(name_of(condition.args[0]))
        if isinstance(condition, sp.Contains) or -sp.oo in condition.args:
            self.stated.add(name_of(condition.args[0]))
        elif isinstance(condition, sp.Or) and all(isinstance(part, sp.Eq) for part in condition.args):
            self.options[name_of(condition.args[0].lhs)] = [part.rhs for part in condition.args]
        for owner, limit in _limits(condition):
            self.limits[owner].append(limit)
            self.stated.add(owner)


@functools.lru_cache(maxsize=4096)
def _limits(condition: Boolean) -> list[tuple[sp.Basic, RangeEnd]]:
    """The bound that an inequality puts on each thing in which it is linear."""
    if not isinstance(condition, sp.Le | sp.Lt | sp.Ge | sp.Gt) or condition.has(sp.oo, -sp.oo):
        return []
    excess, found = condition.gts - condition.lts, []
    for term in sp.Add.make_args(excess):
        slope, item = term.as_coeff_Mul()
        rest = excess - term
        if isinstance(item, sp.Symbol | sp.Indexed) and not rest.has(item):
            strict = isinstance(condition, sp.Lt | sp.Gt)
            indices = item.indices if isinstance(item, sp.Indexed) else ()
            found.append((name_of(item), RangeEnd(bool(slope > 0), strict, -rest / slope, indices)))
    return found


class _Busy(Exception):
    """A bound depends on the very value that is being drawn."""


class Point(dict[Any, Any]):
    """Values drawn only when they are asked for, and the same on every run.

    A `wide` point leaves small numbers and the ranges that are usual for a name, and keeps only to those stated.
    A `small` one has the short vectors and fine scales that suit a finite space.
    """

    def __init__(self, ranges: Ranges, trial: int, wide: bool = False, plain: bool = True, small: bool = False) -> None:
        super().__init__(ranges.fixed)
        self.ranges, self.trial, self.wide, self.small = ranges, trial, wide, small
        self.plain = plain and trial < PLAIN_TRIALS
        self.salt = 0
        self.drawn: dict[Key, Fraction] = {}
        self._busy: set[Key] = set()
        self._admitted = -1  # how many values had been drawn when the conditions were last found to hold

    def __missing__(self, key: Any) -> Any:
        if isinstance(key, sp.IndexedBase):
            return Vector(self, key, ())
        if not isinstance(key, sp.Symbol):
            raise KeyError(key)
        return self.value(key, key, ())

    def moved(self, moving: Iterable[sp.Basic], salt: int) -> "Point":
        """The same point, with some values to be drawn afresh."""
        other, owners = Point(self.ranges, self.trial, self.wide, self.plain, self.small), set(map(name_of, moving))
        other.salt = salt
        other.drawn = {k: v for k, v in self.drawn.items() if (k[0] if isinstance(k, tuple) else k) not in owners}
        return other

    def seeded(self, *key: object) -> random.Random:
        return random.Random(f"{self.trial} {self.wide} {self.salt} {key}")

    def value(self, key: Key, owner: sp.Basic, index: tuple[int, ...]) -> Fraction:
        if key not in self.drawn:
            if key in self._busy:
                raise _Busy
            if len(self.drawn) > _MOST_VALUES:
                raise LimitError(f"{owner} is too long to try out")
            spend(10)
            self._busy.add(key)
            try:
                if owner in self.ranges.totals and len(index) == 1:
                    self._share_out(owner)
                self.drawn[key] = self.drawn[key] if key in self.drawn else self._draw(owner, index)
            finally:
                self._busy.discard(key)
        return self.drawn[key]

    def _share_out(self, vector: sp.Basic) -> None:
        length, total = (compiled(expr)(self) for expr in self.ranges.totals[vector])
        if length > _LONGEST_VECTOR:
            raise LimitError(f"{vector} is too long to try out")
        rng, positions = self.seeded(vector.name), range(1, whole(length) + 1)
        if vector in self.ranges.integers and total < 10_000:
            lo, hi = self.interval(vector, (1,))
            shares = dict.fromkeys(positions, Fraction(max(lo, 0)))
            for _ in range(whole(total - sum(shares.values()))):
                shares[rng.choice([k for k in positions if shares[k] < hi] or [1])] += 1
        else:
            weights = {k: rng.randint(1, 4 if self.plain else 40) for k in positions}
            shares = {k: _fraction(total) * weight / sum(weights.values()) for k, weight in weights.items()}
        self.drawn |= {(vector, (k,)): share for k, share in shares.items()}

    def interval(self, owner: sp.Basic, index: tuple[int, ...]) -> tuple[End, End]:
        lo: End = -math.inf
        hi: End = math.inf
        is_whole = owner in self.ranges.integers or owner.is_integer
        for limit in self.ranges.limits.get(owner, ()):
            pairs = list(zip(limit.indices, index, strict=False))
            try:
                if any(not is_generic(written) and whole(compiled(written)(self)) != at for written, at in pairs):
                    continue
                bound = compiled(limit.value)(Bound(self, dict(pairs)))
            except (_Busy, UndecidedError):
                continue
            if not MP.isfinite(bound):
                continue
            end, step = _fraction(bound), int(bool(limit.strict and is_whole))
            lo, hi = (max(lo, end + step), hi) if limit.is_lower else (lo, min(hi, end - step))
        if owner.is_nonnegative:
            lo = max(lo, Fraction(int(bool(is_whole and owner.is_positive))))
        return lo, min(hi, Fraction(0)) if owner.is_nonpositive else hi

    def _draw(self, owner: sp.Basic, index: tuple[int, ...]) -> Fraction:
        rng = self.seeded(owner.name, index)
        if owner in self.ranges.options:
            return _fraction(compiled(rng.choice(self.ranges.options[owner]))(self))
        lo, hi = self.interval(owner, index)
        if lo > hi:
            raise UndefinedError(f"no value of {owner} meets the conditions")
        is_usual = not self.wide or (self.ranges.customary and is_positive_by_custom(owner))
        is_whole_by_custom = is_usual and is_count(owner) and owner not in self.ranges.stated
        is_whole = owner in self.ranges.integers or owner.is_integer or is_whole_by_custom
        if lo == -math.inf and hi > 0 and is_usual and (not self.wide or owner not in self.ranges.stated):
            lo = Fraction(int(bool(is_whole)))
        if is_often_a_probability(owner) and not self.wide and not is_whole and owner not in self.ranges.stated:
            hi = Fraction(1)
        if self.wide and (far := self._far(rng, owner, lo, hi, bool(is_whole))) is not None:
            return far
        if is_whole:
            return self._whole(rng, lo, hi)
        if lo > -math.inf and hi < math.inf:
            share = rng.choice(_SHARES) if self.plain else Fraction(rng.randint(3, 94), 97)
            return Fraction(lo + (hi - lo) * share)
        size = Fraction(rng.randint(1, 2 + self.trial)) if self.plain else Fraction(rng.randint(15, 330), 53)
        if self.small and not self.plain and self.trial % 3 == 2:
            size /= 8
        if lo > -math.inf:
            return Fraction(lo + size)
        return Fraction(hi - size) if hi < math.inf else rng.choice((size, -size))

    def _far(self, rng: random.Random, owner: sp.Basic, lo: End, hi: End, is_whole: bool) -> Fraction | None:
        """A value near a number that the step mentions, or at any scale from 0 or from an end of the range."""
        distance = Fraction(rng.randint(15, 530), 53) * Fraction(10) ** rng.choice(self.ranges.scales)
        origins = [Fraction(end) for end in (lo, hi) if -math.inf < end < math.inf] or [Fraction(0)]
        if self.ranges.landmarks and rng.random() < 0.5:
            mark = rng.choice(self.ranges.landmarks)
            share, steps = Fraction(rng.randint(1, 9), rng.choice((11, 110, 11000))), Fraction(rng.randint(0, 2))
            origins, distance = [mark, -mark], steps if is_whole else (mark or 1) * share
        values = [origin + side * distance for origin in origins for side in (-1, 1)]
        if is_whole:
            most = _LONGEST_WIDE_SUM if owner in self.ranges.lengths else 10 ** max(self.ranges.scales) * 4
            values = [Fraction(math.ceil(value)) for value in values if abs(value) <= min(most, 10**6)]
        inside = [value for value in values if lo < value < hi or (is_whole and value in (lo, hi))]
        return rng.choice(inside) if inside else None

    def _whole(self, rng: random.Random, lo: End, hi: End) -> Fraction:
        span = 2 if self.small else 3 if self.plain else 5
        first = math.ceil(lo) if lo > -math.inf else min(math.floor(min(hi, 0)), 0) - span
        last = math.floor(hi) if hi < math.inf else max(first, 0) + span
        if first > last:
            raise UndefinedError("no whole number meets the conditions")
        # The smallest count is a special case, so plain trials keep clear of it.
        return Fraction(rng.randint(first + (self.plain and hi == math.inf), last))

    @property
    def is_generic(self) -> bool:
        """Plain numbers make coincidences, and an extreme one can drown the term that is at fault."""
        return not self.plain and all(1e-4 < abs(value) < 1e4 for value in self.drawn.values() if value)

    @property
    def owners(self) -> set[sp.Basic]:
        """The symbols and vectors for which values have been drawn."""
        return {key[0] if isinstance(key, tuple) else key for key in self.drawn}

    def admissible(self) -> bool:
        """Whether the values drawn so far meet each condition that concerns them."""
        if self._admitted != len(self.drawn):
            owners, size = self.owners, len(self.drawn)
            if not all(self._meets(condition) for condition in self.ranges.conditions if unknowns(condition) & owners):
                return False
            self._admitted = size
        return True

    def _meets(self, condition: Boolean) -> bool:
        free = free_indices(condition)
        bases = unknowns(condition)
        rows = {key[1] for key in self.drawn if isinstance(key, tuple) and key[0] in bases} if free else {()}
        try:
            return all(compiled(condition)(Bound(self, dict(zip(free, row, strict=False)))) for row in rows)
        except UndefinedError:
            return False
        except UndecidedError:
            return True

    def shown(self) -> dict[str, str]:
        """The values drawn, by name."""
        names = {key: f"{key[0].name}{list(key[1])}" if isinstance(key, tuple) else key.name for key in self.drawn}
        return dict(sorted((names[key], str(value)) for key, value in self.drawn.items()))


class Corner(Point):
    """Values on the ends of their ranges or on the step's own numbers, where a strict inequality or a limit gives way.

    On every other trial all the values are drawn alike, so that they may be equal.
    """

    def _draw(self, owner: sp.Basic, index: tuple[int, ...]) -> Fraction:
        lo, hi = self.interval(owner, index)
        ends = (Fraction(end) for end in (lo, hi) if -math.inf < end < math.inf)
        places = sorted({*ends, *(mark for mark in self.ranges.landmarks if lo <= mark <= hi)})
        if not places or (owner not in self.ranges.stated and self.ranges.customary and self.trial % 2):
            return super()._draw(owner, index)
        return Fraction(self.seeded(*((owner.name, index) if self.trial % 2 else ())).choice(places))


class Vector:
    """The components of a vector at a point. Like a list, it is indexed from 0."""

    def __init__(self, point: Point, base: sp.IndexedBase, index: tuple[int, ...]) -> None:
        self.point, self.base, self.index = point, base, index

    def __getitem__(self, position: int) -> "Vector":
        return Vector(self.point, self.base, (*self.index, position + 1))

    def __getattr__(self, name: str) -> int:
        """A component is a number once its numerator or denominator is asked for."""
        return int(getattr(self.point.value((self.base, self.index), self.base, self.index), name))


def _fraction(value: Any) -> Fraction:
    value = to_number(value)
    return Fraction(int(MP.nint(value * 10**40)), 10**40).limit_denominator(10**15)


class Sample(Bound):
    """A point, with the number of its trial and perhaps a finite space and one of its outcomes."""

    outer: Point
