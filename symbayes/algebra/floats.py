"""High-precision values of SymPy expressions, by compiling each one to closures over mpmath."""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import mpmath
import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

from symbayes.budget import spend
from symbayes.errors import LimitError, UndecidedError
from symbayes.terms.building import Held
from symbayes.terms.notation import Indicator, Marked, Rounded

MP = mpmath.mp.clone()  # private, so that the caller's precision is neither used nor changed
MP.dps = 50
MOST_TERMS = 200_000
_WORK_OF_A_TERM = 4
_LARGEST_EXPONENT_BITS = 200

Number = Any  # an MP.mpf, whose class exists only at run time
Point = Mapping[sp.Basic, Any]
Compiled = Callable[[Point], Any]


class UndefinedError(UndecidedError):
    """The expression has no real value at this point."""


def to_number(value: Any) -> Number:
    """An int, Fraction, float, SymPy number or mpmath number as an `MP.mpf`."""
    if type(value) is MP.mpf:
        return value
    if hasattr(value, "denominator"):
        return _quotient(value.numerator, value.denominator, MP.prec)
    return compiled_formula(value)({}) if isinstance(value, sp.Basic) else MP.mpf(value)


@functools.lru_cache(maxsize=4096)
def _quotient(numerator: int, denominator: int, precision: int) -> Number:
    return MP.mpf(numerator) / denominator


@functools.lru_cache(maxsize=2048)
def compiled_formula(expr: sp.Basic) -> Compiled:
    """A formula that needs no integral or limit, as a function of a point."""
    return Compiler().guarded(expr)


class Bound(dict[sp.Basic, Any]):
    """A point with some variables bound, which asks the outer point for the others."""

    def __init__(self, outer: Point, values: Mapping[sp.Basic, Any]) -> None:
        super().__init__(values)
        self.outer = outer

    def __missing__(self, key: sp.Basic) -> Any:
        return self.outer[key]


def total(terms: list[Number]) -> Number:
    """The sum, or exactly 0 where all that is left is rounding error."""
    spend(len(terms))
    result = MP.fsum(terms)
    if result and MP.isfinite(result) and MP.mag(result) < max(map(MP.mag, terms)) - MP.prec + 24:
        return MP.zero
    return result


def whole(value: Number) -> int:
    if not MP.isint(value):
        raise UndefinedError("an index or a limit of a sum is not a whole number")
    if MP.mag(value) > 64:
        raise LimitError("an index is past the limit of 2^64")
    return int(value)


def _modest(value: Number) -> Number:
    if MP.isfinite(value) and MP.mag(value) > _LARGEST_EXPONENT_BITS:
        raise LimitError(f"an exponent is past the limit of 2^{_LARGEST_EXPONENT_BITS}")
    return value


def _real(value: Number) -> Number:
    if type(value) is not MP.mpf or MP.isnan(value):
        raise UndefinedError("the value is not a real number")
    return value


def _exp(value: Number) -> Number:
    return MP.zero if value < 0 and MP.mag(value) > _LARGEST_EXPONENT_BITS else MP.exp(_modest(value))


def _at_least(left: Number, right: Number) -> bool:
    return bool(left >= right) or _equal(left, right)


def _equal(left: Number, right: Number) -> bool:
    return bool(left == right or not total([left, -right]))


_COMPARISONS: dict[type, Callable[[Number, Number], bool]] = {
    sp.Eq: _equal,
    sp.Ne: lambda a, b: not _equal(a, b),
    sp.Ge: _at_least,
    sp.Le: lambda a, b: _at_least(b, a),
    sp.Lt: lambda a, b: not _at_least(a, b),
    sp.Gt: lambda a, b: not _at_least(b, a),
}
_FUNCTIONS: dict[type, Callable[..., Number]] = {
    sp.exp: _exp,
    sp.gamma: lambda x: MP.gamma(_modest(x)),
    sp.factorial: lambda x: MP.factorial(_modest(x)),
    sp.Abs: abs,
    sp.Min: min,
    sp.Max: max,
    sp.ceiling: MP.ceil,
    sp.RisingFactorial: MP.rf,
    sp.FallingFactorial: MP.ff,
    sp.polygamma: lambda order, x: MP.psi(whole(order), x),
    sp.lowergamma: lambda a, x: MP.gammainc(a, 0, x),
    sp.uppergamma: MP.gammainc,
    sp.betainc: MP.betainc,
    sp.betainc_regularized: functools.partial(MP.betainc, regularized=True),
    sp.erfcinv: lambda x: MP.erfinv(1 - x),
    sp.Ei: MP.ei,
    sp.LambertW: MP.lambertw,
    sp.Mod: operator.mod,
    sp.Heaviside: lambda x, at_zero: MP.mpf(x > 0) if x else at_zero,
    sp.KroneckerDelta: lambda a, b: MP.mpf(a == b),
}
_ELEMENTARY = (sp.exp, sp.log, sp.Abs, sp.Min, sp.Max, sp.sin, sp.cos)
_NAMED_ALIKE = (
    "log loggamma beta binomial erf erfc erfi erfinv floor sign sin cos tan asin acos atan atan2 sinh cosh tanh "
    "asinh atanh besseli besselk zeta harmonic expint"
)
_FUNCTIONS |= {getattr(sp, name): getattr(MP, name) for name in _NAMED_ALIKE.split()}


