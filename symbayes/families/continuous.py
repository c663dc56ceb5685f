"""The Beta and Gamma families and their special cases."""

from typing import Any, ClassVar

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.special import IncompleteBeta, LowerGamma, UpperGamma
from symbayes.algebra.statistics import LINEAR, LOG, RECIPROCAL, Kernel, Statistic
from symbayes.algebra.support import Support
from symbayes.context.declaration import Case
from symbayes.families.distribution import Alternative, Distribution, formula
from symbayes.families.writing import beside, decay, gamma, minus, over, power, times
from symbayes.terms.building import build
from symbayes.terms.notation import ONE, ZERO, is_infinite
from symbayes.terms.relations import relation

HALF_LINE = Support(ZERO, sp.oo)
BY_SCALE = {"scale": Alternative("rate", lambda scale: 1 / scale, lambda rate: 1 / rate)}


class Beta(Distribution):
    """`Beta(alpha, beta)` on (0, 1).

    >>> import symbayes as sb
    >>> sb.Beta(2, 5).mean
    2/7
    """

    keywords = positive = ("alpha", "beta")
    aliases = ("Be",)
    example = (2.5, 4)
    support = Support(ZERO, ONE)
    in_stats = ("Beta", "alpha", "beta")
    in_scipy = staticmethod(lambda stats, a, b: stats.beta(a, b))

    def written(self, x: sp.Expr) -> sp.Expr:
        a, b = self.args
        return beside(over(gamma(a + b), times(gamma(a), gamma(b))), power(x, a - 1), power(minus(1, x), b - 1))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        found = kernel.read(LOG, Statistic("line", ONE, -ONE))
        return cls(found[0] + 1, found[1] + 1) if found else None

    def find_mode(self, known: Case) -> sp.Expr | None:
        a, b = self.args
        inside = known.assumes(relation(sp.Gt, a, 1), relation(sp.Gt, b, 1))
        return (a - 1) / (a + b - 2) if inside else None

    def inverse(self, q: sp.Expr) -> sp.Expr | None:
        a, b = self.args
        if b == 1:
            return build(sp.Pow, q, 1 / a)
        return 1 - build(sp.Pow, 1 - q, 1 / b) if a == 1 else None

    find_mean = formula(lambda known, a, b: a / (a + b))
    find_variance = formula(lambda known, a, b: a * b / (a + b) ** 2 / (a + b + 1))
    below = formula(lambda x, a, b: IncompleteBeta(a, b, x))


class Uniform(Distribution):
    """`Uniform(a, b)` on (a, b).

    >>> import symbayes as sb
    >>> sb.Uniform(1, 4).variance
    3/4
    """

    keywords = ("a", "b")
    aliases = ("U", "Unif")
    example = (-1, 2.5)
    in_stats = ("Uniform", "a", "b")
    in_scipy = staticmethod(lambda stats, a, b: stats.uniform(a, b - a))

    @property
    def support(self) -> Support:
        return Support(*self.args)

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        return (sp.false if any(map(is_infinite, self.args)) else relation(sp.Lt, *self.args),)

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        return None if kernel.statistics else cls(kernel.support.lo, kernel.support.hi)

    written = formula(lambda x, a, b: over(1, b - a))
    find_mean = formula(lambda known, a, b: (a + b) / 2)
    find_variance = formula(lambda known, a, b: (b - a) ** 2 / 12)
    below = formula(lambda x, a, b: (x - a) / (b - a))
    inverse = formula(lambda q, a, b: a + q * (b - a))


class Gamma(Distribution):
    """`Gamma(shape, rate)`, or `Gamma(shape, scale=...)`.

    >>> import symbayes as sb
    >>> sb.Gamma(3, 2).variance
    3/4
    """

    keywords: ClassVar[tuple[Any, ...]] = ("shape", "rate")
    positive: ClassVar[tuple[Any, ...]] = keywords
    alternatives = BY_SCALE
    aliases: ClassVar[tuple[Any, ...]] = ("Gam", "Ga")
    example: ClassVar[tuple[Any, ...]] = (2.5, 4)
    support = HALF_LINE
    in_stats: ClassVar[tuple[Any, ...]] = ("Gamma", "shape", "scale")
    in_scipy = staticmethod(lambda stats, *args: stats.gamma(args[0], scale=1 / args[1]))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        found = kernel.read(LOG, LINEAR)
        return cls(found[0] + 1, -found[1]) if found else None

    written = formula(lambda x, a, b: beside(over(power(b, a), gamma(a)), power(x, a - 1), decay(times(b, x))))
    find_mean = formula(lambda known, a, b: a / b)
    find_variance = formula(lambda known, a, b: a / b**2)
    find_mode = formula(lambda known, a, b: (a - 1) / b if known.assumes(relation(sp.Ge, a, 1)) else ZERO)
    below = formula(lambda x, a, b: LowerGamma(a, b * x))
    inverse = formula(lambda q, a, b: -sp.log(1 - q) / b if a == 1 else None)


