"""SymPy terms for p(a | b), P(event | b), E[X | Y], Var and Cov.

One symbol stands for a random variable and for its value, as in Bayesian writing. So `E[X | Y]` is a function of Y,
and `p(y | theta)` is a function of both. `Context` says which symbols are random; the rest are constants.

A *part*, on either side of the bar, is a variable (a Symbol, one component `y[i]`, or a whole IndexedBase `y`) or
an event (a SymPy relation such as `Eq(X, x)` or `theta > 1/2`, or And, Or, Not of those).
"""

from collections.abc import Iterable
from typing import TypeAlias

import sympy as sp
from sympy.printing.printer import Printer

Parts: TypeAlias = sp.Basic | Iterable[sp.Basic]


def _parts(parts: Parts) -> sp.Tuple:
    single = isinstance(parts, sp.Basic) and not isinstance(parts, sp.Tuple)
    return sp.Tuple(*(sp.sympify(part, strict=True) for part in ([parts] if single else parts)))


class Term(sp.Expr):
    """A quantity that has a condition: its last argument is what stands after the bar."""

    is_commutative = True

    @property
    def given(self) -> sp.Tuple:
        return self.args[-1]


class Probability(Term):
    """The joint density or probability of some parts, given others: `Probability(theta, given=y)` is p(θ | y).

    >>> import symbayes as sb
    >>> from sympy import symbols
    >>> theta, y = symbols("theta y")
    >>> sb.Probability(theta, given=y).given
    (y,)
    """

    def __new__(cls, parts: Parts, given: Parts = ()) -> "Probability":
        return sp.Expr.__new__(cls, _parts(parts), _parts(given))

    @property
    def parts(self) -> sp.Tuple:
        return self.args[0]


class Summary(Term):
    """A number that describes the distribution of one expression."""

    def __new__(cls, expr: sp.Expr, given: Parts = ()) -> "Summary":
        return sp.Expr.__new__(cls, sp.sympify(expr, strict=True), _parts(given))

    @property
    def expr(self) -> sp.Expr:
        return self.args[0]


class Expectation(Summary):
    """`Expectation(X, given=Y)` is E[X | Y].

    >>> import symbayes as sb
    >>> from sympy import symbols
    >>> X, Y = symbols("X Y")
    >>> sb.Expectation(X**2, given=Y).expr
    X**2
    """


class Variance(Summary):
    """`Variance(X, given=Y)` is Var(X | Y).

    >>> import symbayes as sb
    >>> from sympy import symbols
    >>> sb.Variance(symbols("X")).given
    ()
    """


class Mode(Summary):
    """The value at which the density is largest."""


class Median(Summary):
    """The smallest value at which the distribution function reaches one half."""


class Covariance(Term):
    """`Covariance(X, Y, given=Z)` is Cov(X, Y | Z).

    >>> import symbayes as sb
    >>> from sympy import symbols
    >>> X, Y, Z = symbols("X Y Z")
    >>> sb.Covariance(X, Y, given=Z).given
    (Z,)
    """

    def __new__(cls, left: sp.Expr, right: sp.Expr, given: Parts = ()) -> "Covariance":
        return sp.Expr.__new__(cls, sp.sympify(left, strict=True), sp.sympify(right, strict=True), _parts(given))


class Conditional(Summary):
    """`θ | y`, the left side of a `~`. Its expression is a variable, or a Tuple of variables."""


class Independent(sp.Basic):
    """`Independent(X, Y, given=Z)` states that X and Y are independent given Z. Each may be several variables.

    >>> import symbayes as sb
    >>> from sympy import symbols
    >>> X, Y, Z = symbols("X Y Z")
    >>> sb.Independent(X, Y, given=Z).given
    (Z,)
    """

    def __new__(cls, left: Parts, right: Parts, given: Parts = ()) -> "Independent":
        return sp.Basic.__new__(cls, _parts(left), _parts(right), _parts(given))

    @property
    def given(self) -> sp.Tuple:
        return self.args[2]


class MutuallyIndependent(Independent):
    """`MutuallyIndependent(X[i], X[j])` is about all the components of X together, and not only each pair of them."""


class NamedDensity(sp.Expr):
    """`NamedDensity(x, distribution)` is the density of a named distribution at x, as in N(x; 0, 1)."""

    is_commutative = True


class AuxiliaryDensity(sp.Function):
    """`AuxiliaryDensity(theta)` is q(θ): some density for θ other than the model's own."""

    def _sympystr(self, printer: Printer) -> str:
        return f"q({printer.stringify(self.args, ', ')})"


def without_terms(expr: sp.Basic) -> sp.Basic:
    """The expression with each term blanked out, to show what stands outside them."""
    return expr.xreplace(dict.fromkeys(expr.atoms(Term), sp.Dummy()))


def parts_of(term: Term) -> tuple[sp.Basic, ...]:
    return (*(term.parts if isinstance(term, Probability) else ()), *term.given)
