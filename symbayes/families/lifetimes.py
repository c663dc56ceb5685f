"""Families of positive quantities: heavy tails, lifetimes and passage times."""

import sympy as sp

from symbayes.algebra.special import IncompleteBeta, Phi, besselk, beta
from symbayes.algebra.statistics import LINEAR, LOG, RECIPROCAL, SQUARE, Kernel, Statistic
from symbayes.algebra.support import Support
from symbayes.context.declaration import Case
from symbayes.families.continuous import HALF_LINE
from symbayes.families.distribution import Distribution, parameter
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
    find_mode = parameter(0)

    @property
    def support(self) -> Support:
        return Support(self.args[0], sp.oo)

    def written(self, x: sp.Expr) -> sp.Expr:
        m, a = self.args
        return over(times(a, power(m, a)), power(x, a + 1))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        return cls(kernel.support.lo, -found[0] - 1) if (found := kernel.read(LOG)) else None

    def find_mean(self, known: Case) -> sp.Expr:
        m, a = self.args
        return a * m / (a - 1) if known.exceeds(a, 1) else sp.oo

    def find_variance(self, known: Case) -> sp.Expr:
        m, a = self.args
        return a * m**2 / (a - 1) ** 2 / (a - 2) if known.exceeds(a, 2) else sp.oo

    def below(self, x: sp.Expr) -> sp.Expr:
        m, a = self.args
        return 1 - build(sp.Pow, m / x, a)

    def inverse(self, q: sp.Expr) -> sp.Expr:
        m, a = self.args
        return m * build(sp.Pow, 1 - q, -1 / a)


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

    def written(self, x: sp.Expr) -> sp.Expr:
        a, b = self.args
        return over(times(power(x, a - 1), power(1 + x, -a - b)), beta(a, b))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        found = kernel.read(LOG, Statistic("line", -ONE))
        return cls(found[0] + 1, -found[0] - found[1] - 1) if found else None

    def find_mean(self, known: Case) -> sp.Expr:
        a, b = self.args
        return a / (b - 1) if known.exceeds(b, 1) else sp.oo

    def find_variance(self, known: Case) -> sp.Expr:
        a, b = self.args
        return a * (a + b - 1) / (b - 2) / (b - 1) ** 2 if known.exceeds(b, 2) else sp.oo

    def find_mode(self, known: Case) -> sp.Expr:
        a, b = self.args
        return (a - 1) / (b + 1) if known.assumes(relation(sp.Ge, a, 1)) else ZERO

    def below(self, x: sp.Expr) -> sp.Expr:
        return IncompleteBeta(*self.args, x / (1 + x))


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

    def written(self, x: sp.Expr) -> sp.Expr:
        a, b = self.args
        return over(times(a, power(b, a)), power(b + x, a + 1))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        lines = kernel.of_kind("line")
        found = kernel.read(lines[0]) if lines else None
        return cls(-found[0] - 1, -lines[0].at) if found else None

    def find_mean(self, known: Case) -> sp.Expr:
        a, b = self.args
        return b / (a - 1) if known.exceeds(a, 1) else sp.oo

    def find_variance(self, known: Case) -> sp.Expr:
        return Pareto(*reversed(self.args)).find_variance(known)

    def find_mode(self, known: Case) -> sp.Expr:
        return ZERO

    def below(self, x: sp.Expr) -> sp.Expr:
        return Pareto(*reversed(self.args)).below(x + self.args[1])

    def inverse(self, q: sp.Expr) -> sp.Expr:
        return Pareto(*reversed(self.args)).inverse(q) - self.args[1]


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
    find_mode = parameter(0)

    def written(self, x: sp.Expr) -> sp.Expr:
        square = self.args[0] ** 2
        return beside(over(x, square), decay(over(power(x, 2), 2 * square)))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        found = kernel.read(LOG, SQUARE)
        fits = found and found[0] == 1 and not kernel.outer.nonnegative(found[1])
        return cls(kernel.outer.refined(sp.sqrt(-1 / (2 * found[1])))) if found and fits else None

    def find_mean(self, known: Case) -> sp.Expr:
        return self.args[0] * sp.sqrt(sp.pi / 2)

    def find_variance(self, known: Case) -> sp.Expr:
        return (4 - sp.pi) / 2 * self.args[0] ** 2

    def below(self, x: sp.Expr) -> sp.Expr:
        return 1 - sp.exp(-(x**2) / (2 * self.args[0] ** 2))

    def inverse(self, q: sp.Expr) -> sp.Expr:
        return self.args[0] * sp.sqrt(-2 * sp.log(1 - q))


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

    def find_mean(self, known: Case) -> sp.Expr:
        k, scale = self.args
        return scale * build(sp.gamma, 1 + 1 / k)

    def find_variance(self, known: Case) -> sp.Expr:
        k, scale = self.args
        return scale**2 * (build(sp.gamma, 1 + 2 / k) - build(sp.gamma, 1 + 1 / k) ** 2)

    def find_mode(self, known: Case) -> sp.Expr:
        k, scale = self.args
        return scale * ((k - 1) / k) ** (1 / k) if known.exceeds(k, 1) else ZERO

    def below(self, x: sp.Expr) -> sp.Expr:
        k, scale = self.args
        return 1 - sp.exp(-build(sp.Pow, x / scale, k))

    def inverse(self, q: sp.Expr) -> sp.Expr:
        k, scale = self.args
        return scale * (-sp.log(1 - q)) ** (1 / k)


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
    find_mean = parameter(0)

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

    def find_variance(self, known: Case) -> sp.Expr:
        return self.args[0] ** 3 / self.args[1]

    def find_mode(self, known: Case) -> sp.Expr:
        mean, shape = self.args
        return mean * (sp.sqrt(1 + (3 * mean / (2 * shape)) ** 2) - 3 * mean / (2 * shape))

    def below(self, x: sp.Expr) -> sp.Expr:
        mean, shape = self.args
        spread = sp.sqrt(shape / x)
        return Phi(spread * (x / mean - 1)) + sp.exp(2 * shape / mean) * Phi(-spread * (x / mean + 1))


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

    def find_mode(self, known: Case) -> sp.Expr:
        p, a, b = self.args
        return (p - 1 + sp.sqrt((p - 1) ** 2 + a * b)) / a

    def _bessel(self, step: int) -> sp.Expr:
        p, a, b = self.args
        return besselk(p + step, sp.sqrt(a * b))
