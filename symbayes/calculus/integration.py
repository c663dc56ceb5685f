"""The one integrator. It sums and integrates by recognising kernels, and splits what is not yet one."""

from collections.abc import Iterable

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.linear import affine, linear_form
from symbayes.algebra.series import normalise
from symbayes.algebra.signs import NEGATIVE, POSITIVE
from symbayes.algebra.simplify import exponential, product
from symbayes.algebra.special import CDF, elementary
from symbayes.algebra.statistics import LINEAR, Kernel, Statistic, factors_of
from symbayes.algebra.support import Support
from symbayes.budget import spend
from symbayes.calculus.recognition import recognise
from symbayes.calculus.splitting import cases, diverges, summands
from symbayes.context.declaration import Declaration
from symbayes.numerics import inert
from symbayes.terms.building import build, substitute
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import ONE, ZERO, Indicator, Inert, is_infinite, plain
from symbayes.terms.relations import relation
from symbayes.terms.symbols import depends

FEW_VALUES, MOST_VALUES = 40, 1500
_STEPS_WITH_SYMBOLS, _STEPS_WITH_NUMBERS = 200, 48  # with numbers, quadrature is there to fall back on
_MOST_TAILS = 4
_LARGEST_TILTED_NUMBER = 500
_WORK_OF_A_STEP = 2000
ClosedForm = Derived[sp.Expr] | None


def integrate(
    expr: sp.Expr, x: sp.Expr, lo: sp.Expr, hi: sp.Expr, discrete: bool = False, conditions: Iterable[Boolean] = ()
) -> ClosedForm:
    """The exact integral or sum from `lo` to `hi`."""
    known, lo, hi, sign = Assumptions(conditions), sp.S(lo), sp.S(hi), 1
    if not discrete and known.compare(lo, hi) == POSITIVE:
        lo, hi, sign = hi, lo, -1
    known = known.given(relation(sp.Le if discrete else sp.Lt, lo, hi))
    found = closed_form(normalise(plain(expr), known), x, Support(lo, hi, discrete), known)
    return found and found.giving(sign * found.value)


def closed_form(expr: sp.Expr, x: sp.Expr, support: Support, known: Assumptions) -> ClosedForm:
    others = sp.Tuple(expr, *support[:2]).free_symbols - x.free_symbols
    numerical = others <= known.variables
    integrator = _Integrator(x, _STEPS_WITH_NUMBERS if numerical else _STEPS_WITH_SYMBOLS)
    found = integrator.attempt(elementary(expr), support, known)
    if found and numerical and others and len(found.value.atoms(CDF) - expr.atoms(CDF)) > _MOST_TAILS:
        return None  # its terms would cancel in the quadrature that it is bound for
    return found


def total(expr: sp.Expr, x: sp.Expr, support: Support, known: Assumptions) -> Derived[sp.Expr]:
    """The closed form if there is one, and otherwise an expression with an `Integral` or a `Sum`."""
    if found := closed_form(expr, x, support, known):
        return found
    kernel = Kernel(expr, x, support, known)
    if spike := next((s.at for s in kernel.of_kind("factor") if s.at.is_Add and s.at.has(sp.DiracDelta)), None):
        rest = kernel.constant() * kernel.shape() / spike
        parts = [total(rest * term, x, kernel.support, known) for term in spike.args]
        return derive(sp.Add(*(part.value for part in parts)), Rule.TERMS, *parts, of=expr)
    constant, shape = kernel.completed()
    variable = x if x.is_Symbol else sp.Dummy(str(x))
    series = inert.Sum if support.discrete else inert.Integral
    left = series(substitute(shape, {x: variable}), (variable, *kernel.support[:2]))
    return derive(constant * _is_not_empty(kernel, support) * left, Rule.QUADRATURE, of=expr)


