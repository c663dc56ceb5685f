"""The finite spaces on which a step about unstated distributions is tried: which variables, and what they meet."""

import functools
import itertools
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

from symbayes.algebra.floats import MP, Bound, Number, UndefinedError, whole
from symbayes.context.context import Context
from symbayes.errors import UndecidedError
from symbayes.numerics.evaluate import evaluate
from symbayes.terms.names import is_running
from symbayes.terms.probability import AuxiliaryDensity, Covariance, Expectation, Probability, Term, Variance, parts_of
from symbayes.terms.symbols import is_variable, name_of, unknowns
from symbayes.verify.averaging import SPACE, TRIAL, compile_abstract, matching
from symbayes.verify.independences import Separation, stated_separations
from symbayes.verify.points import Point, Sample
from symbayes.verify.spaces import Space, SpaceSpec, is_general, random_space

_LONGEST_FAMILY = 3
_NONE_MEETS = "no small probability space was found that meets all that is stated"


def _is_far(term: Term) -> bool:
    """Whether a term is about a component beyond the short vectors of a finite space."""
    return any(k.is_Integer and k > _LONGEST_FAMILY for item in term.atoms(sp.Indexed) for k in item.indices)


def is_abstract(expr: sp.Basic, facts: Context) -> bool:
    """Whether an expression needs a distribution: for a term, or for the range of an integral."""
    bare = (node for node in expr.atoms(sp.Integral) if node.function.is_number and len(node.limits[-1]) == 1)
    return expr.has(Term, AuxiliaryDensity) or any(node.variables[-1] in facts.random for node in bare)


def random_variables(exprs: Iterable[sp.Basic], facts: Context) -> set[sp.Basic]:
    """The random variables that these mention: those known to be random, and any whose probability is taken."""
    found: set[sp.Basic] = set()
    for expr in exprs:
        found |= facts.variables & (expr.atoms(sp.Symbol) | expr.atoms(sp.IndexedBase))
        for part in (part for term in expr.atoms(Term) for part in parts_of(term)):
            events = part.atoms(sp.Rel) if not is_variable(part) else ()
            lefts = (event.lhs for event in events if not facts.variables & unknowns(event))
            found |= {name_of(item) for item in (part, *lefts) if is_variable(item)}
    return found