class Compiler:
    """Compiles by the method named after a node's class, so that a subclass can add kinds of node."""

    def guarded(self, expr: sp.Basic) -> Compiled:
        run = self.compile(expr)

        def at(point: Point) -> Any:
            try:
                value = run(point)
            except KeyError as missing:
                raise UndecidedError(f"{missing.args[0]} has no value") from None
            except (ZeroDivisionError, ValueError, IndexError):
                raise UndefinedError("the value is not defined") from None
            except (OverflowError, mpmath.libmp.NoConvergence):
                raise UndecidedError("a value could not be computed accurately") from None
            return value if isinstance(value, bool) else _real(value)

        return at

    def compile(self, expr: sp.Basic) -> Compiled:
        function = getattr(type(expr), "numeric", None) or _FUNCTIONS.get(type(expr))
        if function:
            args = [self.compile(arg) for arg in expr.args]
            work = 3 if type(expr) in _ELEMENTARY else 15

            def call(point: Point) -> Number:
                spend(work)
                return _real(function(*(arg(point) for arg in args)))

            return call
        if isinstance(expr, Held | Marked | Rounded | sp.UnevaluatedExpr):
            return self.compile(expr.args[0])
        for kind in type(expr).__mro__:
            if method := getattr(self, f"on_{kind.__name__}", None):
                return method(expr)
        raise UndecidedError(f"{getattr(expr.func, '__name__', expr)} has no numerical value here")

    def on_Rational(self, expr: sp.Rational) -> Compiled:
        return lambda point: _quotient(expr.p, expr.q, MP.prec)

    def on_Number(self, expr: sp.Number) -> Compiled:
        value = MP.mpf(expr._mpf_) if expr.is_Float else MP.mpf(float(expr))
        return lambda point: value

    def on_NumberSymbol(self, expr: sp.NumberSymbol) -> Compiled:
        return lambda point: MP.mpf(expr._as_mpf_val(MP.prec))

    def on_ImaginaryUnit(self, expr: sp.Basic) -> Compiled:
        return lambda point: _real(None)

    on_ComplexInfinity = on_ImaginaryUnit

    def on_Symbol(self, expr: sp.Symbol) -> Compiled:
        return lambda point: to_number(point[expr])

    def on_Indexed(self, expr: sp.Indexed) -> Compiled:
        base, indices = expr.base, [self.compile(index) for index in expr.indices]

        def component(point: Point) -> Number:
            value = point[base]
            for index in indices:
                position = whole(index(point)) - 1
                if position < 0 and isinstance(value, list | tuple):
                    raise UndefinedError("components count from 1")
                value = value[position]
            return to_number(value)

        return component

    def on_DataElement(self, expr: sp.Basic) -> Compiled:
        position, values = self.compile(expr.args[0].indices[0]), expr.args[1]
        return lambda point: to_number(values[whole(position(point)) - 1])

    def on_Add(self, expr: sp.Add) -> Compiled:
        terms = [self.compile(arg) for arg in expr.args]
        return lambda point: total([term(point) for term in terms])

    def on_Mul(self, expr: sp.Mul) -> Compiled:
        # Indicators go first: where one is 0, the other factors need not be defined.
        indicators = [self.compile(arg) for arg in expr.args if isinstance(arg, Indicator)]
        factors = [self.compile(arg) for arg in expr.args if not isinstance(arg, Indicator)]

        def product(point: Point) -> Number:
            spend(len(factors))
            if indicators and not all(indicator(point) for indicator in indicators):
                return MP.zero
            return functools.reduce(operator.mul, [factor(point) for factor in factors], MP.one)

        return product

    def on_Pow(self, expr: sp.Pow) -> Compiled:
        base, exponent = self.compile(expr.base), self.compile(expr.exp)
        if expr.exp.is_Integer and abs(expr.exp) < 1000:
            power = int(expr.exp)
            return lambda point: base(point) ** power
        return lambda point: _real(base(point) ** _modest(exponent(point)))

    def on_Indicator(self, expr: Indicator) -> Compiled:
        condition = self.compile(expr.args[0])
        return lambda point: MP.one if condition(point) else MP.zero

    def on_Piecewise(self, expr: sp.Piecewise) -> Compiled:
        cases = [(self.compile(value), self.compile(condition)) for value, condition in expr.args]

        def chosen(point: Point) -> Number:
            for value, condition in cases:
                if condition(point):
                    return value(point)
            raise UndefinedError("no case applies")

        return chosen

    def on_BooleanAtom(self, expr: sp.Basic) -> Compiled:
        return lambda point: bool(expr)

    def on_Relational(self, expr: sp.Rel) -> Compiled:
        left, right, compare = self.compile(expr.lhs), self.compile(expr.rhs), _COMPARISONS[type(expr)]
        return lambda point: compare(left(point), right(point))

    def on_And(self, expr: sp.Basic) -> Compiled:
        parts, join = [self.compile(arg) for arg in expr.args], all if isinstance(expr, sp.And) else any
        return lambda point: join(part(point) for part in parts)

    on_Or = on_And

    def on_Not(self, expr: sp.Not) -> Compiled:
        inner = self.compile(expr.args[0])
        return lambda point: not inner(point)

    def on_Contains(self, expr: sp.Contains) -> Compiled:
        element, members = expr.args
        if members is not sp.S.Integers:
            return self.compile(members.as_relational(element))
        value = self.compile(element)
        return lambda point: bool(MP.isint(value(point)))

    def _outermost(self, expr: sp.Basic) -> tuple[Compiled, Compiled, Compiled]:
        """The limits and the body of the outermost of several nested ranges."""
        function, *inner, limits = expr.args
        if len(limits) != 3:
            raise UndecidedError(f"the range of {limits[0]} is not stated")
        body = expr.func(function, *inner) if inner else function
        return self.compile(limits[1]), self.compile(limits[2]), self._prepared(body, limits[0])

    def _prepared(self, body: sp.Basic, variable: sp.Symbol) -> Callable[[Point], Callable[[Any], Number]]:
        """The body as a function of the variable, with the inner sums that are free of it worked out once."""
        names = {inner: sp.Dummy() for inner in _constant_series(body, variable)}
        constants = {name: self.compile(inner) for inner, name in names.items()}
        run = self.compile(body.xreplace(names))

        def at(point: Point) -> Callable[[Any], Number]:
            outer = Bound(point, {name: value(point) for name, value in constants.items()}) if constants else point

            def term(value: Any) -> Number:
                spend(_WORK_OF_A_TERM)
                return run(Bound(outer, {variable: value}))

            return term

        return at

    def _series(self, expr: sp.Basic, combine: Callable[[list[Number]], Number]) -> Compiled:
        lo, hi, body = self._outermost(expr)

        def combined(point: Point) -> Number:
            first, last = lo(point), hi(point)
            if last - first <= MOST_TERMS:
                return combine(list(map(body(point), range(whole(first), whole(last) + 1))))
            if combine is not total:
                raise LimitError(f"a product is past the limit of {MOST_TERMS} terms")
            return self._long_sum(expr, point, body(point), first, last)

        return combined

    def _long_sum(self, expr: sp.Sum, point: Point, term: Callable[[Number], Number], lo: Number, hi: Number) -> Number:
        raise LimitError(f"a sum is past the limit of {MOST_TERMS} terms")

    def on_Sum(self, expr: sp.Sum) -> Compiled:
        return self._series(expr, total)

    def on_Product(self, expr: sp.Product) -> Compiled:
        return self._series(expr, MP.fprod)

    def on_Largest(self, expr: sp.Basic) -> Compiled:
        return self._series(expr, max)

    def on_Smallest(self, expr: sp.Basic) -> Compiled:
        return self._series(expr, min)


def _constant_series(expr: sp.Basic, variable: sp.Symbol) -> set[sp.Basic]:
    if isinstance(expr, ExprWithLimits):
        return set() if variable in expr.free_symbols else {expr}
    is_arithmetic = isinstance(expr, sp.Add | sp.Mul | sp.Pow | sp.Function)
    return set().union(*(_constant_series(arg, variable) for arg in expr.args)) if is_arithmetic else set()
