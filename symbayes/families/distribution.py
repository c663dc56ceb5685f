"""What every distribution offers beyond its declaration: its constructor, its summaries and its exports."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, Self

import sympy as sp
from sympy.printing.printer import Printer

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.linear import linear_form
from symbayes.algebra.simplify import product
from symbayes.algebra.statistics import Kernel
from symbayes.calculus import summaries
from symbayes.calculus.integration import total
from symbayes.context.declaration import FAMILIES, Declaration
from symbayes.errors import ModelError, ReadError
from symbayes.numerics.integrals import number
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import ONE, ZERO, Indicator, is_infinite, plain
from symbayes.terms.relations import relation
from symbayes.terms.symbols import depends

_CASED = {"dunif": "Uniform"}  # R's d is for density, where that of DUnif is for discrete
_BY_NAME: dict[str, type["Distribution"]] = {}


class Alternative(NamedTuple):
    """Another way to give the parameter `keyword`: how to convert to that, and back."""

    keyword: str
    convert: Callable[[sp.Expr], sp.Expr]
    back: Callable[[sp.Expr], sp.Expr]


def _spelling(name: str) -> str:
    return name if len(name) == 1 else "".join(filter(str.isalnum, name)).lower()


def formula(function: Callable[..., sp.Expr | None]) -> Any:
    """A method of one argument, from a function of that argument and of the family's `standard` parameters."""
    return lambda self, argument: function(argument, *self.standard)


def lookup(name: str) -> type["Distribution"] | None:
    """The family with this name or alias, whatever its case and hyphens."""
    return _BY_NAME.get(_spelling(_CASED.get(name, name)))


