"""The families of counts."""

from collections import Counter

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.simplify import exponential, tidy
from symbayes.algebra.special import IncompleteBeta, UpperGamma, beta
from symbayes.algebra.statistics import LINEAR, Kernel
from symbayes.algebra.support import Support, listed
from symbayes.context.declaration import Case
from symbayes.families.distribution import Distribution, formula
from symbayes.families.writing import beside, choose, decay, factorial, minus, over, power, times
from symbayes.terms.building import build
from symbayes.terms.notation import ONE, ZERO, is_infinite
from symbayes.terms.relations import relation

COUNTS = Support(ZERO, sp.oo, discrete=True)


class _Factorials:
    """A kernel times x!, read as `rate ** x` and the Gamma functions of `x + c` and of `c - x`.

    `rising` and `falling` list the c of those above the fraction bar, and the `under_` lists those below it.
    """

    def __init__(self, kernel: Kernel, top: sp.Expr | None = None) -> None:
        gammas = kernel.of_kind("gamma")
        powers = Counter({(s.at, s.by): kernel.statistics[s] for s in gammas})
        powers.update([(ONE, ONE)] if top is None else [(ONE, ONE), (top + 1, -ONE)])
        self.fits = kernel.read(LINEAR, *gammas) is not None and all(p in range(-4, 5) for p in powers.values())
        self.rate = exponential(kernel.statistics.get(LINEAR, ZERO)) if self.fits else ONE
        self.rising, self.falling, self.under_rising, self.under_falling = (
            [at for (at, by), count in powers.items() if self.fits and by == side for _ in range(count * sign)]
            for sign in (1, -1)
            for side in (1, -1)
        )

    def has(self, *lengths: int) -> bool:
        lists = (self.rising, self.falling, self.under_rising, self.under_falling)
        return self.fits and tuple(map(len, lists)) == lengths


class Count(Distribution):
    """A family on the whole numbers."""

    discrete = True


class Bernoulli(Count):
    """`Bernoulli(p)`.

    >>> import symbayes as sb
    >>> sb.Bernoulli(0.25).variance
    3/16
    """

    keywords = chances = ("p",)
    aliases = ("Bern", "Ber")
    example = (0.3,)
    support = listed([ZERO, ONE])
    in_stats = ("Bernoulli", "p")
    in_scipy = staticmethod(lambda stats, p: stats.bernoulli(p))

    written = formula(lambda x, p: beside(power(p, x), power(minus(1, p), minus(1, x))))
    find_mean = formula(lambda known, p: p)
    find_variance = formula(lambda known, p: p * (1 - p))


class Poisson(Count):
    """`Poisson(rate)`.

    >>> import symbayes as sb
    >>> sb.Poisson(3).density(2)
    9*exp(-3)/2
    """

    keywords = ("rate",)
    aliases = ("Poi", "Pois", "Po", "Poiss")
    example = (3.5,)
    support = COUNTS
    in_stats = ("Poisson", "rate")
    in_scipy = staticmethod(lambda stats, rate: stats.poisson(rate))

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        return (relation(sp.Ge if self.args[0].is_number else sp.Gt, self.args[0], 0),)

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        return cls(read.rate) if (read := _Factorials(kernel)).has(0, 0, 0, 0) else None

    written = formula(lambda x, rate: over(times(power(rate, x), decay(rate)), factorial(x)))
    find_mean = find_variance = formula(lambda known, rate: rate)
    below = formula(lambda x, rate: UpperGamma(x + 1, rate))


class Binomial(Count):
    """`Binomial(n, p)`.

    >>> import symbayes as sb
    >>> sb.Binomial(10, 0.3).variance
    21/10
    """

    keywords = ("n", "p")
    counts, chances = ("n",), ("p",)
    aliases = ("Bin", "Binom", "Bi")
    example = (9, 0.35)
    in_stats = ("Binomial", "n", "p")
    in_scipy = staticmethod(lambda stats, n, p: stats.binom(int(n), p))

    @property
    def support(self) -> Support:
        return Support(ZERO, self.args[0], discrete=True)

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        read = _Factorials(kernel)
        return cls(read.under_falling[0] - 1, tidy(read.rate / (1 + read.rate))) if read.has(0, 0, 0, 1) else None

    written = formula(lambda x, n, p: beside(choose(n, x), power(p, x), power(minus(1, p), minus(n, x))))
    find_mean = formula(lambda known, n, p: n * p)
    find_variance = formula(lambda known, n, p: n * p * (1 - p))
    below = formula(lambda x, n, p: IncompleteBeta(n - x, x + 1, 1 - p))


