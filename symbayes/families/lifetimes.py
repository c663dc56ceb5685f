"""Families of positive quantities: heavy tails, lifetimes and passage times."""

import sympy as sp

from symbayes.algebra.special import IncompleteBeta, Phi, besselk, beta
from symbayes.algebra.statistics import LINEAR, LOG, RECIPROCAL, SQUARE, Kernel, Statistic
from symbayes.algebra.support import Support
from symbayes.context.declaration import Case
from symbayes.families.continuous import HALF_LINE
from symbayes.families.distribution import Distribution, formula
from symbayes.families.writing import beside, decay, minus, over, power, root, times
from symbayes.terms.building import build
from symbayes.terms.notation import ONE, ZERO
from symbayes.terms.relations import relation


class Pareto(Distribution):
    """`Pareto(minimum, shape)`.

    >>> import symbayes as sb
    >>> sb.Pareto(2, 3).mean, sb.Pareto(2, 1).mean
    (3, oo)
    """

    keywords = positive = ("minimum", "shape")
    aliases = ("Pa", "Par")
    example = (2, 4.5)
    in_stats = ("Pareto", "minimum", "shape")
    in_scipy = staticmethod(lambda stats, m, a: stats.pareto(a, scale=m))

    @property
    def support(self) -> Support:
        return Support(self.args[0], sp.oo)

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        return cls(kernel.support.lo, -found[0] - 1) if (found := kernel.read(LOG)) else None

    written = formula(lambda x, m, a: over(times(a, power(m, a)), power(x, a + 1)))
    find_mean = formula(lambda known, m, a: a * m / (a - 1) if known.exceeds(a, 1) else sp.oo)
    find_variance = formula(lambda known, m, a: a * m**2 / (a - 1) ** 2 / (a - 2) if known.exceeds(a, 2) else sp.oo)
    find_mode = formula(lambda known, m, a: m)
    below = formula(lambda x, m, a: 1 - build(sp.Pow, m / x, a))
    inverse = formula(lambda q, m, a: m * build(sp.Pow, 1 - q, -1 / a))


class BetaPrime(Distribution):
    """`BetaPrime(alpha, beta)`: the odds of a Beta.

    >>> import symbayes as sb
    >>> sb.BetaPrime(4, 3).mean
    2
    """

    keywords = positive = ("alpha", "beta")
    example = (2.5, 4)
    support = HALF_LINE
    in_stats = ("BetaPrime", "alpha", "beta")
    in_scipy = staticmethod(lambda stats, a, b: stats.betaprime(a, b))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        found = kernel.read(LOG, Statistic("line", -ONE))
        return cls(found[0] + 1, -found[0] - found[1] - 1) if found else None

    def find_variance(self, known: Case) -> sp.Expr:
        a, b = self.args
        return a * (a + b - 1) / (b - 2) / (b - 1) ** 2 if known.exceeds(b, 2) else sp.oo

    written = formula(lambda x, a, b: over(times(power(x, a - 1), power(1 + x, -a - b)), beta(a, b)))
    find_mean = formula(lambda known, a, b: a / (b - 1) if known.exceeds(b, 1) else sp.oo)
    find_mode = formula(lambda known, a, b: (a - 1) / (b + 1) if known.assumes(relation(sp.Ge, a, 1)) else ZERO)
    below = formula(lambda x, a, b: IncompleteBeta(a, b, x / (1 + x)))


class Lomax(Distribution):
    """`Lomax(shape, scale)`: a Pareto moved to start at 0.

    >>> import symbayes as sb
    >>> sb.Lomax(3, 4).mean
    2
    """

    keywords = positive = ("shape", "scale")
    example = (4.5, 3)
    support = HALF_LINE
    in_stats = ("Lomax", "shape", "scale")
    in_scipy = staticmethod(lambda stats, a, b: stats.lomax(a, scale=b))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        lines = kernel.of_kind("line")
        found = kernel.read(lines[0]) if lines else None
        return cls(-found[0] - 1, -lines[0].at) if found else None

    written = formula(lambda x, a, b: over(times(a, power(b, a)), power(b + x, a + 1)))
    find_mean = formula(lambda known, a, b: b / (a - 1) if known.exceeds(a, 1) else sp.oo)
    find_variance = formula(lambda known, a, b: Pareto(b, a).find_variance(known))
    find_mode = formula(lambda known, a, b: ZERO)
    below = formula(lambda x, a, b: Pareto(b, a).below(x + b))
    inverse = formula(lambda q, a, b: Pareto(b, a).inverse(q) - b)


class Rayleigh(Distribution):
    """`Rayleigh(sigma)`.

    >>> import symbayes as sb
    >>> sb.Rayleigh(3).mode
    3
    """

    keywords = positive = ("sigma",)
    example = (1.5,)
    support = HALF_LINE
    in_stats = ("Rayleigh", "sigma")
    in_scipy = staticmethod(lambda stats, sigma: stats.rayleigh(scale=sigma))

    def written(self, x: sp.Expr) -> sp.Expr:
        square = self.args[0] ** 2
        return beside(over(x, square), decay(over(power(x, 2), 2 * square)))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        found = kernel.read(LOG, SQUARE)
        fits = found and found[0] == 1 and not kernel.outer.nonnegative(found[1])
        return cls(kernel.outer.refined(sp.sqrt(-1 / (2 * found[1])))) if found and fits else None

    find_mean = formula(lambda known, sigma: sigma * sp.sqrt(sp.pi / 2))
    find_variance = formula(lambda known, sigma: (4 - sp.pi) / 2 * sigma**2)
    find_mode = formula(lambda known, sigma: sigma)
    below = formula(lambda x, sigma: 1 - sp.exp(-(x**2) / (2 * sigma**2)))
    inverse = formula(lambda q, sigma: sigma * sp.sqrt(-2 * sp.log(1 - q)))


