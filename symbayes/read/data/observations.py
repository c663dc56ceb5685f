"""How many observations each vector has, what its summaries say, and how two batches join."""

import math
from collections.abc import Mapping
from itertools import chain

import sympy as sp

from symbayes.errors import ModelError, ReadError
from symbayes.read.data import Datum, Summaries, is_vector, scalar, vector
from symbayes.read.notation import INDEX
from symbayes.terms.column import Column, polynomial_sum
from symbayes.terms.names import is_prediction
from symbayes.terms.series import Largest, Smallest

_COMBINED = {"max": sp.Max, "min": sp.Min}  # the other summaries add up


def length(datum: Datum | None) -> sp.Expr | None:
    if isinstance(datum, dict):
        return datum.get("n")
    return sp.Integer(len(datum)) if is_vector(datum) else None  # type: ignore[arg-type]


def statistics(base: sp.IndexedBase, count: sp.Expr, summaries: Summaries) -> dict[sp.Basic, sp.Basic]:
    """The value of each sum or extreme that the summaries determine."""
    limits, y = (INDEX, 1, count), base[INDEX]
    given = _totals(str(base), summaries, count, sp.Sum(y, limits))
    keys = {"sum": y, "sum_sq": y**2, "sum_log": sp.log(y)}
    extremes = {"max": Largest, "min": Smallest}
    return {sp.Sum(keys[key], limits) if key in keys else extremes[key](y, limits): given[key] for key in given}


def _totals(name: str, summaries: Summaries, n: sp.Expr, unknown_sum: sp.Expr) -> Summaries:
    """The summaries as sums and extremes, once they are seen to be possible."""

    def require(holds: bool, reason: str) -> None:
        if not holds:
            raise ModelError(f"the summaries of {name} are impossible: {reason}")

    def agree(key: str, value: sp.Expr, reason: str) -> None:
        require(key not in totals or not (totals[key] - value).expand().is_number or totals[key] == value, reason)
        totals.setdefault(key, value)

    def at_most(a: sp.Expr, b: sp.Expr) -> bool:
        return not ((b - a).is_number and (b - a).is_negative)

    require(not n.is_number or (n.is_Integer and n >= 0), "n must be a whole number, and cannot be negative")
    totals = {key: value for key, value in summaries.items() if key not in ("n", "mean", "var", "sd")}
    if "mean" in summaries:
        agree("sum", n * summaries["mean"], "sum must be n times the mean; give one of them")
    total = totals.get("sum", unknown_sum)
    for key, power in (("var", 1), ("sd", 2)):
        if key in summaries:
            require(at_most(sp.S.Zero, summaries[key]), f"{key} cannot be negative")
            require(n != 0 and (n != 1 or summaries[key] == 0), f"{key} needs at least two observations")
            squares = (n - 1) * summaries[key] ** power + total**2 / n
            agree("sum_sq", squares, f"{key} contradicts the other summaries; give one of sum_sq, var and sd")
    require(n != 0 or not any(totals.values()), "with n = 0 there is nothing to sum")
    low, high, squares = (totals.get(key, unknown_sum) for key in ("min", "max", "sum_sq"))
    if "sum_sq" in totals and n != 0:
        require(at_most(sp.S.Zero, squares) and at_most(total**2 / n, squares), "sum_sq cannot be less than sum²/n")
    if "min" in totals and "max" in totals:
        require(at_most(low, high), "min cannot exceed max")
    if "sum" in totals:
        require(at_most(n * low, total) and at_most(total, n * high), "the mean must be between min and max")
    return totals


def joined_batches(
    old: Mapping[str, Datum], new: Mapping[str, Datum], observed: Mapping[str, bool]
) -> dict[str, Datum]:
    """Two batches of data as one. `observed` tells of each observed name whether one observation is a vector."""
    merged = dict(old) | dict(new)
    for name in old.keys() & new.keys():
        first, second = old[name], new[name]
        if isinstance(first, dict) or isinstance(second, dict):
            merged[name] = _pooled(name, first, second)
        elif is_prediction(name) or (name not in observed and observed and first == second and not is_vector(first)):
            merged[name] = second
        else:
            parts = (_batch_rows(name, batch, observed) for batch in (old, new))
            merged[name] = vector(chain(*map(_as_plain_numbers, parts)))
    return merged


def _batch_rows(name: str, batch: Mapping[str, Datum], observed: Mapping[str, bool]) -> list:
    """One value of a covariate holds for the whole of its batch."""
    if name in observed or is_vector(batch[name]):
        return _rows(batch[name], observed.get(name, False))
    listed = (other for other in observed if isinstance(batch.get(other), sp.Basic))
    return [batch[name]] * max((len(_rows(batch[other], observed[other])) for other in listed), default=1)


def _rows(datum: sp.Basic, whole: bool) -> list:
    if isinstance(datum, Column):
        return list(datum.numbers)
    nested = isinstance(datum, sp.Tuple) and len(datum) and isinstance(datum[0], sp.Tuple)
    return list(datum) if is_vector(datum) and (nested or not whole) else [datum]


def _as_plain_numbers(rows: list) -> list:
    """A short exact batch as plain numbers where that loses nothing, so that a long vector stays a Column."""

    def plain(x: object) -> object:
        if isinstance(x, sp.Integer):
            return int(x)
        return float(x) if isinstance(x, sp.Rational) and abs(x) < 1e300 and sp.Rational(repr(float(x))) == x else x

    return list(map(plain, rows)) if rows and isinstance(rows[0], sp.Basic) else rows


def _pooled(name: str, *batches: Datum) -> Summaries:
    tables = [batch for batch in batches if isinstance(batch, dict)]
    if any("n" not in table for table in tables):
        raise ReadError(f"the summaries of {name} need their n to be joined with more data")
    totals = [_totals(name, table, table["n"], sp.Dummy()) | {"n": table["n"]} for table in tables]
    keys = [key for key in totals[0] if all(key in t and not t[key].has(sp.Dummy) for t in totals)]
    totals += [{key: _summary(key, batch) for key in keys} for batch in batches if not isinstance(batch, dict)]
    return {key: _COMBINED.get(key, sp.Add)(*(table[key] for table in totals)) for key in keys}


def _summary(key: str, batch: sp.Basic) -> sp.Expr:
    y = sp.Symbol("y")
    term = {"n": sp.S.One, "sum_sq": y**2, "sum_log": sp.log(y)}.get(key, y)
    values = batch if is_vector(batch) else sp.Tuple(batch)
    lowest = [values.smallest] if key == "sum_log" and isinstance(values, Column) else values
    if key == "sum_log" and any(value.is_nonpositive for value in lowest):
        raise ModelError("an observation that is not positive cannot be joined with a sum of logs")
    if not isinstance(values, Column):
        return _COMBINED.get(key, sp.Add)(*(term.xreplace({y: value}) for value in values))
    if key in _COMBINED:
        return values.largest if key == "max" else values.smallest
    return scalar(math.fsum(map(math.log, values.numbers))) if key == "sum_log" else polynomial_sum(term, {y: values})
