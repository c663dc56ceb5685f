"""Pickle expressions as they are written. SymPy's own way evaluates them again, which undoes a display."""

import io
import pickle
from typing import Any

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.function import AppliedUndef


def dumps(value: object) -> bytes:
    stream = io.BytesIO()
    _Pickler(stream).dump(value)
    return stream.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        evaluates = isinstance(value, sp.Add | sp.Mul | sp.Pow | sp.Function | sp.Rel | ExprWithLimits)
        if evaluates and not isinstance(value, AppliedUndef):
            return _rebuilt, (type(value), value.args)
        return NotImplemented


def _rebuilt(kind: type[sp.Basic], args: tuple[sp.Basic, ...]) -> sp.Basic:
    if issubclass(kind, sp.Add | sp.Mul):
        return kind._from_args(args)
    if not issubclass(kind, ExprWithLimits):
        return kind(*args, evaluate=False)
    ranged = sp.Expr.__new__(kind, *args)
    ranged.is_commutative = True
    return ranged
