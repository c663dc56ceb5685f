"""What every distribution has, and the defaults that spare a declaration from stating it all."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import sympy as sp
from sympy.logic.boolalg import Boolean
from sympy.printing.printer import Printer

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.linear import linear_form
from symbayes.algebra.simplify import product
from symbayes.algebra.special import complement
from symbayes.algebra.statistics import Kernel
from symbayes.algebra.support import Support
from symbayes.context.declaration import FAMILIES, Declaration
from symbayes.errors import ModelError, ReadError
from symbayes.terms.notation import ONE, Indicator, is_infinite, plain
from symbayes.terms.relations import relation
from symbayes.terms.symbols import depends

if TYPE_CHECKING:
    from types import ModuleType

_CASED = {"dunif": "Uniform"}  # R's d is for density, where that of DUnif is for discrete
_BY_NAME: dict[str, type["Distribution"]] = {}


class Alternative(NamedTuple):
    """Another way to give the parameter `keyword`: how to convert to that, and back."""

    keyword: str
    convert: Callable[[sp.Expr], sp.Expr]
    back: Callable[[sp.Expr], sp.Expr]


def lookup(name: str) -> type["Distribution"] | None:
    """The family with this name or alias, whatever its case and hyphens."""
    return _BY_NAME.get(_spelling(_CASED.get(name, name)))


def _spelling(name: str) -> str:
    return name if len(name) == 1 else "".join(filter(str.isalnum, name)).lower()


class Distribution(Declaration):
    """A distribution with its parameters. Each family is a subclass.

    >>> import symbayes as sb
    >>> rate = sb.Gamma(2, scale=4)
    >>> rate, rate.mean, rate.mode
    (Gamma(2, 1/4), 8, 4)
    """

    keywords: ClassVar[tuple[str, ...]] = ()
    alternatives: ClassVar[Mapping[str, Alternative]] = {}
    defaults: ClassVar[Mapping[str, int]] = {}
    aliases: ClassVar[tuple[str, ...]] = ()
    positive: ClassVar[tuple[str, ...]] = ()  # the parameters that must be above 0,
    chances: ClassVar[tuple[str, ...]] = ()  # from 0 to 1,
    counts: ClassVar[tuple[str, ...]] = ()  # or whole numbers from 0
    vectors: ClassVar[tuple[str, ...]] = ()
    is_vector: ClassVar[bool] = False
    discrete: ClassVar[bool] = False
    special_case: ClassVar[bool] = False  # of another family, so named only when the prior has this name
    example: ClassVar[tuple[Any, ...]] = ()  # unequal parameters, at which the tests try the family
    in_stats: ClassVar[tuple[str, ...]] = ()  # the name in sympy.stats, then our keywords in its order
    in_scipy: ClassVar[Callable[..., Any] | None] = None  # from scipy.stats and the parameters as floats

    proper = True
    spelled: Mapping[str, sp.Expr] = {}  # the alternative keywords that this one was made with

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if "example" in vars(cls):
            FAMILIES.append(cls)
        _BY_NAME.update({_spelling(name): cls for name in (cls.__name__, *vars(cls).get("aliases", ()))})

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        if not keywords and len(args) == len(cls.keywords):
            return sp.Basic.__new__(cls, *map(_parameter, args))
        given = dict(zip(cls.keywords, map(_parameter, args), strict=False))
        spelled = {word: _parameter(value) for word, value in keywords.items() if word in cls.alternatives}
        for word, value in keywords.items():
            target = cls.alternatives[word].keyword if word in spelled else word
            if target not in cls.keywords or target in given:
                fault = f"is given its {target} twice" if target in given else f"has no parameter {word}"
                raise ReadError(f"{cls.__name__} {fault}; write {cls.signature()}")
            if word in spelled and Assumptions().holds(relation(sp.Gt, plain(spelled[word]), 0)) is False:
                raise ModelError(f"{cls.__name__} needs a positive {word}, and it is {value}")
            given[target] = cls.alternatives[word].convert(spelled[word]) if word in spelled else _parameter(value)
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

    # What a family declares.

    def written(self, x: sp.Expr) -> sp.Expr:
        """The density or mass function on the support, unevaluated and in a textbook's order."""
        raise NotImplementedError

    @property
    def support(self) -> Support:
        return Support()

    @classmethod
    def match(cls, kernel: Kernel) -> "Distribution | None":
        """The member that the kernel's coefficients suggest. The caller confirms it against the density."""
        return None

    def find_mean(self, known: Assumptions) -> sp.Expr:
        x = sp.Dummy("x")
        return self.integrated(x, x, known)

    def find_variance(self, known: Assumptions) -> sp.Expr:
        x = sp.Dummy("x")
        return _summaries().variance(lambda g: self.integrated(g, x, known), x, self.find_mean(known))

    def find_mode(self, known: Assumptions) -> sp.Expr:
        return _summaries().mode(self, known)

    def below(self, x: sp.Expr) -> sp.Expr | None:
        """P(X <= x) for x in the support, if it has a closed form."""
        return None

    def inverse(self, q: sp.Expr) -> sp.Expr | None:
        """The quantile, if it has a closed form."""
        return None

    # What follows from that.

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def family(self) -> str | None:
        """The name, or None for a density that belongs to no family."""
        return self.name

    @property
    def latex_name(self) -> str:
        return rf"\mathrm{{{self.name}}}"

    @property
    def parameters(self) -> dict[str, sp.Basic]:
        return dict(zip(self.keywords, self.args, strict=True))

    @property
    def constraints(self) -> tuple[Boolean, ...]:
        """What the parameters must satisfy."""
        given = self.parameters
        found = [relation(sp.Gt, given[word], 0) for word in self.positive]
        found += [relation(sp.Ge, given[word], 0) for word in self.chances + self.counts]
        found += [relation(sp.Le, given[word], 1) for word in self.chances]
        found += [sp.Contains(given[word], sp.S.Integers) for word in self.counts]
        return (*found, *(relation(sp.Gt, value, 0) for value in self.spelled.values()))

    def density(self, x: sp.Expr) -> sp.Expr:
        """The density or mass function, for `x` in the support."""
        found = plain(self.written(_parameter(x)))
        return product([(found, ONE)], Assumptions()) if found.is_number and found.has(sp.beta) else found

    def shape(self, x: sp.Expr) -> sp.Expr:
        """The density without any constant that is costly to find."""
        return self.written(x)

    @property
    def has_moments(self) -> bool:
        """Whether the mean and the variance are declared, and need no integral."""
        return type(self).find_variance is not Distribution.find_variance

    @property
    def mean(self) -> sp.Expr:
        return self.find_mean(Assumptions())

    @property
    def variance(self) -> sp.Expr:
        return self.find_variance(Assumptions(self.constraints))

    @property
    def mode(self) -> sp.Expr:
        return self.find_mode(Assumptions(self.constraints))

    def cdf(self, x: sp.Expr) -> sp.Expr:
        """P(X <= x). A symbolic `x` is taken to be in the support."""
        x, known = _parameter(x), Assumptions(self.constraints)
        known = known if x.is_number else known.given(*self.support.conditions(x))
        y = sp.Dummy("x")
        return self.expect(Indicator(relation(sp.Le, y, x)), y, known)

    def quantile(self, q: sp.Expr, known: Assumptions | None = None) -> sp.Expr:
        """The smallest value at which the distribution function reaches `q`; a Float if it has no closed form."""
        return _summaries().quantile(self, _parameter(q), known or Assumptions(self.constraints))

    def mass(self, part: Support, known: Assumptions) -> sp.Expr | None:
        """The probability of a range within the support, from the tail that keeps its accuracy."""
        lo, hi = self.support[:2]
        before = part.lo - 1 if self.discrete and not is_infinite(part.lo) else part.lo
        upper = ONE if known.at_most(hi, part.hi) else self.below(part.hi)
        lower = sp.S.Zero if known.at_most(part.lo, lo) else self.below(before)
        if upper is None or lower is None:
            return None
        if upper is ONE or (lower.is_number and known.positive(lower - sp.S.Half)):
            return complement(lower) - complement(upper)
        return upper - lower

    def expect(self, function: sp.Expr, x: sp.Expr, known: Assumptions) -> sp.Expr:
        """The mean of a function of `x`, which has this distribution."""
        if not depends(function, x):
            return function
        if function.is_polynomial(x) and (form := linear_form(function, x, known)).keys() <= {ONE, x, x**2}:
            if x**2 not in form:
                return form.get(ONE, 0) + (form[x] * self.find_mean(known) if x in form else 0)
            if self.has_moments:
                mean, variance = self.find_mean(known), self.find_variance(known)
                if variance is sp.nan or is_infinite(variance):
                    return form[x**2] * sp.oo
                return form[x**2] * variance + function.xreplace({x: mean})
        return self.integrated(function, x, known)

    def integrated(self, function: sp.Expr, x: sp.Expr, known: Assumptions) -> sp.Expr:
        """`expect` by the integrator."""
        from symbayes.calculus.integration import total  # the integrator is built on the families

        return total(sp.Mul(function, self.written(x), evaluate=False), x, self.support, known)

    def to_scipy(self) -> Any:
        """The frozen SciPy distribution."""
        from symbayes.families.interop import to_scipy

        return to_scipy(self)

    def to_stats(self, name: str | sp.Symbol = "X") -> sp.Expr:
        """A `sympy.stats` random variable."""
        from symbayes.families.interop import to_stats

        return to_stats(self, name)

    def _sympystr(self, printer: Printer) -> str:
        return f"{type(self).__name__}({', '.join(_shown(arg, printer._print, '[{}]') for arg in self.args)})"

    def _latex(self, printer: Printer) -> str:
        shown = (_shown(arg, printer._print, r"\left({}\right)") for arg in self.args)
        return rf"\mathrm{{{type(self).__name__}}}\left({', '.join(shown)}\right)"


def _shown(parameter: sp.Basic, printed: Callable[[sp.Basic], str], brackets: str) -> str:
    return (
        brackets.format(", ".join(map(printed, parameter))) if isinstance(parameter, sp.Tuple) else printed(parameter)
    )


def _parameter(value: Any) -> sp.Basic:
    if isinstance(value, sp.Basic):
        return value
    if isinstance(value, list | tuple):
        return sp.Tuple(*map(_parameter, value))
    if isinstance(value, str | dict):
        raise ReadError(f"a parameter is a number or a SymPy expression, not {value!r}")
    if isinstance(value, float) and abs(value) < float("inf"):
        return sp.Rational(repr(float(value)))
    return sp.sympify(value, strict=True)


def _summaries() -> "ModuleType":
    from symbayes.calculus import summaries

    return summaries
