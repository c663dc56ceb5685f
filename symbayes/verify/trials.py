"""Try a step at many admissible points, or on many finite spaces: a counterexample, or none."""

import itertools
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.floats import MP, Number, UndefinedError
from symbayes.algebra.roots import roots_and_logs
from symbayes.derivation.steps import Counterexample, Reason, Status, Verdict
from symbayes.errors import LimitError, UndecidedError
from symbayes.numerics.evaluate import evaluate
from symbayes.render.formula import text
from symbayes.terms.notation import Indicator, Rounded
from symbayes.terms.probability import Probability, Term
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import unknowns
from symbayes.verify.abstract import Abstract, is_abstract
from symbayes.verify.averaging import SPACE, TRIAL, compile_abstract
from symbayes.verify.points import PLAIN_TRIALS, Corner, Point, Sample
from symbayes.verify.resolve import Resolver

Pair = tuple[sp.Basic, sp.Basic]
_MOST_ROUNDING = 0.05
_KINKS = (sp.Abs, sp.Min, sp.Max, sp.Piecewise, sp.sign, sp.floor, sp.ceiling, Indicator)
_QUICK_ANYWHERE = (
    *(*_KINKS, sp.exp, sp.log, sp.gamma, sp.factorial, sp.binomial, sp.beta, sp.erf, sp.erfc),
    *(sp.sin, sp.cos, sp.tan, sp.asin, sp.acos, sp.atan, sp.sinh, sp.cosh, sp.tanh),
)
_ELEMENTARY = (sp.exp, sp.log, sp.sinh, sp.cosh, sp.tanh, sp.atan, sp.factorial)
_CORNERS = 16
_SIGNS = {Relation.LESS: {-1}, Relation.AT_MOST: {-1, 0}, Relation.GREATER: {1}, Relation.AT_LEAST: {0, 1}}


@dataclass
class Outcome:
    """What one trial showed. `samples` has a second entry for ∝, which compares two points."""

    agrees: bool
    samples: list[Sample]
    values: list[tuple[Number, Number]]

    @property
    def point(self) -> Point:
        return self.samples[0].outer

    @property
    def is_finite(self) -> bool:
        return all(map(MP.isfinite, self.values[0]))


