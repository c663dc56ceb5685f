"""The families with a vector of probabilities, whose length may be a symbol."""

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.series import normalise
from symbayes.algebra.statistics import LOG, Kernel
from symbayes.algebra.support import Support, listed
from symbayes.context.declaration import Case
from symbayes.errors import ModelError, UndecidedError
from symbayes.families.continuous import HALF_LINE, Beta
from symbayes.families.discrete import Binomial
from symbayes.families.distribution import Distribution
from symbayes.families.writing import beside, factorial, gamma, over, power, times
from symbayes.terms.building import substitute
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import ONE, ZERO, Indicator, plain
from symbayes.terms.relations import relation

CATEGORY, CATEGORIES = sp.symbols("k K")
Split = tuple[dict[sp.Expr, sp.Expr], list[tuple[sp.Symbol, Distribution]]]


class Components(ExprWithLimits):
    """`Components(alpha[k] + y[k], (k, 1, K))` is a vector whose length is a symbol."""


def component(vector: sp.Basic, k: sp.Expr) -> sp.Expr:
    if isinstance(vector, Components):
        return substitute(vector.function, {vector.variables[0]: k})
    if not isinstance(vector, sp.Tuple):
        return vector[k]
    if not k.is_Integer or not 1 <= k <= len(vector):
        raise UndecidedError(f"there is no component {k}, as components count from 1 to {len(vector)}")
    return vector[k - 1]