class Distribution(Declaration):
    """A distribution with its parameters. Each family is a subclass.

    >>> import symbayes as sb
    >>> rate = sb.Gamma(2, scale=4)
    >>> rate, rate.mean, rate.mode
    (Gamma(2, 1/4), 8, 4)
    """

    alternatives: ClassVar[Mapping[str, Alternative]] = {}
    defaults: ClassVar[Mapping[str, int]] = {}
    aliases: ClassVar[tuple[str, ...]] = ()
    special_case: ClassVar[bool] = False  # of another family, so named only when the prior has this name
    example: ClassVar[tuple[Any, ...]] = ()  # unequal parameters, at which the tests try the family
    in_stats: ClassVar[tuple[str, ...]] = ()  # the name in sympy.stats, then our keywords in its order
    in_scipy: ClassVar[Callable[..., Any] | None] = None  # from scipy.stats and the parameters as floats

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if "example" in vars(cls):
            FAMILIES.append(cls)
        _BY_NAME.update({_spelling(name): cls for name in (cls.__name__, *vars(cls).get("aliases", ()))})

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        if not keywords and len(args) == len(cls.keywords):
            return sp.Basic.__new__(cls, *map(_as_sympy, args))
        given = dict(zip(cls.keywords, map(_as_sympy, args), strict=False))
        spelled = {word: _as_sympy(value) for word, value in keywords.items() if word in cls.alternatives}
        for word, value in keywords.items():
            target = cls.alternatives[word].keyword if word in spelled else word
            if target not in cls.keywords or target in given:
                fault = f"is given its {target} twice" if target in given else f"has no parameter {word}"
                raise ReadError(f"{cls.__name__} {fault}; write {cls.signature()}")
            if word in spelled and Assumptions().holds(relation(sp.Gt, plain(spelled[word]), 0)) is False:
                raise ModelError(f"{cls.__name__} needs a positive {word}, and it is {value}")
            given[target] = cls.alternatives[word].convert(spelled[word]) if word in spelled else _as_sympy(value)
        given = {word: sp.Integer(value) for word, value in cls.defaults.items()} | given
        if len(args) > len(cls.keywords) or len(given) < len(cls.keywords):
            raise ReadError(f"{cls.__name__} has the wrong number of arguments; write {cls.signature()}")
        made = sp.Basic.__new__(cls, *(given[word] for word in cls.keywords))
        made.spelled = spelled
        return made

    @classmethod
    def signature(cls) -> str:
        """As in `Gamma(shape, rate/scale)`."""
        words = ([word, *(a for a, way in cls.alternatives.items() if way.keyword == word)] for word in cls.keywords)
        return f"{cls.__name__}({', '.join('/'.join(each) for each in words)})"

    @classmethod
    def match(cls, kernel: Kernel) -> "Distribution | None":
        """The member that the kernel's coefficients suggest. The caller confirms it against the density."""
        return None

    @property
    def standard(self) -> tuple[sp.Expr, ...]:
        """The parameters that the formulas take. A special case works out those of its parent from its own."""
        return self.args

    @property
    def family(self) -> str | None:
        """The name, or None for a density that belongs to no family."""
        return self.name

    def density(self, x: sp.Expr) -> sp.Expr:
        """The density or mass function, for `x` in the support."""
        found = plain(self.written(_as_sympy(x)))
        return product([(found, ONE)], Assumptions()) if found.is_number and found.has(sp.beta) else found

    @property
    def mean(self) -> sp.Expr:
        return self.mean_under(Assumptions()).value

    @property
    def variance(self) -> sp.Expr:
        return self.variance_under(Assumptions(self.constraints)).value

    @property
    def mode(self) -> sp.Expr:
        return summaries.mode(self, Assumptions(self.constraints)).value

    def cdf(self, x: sp.Expr) -> sp.Expr:
        """P(X <= x). A symbolic `x` is taken to be in the support."""
        x, known = _as_sympy(x), Assumptions(self.constraints)
        known = known if x.is_number else known.given(*self.support.conditions(x))
        y = sp.Dummy("x")
        return self.expect(Indicator(relation(sp.Le, y, x)), y, known).value

    def quantile(self, q: sp.Expr) -> sp.Expr:
        """The smallest value at which the distribution function reaches `q`; a Float if it has no closed form."""
        return summaries.quantile(self, _as_sympy(q), Assumptions(self.constraints)).value

    def mean_under(self, known: Assumptions) -> Derived[sp.Expr]:
        return self.declared(self.find_mean, known) or self.integrated(x := sp.Dummy("x"), x, known)

    def variance_under(self, known: Assumptions) -> Derived[sp.Expr]:
        if found := self.declared(self.find_variance, known):
            return found
        x = sp.Dummy("x")
        return summaries.variance(lambda function: self.integrated(function, x, known), x, self.mean_under(known))

    def expect(self, function: sp.Expr, x: sp.Expr, known: Assumptions) -> Derived[sp.Expr]:
        """The mean of a function of `x`, which has this distribution."""
        if not depends(function, x):
            return Derived(function, Rule.GIVEN)
        form = linear_form(function, x, known) if function.is_polynomial(x) else {function: ONE}
        if not form.keys() <= {ONE, x, x**2} or (x**2 in form and not self.has_moments):
            return self.integrated(function, x, known)
        if not form.keys() - {ONE}:
            return Derived(form.get(ONE, ZERO), Rule.ALGEBRA)
        mean = self.mean_under(known)
        if x**2 not in form:
            return derive(form.get(ONE, ZERO) + form[x] * mean.value, Rule.LINEARITY, mean, of=function)
        variance = self.variance_under(known)
        if variance.value is sp.nan or is_infinite(variance.value):
            return derive(form[x**2] * sp.oo, Rule.DIVERGENCE, mean, variance, of=function)
        value = form[x**2] * variance.value + function.xreplace({x: mean.value})
        return derive(value, Rule.LINEARITY, mean, variance, of=function)

    def integrated(self, function: sp.Expr, x: sp.Expr, known: Assumptions) -> Derived[sp.Expr]:
        """`expect` by the integrator."""
        return total(sp.Mul(function, self.written(x), evaluate=False), x, self.support, known)

    def to_scipy(self) -> Any:
        """The frozen SciPy distribution."""
        try:
            from scipy import stats
        except ImportError:
            raise ModelError("SciPy is not installed; run pip install scipy") from None
        if self.free_symbols:
            raise ModelError(f"SciPy needs numbers, and {self} has symbols")
        if self.in_scipy is not None:
            frozen = self.in_scipy(stats, *map(_floats, self.args))
            if self.is_vector or _is_on_the_support(frozen, self):
                return frozen
        if self.is_vector or not isinstance(self.support.lo, sp.Expr):
            raise ModelError(f"SciPy has no {self.name} distribution")
        return self._generic_scipy(stats)

    def _generic_scipy(self, stats: Any) -> Any:
        """A SciPy distribution whose methods call ours."""
        import numpy as np

        def each(function: Callable[[sp.Expr], sp.Expr]) -> Any:
            return staticmethod(np.vectorize(lambda value: _floats(function(sp.Rational(value))), otypes=[float]))

        x, (lo, hi, discrete, _) = sp.Dummy("x"), self.support
        density = plain(self.written(x))
        methods = {"_pmf" if discrete else "_pdf": each(lambda value: density.xreplace({x: value}))}
        methods |= {"_cdf": each(self.cdf), "_ppf": each(self.quantile)}
        # SciPy would sum or integrate for these, and cut a heavy tail short.
        methods["_munp"] = staticmethod(lambda order: _floats(self.expect(x ** int(order), x, Assumptions()).value))
        kind = type(self.name, (stats.rv_discrete if discrete else stats.rv_continuous,), methods)
        return kind(a=_floats(lo), b=_floats(hi), shapes="")()

    def to_stats(self, name: str | sp.Symbol = "X") -> sp.Expr:
        """A `sympy.stats` random variable."""
        from sympy import stats

        symbol = sp.Symbol(name) if isinstance(name, str) else name
        given, (maker, *words) = self.parameters, self.in_stats or ("",)
        others = {word: way.back(given[way.keyword]) for word, way in self.alternatives.items()}
        if maker and all(given[word] == value for word, value in self.defaults.items()):
            args = [(given | others)[word] for word in words]
            return getattr(stats, maker)(symbol, *(list(arg) if isinstance(arg, sp.Tuple) else arg for arg in args))
        support = self.support
        if (values := support.values(1000)) is not None:
            return stats.FiniteRV(symbol, {value: self.density(value) for value in values})
        if support.discrete:
            return stats.DiscreteRV(symbol, self.density(symbol), sp.Range(support.lo, support.hi + 1))
        return stats.ContinuousRV(symbol, self.density(symbol), sp.Interval(support.lo, support.hi))

    def _sympystr(self, printer: Printer) -> str:
        return f"{type(self).__name__}({', '.join(_shown(arg, printer._print, '[{}]') for arg in self.args)})"

    def _latex(self, printer: Printer) -> str:
        shown = (_shown(arg, printer._print, r"\left({}\right)") for arg in self.args)
        return rf"\mathrm{{{type(self).__name__}}}\left({', '.join(shown)}\right)"