class Exponential(Gamma):
    """`Exponential(rate)`, or `Exponential(scale=...)`.

    >>> import symbayes as sb
    >>> sb.Exponential(scale=4).mean
    4
    """

    keywords = positive = ("rate",)
    aliases = ("Exp", "Expo", "Expon")
    special_case = True
    example = (2.5,)
    in_stats = ("Exponential", "rate")
    in_scipy = staticmethod(lambda stats, *args: stats.expon(scale=1 / args[0]))

    @property
    def standard(self) -> tuple[sp.Expr, ...]:
        return ONE, self.args[0]

    def written(self, x: sp.Expr) -> sp.Expr:
        return beside(self.args[0], decay(times(self.args[0], x)))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        return cls(-found[0]) if (found := kernel.read(LINEAR)) else None


class ChiSquared(Gamma):
    """`ChiSquared(df)`.

    >>> import symbayes as sb
    >>> sb.ChiSquared(5).variance
    10
    """

    keywords = positive = ("df",)
    alternatives = {}  # noqa: RUF012
    aliases = ("ChiSquare", "ChiSq", "Chi2")
    special_case = True
    example = (5,)
    in_stats = ("ChiSquared", "df")
    in_scipy = staticmethod(lambda stats, *args: stats.chi2(*args))

    @property
    def standard(self) -> tuple[sp.Expr, ...]:
        return self.args[0] / 2, sp.S.Half

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        return cls(2 * found[0] + 2) if (found := kernel.read(LOG, LINEAR)) else None


class InverseGamma(Distribution):
    """`InverseGamma(shape, scale)`: the reciprocal of a Gamma with that rate.

    >>> import symbayes as sb
    >>> sb.InverseGamma(3, 4).mean
    2
    """

    keywords = positive = ("shape", "scale")
    aliases: ClassVar[tuple[Any, ...]] = ("InvGamma", "IG", "InvGam", "IGamma", "GammaInverse")
    example = (4.5, 3)
    support = HALF_LINE
    in_stats: ClassVar[tuple[Any, ...]] = ("GammaInverse", "shape", "scale")
    in_scipy = staticmethod(lambda stats, a, b: stats.invgamma(a, scale=b))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        found = kernel.read(LOG, RECIPROCAL)
        return cls(-found[0] - 1, -found[1]) if found else None

    written = formula(lambda x, a, b: beside(over(power(b, a), gamma(a)), power(x, -a - 1), decay(over(b, x))))
    find_mean = formula(lambda known, a, b: b / (a - 1) if known.exceeds(a, 1) else sp.oo)
    find_variance = formula(lambda known, a, b: b**2 / (a - 1) ** 2 / (a - 2) if known.exceeds(a, 2) else sp.oo)
    find_mode = formula(lambda known, a, b: b / (a + 1))
    below = formula(lambda x, a, b: UpperGamma(a, b / x))


class ScaledInverseChiSquared(InverseGamma):
    """`ScaledInverseChiSquared(df, s2)`.

    >>> import symbayes as sb
    >>> sb.ScaledInverseChiSquared(6, 2).mean
    3
    """

    keywords = positive = ("df", "s2")
    aliases = ("ScaledInvChi2", "ScaledInvChiSquared", "ScaleInvChi2", "ScaledInverseChiSquare")
    special_case = True
    example = (9.5, 2)
    in_stats = ()
    in_scipy = staticmethod(lambda stats, a, b: stats.invgamma(a / 2, scale=a * b / 2))

    @property
    def standard(self) -> tuple[sp.Expr, ...]:
        df, s2 = self.args
        return df / 2, df * s2 / 2

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        found = kernel.read(LOG, RECIPROCAL)
        return cls(-2 * found[0] - 2, found[1] / (found[0] + 1)) if found and found[0] != -1 else None
