"""Distribution functions that keep their relative accuracy in far tails and with parameters in the billions."""

import functools
from collections.abc import Callable, Iterator
from decimal import Context, Decimal, localcontext
from itertools import count, islice, takewhile

import sympy as sp
from sympy.printing.printer import Printer

from symbayes.algebra.bounded import build
from symbayes.algebra.evaluate import MP, Number, UndefinedError, evaluate
from symbayes.errors import LimitError, UndecidedError

_MOST_CONVERGENTS = 3_000_000
_GUARD_DIGITS = 25  # the logarithms of Gamma functions cancel in their leading digits
Fractions = Callable[..., Iterator[tuple[Decimal, Decimal]]]


class Chance(sp.Function):
    """A probability. It prints as the SymPy function that it equals, and `as_sympy` gives that."""

    is_commutative = is_real = is_nonnegative = True

    @classmethod
    def _should_evalf(cls, arg: sp.Expr) -> int:
        return -1  # a Float near 1 would lose its complement

    def complement(self) -> sp.Expr:
        """One minus this, written so that nothing cancels."""
        raise NotImplementedError

    def as_sympy(self) -> sp.Expr:
        raise NotImplementedError

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        try:
            with MP.workprec(prec + 20):
                return sp.Float(evaluate(self), precision=prec)
        except UndecidedError:
            return None

    def _sympystr(self, printer: Printer) -> str:
        same = self.as_sympy()
        for shape in self.args[:-1]:  # SymPy's functions have no value where a count reaches the end of its range
            if shape.has(sp.Max, sp.Min):
                limit = self.numeric(*(MP.mpf(0 if arg is shape else 0.5) for arg in self.args))
                same = sp.Piecewise((int(limit), sp.Eq(shape, 0)), (same, True), evaluate=False)
        return str(printer._print(same)) if same.is_Function else f"({printer._print(same)})"


def complement(chance: sp.Expr) -> sp.Expr:
    return chance.complement() if isinstance(chance, Chance) else 1 - chance


def _few_terms(terms: sp.Expr, other: sp.Expr) -> bool:
    """Whether the finite sum that a whole parameter gives is short enough to be the better form."""
    if not terms.is_Integer or terms < 1:
        return False
    return bool(terms <= 2 or (terms + other <= 40 if other.is_Rational else terms <= 6))


class IncompleteBeta(Chance):
    """The regularised incomplete beta function I_x(a, b), as `IncompleteBeta(a, b, x)`."""

    @classmethod
    def eval(cls, a: sp.Expr, b: sp.Expr, x: sp.Expr) -> sp.Expr | None:
        if a == 0 or b == 0 or x in (0, 1):
            return sp.S.One if a == 0 else sp.S.Zero if b == 0 else x
        if _few_terms(b, a) and not (a.is_Integer and a < b):
            series = sp.Add(*(sp.rf(a, j) / sp.factorial(j) * (1 - x) ** j for j in range(b)))
            return build(sp.Pow, x, a) * series
        return 1 - cls(b, a, 1 - x) if _few_terms(a, b) else None

    @staticmethod
    def numeric(a: Number, b: Number, x: Number) -> Number:
        if a < 0 or b < 0:
            raise UndefinedError("the incomplete beta function needs positive parameters")
        if not a or not b or x <= 0 or x >= 1:  # a parameter of 0 is a count at the end of its range
            return MP.mpf(not a or bool(b and x >= 1))
        with MP.workdps(MP.dps + _GUARD_DIGITS):
            front = MP.exp(a * MP.log(x) + b * MP.log1p(-x) - _log_beta(a, b, MP.prec))
            if x * (a + b + 2) < a + 1:
                return front / a / _continued(_beta_fractions, a, b, x)
            return 1 - front / b / _continued(_beta_fractions, b, a, 1 - x)

    def complement(self) -> sp.Expr:
        a, b, x = self.args
        return IncompleteBeta(b, a, 1 - x)

    def as_sympy(self) -> sp.Expr:
        a, b, x = self.args
        return sp.betainc_regularized(a, b, 0, x)


class LowerGamma(Chance):
    """The regularised lower incomplete gamma function P(a, x)."""

    @classmethod
    def eval(cls, a: sp.Expr, x: sp.Expr) -> sp.Expr | None:
        upper = UpperGamma.eval(a, x)
        return None if upper is None else 1 - upper

    @staticmethod
    def numeric(a: Number, x: Number) -> Number:
        return _gamma_tails(a, x)[0]

    def complement(self) -> sp.Expr:
        return UpperGamma(*self.args)

    def as_sympy(self) -> sp.Expr:
        return sp.lowergamma(*self.args, evaluate=False) / sp.gamma(self.args[0], evaluate=False)


class UpperGamma(Chance):
    """The regularised upper incomplete gamma function Q(a, x)."""

    @classmethod
    def eval(cls, a: sp.Expr, x: sp.Expr) -> sp.Expr | None:
        if a == 0 or x in (0, sp.oo):
            return sp.Integer(a != 0 and x == 0)
        if a.is_Integer and 1 <= a <= 8:
            return sp.exp(-x) * sp.Add(*(x**j / sp.factorial(j) for j in range(a)))
        return None

    @staticmethod
    def numeric(a: Number, x: Number) -> Number:
        return _gamma_tails(a, x)[1]

    def complement(self) -> sp.Expr:
        return LowerGamma(*self.args)

    def as_sympy(self) -> sp.Expr:
        return sp.uppergamma(*self.args, evaluate=False) / sp.gamma(self.args[0], evaluate=False)