class Geometric(Count):
    """`Geometric(p)`: the number of trials up to and including the first success.

    >>> import symbayes as sb
    >>> sb.Geometric(0.25).mean
    4
    """

    keywords = positive = chances = ("p",)
    aliases = ("Geom", "Geo")
    example = (0.3,)
    support = Support(ONE, sp.oo, discrete=True)
    in_stats = ("Geometric", "p")
    in_scipy = staticmethod(lambda stats, p: stats.geom(p))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        return cls(tidy(1 - exponential(found[0]))) if (found := kernel.read(LINEAR)) else None

    written = formula(lambda x, p: beside(p, power(minus(1, p), minus(x, 1))))
    find_mean = formula(lambda known, p: 1 / p)
    find_variance = formula(lambda known, p: (1 - p) / p**2)
    find_mode = formula(lambda known, p: ONE)
    below = formula(lambda x, p: 1 - build(sp.Pow, 1 - p, x))


class NegativeBinomial(Count):
    """`NegativeBinomial(r, p)`: the number of failures before success number `r`.

    >>> import symbayes as sb
    >>> sb.NegativeBinomial(2, 0.25).mean
    6
    """

    keywords = positive = ("r", "p")
    chances = ("p",)
    aliases = ("NegBin", "NB", "NegBinom", "NegBinomial", "NBin")
    example = (2.5, 0.3)
    support = COUNTS
    in_stats = ("NegativeBinomial", "r", "p")
    in_scipy = staticmethod(lambda stats, r, p: stats.nbinom(r, p))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        return cls(read.rising[0], sp.factor(1 - read.rate)) if (read := _Factorials(kernel)).has(1, 0, 0, 0) else None

    written = formula(lambda x, r, p: beside(choose(x + r - 1, x), power(p, r), power(minus(1, p), x)))
    find_mean = formula(lambda known, r, p: tidy(r * (1 - p) / p))
    find_variance = formula(lambda known, r, p: tidy(r * (1 - p) / p**2))
    below = formula(lambda x, r, p: IncompleteBeta(r, x + 1, p))


class DiscreteUniform(Count):
    """`DiscreteUniform(a, b)`, both ends included.

    >>> import symbayes as sb
    >>> sb.DiscreteUniform(1, 6).mean
    7/2
    """

    keywords = ("a", "b")
    aliases = ("DU", "DUnif")
    example = (2, 9)
    in_scipy = staticmethod(lambda stats, a, b: stats.randint(int(a), int(b) + 1))

    @property
    def support(self) -> Support:
        return Support(self.args[0], self.args[1], discrete=True)

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        return (relation(sp.Le, *self.args), *(sp.Contains(end, sp.S.Integers) for end in self.args))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        return None if kernel.statistics else cls(kernel.support.lo, kernel.support.hi)

    written = formula(lambda x, a, b: over(1, b - a + 1))
    find_mean = formula(lambda known, a, b: (a + b) / 2)
    find_variance = formula(lambda known, a, b: ((b - a + 1) ** 2 - 1) / 12)
    below = formula(lambda x, a, b: (x - a + 1) / (b - a + 1))


