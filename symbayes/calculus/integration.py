"""The one integrator. It sums and integrates by recognising kernels, and splits what is not yet one."""

from collections.abc import Callable, Iterable

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.linear import affine, linear_form
from symbayes.algebra.series import normalise
from symbayes.algebra.signs import NEGATIVE, POSITIVE
from symbayes.algebra.simplify import exponential, product
from symbayes.algebra.special import CDF, elementary
from symbayes.algebra.statistics import LINEAR, Kernel, factors_of
from symbayes.algebra.support import Support
from symbayes.calculus.recognition import recognise
from symbayes.calculus.splitting import cases, divergence, summands
from symbayes.families.built import Affine, Truncated
from symbayes.numerics import inert
from symbayes.terms.building import build, substitute
from symbayes.terms.notation import ONE, ZERO, Indicator, is_infinite, plain
from symbayes.terms.relations import relation
from symbayes.terms.symbols import depends

FEW_VALUES, MOST_VALUES = 40, 1500
_STEPS_WITH_SYMBOLS, _STEPS_WITH_NUMBERS = 200, 48  # with numbers, quadrature is there to fall back on
_MOST_TAILS = 4
_LARGEST_TILTED_NUMBER = 500


def integrate(
    expr: sp.Expr, x: sp.Expr, lo: sp.Expr, hi: sp.Expr, discrete: bool = False, conditions: Iterable[Boolean] = ()
) -> tuple[sp.Expr, tuple[Boolean, ...]] | None:
    """The exact integral or sum from `lo` to `hi`, with what its symbols must satisfy for that to be its value."""
    known, lo, hi, sign = Assumptions(conditions), sp.S(lo), sp.S(hi), 1
    if not discrete and known.compare(lo, hi) == POSITIVE:
        lo, hi, sign = hi, lo, -1
    known = known.given(relation(sp.Le if discrete else sp.Lt, lo, hi))
    found = closed_form(normalise(plain(expr), known), x, Support(lo, hi, discrete), known)
    return None if found is None else (sign * found, tuple(known.provisos))


def closed_form(expr: sp.Expr, x: sp.Expr, support: Support, known: Assumptions) -> sp.Expr | None:
    others = sp.Tuple(expr, *support[:2]).free_symbols - x.free_symbols
    numerical, granted = others <= known.variables, len(known.provisos)
    found = _Integrator(x, _STEPS_WITH_NUMBERS if numerical else _STEPS_WITH_SYMBOLS).attempt(
        elementary(expr), support, known
    )
    if found is not None and numerical and others and len(found.atoms(CDF) - expr.atoms(CDF)) > _MOST_TAILS:
        del known.provisos[granted:]
        return None  # its terms would cancel in the quadrature that it is bound for
    return found


def total(expr: sp.Expr, x: sp.Expr, support: Support, known: Assumptions) -> sp.Expr:
    """The closed form if there is one, and otherwise an expression with an `Integral` or a `Sum`."""
    found = closed_form(expr, x, support, known)
    if found is not None:
        return found
    kernel = Kernel(expr, x, support, known)
    if spike := next((s.at for s in kernel.of_kind("factor") if s.at.is_Add and s.at.has(sp.DiracDelta)), None):
        rest = kernel.constant() * kernel.shape() / spike
        return sp.Add(*(total(rest * term, x, kernel.support, known) for term in spike.args))
    constant, shape = kernel.completed()
    variable = x if x.is_Symbol else sp.Dummy(str(x))
    series = inert.Sum if support.discrete else inert.Integral
    return constant * _gate(kernel, support) * series(substitute(shape, {x: variable}), (variable, *kernel.support[:2]))


