"""What any answer must satisfy. One that does not is refused, whatever its error estimate says."""

from collections.abc import Sequence

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import contradiction
from symbayes.algebra.floats import MP, Number
from symbayes.algebra.support import Support
from symbayes.errors import UndecidedError
from symbayes.numerics.integrals import number
from symbayes.read.problem.model import AskKind

_TOLERANCE = 1e-9
_RANGES = {
    "P": Support(sp.S.Zero, sp.S.One),
    "Corr": Support(sp.S.NegativeOne, sp.S.One),
    **dict.fromkeys(("Var", "SD", "evidence", "bayes_factor"), Support(sp.S.Zero)),
}
_LOCATIONS = ("E", "mode", "median", "quantile", "interval", "hdi")


def within_range(kind: AskKind, value: Number, support: Support | None) -> Number:
    """The value of an ask, without the rounding error that takes it past an end. `support` is that of its quantity."""
    allowed = _RANGES.get(kind) or (support if kind in _LOCATIONS else None)
    if allowed is None or MP.isnan(value) or allowed.lo.free_symbols or allowed.hi.free_symbols:
        return value
    nearest = min(max(value, number(allowed.lo)), number(allowed.hi))
    if nearest != value and not abs(nearest - value) <= _TOLERANCE * abs(nearest) + 1e-14:
        raise UndecidedError(f"it came to {MP.nstr(value, 6)}, which is outside {allowed} and so cannot be right")
    return nearest


def require_whole(chance: sp.Expr, complement: sp.Expr) -> None:
    """A density integrates to 1 over an event and its complement, each of which is integrated by itself."""
    if abs((whole := number(chance) + number(complement)) - 1) > _TOLERANCE:
        raise UndecidedError(f"the density integrates to {MP.nstr(whole, 10)}, so the answer cannot be right")


def require_consistent(provisos: Sequence[Boolean]) -> None:
    """A formula whose provisos exclude each other holds nowhere."""
    if (clash := contradiction(provisos)) is not None:
        raise UndecidedError(f"its formula depends on whether {clash}; state that with assume")