class BetaBinomial(Count):
    """`BetaBinomial(n, alpha, beta)`: a Binomial whose chance of success is Beta.

    >>> import symbayes as sb
    >>> sb.BetaBinomial(10, 1, 1).density(3)
    1/11
    """

    keywords = ("n", "alpha", "beta")
    counts, positive = ("n",), ("alpha", "beta")
    aliases = ("BetaBin", "BB", "BetBin")
    example = (9, 2.5, 4)
    in_stats = ("BetaBinomial", "n", "alpha", "beta")
    in_scipy = staticmethod(lambda stats, n, a, b: stats.betabinom(int(n), a, b))

    @property
    def support(self) -> Support:
        return Support(ZERO, self.args[0], discrete=True)

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        tops = [s.at - 1 for s in kernel.of_kind("gamma") if s.by == -1 and kernel.statistics[s] == -1]
        n = tops[0] if tops else kernel.support.hi
        if is_infinite(n) or not (read := _Factorials(kernel, n)).has(1, 1, 0, 0) or read.rate != 1:
            return None
        return cls(n, read.rising[0], read.falling[0] - n)

    written = formula(lambda x, n, a, b: beside(choose(n, x), over(beta(a + x, b + n - x), beta(a, b))))
    find_mean = formula(lambda known, n, a, b: n * a / (a + b))
    find_variance = formula(lambda known, n, a, b: n * a * b * (a + b + n) / (a + b) ** 2 / (a + b + 1))


class BetaNegativeBinomial(Count):
    """`BetaNegativeBinomial(r, alpha, beta)`: a negative Binomial whose chance of success is Beta.

    >>> import symbayes as sb
    >>> sb.BetaNegativeBinomial(2, 4, 3).mean
    2
    """

    keywords = positive = ("r", "alpha", "beta")
    example = (2, 6.5, 4)
    support = COUNTS
    in_scipy = staticmethod(lambda stats, r, a, b: stats.betanbinom(r, a, b))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        if not (read := _Factorials(kernel)).has(2, 0, 1, 0) or read.rate != 1:
            return None
        r, b = sorted(read.rising, key=sp.default_sort_key)  # the two can be exchanged
        return cls(r, read.under_rising[0] - r - b, b)

    def find_variance(self, known: Case) -> sp.Expr:
        r, a, b = self.args
        return r * b * (r + a - 1) * (a + b - 1) / (a - 2) / (a - 1) ** 2 if known.exceeds(a, 2) else sp.oo

    written = formula(lambda x, r, a, b: beside(choose(x + r - 1, x), over(beta(a + r, b + x), beta(a, b))))
    find_mean = formula(lambda known, r, a, b: r * b / (a - 1) if known.exceeds(a, 1) else sp.oo)


class Hypergeometric(Count):
    """`Hypergeometric(N, K, n)`: the marked items among `n` drawn from `N`, of which `K` are marked.

    >>> import symbayes as sb
    >>> sb.Hypergeometric(20, 5, 8).mean
    2
    """

    keywords = counts = ("N", "K", "n")
    aliases = ("HyperGeom", "HG")
    example = (20, 7, 5)
    in_stats = ("Hypergeometric", "N", "K", "n")
    in_scipy = staticmethod(lambda stats, *args: stats.hypergeom(*map(int, args)))

    @property
    def support(self) -> Support:
        (size, marked, drawn), known = self.args, Assumptions()
        return Support(known.larger(ZERO, drawn + marked - size), known.smaller(marked, drawn), discrete=True)

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        return (*super().constraints, *(relation(sp.Le, part, self.args[0]) for part in self.args[1:]))

    def written(self, x: sp.Expr) -> sp.Expr:
        size, marked, drawn = self.args
        return over(times(choose(marked, x), choose(size - marked, drawn - x)), choose(size, drawn))

    @classmethod
    def match(cls, kernel: Kernel) -> Distribution | None:
        if not (read := _Factorials(kernel)).has(0, 0, 1, 2) or read.rate != 1:
            return None
        drawn, marked = sorted((at - 1 for at in read.under_falling), key=sp.default_sort_key)
        return cls(read.under_rising[0] - 1 + marked + drawn, marked, drawn)

    def find_variance(self, known: Case) -> sp.Expr:
        size, marked, drawn = self.args
        return drawn * marked * (size - marked) * (size - drawn) / size**2 / (size - 1) if size != 1 else ZERO

    find_mean = formula(lambda known, size, marked, drawn: drawn * marked / size)