class Abstract:
    """The finite spaces on which some expressions are tried.

    `faithful` says whether those spaces meet all that is known, so that a failure on one is a counterexample.
    """

    def __init__(self, exprs: Sequence[sp.Basic], facts: Context) -> None:
        self.facts, self.names = facts, random_variables(exprs, facts)
        self.stated: dict[Term, sp.Basic] = {}
        self._take_in_neighbours()
        self.exprs = sp.Tuple(*exprs, *self.stated)
        equations = (event for event in self.exprs.atoms(sp.Eq) if name_of(event.lhs) in self.names)
        self.ties = {event.rhs: event.lhs for event in equations if event.rhs.is_Symbol and event.rhs not in self.names}
        chances = (term for term in self.stated if isinstance(term, Probability))
        unmet = [term for term in chances if any(is_variable(p) or unknowns(p) - self.names for p in term.parts)]
        # Events such as N = 0 do not say which other values N has, and a stated moment depends on them.
        pinned = {name_of(event.lhs) for event in self.exprs.atoms(sp.Eq) if event.rhs.is_Rational}
        guessed = any(term.args[0].has(*pinned) for term in self.stated if not isinstance(term, Probability))
        self.faithful = not unmet and not guessed and not any(law.name in self.names for law in facts.laws)
        self.stated = {term: value for term, value in self.stated.items() if term not in unmet}

    def _take_in_neighbours(self) -> None:
        facts, size = self.facts, -1
        near = {term: value for term, value in facts.values.items() if isinstance(term, Term) and not _is_far(term)}
        while size != len(self.names):
            size = len(self.names)
            for term, value in near.items():
                if (names := random_variables([term, value], facts)) & self.names:
                    self.stated[term] = value
                    self.names |= names
            for law in facts.laws:
                if law.name in self.names:
                    self.names |= random_variables([law.distribution], facts)
            for independence in facts.independences:
                if all(set(map(name_of, side)) & self.names for side in independence.args[:2]):
                    self.names |= {name_of(part) for part in independence.given if is_variable(part)}

    def sample(self, point: Point) -> Sample:
        """The point, with a space and one of its outcomes."""
        space = self._meeting_stated(random_space(self._spec(point), point.trial), point)
        return self.at(point, space, random.Random(point.trial).randrange(len(space.rows)))

    def at(self, point: Point, space: Space, row: int) -> Sample:
        outcome = Bound(point, space.outcomes[row])
        tied = {value: compile_abstract(variable)(outcome) for value, variable in self.ties.items()}
        return Sample(point, {**outcome, **tied, SPACE: space, TRIAL: point.trial})

    def _limits(self, *kinds: type) -> list[sp.Tuple]:
        """Each variable of a sum or an integral with its ends, if it has any."""
        return [limits for node in self.exprs.atoms(*kinds) for limits in node.limits]

    def _tied(self, symbol: sp.Basic) -> sp.Basic:
        """The variable of which a symbol is a value, as x is in P(X = x), or else the symbol."""
        return self.ties.get(symbol, symbol)

    def _components(self, name: sp.Basic, point: Point) -> list[sp.Basic]:
        if not isinstance(name, sp.IndexedBase):
            return [name]
        items = [item for item in self.exprs.atoms(sp.Indexed) if item.base == name]
        if any(item.rank > 1 for item in items):
            raise UndecidedError("a table of random variables is too large to try on a small probability space")
        runs = (limits for node in self.exprs.atoms(ExprWithLimits) if node.has(name) for limits in node.limits)
        tops = [limits[2] for limits in runs if len(limits) == 3 and name[limits[0]] in items]
        tops = [top for top in tops if top.is_finite is not False] or [sp.Integer(2)]
        tops += [item.indices[0] for item in items if item.indices[0].is_Integer]
        sizes = [_LONGEST_FAMILY if unknowns(top) & self.names else whole(evaluate(top, point)) for top in tops]
        if max(sizes) > _LONGEST_FAMILY + 1:
            raise UndefinedError("the family of variables is too long")
        return [name[k + 1] for k in range(max(sizes))]

    def _spec(self, point: Point) -> SpaceSpec:
        members = {name: self._components(name, point) for name in sorted(self.names, key=str)}
        chosen = self._wide_values if point.wide else self._values
        values = [(v, fixed) for name in members if (fixed := chosen(name, point)) for v in members[name]]
        shares = self.exprs.has(sp.log, sp.gamma) or any(not power.exp.is_Integer for power in self.exprs.atoms(sp.Pow))
        limited = {name for name in members if name in point.ranges.limits or shares}
        limited |= {self._tied(v) for v, *ends in self._limits(sp.Integral) if ends and ends[0].is_finite}
        signed = frozenset(v for name in members if name not in limited for v in (name, *members[name]))
        variables = tuple(itertools.chain(*members.values()))
        separations = (*stated_separations(self.facts.independences, members), *self._graph_separations(members))
        identical = self.facts.identical | {law.name for law in self.facts.laws if not law.distribution.has(sp.Indexed)}
        return SpaceSpec(variables, tuple(values), signed, separations, frozenset(identical))

    def _values(self, name: sp.Basic, point: Point) -> tuple[Fraction, ...]:
        """The values that a variable must have, for the sums over it and the events about it to make sense."""
        numbers = {e.rhs for e in self.exprs.atoms(sp.Eq, sp.Ne) if name_of(e.lhs) == name and e.rhs.is_Rational}
        for index, lo, hi in self._limits(sp.Sum):
            if name in unknowns(hi):
                return tuple(map(Fraction, range(1, _LONGEST_FAMILY + 1)))
            if self._tied(index) == name and lo.is_finite is not False:
                first = whole(evaluate(lo, point))
                last = first + 2 if hi.is_infinite else whole(evaluate(hi, point))
                return tuple(map(Fraction, range(first, min(last, first + 20) + 1)))
        is_index = any(variable == name and is_running(value) for value, variable in self.ties.items())
        if not numbers and (name in point.ranges.integers or is_index):
            numbers = {sp.S.One, sp.Integer(2)}
        if numbers == {0} and any(term.expr.has(name) for term in self.exprs.atoms(Expectation, Variance)):
            numbers |= {sp.S.One, sp.Integer(2), sp.Integer(5)}  # a count
        if numbers:
            numbers |= {sp.S.Zero, sp.S.One} if numbers <= {0, 1} else {max(numbers) + 1}
        return tuple(sorted(Fraction(number.p, number.q) for number in numbers))

    @functools.cached_property
    def _edges(self) -> list[Fraction]:
        """The numbers at which an event or the range of an integral begins or ends."""
        tests = self.exprs.atoms(sp.Lt, sp.Le, sp.Gt, sp.Ge, sp.Abs, sp.Min, sp.Max)
        limits = (limit[1:] for limit in self._limits(sp.Integral, sp.Sum) if self._tied(limit[0]) in self.names)
        numbers = sp.Tuple(*tests, *limits).atoms(sp.Rational) | ({sp.S.Zero} if tests else set())
        return sorted({side * Fraction(number.p, number.q) for number in numbers for side in (-1, 1)})

    @property
    def wide_trials(self) -> int:
        """How many spaces it takes to put each variable on every side of every edge."""
        has_few_values = not self.facts.customary and self.exprs.has(sp.Eq, sp.Ne)
        has_root = any(power.exp.is_Rational and not power.exp.is_Integer for power in self.exprs.atoms(sp.Pow))
        given = (part for term in self.exprs.atoms(Term) for part in term.given)
        if has_root or any(isinstance(part, sp.Expr) and not is_variable(part) for part in given):
            return max(min(4 * len(self._edges) + 4, 40), 12)  # signs matter
        return min(4 * len(self._edges) + 4, 40) if self._edges or has_few_values else 0

    def _wide_values(self, name: sp.Basic, point: Point) -> tuple[Fraction, ...]:
        """Values at, between and beyond the edges, as far as the variable's range allows."""
        usual, edges = self._values(name, point), self._edges or [Fraction(0)]
        is_summed = any(self._tied(v) == name for v, *_ in self._limits(sp.Integral, sp.Sum))
        is_unsaid = self.facts.customary and name not in point.ranges.stated
        if name in self.facts.variables - self.facts.random or (is_unsaid and (usual or is_summed)):
            return usual  # its law, or the limits that the writer uses, say what its range is
        beyond = 3 * edges[-1] ** 2 + 7
        between = [(a + b) / 2 for a, b in itertools.pairwise([-beyond, *edges, beyond])]
        lo, hi = point.interval(name, ())
        places = [x for x in [*between, *(() if self.facts.customary else edges), beyond] if lo < x < hi]
        if name in point.ranges.integers or name.is_integer:
            places = [Fraction(math.floor(x)) for x in places if math.floor(x) >= lo]
        if name in point.ranges.options or not places:
            return usual
        place = places[point.trial % len(places)]
        others = usual or point.seeded(name.name).sample(places, 1)
        is_mirrored = -place in places and not usual and point.trial % 2  # so that a square hides a sign
        return tuple(sorted({*([-place] if is_mirrored else others), place}))

    def is_general(self, point: Point) -> bool:
        """Whether the spaces have no more independence than is stated. That of an event is widened to its variable."""
        parts = (part for stated in self.facts.independences for side in stated.args for part in side)
        is_widened = any(not is_variable(part) and unknowns(part) & self.names for part in parts)
        return not is_widened and is_general(self._spec(point))

    def _graph_separations(self, members: dict[sp.Basic, list[sp.Basic]]) -> Iterator[Separation]:
        """Each variable with a law is independent of those before it, given its parents."""
        laws = [law for law in self.facts.laws if law.name in members]
        parents = {law.name: random_variables([law.distribution], self.facts) - {law.name} for law in laws}
        earlier = [v for name in set().union(*parents.values()) - parents.keys() for v in members[name]]
        while ready := [law for law in laws if law.name in parents and not parents[law.name] & parents.keys()]:
            law = ready[0]
            own = frozenset(v for name in parents.pop(law.name) for v in members[name])
            for variable in members[law.name]:
                others = frozenset(earlier) - own - (set(members[law.name]) if law.count is None else set())
                if others:
                    yield frozenset([variable]), others, own
                earlier.append(variable)

    def _meeting_stated(self, space: Space, point: Point) -> Space:
        if not self.stated:
            return space
        key = (*self.stated.items(), *sorted(point.drawn.items(), key=str))
        symbolic = any(unknowns(value) - self.names for value in self.stated.values())
        if symbolic or key not in space.memory:
            space.memory[key] = self._adjusted(space, point)
        return space.memory[key]

    def _adjusted(self, space: Space, point: Point) -> Space:
        separations = self._spec(point).separations
        for name in sorted(self.names, key=str):
            space = self._with_moments(space, point, name)
        lines = [line for term, value in self.stated.items() for line in self._lines(term, value, space, point)]
        space = space.tilted(lines)
        samples = self._everywhere(point, space)
        for term, value in self.stated.items():
            tried = samples if any(map(is_variable, term.given)) else samples[:1]
            if any(abs(compile_abstract(term - value)(sample)) > 1e-28 for sample in tried):
                raise UndecidedError(_NONE_MEETS)
        if not all(map(space.separates, separations)):
            raise UndecidedError(_NONE_MEETS)
        return space

    def _everywhere(self, point: Point, space: Space) -> list[Sample]:
        return [self.at(point, space, row) for row in range(len(space.rows))]

    def _with_moments(self, space: Space, point: Point, name: sp.Basic) -> Space:
        """Shift and stretch a variable to its stated mean and variance, which keeps every independence."""
        stated = {type(t): v for t, v in self.stated.items() if not t.given and name_of(t.args[0]) == name}
        conditional = any(t.given and name_of(t.args[0]) == name for t in self.stated if isinstance(t, Expectation))
        if not (stated.keys() & {Expectation, Variance} or conditional) or self._values(name, point):
            return space
        sample, variable = self.at(point, space, 0), name[1] if isinstance(name, sp.IndexedBase) else name
        mean, variance = (compile_abstract(kind(variable))(sample) for kind in (Expectation, Variance))
        factor = MP.sqrt(evaluate(stated[Variance], point) / variance) if Variance in stated else 1 + 99 * conditional
        return space.rescaled(name, evaluate(stated.get(Expectation, sp.S.Zero), point) - factor * mean, factor)

    def _lines(self, term: Term, value: sp.Basic, space: Space, point: Point) -> Iterator[list[Number]]:
        """Quantities that average 0 just when the term has its stated value."""
        samples = self._everywhere(point, space)
        if isinstance(term, Probability):
            inside = matching(term.parts)
            targets = [lambda sample: int(inside(sample, sample)) - compile_abstract(value)(sample)]
        elif isinstance(term, Expectation):
            targets = [compile_abstract(term.expr - value)]
        elif isinstance(term, Variance | Covariance):
            means = [self.stated.get(Expectation(x, term.given), Expectation(x, term.given)) for x in term.args[:-1]]
            centred = [x - mean for x, mean in zip(term.args[:-1], means, strict=True)]
            targets = [*map(compile_abstract, centred), compile_abstract(centred[0] * centred[-1] - value)]
        else:
            raise UndecidedError("a stated mode or median cannot be tried on a small probability space")
        given = matching(term.given)
        groups = {tuple(given(sample, other) for other in samples) for sample in samples}
        for group, target in itertools.product(sorted(groups), targets):
            yield [target(sample) if counted else MP.zero for sample, counted in zip(samples, group, strict=True)]
