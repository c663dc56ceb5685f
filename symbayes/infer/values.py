"""Put data into an expression: constants, observations, and the sums and products over them."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.floats import MP
from symbayes.algebra.series import normalise
from symbayes.algebra.simplify import Power, product
from symbayes.context.context import Context
from symbayes.errors import ModelError, UndecidedError
from symbayes.numerics import inert
from symbayes.numerics.evaluate import compiled
from symbayes.numerics.integrals import quick_integrand
from symbayes.terms.building import build, substitute
from symbayes.terms.column import Column, polynomial_sum, tallied
from symbayes.terms.notation import ONE, Indicator
from symbayes.terms.probability import Term
from symbayes.terms.series import SERIES, DataElement, Largest, Smallest

MOST_ROWS = 40  # distinct rows of data that are written out one by one
_DEEPEST_DEFINITION = 20
Columns = Mapping[sp.Basic, sp.Tuple | Column]


class Values:
    """The values in some facts. That of a random variable is used only where the variable is `observed`."""

    def __init__(self, facts: Context) -> None:
        self.random = facts.variables
        self.table = {key: value for key, value in facts.values.items() if not isinstance(key, (*SERIES, Term))}
        self.statistics: dict[sp.Basic, sp.Basic] = {}
        statistics = {normalise(self.put(k)): v for k, v in facts.values.items() if isinstance(k, SERIES)}
        self.statistics = {key: value for key, value in statistics.items() if isinstance(key, SERIES)}

    def put(self, expr: sp.Basic, observed: Collection[sp.Basic] = (), depth: int = 0) -> sp.Basic:
        """The expression with values in it. Its sums and products should have been normalised."""
        if not self.table and not self.statistics:
            return expr
        if depth > _DEEPEST_DEFINITION:
            raise UndecidedError(f"the definition of {expr} goes round in a circle")
        if expr.is_Symbol and not expr.is_Indexed and not isinstance(expr, sp.IndexedBase):
            usable = expr in self.table and (expr in observed or expr not in self.random)
            return normalise(self.put(self.table[expr], observed, depth + 1)) if usable else expr
        if expr.is_Indexed:
            return self._component(expr, observed, depth)
        if not expr.args or isinstance(expr, sp.IndexedBase | DataElement):
            return expr
        if isinstance(expr, SERIES) and (found := self._series(expr, observed, depth)) is not None:
            return found
        bound = set(getattr(expr, "bound_symbols", ()))
        if bound & self.table.keys():
            fresh = {symbol: sp.Dummy(symbol.name) for symbol in bound}
            inner = expr.func(*(substitute(arg, fresh) for arg in expr.args))
            return substitute(self.put(inner, observed, depth), {new: old for old, new in fresh.items()})
        args = [self.put(arg, observed, depth) for arg in expr.args]
        return expr if all(new is old for new, old in zip(args, expr.args, strict=True)) else build(expr.func, *args)

    def vector(self, base: sp.Basic, observed: Collection[sp.Basic]) -> sp.Tuple | Column | None:
        found = self.table.get(base) if base in observed or base not in self.random else None
        return found if isinstance(found, sp.Tuple | Column) else None

    def _component(self, part: sp.Indexed, observed: Collection[sp.Basic], depth: int) -> sp.Basic:
        part = part.base[tuple(self.put(index, observed, depth) for index in part.indices)]
        if part.base in self.random and part not in observed and part.base not in observed:
            return part
        if part in self.table:
            return self.put(self.table[part], observed, depth + 1)
        vector, index = self.vector(part.base, [part.base]), part.indices[0]
        if vector is not None and index.is_Integer and 1 <= index <= len(vector):
            return self.put(vector[int(index) - 1], observed, depth + 1)
        if vector is not None and index.free_symbols & self.random and len(vector) <= MOST_ROWS:
            return sp.Add(*(value * Indicator(sp.Eq(index, k + 1)) for k, value in enumerate(vector)))
        return part

    def _series(self, series: sp.Expr, observed: Collection[sp.Basic], depth: int) -> sp.Basic | None:
        """The value of a sum, a product or an extreme that runs over data."""
        if len(series.limits) != 1 or len(series.limits[0]) != 3 or isinstance(series, inert.Inert):
            return None
        index, first, last = series.limits[0]
        first, last = self.put(first), self.put(last)
        limits, body = (index, first, last), series.function
        parts = {part for part in body.atoms(sp.Indexed) if part.indices == (index,)}
        if self.statistics and all(part.base in observed or part.base not in self.random for part in parts):
            logarithm = isinstance(series, sp.Product) and body.is_Indexed
            key = sp.Sum(sp.log(body), limits) if logarithm else series.func(body, limits)
            if key in self.statistics and (value := self.statistics[key]) != key:
                value = value if value.has(key) else self.put(normalise(value), observed, depth + 1)
                return sp.exp(value) if logarithm else value
        columns = {part: vector for part in parts if (vector := self.vector(part.base, observed)) is not None}
        if not parts and first == 1 and last in range(1, MOST_ROWS + 1):
            rows = (substitute(body, {index: sp.Integer(k + 1)}) for k in range(last))
            return _combined(series.func, [(self.put(row, observed, depth), 1) for row in rows])
        if not columns or first != 1 or any(last != len(column) for column in columns.values()):
            return None
        if last == 0:
            return {sp.Sum: sp.S.Zero, sp.Product: ONE, Largest: -sp.oo, Smallest: sp.oo}[series.func]
        stand_ins = {part: sp.Dummy() for part in columns}
        body = self.put(substitute(body, stand_ins), observed, depth)
        vectors = {stand_ins[part]: column for part, column in columns.items()}
        is_long = all(isinstance(column, Column) for column in columns.values()) and not body.has(index)
        if is_long and (total := _of_long_columns(series.func, body, vectors)) is not None:
            return total
        tally = tallied(body, vectors, MOST_ROWS) if is_long else _short_tally(series.func, body, limits, vectors)
        if tally is not None:
            return _combined(series.func, [(self.put(term, observed), times) for term, times in tally])
        body = substitute(body, {stand_ins[part]: DataElement(part, column) for part, column in columns.items()})
        left = {sp.Sum: inert.Sum, sp.Product: inert.Product}.get(series.func, series.func)(body, limits)
        return left if left.free_symbols else _in_floating_point(left, is_long)


def _of_long_columns(kind: type, body: sp.Expr, columns: Columns) -> sp.Expr | None:
    """A polynomial's sum or a column's extreme, which need no SymPy object for each row."""
    if kind in (Largest, Smallest) and body in columns:
        return columns[body].largest if kind is Largest else columns[body].smallest
    return polynomial_sum(body, columns) if kind is sp.Sum else None


def _short_tally(kind: type, body: sp.Expr, limits: Sequence[sp.Expr], columns: Columns) -> list[Power] | None:
    """The body at each distinct row with how often that occurs, unless the exact value would be of no use."""
    index, _, last = limits
    places = [[sp.Integer(k + 1) for k in range(last)]] if body.has(index) else []
    counts = Counter(zip(*columns.values(), *places, strict=True))
    is_exact = kind is not sp.Product and (body.is_polynomial(*columns) or kind is not sp.Sum)
    if len(counts) > MOST_ROWS and not is_exact and not places and all(v.is_Number for row in counts for v in row):
        return None
    return [(substitute(body, dict(zip([*columns, index], row, strict=False))), k) for row, k in counts.items()]


def _combined(kind: type, rows: list[tuple[sp.Expr, int]]) -> sp.Expr:
    if kind is sp.Sum:
        return sp.Add(*(term * times for term, times in rows))
    if kind is sp.Product:
        return product([(term, sp.Integer(times)) for term, times in rows], Assumptions())
    terms = [term for term, _ in rows]
    if all(term.is_Rational for term in terms):
        return (max if kind is Largest else min)(terms)
    return (sp.Max if kind is Largest else sp.Min)(*terms)


def _in_floating_point(series: sp.Expr, long: bool) -> sp.Expr:
    """A sum or a product over so many different rows that its exact value would be of no use."""
    if not long or not isinstance(series, sp.Sum | sp.Product):
        return sp.Float(compiled(series)({}), MP.dps)
    x = sp.Dummy()
    (sign,), (size,) = quick_integrand(series * sp.exp(x), x)([0.0])
    if math.isnan(size):
        raise ModelError(f"{series} is not defined for these data")
    return sp.Float(sign * MP.exp(size), MP.dps)
