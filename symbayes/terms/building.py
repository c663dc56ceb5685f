"""Build expressions from users' numbers without letting SymPy work out an enormous one."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.printing.printer import Printer

from symbayes.budget import spend
from symbayes.errors import LimitError
from symbayes.limits import DIGITS
from symbayes.terms.probability import Term

_FACTORIALS = (sp.factorial, sp.gamma, sp.binomial, sp.RisingFactorial, sp.FallingFactorial)
_FACTORIAL_LIKE = (*_FACTORIALS, sp.loggamma, sp.digamma, sp.polygamma, sp.harmonic)
_FAST_GROWING = (*_FACTORIALS, sp.exp, sp.sinh, sp.cosh, sp.sin, sp.cos, sp.tan, sp.erfc, sp.besseli, sp.besselk)
_MOST_DIGITS_OF_AN_EXPONENT = 4000
_LARGEST_EXACT_FACTORIAL = 5000
_MOST_DIGITS_UNDER_A_ROOT, _DEEPEST_ROOT = 300, 200  # SymPy factors what is under a root, and raises the factors


def build(function: Callable[..., sp.Basic], *args: sp.Basic) -> sp.Basic:
    """`function(*args)`, left unevaluated where the exact value would be too long to write down."""
    spend(10)
    if function is sp.Pow or function in _FAST_GROWING:
        _require_modest(args[-1])
    if function is sp.exp or (function is sp.Pow and args[0] is sp.E):  # SymPy turns exp(k log x) into a power
        if not args[-1].is_Atom and args[-1].free_symbols and not args[-1].has(sp.log, sp.I, sp.Float, sp.oo, -sp.oo):
            return sp.exp(args[-1], evaluate=False)  # SymPy would find nothing to simplify, and take long over it
        terms = (term.as_coeff_Mul() for term in sp.Add.make_args(args[-1]))
        if any(isinstance(rest, sp.log) and _digits_of_power(rest.args[0], k) > DIGITS for k, rest in terms):
            return Held(sp.exp(args[-1], evaluate=False))
    if function is sp.Pow and _digits_of_power(*args) > DIGITS:
        return Held(sp.Pow(*args, evaluate=False))
    if function in _FACTORIAL_LIKE and _is_long_factorial(function, args):
        return Held(function(*args, evaluate=False))
    is_rounded = function in (sp.floor, sp.ceiling) and args[0].is_number and args[0].has(sp.exp, Held)
    if is_rounded and abs(args[0].evalf(3)) > 10**1000:
        return Held(function(*args, evaluate=False))
    if function is sp.Abs and args[0].free_symbols and args[0].has(sp.exp):  # SymPy would take real parts
        return sp.Abs(args[0], evaluate=False)
    return function(*args)


def _require_modest(argument: sp.Basic) -> None:
    """Even in floating point, 9 to a power takes time in proportion to the digits of the power."""
    if argument.is_Atom or not argument.is_number or not argument.has(Held, sp.exp, sp.sinh, sp.cosh):
        return
    size = abs(argument.evalf(3))
    if size.is_Float and size > sp.Float(10) ** _MOST_DIGITS_OF_AN_EXPONENT:
        raise LimitError(f"an exponent or an argument is past the limit of {_MOST_DIGITS_OF_AN_EXPONENT} digits")


def substitute(expr: sp.Basic, values: dict[sp.Basic, sp.Basic]) -> sp.Basic:
    """Like `xreplace`, but it captures no variable, and is safe where the values make a huge power or factorial."""
    if expr in values:
        return values[expr]
    if not expr.args:
        return expr
    if isinstance(expr, ExprWithLimits):
        expr = clear_of(expr, values)
        if any(not values.get(v, v).is_symbol for v in expr.variables):
            return _substitute_around(expr, values)
    if isinstance(expr, sp.Derivative) and (at := [v for v in set(expr.variables) if not values.get(v, v).is_symbol]):
        inside = {old: new for old, new in values.items() if old not in at}
        return sp.Subs(substitute(expr, inside), at, [values[variable] for variable in at])
    args = tuple(substitute(arg, values) for arg in expr.args)
    if all(new is old for new, old in zip(args, expr.args, strict=True)):
        return expr
    return build(expr.func, *args)


def _substitute_around(series: ExprWithLimits, values: dict[sp.Basic, sp.Basic]) -> sp.Basic:
    """The variable of a sum or an integral may be renamed, but a value is for its namesake outside."""
    *inner, (variable, *ends) = series.limits
    body = series.func(series.function, *inner) if inner else series.function
    inside = {old: new for old, new in values.items() if old != variable}
    return series.func(substitute(body, inside), (variable, *(substitute(end, values) for end in ends)))


def clear_of(series: ExprWithLimits, values: Mapping[sp.Basic, sp.Basic]) -> ExprWithLimits:
    """A sum or an integral with another name for each of its variables that would capture one in the values."""
    for variable in series.variables:
        entering = (old for old, new in values.items() if variable in new.free_symbols and not old.has(variable))
        if variable not in values and series.function.has(*entering) and not series.has(Term):
            series = _renamed(series, variable)
    return series


def renamed_apart(expr: sp.Basic, outside: set[sp.Basic]) -> sp.Basic:
    """The expression with another name for each variable of a sum or an integral that is also one of `outside`."""

    def apart(series: ExprWithLimits) -> sp.Basic:
        clashes = outside.intersection(limit[0] for limit in series.limits if len(limit) == 3)
        return functools.reduce(_renamed, clashes, series)

    return expr.replace(lambda node: isinstance(node, ExprWithLimits), apart) if outside else expr


def _renamed(series: ExprWithLimits, variable: sp.Basic) -> ExprWithLimits:
    fresh = sp.Symbol(f"{variable}′")
    *inner, (outermost, *ends) = series.limits
    inside = sp.Tuple(series.function, *inner).xreplace({variable: fresh})
    return series.func(*inside, (fresh if outermost == variable else outermost, *ends))


class Held(sp.Expr):
    """A power or factorial that is too long to work out exactly. It is only ever evaluated in floating point."""

    is_commutative = True

    def __new__(cls, inner: sp.Expr) -> sp.Expr:
        return inner if isinstance(inner, Held) or inner.is_Number else sp.Expr.__new__(cls, inner)

    def doit(self, **hints: object) -> "Held":
        return self

    def _eval_is_positive(self) -> bool | None:
        inner = self.args[0]
        bases = inner.args[:1] if inner.is_Pow else inner.args
        return isinstance(inner, sp.exp) or all(base.is_positive for base in bases) or None

    def _eval_evalf(self, prec: int) -> sp.Expr:
        inner = self.args[0]
        return inner.func(*(arg.evalf(prec // 3 + 30) for arg in inner.args)).evalf(prec // 3 + 3)

    def _sympystr(self, printer: Printer) -> str:
        return f"({printer._print(self.args[0])})"

    def _latex(self, printer: Printer) -> str:
        return str(printer._print(self.args[0]))


def number(text: str) -> sp.Rational:
    """The exact value of a decimal such as `0.6` or `2.5e-3`."""
    mantissa, _, exponent = text.lower().partition("e")
    if len(text) > 4000 or abs(int(exponent or 0)) > DIGITS:
        raise LimitError(f"the number {text[:30]} is past the limit of 4000 digits and an exponent of {DIGITS}")
    whole, _, fraction = mantissa.partition(".")
    return sp.Integer(int(whole + fraction)) * sp.Integer(10) ** (int(exponent or 0) - len(fraction))


def _digits_of_power(base: sp.Basic, exponent: sp.Basic) -> float:
    if not exponent.is_Rational:
        return 0
    # A power of a product is spread over its factors, so any rational inside it may be raised.
    rationals = [n for factor in sp.Mul.make_args(base) for n in factor.as_base_exp()[:1] if n.is_Rational and n]
    size = sum(math.log10(max(abs(n.p), n.q)) for n in rationals)
    if size and not exponent.is_Integer and (size > _MOST_DIGITS_UNDER_A_ROOT or exponent.q > _DEEPEST_ROOT):
        return math.inf
    return size * min(abs(exponent.p) // exponent.q, 10**18)


def _is_long_factorial(function: object, args: tuple[sp.Basic, ...]) -> bool:
    if not args[-1].is_Rational:
        return False
    terms = abs(args[-1])
    if function is sp.binomial and args[0].is_Integer:
        terms = min(terms, abs(args[0] - args[1]))
    return bool(terms > _LARGEST_EXACT_FACTORIAL)


def rebuilt(expr: sp.Basic, args: Iterable[sp.Basic]) -> sp.Basic:
    """The expression with new arguments, and the very same one if none has changed."""
    args = tuple(args)
    if all(new is old for new, old in zip(args, expr.args, strict=True)):
        return expr
    if isinstance(expr, sp.Contains | sp.Rel | sp.Min | sp.Max) and sp.Tuple(*args).free_symbols:
        return expr.func(*args, evaluate=False)
    return build(expr.func, *args)
