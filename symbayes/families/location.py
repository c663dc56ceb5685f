"""The Normal and other families with a location and a spread."""

import sympy as sp

from symbayes.algebra.special import Phi, StudentCDF
from symbayes.algebra.statistics import LINEAR, LOG, SQUARE, Kernel, Statistic
from symbayes.algebra.support import Support
from symbayes.context.declaration import Case
from symbayes.families.continuous import HALF_LINE
from symbayes.families.distribution import Alternative, Distribution, formula
from symbayes.families.writing import beside, decay, gamma, minus, over, power, root, times
from symbayes.terms.relations import relation

BY_SPREAD = {
    "sd": Alternative("var", lambda sd: sd**2, sp.sqrt),
    "precision": Alternative("var", lambda precision: 1 / precision, lambda var: 1 / var),
}


class Normal(Distribution):
    """`Normal(mean, var)`, or with `sd=` or `precision=`.

    >>> import symbayes as sb
    >>> sb.Normal(1, sd=3)
    Normal(1, 9)
    """

    keywords = ("mean", "var")
    positive = ("var",)
    alternatives = BY_SPREAD
    aliases = ("N", "Norm", "Gaussian")
    example = (-1, 2.5)
    in_stats = ("Normal", "mean", "sd")
    in_scipy = staticmethod(lambda stats, mean, var: stats.norm(mean, var**0.5))

    def written(self, x: sp.Expr) -> sp.Expr:
        mean, var = self.args
        return beside(over(1, root(times(2, sp.pi, var))), decay(over(power(minus(x, mean), 2), 2 * var)))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        found = kernel.read(LINEAR, SQUARE)
        if not found or found[1] == 0:
            return None
        var = 1 / (-2 * found[1])
        return cls(found[0] * var, var)

    find_mean = find_mode = formula(lambda known, mean, var: mean)
    find_variance = formula(lambda known, mean, var: var)
    below = formula(lambda x, mean, var: Phi((x - mean) / sp.sqrt(var)))
    inverse = formula(lambda q, mean, var: mean + sp.sqrt(2 * var) * sp.erfinv(2 * q - 1))


class LogNormal(Distribution):
    """`LogNormal(mu, var)`, or with `sd=` or `precision=`: those of its logarithm.

    >>> import symbayes as sb
    >>> sb.LogNormal(1, sd=2).mean
    exp(3)
    """

    keywords = ("mu", "var")
    positive = ("var",)
    alternatives = BY_SPREAD
    aliases = ("LN", "LogN", "LogNorm")
    example = (0.5, 0.3)
    support = HALF_LINE
    in_stats = ("LogNormal", "mu", "sd")
    in_scipy = staticmethod(lambda stats, mu, var: stats.lognorm(var**0.5, scale=float(sp.exp(mu))))

    def written(self, x: sp.Expr) -> sp.Expr:
        mu, var = self.args
        exponent = over(power(minus(sp.log(x), mu), 2), 2 * var)
        return beside(over(1, times(x, root(times(2, sp.pi, var)))), decay(exponent))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        found = kernel.read(LOG, Statistic("term", sp.log(kernel.x) ** 2)) if kernel.of_kind("term") else None
        return cls((found[0] + 1) / (-2 * found[1]), 1 / (-2 * found[1])) if found else None

    find_mean = formula(lambda known, mu, var: sp.exp(mu + var / 2))
    find_variance = formula(lambda known, mu, var: (sp.exp(var) - 1) * sp.exp(2 * mu + var))
    find_mode = formula(lambda known, mu, var: sp.exp(mu - var))
    below = formula(lambda x, mu, var: Normal(mu, var).below(sp.log(x)))
    inverse = formula(lambda q, mu, var: sp.exp(Normal(mu, var).inverse(q)))


class Cauchy(Distribution):
    """`Cauchy(loc, scale)`.

    >>> import symbayes as sb
    >>> sb.Cauchy(0, 2).quantile(0.75), sb.Cauchy(0, 2).mean
    (2, nan)
    """

    keywords = ("loc", "scale")
    positive = ("scale",)
    example = (-1, 2.5)
    in_stats = ("Cauchy", "loc", "scale")
    in_scipy = staticmethod(lambda stats, loc, scale: stats.cauchy(loc, scale))

    def written(self, x: sp.Expr) -> sp.Expr:
        loc, scale = self.args
        return over(scale, times(sp.pi, sp.Add(power(minus(x, loc), 2), scale**2, evaluate=False)))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        quadratics = kernel.of_kind("quadratic")
        fits = quadratics and kernel.read(quadratics[0]) == [-1]
        return cls(quadratics[0].at, kernel.outer.refined(sp.sqrt(quadratics[0].by))) if fits else None

    find_mean = find_variance = formula(lambda known, loc, scale: sp.nan)
    find_mode = formula(lambda known, loc, scale: loc)
    below = formula(lambda x, loc, scale: sp.S.Half + sp.atan((x - loc) / scale) / sp.pi)
    inverse = formula(lambda q, loc, scale: loc + scale * sp.tan(sp.pi * (q - sp.S.Half), evaluate=(4 * q).is_Integer))


