"""Distribution functions that keep their relative accuracy in far tails and with parameters in the billions."""

import math
from itertools import count, takewhile
from typing import Any

import sympy as sp
from sympy.printing.printer import Printer

from symbayes.algebra.floats import MP, Number, UndefinedError, to_number
from symbayes.algebra.tails import GUARD_DIGITS, beta_tail, gamma_tails
from symbayes.errors import UndecidedError
from symbayes.terms.building import build, substitute
from symbayes.terms.notation import Inert


class CDF(sp.Function):
    """A probability. It prints as the SymPy function that it equals, and `as_sympy` gives that."""

    is_commutative = is_real = is_nonnegative = True
    logarithm: Any  # from `math` or `MP` and the arguments as its numbers

    @classmethod
    def numeric(cls, *args: Number) -> Number:
        with MP.workdps(MP.dps + GUARD_DIGITS):
            return MP.exp(cls.logarithm(MP, *args))

    @classmethod
    def series(cls, *args: sp.Expr) -> sp.Expr | None:
        """The finite sum that a small whole parameter gives. In floating point its terms may cancel."""
        return None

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
                return sp.Float(to_number(self), precision=prec)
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
    return chance.complement() if isinstance(chance, CDF) else 1 - chance


def elementary(expr: sp.Expr) -> sp.Expr:
    """The expression with each distribution function that is a short finite sum written as that."""
    sums = {} if expr.has(Inert) else {chance: chance.series(*chance.args) for chance in expr.atoms(CDF)}
    return substitute(expr, {chance: found for chance, found in sums.items() if found is not None}) if sums else expr


def _few_terms(terms: sp.Expr, other: sp.Expr) -> bool:
    """Whether the finite sum that a whole parameter gives is short enough to be the better form."""
    if not terms.is_Integer or terms < 1:
        return False
    return bool(terms <= 2 or (terms + other <= 40 if other.is_Rational else terms <= 6))


class IncompleteBeta(CDF):
    """The regularised incomplete beta function I_x(a, b), as `IncompleteBeta(a, b, x)`."""

    logarithm = staticmethod(beta_tail)

    @classmethod
    def eval(cls, a: sp.Expr, b: sp.Expr, x: sp.Expr) -> sp.Expr | None:
        if a == 0 or b == 0 or x in (0, 1):
            return sp.S.One if a == 0 else sp.S.Zero if b == 0 else x
        return cls.series(a, b, x) if x.is_number or 1 in (a, b) else None

    @classmethod
    def series(cls, *args: sp.Expr) -> sp.Expr | None:
        a, b, x = args
        if _few_terms(b, a) and not (a.is_Integer and a < b):
            return build(sp.Pow, x, a) * sp.Add(*(sp.rf(a, j) / sp.factorial(j) * (1 - x) ** j for j in range(b)))
        other = cls.series(b, a, 1 - x) if _few_terms(a, b) else None
        return None if other is None else 1 - other

    def complement(self) -> sp.Expr:
        a, b, x = self.args
        return IncompleteBeta(b, a, 1 - x)

    def as_sympy(self) -> sp.Expr:
        a, b, x = self.args
        return sp.betainc_regularized(a, b, 0, x)


class LowerGamma(CDF):
    """The regularised lower incomplete gamma function P(a, x)."""

    @classmethod
    def eval(cls, a: sp.Expr, x: sp.Expr) -> sp.Expr | None:
        return None if (upper := UpperGamma.eval(a, x)) is None else 1 - upper

    @classmethod
    def series(cls, *args: sp.Expr) -> sp.Expr | None:
        return None if (upper := UpperGamma.series(*args)) is None else 1 - upper

    @staticmethod
    def logarithm(maths: Any, a: Number, x: Number) -> Number:
        return gamma_tails(maths, a, x)[0]

    def complement(self) -> sp.Expr:
        return UpperGamma(*self.args)

    def as_sympy(self) -> sp.Expr:
        return sp.lowergamma(*self.args, evaluate=False) / sp.gamma(self.args[0], evaluate=False)


