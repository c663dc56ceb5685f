"""Small random finite probability spaces that meet the stated independences and values."""

import functools
import itertools
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import sympy as sp

from symbayes.algebra.floats import MP, Number, to_number
from symbayes.budget import remembered, spend
from symbayes.context.graph import reachable
from symbayes.errors import UndecidedError
from symbayes.terms.symbols import name_of
from symbayes.verify.independences import Separation, all_follow

MOST_OUTCOMES = 600
_MOST_ORDERS = 720
_NONE_MEETS = "no small probability space was found that meets the stated values"


@dataclass(frozen=True)
class SpaceSpec:
    """What a space must be like.

    Its variables are Symbols and numbered components. `values` fixes the values of some; the others are drawn, and
    are shares of 1 unless they are `signed`. Each of `separations` says that its first two sets are independent given
    the third. The components of each `identical` vector share their distribution.
    """

    variables: tuple[sp.Basic, ...]
    values: tuple[tuple[sp.Basic, tuple[Fraction, ...]], ...]
    signed: frozenset[sp.Basic]
    separations: tuple[Separation, ...]
    identical: frozenset[sp.Basic]


class Space:
    """A table of outcomes, each a value of every variable, with a positive probability."""

    def __init__(self, variables: Sequence[sp.Basic], rows: list[tuple[Number, ...]], weights: list[Number]) -> None:
        self.variables, self.rows, self.weights = variables, rows, weights
        self.outcomes = [self._outcome(row) for row in rows]
        self.memory: dict[object, Number] = {}

    def _outcome(self, row: tuple[Number, ...]) -> dict[sp.Basic, Number]:
        outcome: dict[sp.Basic, Number] = {}
        for variable, value in zip(self.variables, row, strict=True):
            if isinstance(variable, sp.Indexed):
                outcome.setdefault(variable.base, []).append(value)
            else:
                outcome[variable] = value
        return outcome

    def values_of(self, variable: sp.Basic) -> list[Number]:
        if variable not in self.variables:
            raise UndecidedError(f"the values of {variable} are not known")
        column = self.variables.index(variable)
        return sorted({row[column] for row in self.rows})

    def separates(self, separation: Separation) -> bool:
        columns = [[self.variables.index(variable) for variable in group] for group in separation]
        joint: dict[tuple, Number] = defaultdict(int)
        for row, weight in zip(self.rows, self.weights, strict=True):
            a, b, c = (tuple(row[k] for k in group) for group in columns)
            for key in ((a, b, c), (a, None, c), (None, b, c), (None, None, c)):
                joint[key] += weight
        cells = [(a, b, c, weight) for (a, b, c), weight in joint.items() if a is not None and b is not None]
        gaps = (weight * joint[None, None, c] - joint[a, None, c] * joint[None, b, c] for a, b, c, weight in cells)
        return all(abs(gap) < 1e-30 for gap in gaps)

    def tilted(self, constraints: list[list[Number]]) -> "Space":
        """The nearest space on which each list, a number for each outcome, averages 0."""
        kept = list(range(len(self.rows)))
        for _ in constraints:
            for line in constraints:  # a constraint of one sign can be met only by ruling outcomes out
                if min(line[k] for k in kept) >= 0 or max(line[k] for k in kept) <= 0:
                    kept = [k for k in kept if not line[k]]
                if not kept:
                    raise UndecidedError(_NONE_MEETS)
        lines = [[line[k] for k in kept] for line in constraints if any(line[k] for k in kept)]
        weights = _tilt([self.weights[k] for k in kept], lines)
        return Space(self.variables, [self.rows[k] for k in kept], weights)

    def rescaled(self, variable: sp.Basic, shift: Number, factor: Number) -> "Space":
        moves = [variable in (v, getattr(v, "base", None)) for v in self.variables]
        rows = [tuple(shift + factor * x if m else x for x, m in zip(row, moves, strict=True)) for row in self.rows]
        return Space(self.variables, rows, self.weights)