class Proportions(Distribution):
    """A family whose last parameter is a vector."""

    @property
    def size(self) -> sp.Expr:
        vector = self.args[-1]
        if isinstance(vector, sp.Tuple):
            return sp.Integer(len(vector))
        if isinstance(vector, Components):
            return vector.limits[0][2]
        if isinstance(vector, sp.IndexedBase):
            return vector.shape[0] if vector.shape else CATEGORIES
        raise ModelError(f"{vector} must be a list of numbers or a vector")

    def part(self, k: sp.Expr) -> sp.Expr:
        return component(self.args[-1], k)

    def each(self, function: Callable[[sp.Expr], Any]) -> list[Any]:
        """A function at every index, or at the symbol k if their number is not known."""
        return [function(sp.Integer(k + 1)) for k in range(self.size)] if self.size.is_Integer else [function(CATEGORY)]

    def added(self, function: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
        terms = self.each(function)
        return sp.Add(*terms) if self.size.is_Integer else sp.Sum(terms[0], (CATEGORY, 1, self.size))

    def multiplied(self, function: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
        factors = self.each(function)
        return times(*factors) if self.size.is_Integer else sp.Product(factors[0], (CATEGORY, 1, self.size))

    def vector(self, function: Callable[[sp.Expr], sp.Expr]) -> sp.Basic:
        parts = self.each(function)
        return sp.Tuple(*parts) if self.size.is_Integer else Components(parts[0], (CATEGORY, 1, self.size))

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        total = relation(sp.Eq, sp.expand(self.added(self.part)), 1)
        return (*super().constraints, *self.each(lambda k: relation(sp.Ge, self.part(k), 0)), total)

    def split(self, x: sp.IndexedBase, indices: list[sp.Expr]) -> Split:
        """Some components of a draw in terms of new scalar variables, and the distributions of those."""
        raise NotImplementedError

    def marginal(self, k: sp.Expr) -> Distribution:
        return self.split(sp.IndexedBase("x"), [k])[1][0][1]

    def find_mean(self, known: Case) -> sp.Basic:
        return self.vector(lambda k: self.marginal(k).find_mean(known))

    def find_variance(self, known: Case) -> sp.Basic:
        return self.vector(lambda k: self.marginal(k).find_variance(known))


class Categorical(Proportions):
    """`Categorical([p, ...])` on the values 1, ..., K.

    >>> import symbayes as sb
    >>> sb.Categorical([0.5, 0.25, 0.25]).mean
    7/4
    """

    keywords = vectors = ("p",)
    aliases = ("Cat",)
    discrete = True
    example = ([0.2, 0.5, 0.3],)
    in_scipy = staticmethod(lambda stats, p: stats.rv_discrete(values=(range(1, len(p) + 1), p))())

    @property
    def support(self) -> Support:
        return listed(self.each(lambda k: k)) if self.size.is_Integer else Support(ONE, self.size, discrete=True)

    def written(self, x: sp.Expr) -> sp.Expr:
        return self.multiplied(lambda k: power(self.part(k), Indicator(relation(sp.Eq, x, k))))

    def find_mean(self, known: Case) -> sp.Expr:
        return self.added(lambda k: k * self.part(k))

    def find_variance(self, known: Case) -> sp.Expr:
        return self.added(lambda k: k**2 * self.part(k)) - self.find_mean(known) ** 2

    def integrated(self, function: sp.Expr, x: sp.Expr, known: Assumptions) -> Derived[sp.Expr]:
        event = function.args[0] if isinstance(function, Indicator) and not self.size.is_Integer else None
        if isinstance(event, sp.Eq) and event.lhs == x:
            needed = known.unproved(*self.support.conditions(event.rhs))
            if needed is not None:
                return derive(self.part(event.rhs), Rule.POINT_MASS, provided=needed, of=function)
        return derive(self.added(lambda k: substitute(function, {x: k}) * self.part(k)), Rule.ENUMERATION, of=function)


class Multinomial(Proportions):
    """`Multinomial(n, [p, ...])`.

    >>> import symbayes as sb
    >>> sb.Multinomial(8, [0.5, 0.25, 0.25]).mean
    (4, 2, 2)
    """

    keywords = ("n", "p")
    counts, vectors = ("n",), ("p",)
    aliases = ("Mult", "Multinom", "Multi", "Mu")
    is_vector = discrete = True
    example = (6, [0.2, 0.5, 0.3])
    in_stats = ("Multinomial", "n", "p")
    in_scipy = staticmethod(lambda stats, n, p: stats.multinomial(int(n), p))

    @property
    def support(self) -> Support:
        """The range of each component."""
        return Support(ZERO, self.args[0], discrete=True)

    @property
    def total(self) -> sp.Expr:
        """What the components of a draw add up to."""
        return self.args[0]

    def written(self, x: sp.Basic) -> sp.Expr:
        ways = over(factorial(self.args[0]), self.multiplied(lambda k: factorial(component(x, k))))
        return beside(ways, self.multiplied(lambda k: power(self.part(k), component(x, k))))

    def split(self, x: sp.IndexedBase, indices: list[sp.Expr]) -> Split:
        trials, left = self.args[0], ONE
        parts: dict[sp.Expr, sp.Expr] = {}
        laws: list[tuple[sp.Symbol, Distribution]] = []
        for k in indices:
            parts[x[k]] = count = sp.Dummy(f"{x}_{k}")
            laws.append((count, Binomial(trials, self.part(k) / left)))
            trials, left = trials - count, left - self.part(k)
        if len(indices) == self.size:
            parts[x[indices[-1]]] = trials + laws.pop()[0]
        return parts, laws


class Dirichlet(Proportions):
    """`Dirichlet([alpha, ...])`, whose components count from 1.

    >>> import symbayes as sb
    >>> sb.Dirichlet([1, 2, 5]).mean
    (1/8, 1/4, 5/8)
    """

    keywords = vectors = ("alpha",)
    aliases = ("Dir",)
    is_vector = True
    example = ([2, 3.5, 5],)
    support = Support(ZERO, ONE)
    total = ONE
    in_stats = ("MultivariateBeta", "alpha")
    in_scipy = staticmethod(lambda stats, alpha: stats.dirichlet(alpha))

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        return (*self.each(lambda k: relation(sp.Gt, self.part(k), 0)), relation(sp.Ge, self.size, 2))

    def written(self, x: sp.Basic) -> sp.Expr:
        front = over(gamma(self.added(self.part)), self.multiplied(lambda k: gamma(self.part(k))))
        return beside(front, self.multiplied(lambda k: power(component(x, k), self.part(k) - 1)))

    def updated(self, kernel: sp.Expr, x: sp.IndexedBase, known: Assumptions) -> tuple["Dirichlet", sp.Expr] | None:
        """The Dirichlet of this length that a kernel in `x` is proportional to, and the kernel's integral."""
        exponents = []
        for k in self.each(lambda k: k):
            runs = [] if k.is_Integer else [f for f in sp.Mul.make_args(kernel) if f.has(x)]
            if any(not isinstance(run, sp.Product | sp.Pow) for run in runs):
                return None
            factor = kernel if k.is_Integer else sp.Mul(*(self._at(run, k) for run in runs))
            read = Kernel(factor, x[k], HALF_LINE, known)
            if (found := read.read(LOG)) is None or found[0].has(x):
                return None
            exponents.append(found[0] + 1)
            rest = read.constant()
            kernel = rest if k.is_Integer else kernel / sp.Mul(*runs) * sp.Product(rest, (k, 1, self.size))
        if kernel.has(x):
            return None
        match = Dirichlet(self.vector(lambda k: exponents[k - 1 if k.is_Integer else 0]))
        volume = over(match.multiplied(lambda k: gamma(match.part(k))), gamma(match.added(match.part)))
        return match, normalise(kernel * plain(volume), known)

    def _at(self, run: sp.Expr, k: sp.Expr) -> sp.Expr:
        """The factor at index k of a product over the components, or of a power of one."""
        base, exponent = run.as_base_exp()
        if not isinstance(base, sp.Product) or base.limits[-1][1:] != (1, self.size):
            return run
        return substitute(base.function, {base.variables[-1]: k}) ** exponent

    def split(self, x: sp.IndexedBase, indices: list[sp.Expr]) -> Split:
        """The first j of the components have a share of the first j + 1 that is Beta, independently for each j."""
        weights = [self.part(k) for k in indices]
        rest = [] if len(indices) == self.size else [self.added(self.part) - sum(weights)]
        shares = [(sp.Dummy("u"), Beta(sum(weights[: j + 1]), w)) for j, w in enumerate([*weights[1:], *rest])]
        kept = [ONE, *(1 - share for share, _ in shares)]
        parts = {x[k]: kept[j] * sp.Mul(*(share for share, _ in shares[j:])) for j, k in enumerate(indices)}
        return parts, shares[::-1]

    def find_mode(self, known: Case) -> sp.Basic:
        excess = self.added(self.part) - self.size
        if not known.assumes(*self.each(lambda k: relation(sp.Ge, self.part(k), 1)), relation(sp.Gt, excess, 0)):
            raise UndecidedError(f"{self} has no single highest point")
        return self.vector(lambda k: (self.part(k) - 1) / excess)