@dataclass
class Trials:
    """`nudged` gives the two sides again with each rounded decimal moved to the edge of its last digit."""

    left: sp.Basic
    relation: Relation
    right: sp.Basic
    resolver: Resolver
    written: Pair
    nudged: Callable[[], Sequence[Pair]] = tuple
    problem: UndecidedError | None = None
    has_failed: bool = False

    def __post_init__(self) -> None:
        self.both, model = sp.Tuple(self.left, self.right), self.resolver.model
        self.abstract = Abstract(self.both, model) if is_abstract(self.both, model) else None
        self.ranges = self.resolver.ranges(self.both, self.written)
        endless = any(limit[2].is_infinite for node in self.both.atoms(sp.Sum) for limit in node.limits)
        self.costly = not self.abstract and (endless or self.both.has(sp.Integral))
        self.inexact = bool(self.abstract) or self.costly or self.both.has(sp.Derivative, sp.Limit)
        self.kinked = self._has_unsure_root() or self.both.has(*_KINKS) or self.relation in _SIGNS
        if self.inexact or not all(isinstance(call, _QUICK_ANYWHERE) for call in self.both.atoms(sp.Function)):
            self.ranges.keep_modest()

    def _has_unsure_root(self) -> bool:
        """Whether a root or a logarithm is taken of something that may be negative."""
        known = Assumptions(self.ranges.conditions)
        powers = (p for p in self.both.atoms(sp.Pow) if not p.exp.is_Integer)
        inner = [p.base for p in powers if p.exp.is_Rational or not p.base.is_Add]
        inner += (log.args[0] for log in self.both.atoms(sp.log))
        bases = {factor.as_base_exp()[0] for arg in inner if not arg.is_Atom for factor in sp.Mul.make_args(arg)}
        return not all(map(known.positive, bases))

    def samples(self, wide: bool = False) -> Iterator[Sample]:
        for trial in itertools.count():
            point = Point(self.ranges, trial, wide, plain=not self.both.has(Indicator), small=bool(self.abstract))
            try:
                yield self.abstract.sample(point) if self.abstract else Sample(point, {TRIAL: trial})
            except UndefinedError:
                yield Sample(point, {TRIAL: None})

    def moved(self, sample: Sample, variables: Sequence[sp.Basic], salt: int = 1) -> Sample:
        """The same sample with these variables at other values."""
        point = sample.outer.moved(variables, salt)
        if not self.abstract:
            return Sample(point, sample)
        space, names = sample[SPACE], {self.abstract.ties.get(v, v) for v in variables}
        same = [k for k, row in enumerate(space.outcomes) if all(sample[v] == row[v] for v in row if v not in names)]
        others = [k for k in same if any(sample[v] != value for v, value in space.outcomes[k].items())]
        return self.abstract.at(point, space, random.Random(point.trial).choice(others or same))

    def values(self, sample: Sample, pair: Pair | None = None) -> tuple[Number, Number]:
        if sample[TRIAL] is None:
            raise UndefinedError("no value meets the conditions")
        left, right = (compile_abstract(side)(sample) for side in pair or self.both)
        if not sample.outer.admissible():
            raise UndefinedError("the point does not meet the conditions")
        return left, right

    def test(self, sample: Sample) -> Outcome:
        samples, values = [sample], [self.values(sample)]
        if self.relation is Relation.PROPORTIONAL:
            samples.append(self.moved(sample, self.resolver.over))
            values.append(self.values(samples[1]))
            unmoved = (samples[1].outer.drawn, samples[1]) == (sample.outer.drawn, sample)
            if (unmoved or not any(itertools.chain(*values))) and unknowns(self.both) & set(self.resolver.over):
                raise UndefinedError("the two points do not tell the sides apart")
        sign = self._sign(samples, values)
        agrees = sign in _SIGNS.get(self.relation, {0}) and not self._is_negative_density(values[0])
        if not agrees and not self.abstract and any(map(self._is_degenerate, samples, values)):
            raise UndefinedError("the point lies on an edge")
        return Outcome(agrees, samples, values)

    def _is_negative_density(self, values: tuple[Number, Number]) -> bool:
        """The constant in a ∝ that follows a density is positive."""
        is_density = self.relation is Relation.PROPORTIONAL and isinstance(self.written[0], Probability)
        return is_density and values[0] > 0 > values[1]

    def _is_degenerate(self, sample: Sample, values: tuple[Number, Number]) -> bool:
        """Whether a side is 0 only on the very edge of a density's range, or only because a constant factor is."""
        if all(values):
            return False
        zeros = {key for key, value in sample.outer.drawn.items() if isinstance(key, sp.Symbol) and not value}
        if self.relation is Relation.PROPORTIONAL and zeros.difference(self.resolver.over):
            return True
        for edge in sp.Tuple(*self.both.atoms(Indicator)).atoms(sp.Lt, sp.Le, sp.Gt, sp.Ge):
            with suppress(UndecidedError):
                if unknowns(edge) - self.ranges.integers and not compile_abstract(edge.lhs - edge.rhs)(sample):
                    return True
        return False

    def agrees_at(self, samples: list[Sample], right: sp.Basic) -> bool:
        """Whether another right side would have passed a trial."""
        try:
            gap, size = self._gap([self.values(sample, (self.left, right)) for sample in samples])
        except UndecidedError:
            return False
        return bool(abs(gap) <= size * 1e-20)

    def _gap(self, values: list[tuple[Number, Number]]) -> tuple[Number, Number]:
        """How far apart the sides are, and their size."""
        left, right = values[0] if len(values) == 1 else (values[0][0] * values[1][1], values[1][0] * values[0][1])
        if len(values) > 1 and not (left or right):
            return MP.mpf(any(bool(a) != bool(b) for a, b in values)), MP.one
        return (MP.zero if left == right else left - right), max(abs(left), abs(right))

    def _sign(self, samples: list[Sample], values: list[tuple[Number, Number]]) -> int:
        gap, size = self._gap(values)
        if MP.isinf(size):
            return int(MP.sign(gap))
        if self.inexact:
            noise = 1e-14 if self.costly else 1e-24
            if abs(gap) <= noise * size or (abs(gap) < noise**1.2 and not all(values[0])):
                return 0
        elif (not self.has_failed or abs(gap) < size * 1e-9) and not (gap := self._true_gap(samples)):
            return 0
        lost = any(not value and side != 0 for pair in values for value, side in zip(pair, self.both, strict=True))
        if lost and size < 1e-35 and self.both.has(sp.Function) and not self.both.has(Indicator):
            raise UndefinedError("a value is too small to be told from 0")
        if self.relation not in (Relation.LESS, Relation.GREATER) and self._is_rounding(samples, gap, size):
            return 0
        if self.costly and abs(gap) < size * 1e-9:
            raise UndecidedError("the sides differ by too little for a numerical integral to tell")
        self.has_failed = True
        return int(MP.sign(gap))

    def _is_rounding(self, samples: list[Sample], gap: Number, size: Number) -> bool:
        """Whether the rounded decimals account for a gap. Where they could account for anything, they show nothing."""
        nudges = (self._gap([self.values(sample, pair) for sample in samples])[0] - gap for pair in self.nudged())
        if abs(gap) > MP.fsum(map(abs, nudges)) * (1 + 1e-9):
            return False
        decimals = sp.Tuple(*self.written).atoms(Rounded)
        # A result such as 0.3 × 10⁴ is as rough as its digits say, and no rougher.
        is_one_factor = len(decimals) == 1 and any(decimals <= set(sp.Mul.make_args(side)) for side in self.written)
        if abs(gap) > max(size * _MOST_ROUNDING, sum(evaluate(d.unit) for d in decimals)) and not is_one_factor:
            raise UndecidedError("its decimals have too few digits to bear out the result")
        return True

    def _true_gap(self, samples: list[Sample]) -> Number:
        """A tiny gap is real if it stays the same when the precision goes up, and otherwise is rounding error."""
        digits = max((max(abs(n.p), n.q).bit_length() // 3 for n in self.both.atoms(sp.Rational)), default=0)
        elementary = all(isinstance(f, _ELEMENTARY) for f in self.both.atoms(sp.Function))
        deep = 300 if elementary and samples[0][TRIAL] < 2 else 0
        sides = (self.left - self.right, sp.S.Zero) if len(samples) == 1 else self.both
        gaps = []
        for extra in (0, 40):
            with MP.workdps(MP.dps + min(2 * digits, 2000) + deep + extra):
                gaps.append(self._gap([self.values(sample, sides) for sample in samples])[0])
            if not gaps[-1]:
                return MP.zero
        return gaps[1] if abs(gaps[1] - gaps[0]) < abs(gaps[1]) * 1e-6 else MP.zero

    def outcomes(self, wanted: int, wide: bool = False) -> Iterator[Outcome]:
        """Up to `wanted` trials that could be carried out. `problem` keeps why the last one could not be."""
        found = 0
        for sample in itertools.islice(self.samples(wide), 2 * wanted + (0 if self.costly else 8) + PLAIN_TRIALS):
            try:
                outcome = self.test(sample)
            except UndecidedError as problem:
                self.problem = problem
                is_local = isinstance(problem, UndefinedError) or (self.costly and not isinstance(problem, LimitError))
                if wide or (is_local and (sample.outer.drawn or self.abstract)):  # a wide point may be past any limit
                    continue
                raise
            yield outcome
            found += 1
            if found == wanted or not (sample.outer.drawn or self.abstract):
                return

    def refutes_at_once(self) -> bool:
        """Whether one cheap trial contradicts the step. That spares the algebra, and guards against its faults."""
        if self.costly or self.abstract or self.left == self.right:
            return False
        try:
            return any(not outcome.agrees for outcome in self.outcomes(1))
        except UndecidedError:
            return False

    def verdict(self) -> Verdict:
        usual, for_inequality = (8, 150) if self.abstract else (16, 24)
        wanted = for_inequality if self.relation in _SIGNS else usual
        wanted = 5 if self.costly else wanted
        outcomes = []
        for outcome in self.outcomes(wanted):
            outcomes.append(outcome)
            if not outcome.agrees and not self.kinked and outcome.is_finite:
                break
        if not outcomes:
            reason = Reason.OVER_BUDGET if isinstance(self.problem, LimitError) else Reason.NO_POINT
            message = f"no point was found at which to try it: {self.problem}"
            return self._one_sided() or Verdict(Status.UNCHECKED, message, reason=reason)
        has_passed = all(outcome.agrees for outcome in outcomes)
        if (self.kinked and not self.costly and not self.abstract) or has_passed:
            outcomes += self._wide_outcomes(outcomes)
        if failures := [outcome for outcome in outcomes if not outcome.agrees]:
            return self._failed(failures, outcomes)
        return self._passed(outcomes, wanted)

    def _wide_outcomes(self, so_far: list[Outcome]) -> Iterator[Outcome]:
        """Trials where a step that holds for small, plain numbers is likeliest to fail."""
        if self.abstract:
            return self.outcomes(self.abstract.wide_trials, wide=True) if self.abstract.wide_trials else iter(())
        if not so_far[0].point.drawn:
            return iter(())
        if not any(outcome.agrees for outcome in so_far):
            return self.outcomes(10, wide=True)
        if self.costly or self.kinked:
            return self.outcomes(5 if self.costly else 120, wide=True)
        return self.outcomes(30 if self.ranges.integers & so_far[0].point.owners else 12, wide=True)

    def _passed(self, outcomes: list[Outcome], wanted: int) -> Verdict:
        if not outcomes[0].point.drawn and not self.abstract:
            return Verdict(Status.CONFIRMED, "the values of the two sides agree")
        if len(outcomes) < min(wanted // 2 + 1, 6):
            return Verdict(Status.UNCHECKED, f"it could be tried at too few points: {self.problem}")
        if self.abstract and self.relation in _SIGNS:
            return Verdict(Status.UNCHECKED, "no counterexample was found, but trials cannot show such an inequality")
        if self.abstract and not self.abstract.is_general(outcomes[0].point):
            return Verdict(Status.UNCHECKED, "it holds under more independence than is stated")
        places = "on each of {} random finite spaces" if self.abstract else "at each of {} random points"
        return Verdict(Status.CONFIRMED, "it held " + places.format(len(outcomes)))

    def _failed(self, failures: list[Outcome], outcomes: list[Outcome]) -> Verdict:
        failure = next((outcome for outcome in failures if outcome.is_finite), failures[0])
        example = self._counterexample(failure)
        where = _assignments(example.point)
        if not failure.is_finite and len(failures) < len(outcomes):
            if self.is_stated(failure.point.owners):
                return Verdict(Status.UNCHECKED, f"it diverges on part of the stated range, as at {where}")
            return Verdict(Status.CONFIRMED, "it held at each random point where the moments exist")
        if self.abstract and failure.point.wide:
            return Verdict(Status.UNCHECKED, "it fails for some distributions whose range the text may rule out")
        is_in_part = failure.point.wide or (self.kinked and not self.abstract and _holds_in_part(failures, outcomes))
        if is_in_part and not self._is_ranged(failure):
            return Verdict(Status.UNCHECKED, f"it holds on only part of a range that is not stated: not at {where}")
        return Verdict(Status.WRONG, self._message(failure), example)

    def failing_corner(self) -> str:
        """A point on the edge of the ranges at which the step fails, in words, or nothing."""
        for trial in range(_CORNERS):
            with suppress(UndecidedError):
                outcome = self.test(Sample(Corner(self.ranges, trial), {TRIAL: trial}))
                if not outcome.agrees and outcome.is_finite:
                    return _assignments(self._place(outcome.samples[0]))
        return ""

    def is_stated(self, symbols: Iterable[sp.Basic]) -> bool:
        """Whether the writer gave each a range, and did not just leave it to the model."""
        bounds = (c for c in self.resolver.model.conditions if not isinstance(c, sp.Contains))
        ranged = unknowns(sp.Tuple(*bounds))
        return all(symbol in ranged or (symbol.is_nonnegative and not self.ranges.customary) for symbol in symbols)

    def unmet(self, provisos: Sequence[Boolean]) -> str:
        """Why the conditions under which the integrals were done cannot be taken for granted, if they cannot."""
        tests = {proviso: compile_abstract(proviso) for proviso in provisos if not proviso.has(Term)}
        is_possible = False
        failing: list[Boolean] = []
        for wide, trial in itertools.product((False, True), range(30)):
            sample = Sample(Point(self.ranges, trial, wide), {TRIAL: trial})
            with suppress(UndecidedError):
                false = [proviso for proviso, test in tests.items() if not test(sample)]
                if sample.outer.admissible():
                    is_possible, failing = is_possible or not false, failing + false
        if failing and not is_possible:
            return "its integrals or sums converge for no common value of their symbols"
        parameters = self.resolver.parameters
        needed = next((p for p in failing if self.is_stated(unknowns(p) - parameters or unknowns(p))), None)
        return "" if needed is None else f"it holds only if {text(needed)}, which the stated range does not ensure"

    def _is_ranged(self, failure: Outcome) -> bool:
        """Whether the text has said enough about the ranges for a failure on part of them to count."""
        if self.both.has(sp.Piecewise) and not sp.Tuple(*self.written).has(sp.Piecewise):
            return False  # the model's value has cases, and the text gave the usual one
        stated = all(owner in self.ranges.stated or owner.is_nonnegative for owner in failure.point.owners)
        return stated or (sp.Tuple(*self.written).has(Indicator) and not failure.point.wide)

    def _one_sided(self) -> Verdict | None:
        """The step is wrong if one side is a number throughout the stated ranges, and the other never is."""
        defined: list[list[tuple[Sample, Number]]] = [[], []]
        for sample, k in itertools.product(itertools.islice(self.samples(), 4 if self.costly else 12), (0, 1)):
            try:
                defined[k].append((sample, self.values(sample, (self.both[k], self.both[k]))[0]))
            except UndefinedError:
                continue
            except UndecidedError:
                return None
        if bool(defined[0]) == bool(defined[1]) or len(found := defined[0] or defined[1]) < 3:
            return None
        sample, value = found[0]
        # The ranges of the symbols under a logarithm or a root decide whether it is real.
        inner = (part.args[0] for part in roots_and_logs(self.right if defined[0] else self.left))
        deciding = {item for arg in inner if not arg.is_Atom for item in unknowns(arg) if not item.is_positive}
        if self.abstract or not deciding <= self.ranges.stated:
            return None
        left, right = (shown(value), "not a real number")[:: 1 if defined[0] else -1]
        message = f"the {'right' if defined[0] else 'left'} side is not a real number where the other is"
        return Verdict(Status.WRONG, message, Counterexample(sample.outer.shown(), left, right))

    def _message(self, failure: Outcome) -> str:
        if self.relation is not Relation.PROPORTIONAL or self._is_negative_density(failure.values[0]):
            left, right = shown_apart(*failure.values[0])
            return f"the left side is {left} and the right side is {right}"
        first, second = (self._place(sample) for sample in failure.samples)
        where = _assignments({name: value for name, value in second.items() if first.get(name) != value})
        ratios = shown_apart(*(left / right if right else MP.inf for left, right in failure.values))
        return f"the ratio of the sides is {ratios[0]} here, but {ratios[1]} at {where}"

    def _place(self, sample: Sample) -> dict[str, str]:
        constants = (t for t in self.both.atoms(Term) if not t.given and not isinstance(t, Probability))
        free = unknowns(self.both.xreplace(dict.fromkeys(constants, sp.Dummy())))
        outcome = {name: value for name, value in sample.items() if name in free and not isinstance(value, list)}
        return sample.outer.shown() | {str(name): shown(value) for name, value in outcome.items()}

    def _counterexample(self, failure: Outcome) -> Counterexample:
        sample = failure.samples[0]
        table: tuple[tuple[str, ...], ...] = ()
        if self.abstract:
            space = sample[SPACE]
            rows = (tuple(map(shown, (*row, weight))) for row, weight in zip(space.rows, space.weights, strict=True))
            table = ((*map(str, space.variables), "probability"), *rows)
        return Counterexample(self._place(sample), *shown_apart(*failure.values[0]), table)


def _holds_in_part(failures: list[Outcome], outcomes: list[Outcome]) -> bool:
    """Whether a step holds on a whole region, and not by a coincidence of whole numbers such as n = 1."""

    def counts(point: Point) -> frozenset[object]:
        return frozenset((x, n) for x, n in point.drawn.items() if n.denominator == 1 and not isinstance(x, tuple))

    failing = {counts(outcome.point) for outcome in failures if not outcome.point.plain} or {frozenset()}
    generic = (outcome for outcome in outcomes if outcome.agrees and outcome.point.is_generic)
    return any(any(outcome.values[0]) and counts(outcome.point) in failing for outcome in generic)


def _assignments(point: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in point.items())


def shown(value: Number, digits: int = 6) -> str:
    """A short fraction where the number is one, and otherwise a decimal."""
    if MP.isfinite(value) and abs(value) < 10**9:
        fraction = Fraction(int(value * 10**30), 10**30).limit_denominator(2000)
        if abs(value - MP.mpf(fraction.numerator) / fraction.denominator) <= abs(value) * 1e-40:
            return str(fraction)
    return str(MP.nstr(value, digits)).replace("+inf", "∞").replace("inf", "∞")


def shown_apart(left: Number, right: Number) -> tuple[str, str]:
    """Two numbers, with enough digits to tell them apart."""
    digits = next((k for k in (6, 10, 20) if MP.nstr(left, k) != MP.nstr(right, k)), 6 if left == right else 48)
    return shown(left, digits), shown(right, digits)