class Weibull(Distribution):
    """`Weibull(shape, scale)`.

    >>> import symbayes as sb
    >>> sb.Weibull(2, 4).mean
    2*sqrt(pi)
    """

    keywords = positive = ("shape", "scale")
    example = (2.5, 4)
    support = HALF_LINE
    in_stats = ("Weibull", "scale", "shape")
    in_scipy = staticmethod(lambda stats, k, scale: stats.weibull_min(k, scale=scale))

    def written(self, x: sp.Expr) -> sp.Expr:
        k, scale = self.args
        return beside(over(k, scale), power(over(x, scale), k - 1), decay(power(over(x, scale), k)))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        powers = kernel.of_kind("power")
        found = kernel.read(LOG, powers[0]) if powers else None
        if not found or found[0] + 1 != powers[0].at or kernel.outer.nonnegative(found[1]):
            return None
        return cls(powers[0].at, kernel.outer.refined((-found[1]) ** (-1 / powers[0].at)))

    def find_variance(self, known: Case) -> sp.Expr:
        k, scale = self.args
        return scale**2 * (build(sp.gamma, 1 + 2 / k) - build(sp.gamma, 1 + 1 / k) ** 2)

    find_mean = formula(lambda known, k, scale: scale * build(sp.gamma, 1 + 1 / k))
    find_mode = formula(lambda known, k, scale: scale * ((k - 1) / k) ** (1 / k) if known.exceeds(k, 1) else ZERO)
    below = formula(lambda x, k, scale: 1 - sp.exp(-build(sp.Pow, x / scale, k)))
    inverse = formula(lambda q, k, scale: scale * (-sp.log(1 - q)) ** (1 / k))


class InverseGaussian(Distribution):
    """`InverseGaussian(mean, shape)`.

    >>> import symbayes as sb
    >>> sb.InverseGaussian(2, 4).variance
    2
    """

    keywords = positive = ("mean", "shape")
    aliases = ("Wald", "InvGaussian")
    example = (1.5, 4)
    support = HALF_LINE
    in_stats = ("GaussianInverse", "mean", "shape")
    in_scipy = staticmethod(lambda stats, mean, shape: stats.invgauss(mean / shape, scale=shape))

    def written(self, x: sp.Expr) -> sp.Expr:
        mean, shape = self.args
        exponent = over(times(shape, power(minus(x, mean), 2)), times(2 * mean**2, x))
        return beside(root(over(shape, times(2, sp.pi, power(x, 3)))), decay(exponent))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        found = kernel.read(LOG, LINEAR, RECIPROCAL)
        if not found or 2 * found[0] != -3 or any(map(kernel.outer.nonnegative, found[1:])):
            return None
        return cls(kernel.outer.refined(sp.sqrt(found[2] / found[1])), -2 * found[2])

    def find_mode(self, known: Case) -> sp.Expr:
        mean, shape = self.args
        return mean * (sp.sqrt(1 + (3 * mean / (2 * shape)) ** 2) - 3 * mean / (2 * shape))

    def below(self, x: sp.Expr) -> sp.Expr:
        mean, shape = self.args
        spread = sp.sqrt(shape / x)
        return Phi(spread * (x / mean - 1)) + sp.exp(2 * shape / mean) * Phi(-spread * (x / mean + 1))

    find_mean = formula(lambda known, mean, shape: mean)
    find_variance = formula(lambda known, mean, shape: mean**3 / shape)


class GeneralizedInverseGaussian(Distribution):
    """`GeneralizedInverseGaussian(p, a, b)`, proportional to x^(p - 1) exp(-(a x + b/x)/2).

    >>> import symbayes as sb
    >>> sb.GeneralizedInverseGaussian(1, 1, 4).mode
    2
    """

    keywords = ("p", "a", "b")
    positive = ("a", "b")
    aliases = ("GIG", "GeneralisedInverseGaussian")
    example = (1.5, 2, 3)
    support = HALF_LINE
    in_scipy = staticmethod(lambda stats, p, a, b: stats.geninvgauss(p, (a * b) ** 0.5, scale=(b / a) ** 0.5))

    def written(self, x: sp.Expr) -> sp.Expr:
        p, a, b = self.args
        front = over(power(a / b, p / 2), times(2, self._bessel(0)))
        return beside(front, power(x, p - 1), decay(a * x / 2 + b / (2 * x)))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        found = kernel.read(LOG, LINEAR, RECIPROCAL)
        return cls(found[0] + 1, -2 * found[1], -2 * found[2]) if found else None

    def find_mean(self, known: Case) -> sp.Expr:
        return sp.sqrt(self.args[2] / self.args[1]) * self._bessel(1) / self._bessel(0)

    def find_variance(self, known: Case) -> sp.Expr:
        return self.args[2] / self.args[1] * self._bessel(2) / self._bessel(0) - self.find_mean(known) ** 2

    def _bessel(self, step: int) -> sp.Expr:
        p, a, b = self.args
        return besselk(p + step, sp.sqrt(a * b))

    find_mode = formula(lambda known, p, a, b: (p - 1 + sp.sqrt((p - 1) ** 2 + a * b)) / a)