class StudentT(Distribution):
    """`StudentT(df, loc, scale)`.

    >>> import symbayes as sb
    >>> sb.StudentT(4, 0, 3).variance
    18
    """

    keywords = ("df", "loc", "scale")
    positive = ("df", "scale")
    defaults = {"loc": 0, "scale": 1}  # noqa: RUF012
    aliases = ("t", "Student", "StudentsT")
    example = (5.5, -1, 2)
    in_stats = ("StudentT", "df")
    in_scipy = staticmethod(lambda stats, df, loc, scale: stats.t(df, loc, scale))

    def written(self, x: sp.Expr) -> sp.Expr:
        df, loc, scale = self.args
        front = over(gamma((df + 1) / 2), times(gamma(df / 2), root(times(df, sp.pi)), scale))
        base = sp.Add(1, over(power(minus(x, loc), 2), df * scale**2), evaluate=False)
        return beside(front, power(base, -(df + 1) / 2))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        quadratics = kernel.of_kind("quadratic")
        found = kernel.read(quadratics[0]) if quadratics else None
        if not found or kernel.outer.at_most(df := -2 * found[0] - 1, sp.S.Zero):
            return None
        return cls(df, quadratics[0].at, kernel.outer.refined(sp.sqrt(quadratics[0].by / df)))

    def find_variance(self, known: Case) -> sp.Expr:
        df, _, scale = self.args
        if known.exceeds(df, 2):
            return scale**2 * df / (df - 2)
        return sp.oo if known.exceeds(df, 1) else sp.nan

    find_mean = formula(lambda known, df, loc, scale: loc if known.exceeds(df, 1) else sp.nan)
    find_mode = formula(lambda known, df, loc, scale: loc)
    below = formula(lambda x, df, loc, scale: StudentCDF(df, (x - loc) / scale))
    inverse = formula(lambda q, df, loc, scale: loc if 2 * q == 1 else None)


class Laplace(Distribution):
    """`Laplace(loc, scale)`.

    >>> import symbayes as sb
    >>> sb.Laplace(0, 3).variance
    18
    """

    keywords = ("loc", "scale")
    positive = ("scale",)
    aliases = ("DoubleExponential", "Lap")
    example = (-1, 2.5)
    in_stats = ("Laplace", "loc", "scale")
    in_scipy = staticmethod(lambda stats, loc, scale: stats.laplace(loc, scale))

    def written(self, x: sp.Expr) -> sp.Expr:
        loc, scale = self.args
        return beside(over(1, 2 * scale), decay(over(sp.Abs(minus(x, loc), evaluate=False), scale)))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        distances = kernel.of_kind("distance")
        found = kernel.read(distances[0]) if distances else None
        return cls(distances[0].at, -1 / found[0]) if found else None

    def below(self, x: sp.Expr) -> sp.Expr:
        z = (x - self.args[0]) / self.args[1]
        return (1 + sp.sign(z) * (1 - sp.exp(-abs(z)))) / 2

    find_mean = find_mode = formula(lambda known, loc, scale: loc)
    find_variance = formula(lambda known, loc, scale: 2 * scale**2)
    inverse = formula(lambda q, loc, scale: loc - scale * sp.sign(2 * q - 1) * sp.log(1 - abs(2 * q - 1)))


class VonMises(Distribution):
    """`VonMises(mu, kappa)`, an angle in (-π, π). Its mean is that of this number; its mode is the mean direction.

    >>> import symbayes as sb
    >>> sb.VonMises(1, 2).mode
    1
    """

    keywords = ("mu", "kappa")
    positive = ("kappa",)
    example = (0.5, 2)
    support = Support(-sp.pi, sp.pi)
    in_scipy = staticmethod(lambda stats, mu, kappa: stats.vonmises(kappa, mu))

    def written(self, x: sp.Expr) -> sp.Expr:
        mu, kappa = self.args
        return over(sp.exp(kappa * sp.cos(x - mu)), times(2, sp.pi, sp.besseli(0, kappa)))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        waves = (Statistic("term", wave(kernel.x)) for wave in (sp.cos, sp.sin))
        found = kernel.read(*waves) if kernel.of_kind("term") else None
        if not found:
            return None
        for wave in found[0].atoms(sp.cos):
            if (kappa := found[0] / wave) * sp.sin(wave.args[0]) == found[1]:
                return cls(wave.args[0], kappa)
        return cls(sp.atan2(found[1], found[0], evaluate=0 in found), sp.sqrt(found[0] ** 2 + found[1] ** 2))

    def find_mode(self, known: Case) -> sp.Expr:
        mu = self.args[0]
        if isinstance(mu, sp.atan2) or known.assumes(relation(sp.Le, abs(mu), sp.pi)):
            return mu
        return sp.atan2(sp.sin(mu), sp.cos(mu))