def _is_not_empty(kernel: Kernel, before: Support) -> sp.Expr:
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

    def attempt(self, expr: sp.Expr, support: Support, known: Assumptions) -> ClosedForm:
        spend(_WORK_OF_A_STEP)
        self.steps -= 1
        if self.steps < 0:
            return None
        if (values := support.values(FEW_VALUES)) is not None:
            return self._enumerated(expr, values, known)
        kernel = Kernel(expr, self.x, support, known)
        if kernel.is_zero:
            return derive(ZERO, Rule.ALGEBRA, of=expr)
        if (values := kernel.support.values(FEW_VALUES)) is not None:
            return self._enumerated(expr, values, known)
        rules = [self._at_points, self._elementary, self._named, self._divergent, self._by_cases]
        if not sp.Tuple(expr, *kernel.support[:2]).has(sp.Float):  # with floats, a long closed form gains nothing
            rules += [self._by_terms, self._by_tilting, self._by_substitution]
        for rule in rules:
            if found := rule(kernel):
                return found._replace(value=found.value * _is_not_empty(kernel, support), subject=expr)
        if expr.has(Inert):
            return None
        values = kernel.support.values(MOST_VALUES if expr.is_rational_function(self.x) else 5 * FEW_VALUES)
        return None if values is None else self._enumerated(expr, values, known)

    def _enumerated(self, expr: sp.Expr, values: Iterable[sp.Expr], known: Assumptions) -> Derived[sp.Expr]:
        return derive(sp.Add(*(value_at(expr, {self.x: value}, known) for value in values)), Rule.ENUMERATION, of=expr)

    def _sum_of(self, parts: Iterable[tuple[sp.Expr, Support]], kernel: Kernel, rule: Rule) -> ClosedForm:
        """The integrals of the parts. Infinite terms may cancel, where infinite cases cannot."""
        areas = []
        for part, support in parts:
            found = self.attempt(part, support, kernel.outer)
            if found is None:
                return None
            if rule is Rule.TERMS and found.value.has(sp.oo, -sp.oo, sp.nan) and not kernel.known.nonnegative(part):
                return None
            areas.append(found)
        return derive(kernel.scaled((sp.Add(*(area.value for area in areas)), ONE)), rule, *areas)

    def _at_points(self, kernel: Kernel) -> ClosedForm:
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
                return Derived(ZERO, Rule.POINT_MASS)
            if line := affine(base.args[0].lhs - base.args[0].rhs if equation else base.args[0], self.x, kernel.outer):
                point = -line[1] / line[0]
                tests = kernel.outer.unproved(*kernel.support.conditions(point, closed=True))
                if tests is None:
                    return Derived(ZERO, Rule.POINT_MASS)
                jacobian = ONE if equation else 1 / abs(line[0])
                rest = sp.Mul(kernel.constant(), kernel.shape(without=(statistic,)), jacobian)
                value = value_at(rest, {self.x: point}, kernel.outer)
                return Derived(value * sp.Mul(*map(Indicator, tests)), Rule.POINT_MASS)
        return None

    def _elementary(self, kernel: Kernel) -> ClosedForm:
        """A constant, a power of a line or an exponential on a bounded range."""
        lo, hi, discrete, _ = kernel.support
        if is_infinite(lo) or is_infinite(hi) or len(kernel.statistics) > 1:
            return None
        statistic, power = next(iter(kernel.statistics.items()), (None, ZERO))
        if statistic is None:
            return Derived(kernel.scaled((hi - lo + int(discrete), ONE)), Rule.ANTIDERIVATIVE)
        if statistic != LINEAR:
            return None if discrete else self._power_of_a_line(kernel, statistic, power)
        needed = kernel.outer.unproved(relation(sp.Ne, power, 0))
        if needed is None:
            return None
        step = exponential(power) - 1 if discrete else power
        area = (exponential(power * (hi + int(discrete))) - exponential(power * lo)) / step
        return derive(kernel.scaled((area, ONE)), Rule.ANTIDERIVATIVE, provided=needed)

    def _power_of_a_line(self, kernel: Kernel, statistic: Statistic, power: sp.Expr) -> ClosedForm:
        is_polynomial = statistic.kind == "factor" and power.is_Integer and power > 0
        if not is_polynomial and statistic.kind != "line":
            return None
        if (line := affine(statistic.base(self.x), self.x, kernel.outer)) is None:
            return None
        ends = [line[0] * end + line[1] for end in kernel.support[:2]]
        needed = kernel.outer.unproved(relation(sp.Gt if 0 in ends else sp.Ne, power + 1, 0))
        if needed is None:
            if 0 in ends:
                return None
            return Derived(kernel.constant() * sp.log(ends[1] / ends[0]) / line[0], Rule.ANTIDERIVATIVE)
        raised = [end if end == 0 else build(sp.Pow, end, power + 1) for end in ends]
        area = (raised[1] - raised[0]) / (line[0] * (power + 1))
        return derive(kernel.scaled((area, ONE)), Rule.ANTIDERIVATIVE, provided=needed)

    def _named(self, kernel: Kernel) -> ClosedForm:
        match = recognise(kernel)
        if match is None:
            return None
        kept = self._mass(match.member, *match.truncation, kernel.outer) if match.truncation else ONE
        if kept is None:
            return None
        return derive(product([*match.powers, (kept, ONE)], kernel.outer), Rule.NORMALISATION, match.recognition)

    def _mass(self, member: Declaration, lo: sp.Expr, hi: sp.Expr, known: Assumptions) -> sp.Expr | None:
        known = known.given(*member.constraints, relation(sp.Le if member.discrete else sp.Lt, lo, hi))
        kept = member.mass(Support(lo, hi, member.discrete), known)
        if kept is None and member.discrete and hi == member.support.hi:
            missing = Support(member.support.lo, lo - 1, True).values(5 * FEW_VALUES)
            return None if missing is None else 1 - self._enumerated(member.written(self.x), missing, known).value
        return kept

    def _divergent(self, kernel: Kernel) -> ClosedForm:
        signs = kernel.outer.sign(kernel.constant()) if diverges(kernel) else 0
        if signs == NEGATIVE:
            return Derived(-sp.oo, Rule.DIVERGENCE)
        return Derived(sp.oo, Rule.DIVERGENCE) if signs and not signs & NEGATIVE else None

    def _by_cases(self, kernel: Kernel) -> ClosedForm:
        parts = cases(kernel)
        found = parts and self._sum_of(parts.value, kernel, Rule.CASES)
        return parts and found and derive(found.value, Rule.CASES, parts, *found.premises)

    def _by_terms(self, kernel: Kernel) -> ClosedForm:
        terms = summands(kernel)
        return None if terms is None else self._sum_of(((term, kernel.support) for term in terms), kernel, Rule.TERMS)

    def _by_tilting(self, kernel: Kernel) -> ClosedForm:
        """∫ f^k g is the k-th derivative at 0 of ∫ exp(s f) g, where f is the variable or a logarithm."""
        x, s, shape = self.x, sp.Dummy("s"), kernel.shape()
        for factor in sp.Mul.make_args(shape):
            base, order = factor.as_base_exp()
            if not (order.is_Integer and 0 < order <= 6) or not (base == x or isinstance(base, sp.log)):
                continue
            if base == x and order <= 2 and (found := self._as_moment(kernel, shape / factor, int(order))):
                return found
            if base != x and any(abs(number) > _LARGEST_TILTED_NUMBER for number in shape.atoms(sp.Rational)):
                continue
            self.steps -= order**2 * (1 if kernel.support == Support() else 4)  # each derivative swells the result
            tilt = sp.exp(s * x) if base == x else base.args[0] ** s
            tilted = self.attempt(shape / factor * tilt, kernel.support, kernel.outer)
            if tilted is None or tilted.value.has(sp.oo):
                continue
            needed = kernel.outer.unproved(*(substitute(condition, {s: ZERO}) for condition in tilted.conditions))
            if needed is None or (derivative := tilted.value.diff(s, order)).has(sp.Derivative, sp.Subs):
                continue
            value = sp.factor_terms(substitute(derivative, {s: ZERO}))
            if value.has(sp.nan, sp.zoo):
                return None
            return Derived(kernel.scaled((value, ONE)), Rule.TILTING, (tilted,), tuple(needed))
        return None

    def _as_moment(self, kernel: Kernel, rest: sp.Expr, order: int) -> ClosedForm:
        match = recognise(Kernel(rest, self.x, kernel.support, kernel.outer))
        if match is None or match.truncation or not (moment := match.member.moment(order, kernel.outer)):
            return None
        if match.frame:
            (origin, scale), mean = match.frame, match.member.moment(1, kernel.outer)
            if mean is None or moment.value.has(sp.oo, sp.nan):
                return None
            cross = 2 * origin * scale * mean.value if order == 2 else ZERO
            moment = moment.giving(origin**order + cross + scale**order * moment.value)
        return derive(kernel.scaled(*match.powers, (moment.value, ONE)), Rule.NORMALISATION, match.recognition, moment)

    def _by_substitution(self, kernel: Kernel) -> ClosedForm:
        """Put z for a power or an exponential of the variable that stands inside the kernel."""
        x, z, known, (lo, hi, discrete, _) = self.x, sp.Dummy("z"), kernel.outer, kernel.support
        inside = sp.Tuple(*(statistic.function(x) for statistic in kernel.statistics if statistic.kind != "line"))
        powers = {power.exp for power in inside.atoms(sp.Pow) if power.base == x}
        rates = {part.args[0] / x for part in inside.atoms(sp.exp) if depends(part, x)}
        if discrete or self.substituted or len(powers) + len(rates) != 1 or depends(rate := (powers | rates).pop(), x):
            return None
        signs = known.sign(rate)
        if signs not in (POSITIVE, NEGATIVE) or (powers and (not known.nonnegative(lo) or rate == -1)):
            return None
        flip = 1 if signs == POSITIVE else -1
        if powers:
            old, limits = z ** (1 / rate), dict(zip((ZERO, sp.oo), (ZERO, sp.oo)[::flip], strict=True))
            ends = [limits[end] if end in limits else end**rate for end in (lo, hi)]
        else:
            old, ends = sp.log(z) / rate, [sp.exp(e * flip if is_infinite(e) else e * rate) for e in (lo, hi)]
        moved = substitute(kernel.shape(), {x: old})
        moved = moved.replace(lambda e: e.is_Pow and e.base == old and powers, lambda e: z ** (e.exp / rate))
        positive = known.within(z, ZERO, sp.oo)
        in_exponents = (f for part in moved.atoms(sp.exp) for f in linear_form(part.args[0], z, positive))
        if any(depends(f, z) and f.is_Pow and f.exp not in (1, -1) for f in in_exponents):
            return None
        inner = _Integrator(z, min(self.steps, 20), substituted=True)
        found = inner.attempt(moved * sp.powsimp(old.diff(z)) * flip, Support(*ends[::flip]), known)
        return found and derive(kernel.scaled((found.value, ONE)), Rule.SUBSTITUTION, found)


def value_at(expr: sp.Expr, point: dict[sp.Basic, sp.Basic], known: Assumptions) -> sp.Expr:
    """A product at a point: 0 wherever an indicator is, even if another factor is not defined there."""
    factors = [substitute(factor, point) for factor in factors_of(expr)]
    return ZERO if ZERO in factors else product([(plain(factor), ONE) for factor in factors], known)
