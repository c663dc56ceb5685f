"""A product as a constant times exp(sum of coefficient x statistic), on the range that its indicators leave."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.linear import Linear, affine, linear_form, times
from symbayes.algebra.roots import where
from symbayes.algebra.signs import NEGATIVE, POSITIVE
from symbayes.algebra.simplify import Power, product, tidy
from symbayes.algebra.special import gamma_factors
from symbayes.algebra.support import Support
from symbayes.terms.building import Held, build
from symbayes.terms.notation import ONE, ZERO, Indicator, is_infinite
from symbayes.terms.symbols import depends

Kind = Literal["line", "gamma", "quadratic", "factor", "power", "distance", "term"]


class Statistic(NamedTuple):
    """A function of the variable x in the logarithm of a kernel.

    | kind      | function                |
    |-----------|-------------------------|
    | line      | log(by (x - at))        |
    | gamma     | log Γ(by x + at)        |
    | quadratic | log((x - at)² + by)     |
    | factor    | log(at)                 |
    | power     | x ** at                 |
    | distance  | abs(x - at)             |
    | term      | at                      |
    """

    kind: Kind
    at: sp.Expr
    by: sp.Expr = ONE

    def base(self, x: sp.Expr) -> sp.Expr | None:
        """What the function is the logarithm of, if it is one."""
        match self.kind:
            case "line":
                return self.by * (x - self.at)
            case "gamma":
                return sp.gamma(self.by * x + self.at)
            case "quadratic":
                return (x - self.at) ** 2 + self.by
        return self.at if self.kind == "factor" else None

    def function(self, x: sp.Expr) -> sp.Expr:
        if (base := self.base(x)) is not None:
            return sp.log(base)
        if self.kind == "distance":
            return abs(x - self.at)
        return x**self.at if self.kind == "power" else self.at


LOG = Statistic("line", ZERO)
LINEAR, SQUARE, RECIPROCAL = (Statistic("power", sp.Integer(power)) for power in (1, 2, -1))


class Kernel:
    """The parts of a product. `statistics` maps each function of `x` in its logarithm to the coefficient."""

    def __init__(self, expr: sp.Expr, x: sp.Expr, support: Support, known: Assumptions) -> None:
        self.x, self.outer = x, known
        self.statistics: dict[Statistic, sp.Expr] = {}
        self.constants: list[Power] = []
        factors = []
        for factor in factors_of(expr):
            if isinstance(factor, Indicator) and not support.points and depends(factor, x):
                pieces = where(factor.args[0], x, support, known)
                if pieces is not None and len(pieces) < 2:
                    support, factor = (pieces[0], ONE) if pieces else (support, ZERO)
            factors.append(factor)
        self.support, self.known = support, support.inside(x, known)
        for factor in factors:
            self.multiply(factor, ONE)
        if support.discrete and not support.points:
            self._drop_vanishing_ends()

    @property
    def is_zero(self) -> bool:
        return any(base is ZERO and self.outer.positive(power) for base, power in self.constants)

    def scaled(self, *factors: Power) -> sp.Expr:
        """The constant, times more factors."""
        return product([*self.constants, *factors], self.outer)

    def constant(self) -> sp.Expr:
        return self.scaled()

    def logarithm(self) -> sp.Expr:
        """The logarithm of the factors that hold the variable."""
        return sp.Add(*(c * statistic.function(self.x) for statistic, c in self.statistics.items()))

    def shape(self, without: tuple[Statistic, ...] = ()) -> sp.Expr:
        """The factors that hold the variable."""
        parts = [(s.base(self.x), s, c) for s, c in self.statistics.items() if s not in without]
        exponent = sp.Add(*(c * s.function(self.x) for base, s, c in parts if base is None))
        powers = [(base, c) for base, s, c in parts if base is not None and s.kind != "gamma"]
        gammas = product([(base, c) for base, s, c in parts if s.kind == "gamma"], Assumptions())
        return sp.Mul(*(build(sp.Pow, base, c) for base, c in powers), gammas, sp.exp(exponent))

    def completed(self) -> tuple[sp.Expr, sp.Expr]:
        """The constant and the shape with any square completed, so that no large terms cancel in floating point."""
        if (square := self._square_of_polynomial()) is not None:
            return square
        slope, curve = self.statistics.get(LINEAR), self.statistics.get(SQUARE)
        if slope is None or curve is None or self.outer.sign(curve) != NEGATIVE:
            return self.constant(), self.shape()
        centre, (lo, hi) = slope / (-2 * curve), self.support[:2]
        outside = NEGATIVE in (self.outer.compare(centre, lo), self.outer.compare(hi, centre))
        if outside or any(statistic.at.has(sp.exp) for statistic in self.statistics):  # the peak is somewhere else
            return self.constant(), self.shape()
        constant = product([*self.constants, (sp.E, -(slope**2) / (4 * curve))], self.outer)
        return constant, self.shape((LINEAR, SQUARE)) * sp.exp(curve * (self.x - tidy(centre)) ** 2)

    def _square_of_polynomial(self) -> tuple[sp.Expr, sp.Expr] | None:
        """An exponent of degree 4 or more as the square of the residual that it was multiplied out from."""
        powers = {s: c for s, c in self.statistics.items() if s.kind == "power" and s.at.is_Integer and s.at > 0}
        degree, ends = max((statistic.at for statistic in powers), default=0), self.support[:2]
        if degree < 4 or degree % 2 or not all(n.is_Rational or is_infinite(n) for n in (*powers.values(), *ends)):
            return None
        z = sp.Dummy()
        exponent = sp.Poly(sp.Add(*(c * z**statistic.at for statistic, c in powers.items())), z, domain=sp.QQ)
        root = sp.Poly(z ** (degree // 2), z, domain=sp.QQ)
        for lower in reversed(range(degree // 2)):
            root += (exponent.monic() - root**2).nth(degree // 2 + lower) / 2 * z**lower
        if exponent.LC() > 0 or not root.count_roots(*(None if is_infinite(end) else end for end in ends)):
            return None
        rest = exponent - exponent.LC() * root**2
        square = exponent.LC() * root.as_expr(self.x) ** 2 + (rest - rest.nth(0)).as_expr(self.x)
        return product([*self.constants, (sp.E, rest.nth(0))], self.outer), self.shape(tuple(powers)) * sp.exp(square)

    def read(self, *statistics: Statistic) -> list[sp.Expr] | None:
        """The coefficients of these statistics, or None if the kernel holds any other."""
        if any(statistic not in statistics for statistic in self.statistics):
            return None
        return [self.statistics.get(statistic, ZERO) for statistic in statistics]

    def of_kind(self, kind: Kind) -> list[Statistic]:
        return [statistic for statistic in self.statistics if statistic.kind == kind]

    def multiply(self, base: sp.Expr, power: sp.Expr) -> None:
        """Take in the factor `base ** power`, whose exponent is free of the variable."""
        x = self.x
        if not depends(base, x):
            self.constants.append((base, power))
        elif base == x:
            self._line(base, ONE, ZERO, power)
        elif base.is_Pow:
            self._power(base, power)
        elif base.is_Mul:
            self._product(base, power)
        elif base.is_Add:
            self._sum(base, power)
        elif isinstance(base, sp.exp):
            self._exponential(linear_form(base.args[0], x, self.known), power)
        elif isinstance(base, sp.cosh):
            self.multiply(base.rewrite(sp.exp), power)
        elif isinstance(base, Held):
            self.multiply(base.args[0], power)
        elif isinstance(base, sp.Abs) and len(signed := linear_form(base, x, self.known)) and base not in signed:
            self.multiply(sp.Add(*(f * c for f, c in signed.items())), power)
        elif factors := gamma_factors(base):
            for argument, sign in factors:
                self._gamma(argument, sign * power)
        else:
            self._add(Statistic("factor", base), power)

    def _add(self, statistic: Statistic, coefficient: sp.Expr) -> None:
        if statistic in self.statistics:
            coefficient = self.statistics.pop(statistic) + coefficient
        if coefficient is not ZERO:
            self.statistics[statistic] = coefficient

    def _power(self, expr: sp.Pow, power: sp.Expr) -> None:
        base, exponent = expr.args
        if depends(exponent, self.x):
            form = linear_form(exponent, self.x, self.known)
            if depends(base, self.x) and exponent.has(sp.log) and self.known.positive(base):
                self._exponential(linear_form(exponent * sp.log(base), self.x, self.known), power)
            elif depends(base, self.x) or (base.is_Number and base <= 0):
                self._add(Statistic("factor", expr), power)
            else:
                self.constants.append((base, times(form.pop(ONE, ZERO), power)))
                self._exponential(form, times(power, _logarithm(base)))
        elif power.is_Integer or not (exponent.is_Integer and exponent.p % 2 == 0) or self.known.nonnegative(base):
            self.multiply(base, times(exponent, power))
        else:
            self.multiply(sp.Abs(base, evaluate=False), exponent * power)

    def _product(self, expr: sp.Mul, power: sp.Expr) -> None:
        rest = []
        for factor in expr.args:
            signs = POSITIVE if power.is_Integer else self.known.sign(factor)
            if not signs & NEGATIVE:
                self.multiply(factor, power)
            elif not signs & POSITIVE and (base := factor.as_base_exp()[0]).is_Add:
                self.multiply(-base, factor.as_base_exp()[1] * power)
                rest.append(-ONE)
            else:
                rest.append(factor)
        left = sp.Mul(*rest)
        if not left.is_Mul or not depends(left, self.x):
            self.multiply(left, power)
        elif line := affine(left, self.x, self.known):
            self._line(left, *line, power)
        else:
            self._add(Statistic("factor", left), power)

    def _sum(self, expr: sp.Add, power: sp.Expr) -> None:
        x = self.x
        form = linear_form(expr, x, self.known)
        functions = form.keys() - {ONE}
        if functions == {x}:
            self._line(expr, form[x], form.get(ONE, ZERO), power)
        elif len(form) <= 1:
            self.multiply(sp.Add(*(f * c for f, c in form.items())), power)
        elif functions <= {x, x**2} and self._quadratic(form, power):
            return
        elif _has_fraction(expr, x) and not (joined := sp.together(expr)).is_Add:
            self.multiply(joined, power)
        else:
            self._add(Statistic("factor", sp.Add(*expr.args)), power)

    def _quadratic(self, form: Linear, power: sp.Expr) -> bool:
        """Take in a quadratic that may have no real root."""
        leading = form[self.x**2]
        centre = -form.get(self.x, ZERO) / (2 * leading)
        gap = form.get(ONE, ZERO) / leading - centre**2
        gap = gap if gap.is_number else sp.factor(gap)
        if not self.known.positive(gap) and (not self.known.sign(gap) & POSITIVE or self.known.nonnegative(power)):
            return False
        self.constants.append((leading, power))
        self._add(Statistic("quadratic", centre, gap), power)
        return True

    def _line(self, expr: sp.Expr, slope: sp.Expr, intercept: sp.Expr, power: sp.Expr) -> None:
        root = ZERO if intercept is ZERO else intercept if slope is sp.S.NegativeOne else -intercept / slope
        if self.outer.at_most(root, self.support.lo):
            side = ONE
        elif self.outer.at_most(self.support.hi, root):
            side = -ONE
        else:
            # The side is not known. A whole power may change sign; under any other the line is positive.
            within = self.outer.compare(root, self.support.lo) == self.outer.compare(self.support.hi, root) == POSITIVE
            signs = self.outer.sign(slope)
            if within or (power.is_Integer and power > 0) or signs not in (POSITIVE, NEGATIVE):
                self._add(Statistic("factor", sp.Add(slope * self.x, intercept)), power)
                return
            side = ONE if signs == POSITIVE else -ONE
        if slope is not side:
            self.constants.append((times(slope, side), power))
        offset = -side * root if self.support.discrete else ZERO
        if self.support.discrete and power.is_Integer and self.known.positive(side * self.x + offset):
            self._add(Statistic("gamma", offset + 1, side), power)
            self._add(Statistic("gamma", offset, side), -power)
        else:
            self._add(Statistic("line", root, side), power)

    def _gamma(self, argument: sp.Expr, power: sp.Expr) -> None:
        if line := affine(argument, self.x, self.known):
            self._add(Statistic("gamma", line[1], line[0]), power)
        elif depends(argument, self.x):
            self._add(Statistic("factor", sp.gamma(argument)), power)
        else:
            self.constants.append((sp.gamma(argument, evaluate=False), power))

    def _exponential(self, form: Linear, power: sp.Expr) -> None:
        for function, coefficient in form.items():
            coefficient = times(coefficient, power)
            base, exponent = function.args if function.is_Pow else (function, ONE)
            if function is ONE:
                self.constants.append((sp.E, coefficient))
            elif base == self.x and not depends(exponent, self.x):
                self._add(Statistic("power", exponent), coefficient)
            elif isinstance(function, sp.log):
                self.multiply(function.args[0], coefficient)
            elif isinstance(function, sp.Abs) and (line := affine(function.args[0], self.x, self.known)):
                self._add(Statistic("distance", -line[1] / line[0]), coefficient * abs(line[0]))
            else:
                self._add(Statistic("term", function), coefficient)

    def _drop_vanishing_ends(self) -> None:
        """Leave out the whole numbers at which a factor such as x or 1/(x - k)! is zero."""
        gammas = {s: self.statistics[s] for s in self.of_kind("gamma")}
        if any(statistic.at.has(sp.gamma, sp.factorial) for statistic in self.of_kind("factor")):
            return
        if not all(self.known.positive(s.by * self.x + s.at) for s, c in gammas.items() if c.is_positive):
            return
        zeros = [s.by * self.x + s.at for s, c in gammas.items() if c.is_negative and s.by in (1, -1)]
        lines = {s: c for s, c in self.statistics.items() if s.kind == "line" and c.is_Integer and c > 0}
        for positive in (*filter(self.known.whole, zeros), *(s.base(self.x) for s in lines)):
            pieces = where(sp.Gt(positive, 0, evaluate=False), self.x, self.support, self.outer)
            if pieces == []:
                self.constants.append((ZERO, ONE))
            elif pieces and not pieces[0].lo.has(sp.Max) and not pieces[0].hi.has(sp.Min):
                self.support = pieces[0]
        self.known = self.support.inside(self.x, self.outer)
        for statistic in lines:
            self.multiply(statistic.base(self.x), self.statistics.pop(statistic))


def factors_of(expr: sp.Expr) -> Iterator[sp.Expr]:
    """The factors of a product however it is nested, with each kind of step function as an `Indicator`."""
    if expr.is_Mul:
        for factor in expr.args:
            yield from factors_of(factor)
    elif expr.is_Pow and isinstance(expr.base, Indicator) and expr.exp.is_positive:
        yield from factors_of(expr.base)
    elif isinstance(expr, Indicator) and isinstance(expr.args[0], sp.And):
        yield from map(Indicator, expr.args[0].args)
    elif isinstance(expr, sp.Heaviside):
        yield Indicator(expr.args[0] >= 0)
    elif isinstance(expr, sp.Piecewise) and expr.args[1:] in ((), ((ZERO, sp.true),)):
        yield from factors_of(expr.args[0].expr * Indicator(expr.args[0].cond))
    else:
        yield expr


def _logarithm(expr: sp.Expr) -> sp.Expr:
    """The logarithm, as a sum over the data if it is that of a product over them."""
    if isinstance(expr, sp.exp):
        return expr.args[0]
    return sp.Sum(sp.log(expr.function), *expr.limits) if isinstance(expr, sp.Product) else sp.log(expr)


def _has_fraction(expr: sp.Add, x: sp.Expr) -> bool:
    """Whether a term of a short sum is divided by something that holds `x`."""
    factors = (factor for term in expr.args for factor in sp.Mul.make_args(term))
    if len(expr.args) > 4 or expr.has(sp.gamma, sp.factorial):  # one over a Gamma function may well be zero
        return False
    return any(f.is_Pow and f.exp in (-1, -2) and depends(f.base, x) for f in factors)