def _shown(value: sp.Basic, printed: Callable[[sp.Basic], str], brackets: str) -> str:
    return brackets.format(", ".join(map(printed, value))) if isinstance(value, sp.Tuple) else printed(value)


def _as_sympy(value: Any) -> sp.Basic:
    if isinstance(value, sp.Basic):
        return value
    if isinstance(value, list | tuple):
        return sp.Tuple(*map(_as_sympy, value))
    if isinstance(value, str | dict):
        raise ReadError(f"a parameter is a number or a SymPy expression, not {value!r}")
    if isinstance(value, float) and abs(value) < float("inf"):
        return sp.Rational(repr(float(value)))
    return sp.sympify(value, strict=True)


def _is_on_the_support(frozen: Any, distribution: Distribution) -> bool:
    """SciPy's von Mises is on the turn around its own centre, and some of its counts take only whole parameters."""
    lo, hi = map(_floats, distribution.support[:2])
    if distribution.discrete:
        return not math.isnan(frozen.pmf(lo))
    return bool(abs(frozen.cdf(lo)) < 1e-14 and abs(frozen.cdf(hi) - 1) < 1e-14)


def _floats(parameter: sp.Basic) -> Any:
    return [_floats(part) for part in parameter] if isinstance(parameter, sp.Tuple) else float(number(parameter))