def _gate(kernel: Kernel, before: Support) -> sp.Expr:
    """1 where the range that the kernel's indicators have left is not empty."""
    lo, hi, discrete, _ = kernel.support
    if kernel.support == before:
        return ONE
    lows, highs = lo.args if isinstance(lo, sp.Max) else (lo,), hi.args if isinstance(hi, sp.Min) else (hi,)
    tests = [relation(sp.Le if discrete else sp.Lt, a, b) for a in lows for b in highs if (a, b) != before[:2]]
    return sp.Mul(*(Indicator(test) for test in tests if not kernel.outer.holds(test)))


class _Integrator:
    def __init__(self, x: sp.Expr, steps: int, substituted: bool = False) -> None:
        self.x, self.steps, self.substituted = x, steps, substituted

    def attempt(self, expr: sp.Expr, support: Support, known: Assumptions) -> sp.Expr | None:
        """The integral, or None with no proviso left behind."""
        self.steps -= 1
        granted = len(known.provisos)
        found = self._integral(expr, support, known) if self.steps >= 0 else None
        if found is None:
            del known.provisos[granted:]
        return found

    def _integral(self, expr: sp.Expr, support: Support, known: Assumptions) -> sp.Expr | None:
        if (values := support.values(FEW_VALUES)) is not None:
            return self._enumerated(expr, values, known)
        kernel = Kernel(expr, self.x, support, known)
        if any(base is ZERO and known.positive(power) for base, power in kernel.constants):
            return ZERO
        if (values := kernel.support.values(FEW_VALUES)) is not None:
            return self._enumerated(expr, values, known)
        rules: list[Callable[[Kernel], sp.Expr | None]] = [
            *(self._at_points, self._elementary, self._named, self._divergent),
            *(self._by_cases, self._by_terms, self._by_tilting, self._by_substitution),
        ]
        rough = sp.Tuple(expr, *kernel.support[:2]).has(sp.Float)  # then a long closed form gains nothing
        for rule in rules[:5] if rough else rules:
            granted = len(known.provisos)
            if (found := rule(kernel)) is not None:
                return found * _gate(kernel, support)
            del known.provisos[granted:]
        if expr.has(inert.Inert):
            return None
        values = kernel.support.values(MOST_VALUES if expr.is_rational_function(self.x) else 5 * FEW_VALUES)
        return None if values is None else self._enumerated(expr, values, known)

    def _enumerated(self, expr: sp.Expr, values: Iterable[sp.Expr], known: Assumptions) -> sp.Expr:
        return sp.Add(*(value_at(expr, {self.x: value}, known) for value in values))

    def _sum_of(self, parts: Iterable[tuple[sp.Expr, Support]], kernel: Kernel, exact: bool) -> sp.Expr | None:
        """The integrals of the parts. Infinite parts may cancel, unless the parts are `exact` cases."""
        results = []
        for part, support in parts:
            found = self.attempt(part, support, kernel.outer)
            if found is None or (found.has(sp.oo, -sp.oo, sp.nan) and not exact and not kernel.known.nonnegative(part)):
                return None
            results.append(found)
        return product([*kernel.constants, (sp.Add(*results), ONE)], kernel.outer)

    def _at_points(self, kernel: Kernel) -> sp.Expr | None:
        """A point mass, or an equation that leaves a single term of a sum."""
        for statistic in kernel.of_kind("factor"):
            base = statistic.at
            equation = isinstance(base, Indicator) and isinstance(base.args[0], sp.Eq)
            if not equation and not isinstance(base, sp.DiracDelta):
                continue
            if equation and not kernel.support.discrete:
                flat = base.has(sp.floor, sp.ceiling, sp.Max, sp.Min, sp.Abs, sp.sign, sp.Piecewise)
                if flat or base.args[0].has(Indicator) or any(s.at.has(sp.DiracDelta) for s in kernel.statistics):
                    continue
                return ZERO
            if line := affine(base.args[0].lhs - base.args[0].rhs if equation else base.args[0], self.x, kernel.outer):
                point = -line[1] / line[0]
                tests = kernel.support.conditions(point, closed=True)
                if False in (verdicts := [kernel.outer.holds(test) for test in tests]):
                    return ZERO
                gates = [Indicator(t) for t, sure in zip(tests, verdicts, strict=True) if not sure]
                rest = sp.Mul(
                    kernel.constant(), kernel.shape(without=(statistic,)), ONE if equation else 1 / abs(line[0])
                )
                return value_at(rest, {self.x: point}, kernel.outer) * sp.Mul(*gates)
        return None

    def _elementary(self, kernel: Kernel) -> sp.Expr | None:
        """A constant, a power of a line or an exponential on a bounded range."""
        (lo, hi, discrete, _), x = kernel.support, self.x
        if is_infinite(lo) or is_infinite(hi) or len(kernel.statistics) > 1:
            return None
        statistic, power = next(iter(kernel.statistics.items()), (None, ZERO))
        if statistic is None:
            area = hi - lo + int(discrete)
        elif statistic == LINEAR:
            step = exponential(power) - 1 if discrete else power
            if not kernel.outer.grant(relation(sp.Ne, power, 0)):
                return None
            area = (exponential(power * (hi + int(discrete))) - exponential(power * lo)) / step
        elif (
            discrete
            or statistic.kind not in ("line", "factor")
            or not (line := affine(statistic.base(x), x, kernel.outer))
        ) or (statistic.kind == "factor" and not (power.is_Integer and power > 0)):
            return None
        else:
            ends = [line[0] * end + line[1] for end in (lo, hi)]
            if not kernel.outer.grant(relation(sp.Gt if 0 in ends else sp.Ne, power + 1, 0)):
                return None if 0 in ends else kernel.constant() * sp.log(ends[1] / ends[0]) / line[0]
            raised = [end if end == 0 else build(sp.Pow, end, power + 1) for end in ends]
            area = (raised[1] - raised[0]) / (line[0] * (power + 1))
        return product([*kernel.constants, (area, ONE)], kernel.outer)

    def _named(self, kernel: Kernel) -> sp.Expr | None:
        match = recognise(kernel)
        if match is None:
            return None
        inner = match.distribution.args[0] if isinstance(match.distribution, Affine) else match.distribution
        if not isinstance(inner, Truncated):
            return product(match.powers, kernel.outer)
        known = kernel.outer.given(*inner.constraints)
        kept = inner.args[0].mass(Support(inner.args[1], inner.args[2], inner.discrete), known)
        if kept is None and inner.discrete and inner.args[2] == inner.args[0].support.hi:
            first, x = inner.args[0].support.lo, self.x
            if (missing := Support(first, inner.args[1] - 1, True).values(5 * FEW_VALUES)) is not None:
                kept = 1 - self._enumerated(inner.args[0].written(x), missing, known)
        return None if kept is None else product([*match.powers, (kept, ONE)], kernel.outer)

    def _divergent(self, kernel: Kernel) -> sp.Expr | None:
        signs = kernel.outer.sign(kernel.constant()) if divergence(kernel) is not None else 0
        return None if not signs else -sp.oo if signs == NEGATIVE else sp.oo if not signs & NEGATIVE else None

    def _by_cases(self, kernel: Kernel) -> sp.Expr | None:
        parts = cases(kernel)
        return None if parts is None else self._sum_of(parts, kernel, exact=True)

    def _by_terms(self, kernel: Kernel) -> sp.Expr | None:
        terms = summands(kernel)
        return None if terms is None else self._sum_of(((term, kernel.support) for term in terms), kernel, exact=False)

    def _by_tilting(self, kernel: Kernel) -> sp.Expr | None:
        """∫ f^k g is the k-th derivative at 0 of ∫ exp(s f) g, where f is the variable or a logarithm."""
        x, s, shape = self.x, sp.Dummy("s"), kernel.shape()
        for factor in sp.Mul.make_args(shape):
            base, order = factor.as_base_exp()
            if not (order.is_Integer and 0 < order <= 6) or not (base == x or isinstance(base, sp.log)):
                continue
            simple = base == x and order <= 2
            match = recognise(Kernel(shape / factor, x, kernel.support, kernel.outer)) if simple else None
            if match and match.distribution.has_moments and not match.distribution.has(Truncated):
                moment = match.distribution.expect(factor, x, kernel.outer)
                return product([*kernel.constants, *match.powers, (moment, ONE)], kernel.outer)
            if base != x and any(abs(number) > _LARGEST_TILTED_NUMBER for number in shape.atoms(sp.Rational)):
                continue
            self.steps -= order**2 * (1 if kernel.support == Support() else 4)  # each derivative swells the result
            granted, tilt = len(kernel.outer.provisos), sp.exp(s * x) if base == x else base.args[0] ** s
            found = self.attempt(shape / factor * tilt, kernel.support, kernel.outer)
            needed = [substitute(proviso, {s: ZERO}) for proviso in kernel.outer.provisos[granted:]]
            del kernel.outer.provisos[granted:]
            if found is not None and not found.has(sp.oo) and kernel.outer.grant(*needed):
                derivative = found.diff(s, order)
                if not derivative.has(sp.Derivative, sp.Subs):
                    value = sp.factor_terms(substitute(derivative, {s: ZERO}))
                    return (
                        None if value.has(sp.nan, sp.zoo) else product([*kernel.constants, (value, ONE)], kernel.outer)
                    )
        return None

    def _by_substitution(self, kernel: Kernel) -> sp.Expr | None:
        """Put z for a power or an exponential of the variable that stands inside the kernel."""
        x, z, known, (lo, hi, discrete, _) = self.x, sp.Dummy("z"), kernel.outer, kernel.support
        inside = sp.Tuple(*(statistic.function(x) for statistic in kernel.statistics if statistic.kind != "line"))
        powers = {power.exp for power in inside.atoms(sp.Pow) if power.base == x}
        rates = {wave.args[0] / x for wave in inside.atoms(sp.exp) if depends(wave, x)}
        if discrete or self.substituted or len(powers) + len(rates) != 1 or depends(rate := (powers | rates).pop(), x):
            return None
        signs = known.sign(rate)
        if signs not in (POSITIVE, NEGATIVE) or (powers and (not known.nonnegative(lo) or rate == -1)):
            return None
        flip = 1 if signs == POSITIVE else -1
        if powers:
            old, ends = (
                z ** (1 / rate),
                [(ZERO, sp.oo)[::flip][e != 0] if e in (0, sp.oo) else e**rate for e in (lo, hi)],
            )
        else:
            old, ends = sp.log(z) / rate, [sp.exp(e * flip if is_infinite(e) else e * rate) for e in (lo, hi)]
        moved = substitute(kernel.shape(), {x: old})
        inner = _Integrator(z, min(self.steps, 20), substituted=True)
        moved = moved.replace(lambda e: e.is_Pow and e.base == old and powers, lambda e: z ** (e.exp / rate))
        if any(
            depends(f, z) and (f.exp if f.is_Pow else ONE) not in (1, -1) for f in _inner_functions(moved, z, known)
        ):
            return None
        found = inner.attempt(moved * sp.powsimp(old.diff(z)) * flip, Support(*ends[::flip]), known)
        return None if found is None else product([*kernel.constants, (found, ONE)], known)


def _inner_functions(expr: sp.Expr, z: sp.Expr, known: Assumptions) -> list[sp.Expr]:
    """The functions of z in the exponents of an expression."""
    positive = known.within(z, ZERO, sp.oo)
    return [f for wave in expr.atoms(sp.exp) for f in linear_form(wave.args[0], z, positive)]


def value_at(expr: sp.Expr, point: dict[sp.Basic, sp.Basic], known: Assumptions) -> sp.Expr:
    """A product at a point: 0 wherever an indicator is, even if another factor is not defined there."""
    factors = [substitute(factor, point) for factor in factors_of(expr)]
    return ZERO if ZERO in factors else product([(plain(factor), ONE) for factor in factors], known)