class Phi(Chance):
    """The standard Normal distribution function."""

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return {sp.S.Zero: sp.S.Half, sp.oo: sp.S.One, -sp.oo: sp.S.Zero}.get(z)

    @staticmethod
    def numeric(z: Number) -> Number:
        if abs(z) > 1e25:
            return MP.mpf(z > 0)
        return MP.erfc(-z / MP.sqrt(2)) / 2

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.exp(-(self.args[0] ** 2) / 2) / sp.sqrt(2 * sp.pi)

    def complement(self) -> sp.Expr:
        return Phi(-self.args[0])

    def as_sympy(self) -> sp.Expr:
        return sp.erfc(-self.args[0] / sp.sqrt(2), evaluate=False) / 2


class StudentCDF(Chance):
    """The distribution function of Student's t, as `StudentCDF(df, t)`."""

    @classmethod
    def eval(cls, df: sp.Expr, t: sp.Expr) -> sp.Expr | None:
        return Phi.eval(t)

    @staticmethod
    def numeric(df: Number, t: Number) -> Number:
        with MP.workdps(MP.dps + _GUARD_DIGITS):
            tail = IncompleteBeta.numeric(df / 2, MP.mpf(0.5), df / (df + t**2)) / 2
            return tail if t < 0 else 1 - tail

    def complement(self) -> sp.Expr:
        return StudentCDF(self.args[0], -self.args[1])

    def as_sympy(self) -> sp.Expr:
        df, t = self.args
        tails = sp.betainc_regularized(df / 2, sp.S.Half, 0, df / (df + t**2))
        return (1 + sp.sign(t)) / 2 - sp.sign(t) * tails / 2


class beta(sp.beta):
    """SymPy's function, left as it is written. SymPy would turn some values into Catalan numbers."""

    numeric = staticmethod(MP.beta)

    @classmethod
    def eval(cls, *args: sp.Expr) -> None:
        return None


class besselk(sp.besselk):
    """SymPy's function with numerics of our own, as mpmath's are slow at whole orders and fail at large ones."""

    _eval_evalf = Chance._eval_evalf

    @staticmethod
    def numeric(order: Number, z: Number) -> Number:
        """Half the integral of exp(order t - z cosh t), by the trapezoidal rule, which converges geometrically."""
        if z <= 0:
            raise UndefinedError("the Bessel function K needs a positive argument")
        with MP.workdps(MP.dps + _GUARD_DIGITS // 2):
            depth, peak = 2.4 * MP.dps, MP.asinh(order / z)
            step = 1 / (depth / 9 + MP.sqrt(depth * MP.hypot(order, z)) / 4)
            top, terms = order * peak - z * MP.cosh(peak), [MP.one]
            for side in (-1, 1):
                logs = (order * (t := peak + side * k * step) - z * MP.cosh(t) - top for k in count(1))
                terms += map(MP.exp, takewhile(lambda size: size > -depth, logs))
            return MP.exp(top) * MP.fsum(terms) * step / 2


@functools.lru_cache(maxsize=64)
def _log_beta(a: Number, b: Number, precision: int) -> Number:
    return MP.loggamma(a) + MP.loggamma(b) - MP.loggamma(a + b)


def _gamma_tails(a: Number, x: Number) -> tuple[Number, Number]:
    if a < 0:
        raise UndefinedError("the incomplete gamma function needs a positive shape")
    if not a:
        return MP.one, MP.zero
    if x <= 0 or x > 1e50 * (a + 1):
        return MP.mpf(x > 0), MP.mpf(x <= 0)
    with MP.workdps(MP.dps + _GUARD_DIGITS):
        front = MP.exp(a * MP.log(x) - x - MP.loggamma(a))
        if x < a + 1:
            lower = front / a / _continued(_lower_gamma_fractions, a, x)
            return lower, 1 - lower
        upper = front / (x + 1 - a) / _continued(_upper_gamma_fractions, a, x)
        return 1 - upper, upper


def _beta_fractions(a: Decimal, b: Decimal, x: Decimal) -> Iterator[tuple[Decimal, Decimal]]:
    for m in count():
        middle = a + (2 * m + 1)
        yield -(a + m) * (a + b + m) * x / (middle * (middle - 1)), (m + 1) * (b - m - 1) * x / (middle * (middle + 1))


def _lower_gamma_fractions(a: Decimal, x: Decimal) -> Iterator[tuple[Decimal, Decimal]]:
    for m in count():
        middle = a + (2 * m + 1)
        yield -(a + m) * x / (middle * (middle - 1)), (m + 1) * x / (middle * (middle + 1))


def _upper_gamma_fractions(a: Decimal, x: Decimal) -> Iterator[tuple[Decimal, Decimal]]:
    for m in count(1, 2):
        middle = x - a + (2 * m + 1)
        yield m * (a - m) / (middle * (middle - 2)), (m + 1) * (a - m - 1) / (middle * (middle + 2))


def _continued(fractions: Fractions, *args: Number) -> Number:
    """1 + d1/(1 + d2/(1 + ...)) by Lentz's method, in decimals because their arithmetic is compiled."""
    with localcontext(Context(prec=MP.dps, Emin=-(10**9), Emax=10**9)):
        value, above, below = Decimal(1), Decimal(1), Decimal(0)
        close, tiny = Decimal(10) ** (_GUARD_DIGITS - MP.dps - 3), Decimal(10) ** (-2 * MP.dps)
        for pair in islice(fractions(*(Decimal(str(arg)) for arg in args)), _MOST_CONVERGENTS):
            before = value
            for numerator in pair:
                below = 1 / (1 + numerator * below or tiny)
                above = 1 + numerator / above or tiny
                value *= above * below
            if abs(value - before) < close * abs(value):
                return MP.mpf(str(value))
    raise LimitError("a distribution function's parameters are too large for it to be computed")