def _tilt(weights: list[Number], lines: list[list[Number]]) -> list[Number]:
    """Newton's method on the exponential tilt of the weights, whose objective is convex."""
    for _ in range(60):
        size = MP.fsum(weights)
        weights = [weight / size for weight in weights]
        gaps = [MP.fdot(weights, line) for line in lines]
        if all(abs(gap) < 1e-38 for gap in gaps):
            return weights
        weighted = [[weight * x for weight, x in zip(weights, line, strict=True)] for line in lines]
        spend(len(weights) * (len(lines) + 2) ** 2 // 2 + len(lines) ** 3)
        curvature = MP.matrix([[MP.fdot(a, b) for b in lines] for a in weighted]) + MP.eye(len(lines)) * MP.mpf(1e-22)
        step = list(MP.lu_solve(curvature, MP.matrix(gaps)))
        pushes = [MP.fdot(step, column) for column in zip(*lines, strict=True)]
        damping = 1 / max(1, max(map(abs, pushes)) / 3)
        weights = [weight * MP.exp(-push * damping) for weight, push in zip(weights, pushes, strict=True)]
    raise UndecidedError(_NONE_MEETS)


@remembered(512)
def random_space(spec: SpaceSpec, trial: int) -> Space:
    """The early trials give each variable two values, so that their tables are short."""
    width = 2 if trial < 3 or len(spec.variables) > 3 else 3
    fixed = dict(spec.values)
    # Components that share a distribution are drawn from one seed.
    seeds = {v: name_of(v) if name_of(v) in spec.identical else v for v in spec.variables}
    values = {v: fixed.get(v) or _random_values(seeds[v], v in spec.signed, width, trial) for v in spec.variables}
    if math.prod(map(len, values.values())) > MOST_OUTCOMES:
        raise UndecidedError("it has too many random variables to try on a small probability space")
    parents = _graph(spec)

    @functools.cache
    def chances(variable: sp.Basic, inherited: tuple[int, ...], size: int) -> list[Fraction]:
        rng = random.Random(f"{trial} {variable} {inherited}")
        odds = rng.sample(range(1, 2 * size + 1), size) if trial < 3 else [rng.randint(1, 30) for _ in range(size)]
        return [Fraction(odd, sum(odds)) for odd in odds]

    rows, weights = [], []
    for picks in itertools.product(*(range(len(options)) for options in values.values())):
        picked, weight = dict(zip(values, picks, strict=True)), Fraction(1)
        for variable, options in values.items():
            inherited = tuple(picked[parent] for parent in parents[variable])
            weight *= chances(seeds[variable], inherited, len(options))[picked[variable]]
        spend(3 * len(values))
        rows.append(tuple(to_number(values[variable][pick]) for variable, pick in picked.items()))
        weights.append(to_number(weight))
    return Space(spec.variables, rows, weights)


def _random_values(variable: sp.Basic, signed: bool, width: int, trial: int) -> tuple[Fraction, ...]:
    rng = random.Random(f"{trial} {variable}")
    if not signed:
        return tuple(sorted(Fraction(k, 8) for k in rng.sample(range(1, 8), width)))
    scale = Fraction(1, 4) if trial % 3 == 2 else Fraction(1)
    return tuple(sorted(scale * k for k in rng.sample(range(5) if trial < 2 else range(-4, 6), width)))


def is_general(spec: SpaceSpec) -> bool:
    """Whether its spaces have no independence but those that follow from the stated ones."""
    parents = _graph(spec)
    order = list(parents)
    markov = ((frozenset([v]), frozenset(order[:k]), frozenset(parents[v])) for k, v in enumerate(order))
    return all_follow(tuple(markov), spec.separations)


@remembered(128)
def _graph(spec: SpaceSpec) -> Mapping[sp.Basic, list[sp.Basic]]:
    """Each variable's parents: all those before it but the ones it is independent of, in an order where that works."""
    apart = {frozenset(pair) for left, right, _ in spec.separations for pair in itertools.product(left, right)}
    conditioning = [variable for *_, given in spec.separations for variable in given]
    bound = {variable for pair in apart for variable in pair}
    ranked = sorted(spec.variables, key=lambda variable: (-conditioning.count(variable), variable not in bound))
    for order in itertools.islice(itertools.permutations(ranked), _MOST_ORDERS):
        parents = {v: [u for u in order[:k] if frozenset((u, v)) not in apart] for k, v in enumerate(order)}
        if all(_is_separated(separation, parents) for separation in spec.separations):
            return parents
    raise UndecidedError("no small probability space was found that meets the stated independences")


def _is_separated(separation: Separation, parents: Mapping[sp.Basic, Iterable[sp.Basic]]) -> bool:
    """Whether the given variables cut every path in the moral graph of the ancestors."""
    left, right, given = separation
    ancestors = left | right | given | reachable(left | right | given, parents.__getitem__)
    families = [{variable, *parents[variable]} - given for variable in ancestors]
    reached = reachable(left, lambda v: (other for family in families if v in family for other in family))
    return not (left | reached) & right