class UpperGamma(CDF):
    """The regularised upper incomplete gamma function Q(a, x)."""

    @classmethod
    def eval(cls, a: sp.Expr, x: sp.Expr) -> sp.Expr | None:
        if a == 0 or x in (0, sp.oo):
            return sp.Integer(a != 0 and x == 0)
        return cls.series(a, x) if x.is_number or a == 1 else None

    @classmethod
    def series(cls, *args: sp.Expr) -> sp.Expr | None:
        a, x = args
        return sp.exp(-x) * sp.Add(*(x**j / sp.factorial(j) for j in range(a))) if a in range(1, 9) else None

    @staticmethod
    def logarithm(maths: Any, a: Number, x: Number) -> Number:
        return gamma_tails(maths, a, x)[1]

    def complement(self) -> sp.Expr:
        return LowerGamma(*self.args)

    def as_sympy(self) -> sp.Expr:
        return sp.uppergamma(*self.args, evaluate=False) / sp.gamma(self.args[0], evaluate=False)


class Phi(CDF):
    """The standard Normal distribution function."""

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return {sp.S.Zero: sp.S.Half, sp.oo: sp.S.One, -sp.oo: sp.S.Zero}.get(z)

    @staticmethod
    def logarithm(maths: Any, z: Number) -> Number:
        if z < -30:  # where erfc would underflow
            return gamma_tails(maths, 0 * z + 0.5, z * z / 2)[1] - maths.log(2) if z > -1e25 else -math.inf
        return maths.log(maths.erfc(-min(z, 1e25) / maths.sqrt(2)) / 2)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.exp(-(self.args[0] ** 2) / 2) / sp.sqrt(2 * sp.pi)

    def complement(self) -> sp.Expr:
        return Phi(-self.args[0])

    def as_sympy(self) -> sp.Expr:
        return sp.erfc(-self.args[0] / sp.sqrt(2), evaluate=False) / 2


class StudentCDF(CDF):
    """The distribution function of Student's t, as `StudentCDF(df, t)`."""

    @classmethod
    def eval(cls, df: sp.Expr, t: sp.Expr) -> sp.Expr | None:
        return Phi.eval(t)

    @staticmethod
    def logarithm(maths: Any, df: Number, t: Number) -> Number:
        tail = beta_tail(maths, df / 2, 0 * df + 0.5, df / (df + t * t)) - maths.log(2)
        return tail if t < 0 else maths.log1p(-maths.exp(tail))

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

    _eval_evalf = CDF._eval_evalf

    @staticmethod
    def numeric(order: Number, z: Number) -> Number:
        """Half the integral of exp(order t - z cosh t), by the trapezoidal rule, which converges geometrically."""
        if z <= 0:
            raise UndefinedError("the Bessel function K needs a positive argument")
        with MP.workdps(MP.dps + GUARD_DIGITS // 2):
            depth, peak = 2.4 * MP.dps, MP.asinh(order / z)
            step = 1 / (depth / 9 + MP.sqrt(depth * MP.hypot(order, z)) / 4)
            top, terms = order * peak - z * MP.cosh(peak), [MP.one]
            for side in (-1, 1):
                logs = (order * (t := peak + side * k * step) - z * MP.cosh(t) - top for k in count(1))
                terms += map(MP.exp, takewhile(lambda size: size > -depth, logs))
            return MP.exp(top) * MP.fsum(terms) * step / 2


def gamma_factors(expr: sp.Basic) -> list[tuple[sp.Expr, int]] | None:
    """The arguments and the powers of the Gamma functions that a factorial or its like is made of."""
    match expr.args:
        case [a] if isinstance(expr, sp.gamma):
            return [(a, 1)]
        case [n] if isinstance(expr, sp.factorial):
            return [(n + 1, 1)]
        case [n, k] if isinstance(expr, sp.binomial):
            return [(n + 1, 1), (k + 1, -1), (n - k + 1, -1)]
        case [a, b] if isinstance(expr, sp.beta):
            return [(a, 1), (b, 1), (a + b, -1)]
    return None
