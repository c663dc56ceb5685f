"""The symbols on which an expression depends."""

import functools

import sympy as sp

from symbayes.terms.names import is_running


def depends(expr: sp.Basic, x: sp.Basic) -> bool:
    """`expr.has(x)` for a symbol or a component, several times sooner."""
    if not expr._args:
        return expr is x or (expr.is_Symbol and hash(expr) == hash(x) and expr == x)
    if expr.is_Indexed and expr == x:
        return True
    for arg in expr._args:  # noqa: SIM110  (a generator would double the time)
        if depends(arg, x):
            return True
    return False


def is_variable(part: sp.Basic) -> bool:
    return isinstance(part, sp.Symbol | sp.Indexed | sp.IndexedBase)


def name_of(variable: sp.Basic) -> sp.Basic:
    return variable.base if isinstance(variable, sp.Indexed) else variable


@functools.lru_cache(maxsize=8192)
def unknowns(expr: sp.Basic) -> frozenset[sp.Basic]:
    """The free symbols and vectors of an expression, apart from those that only serve as indices."""
    vectors = expr.atoms(sp.IndexedBase)
    labels = {vector.label for vector in vectors}
    whole_range = {
        node: node.func(node.function, *((v, *(ends or (0, 1))) for v, *ends in node.limits))
        for node in expr.atoms(sp.Integral)
    }
    expr = expr.xreplace(whole_range) if whole_range else expr  # an integral with no limits binds its variable too
    free = {symbol for symbol in expr.free_symbols if isinstance(symbol, sp.Symbol)}
    return frozenset((free - labels - set(free_indices(expr))) | vectors)


@functools.lru_cache(maxsize=8192)
def free_indices(expr: sp.Basic) -> tuple[sp.Symbol, ...]:
    indices = [index for item in expr.atoms(sp.Indexed) for index in item.indices if index.is_Symbol]
    return tuple(sorted({index for index in indices if is_running(index)} & expr.free_symbols, key=str))
