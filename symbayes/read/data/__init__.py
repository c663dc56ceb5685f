"""The values in `[data]`: one value, a vector of observations, or a table of summaries.

`table` reads a column of a CSV file, with `cells` and `totals`. `observations` works with summaries and batches.
"""

import ast
import math
import numbers
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeAlias

import sympy as sp

from symbayes.errors import LimitError, ReadError
from symbayes.read.data.table import MISSING, read_column
from symbayes.read.expression import Syntax, identifier, quoted, suggestion
from symbayes.read.paths import file_inside
from symbayes.terms.building import number
from symbayes.terms.column import Column

Summaries = dict[str, sp.Expr]
Datum: TypeAlias = sp.Basic | Summaries

SUMMARIES = ("n", "sum", "mean", "sum_sq", "var", "sd", "sum_log", "max", "min")
_PAIR = r"""["']?(\w+)["']?\s*[=:]\s*("[^"]*"|'[^']*'|(?:[^,()]|\([^()]*\))*)"""
_FILE_KEYS = ("file", "column", "decimal", "totals")
_LONG = 500
_LARGEST = 10**4000


def data_from_flags(flags: Iterable[str]) -> dict[str, object]:
    """The data in flags such as `x=2`, `y=[1,2]`, `y={n=10,sum=20}` and `y={file=calls.csv,column=incidents}`."""
    data: dict[str, object] = {}
    for flag in flags:
        name, sign, value = (part.strip() for part in flag.partition("="))
        if not sign or not name:
            raise ReadError(f"--data {quoted(flag)}: write a name and its value, as in x=2 or y=[1,2]")
        if name in data:
            raise ReadError(f"--data gives {name} twice")
        if value.startswith("{") and value.endswith("}"):
            pairs = re.findall(_PAIR, value[1:-1])
            if re.sub(_PAIR, "", value[1:-1]).strip(", ") or len(dict(pairs)) < len(pairs):
                raise ReadError(f"--data {quoted(flag)}: write each key once, and no comma inside a number")
            data[name] = {key: text.strip().strip("\"'") for key, text in pairs}
        elif value.startswith("[") and value.endswith("]") and not re.search(r"[\[(]", value[1:]):
            items = value[1:-1].strip().removesuffix(",")
            data[name] = [item.strip("\"' ") for item in items.split(",")] if items else []
        else:
            data[name] = value.strip("\"'")
    return data


def read_datum(value: object, folder: Path | None = None) -> tuple[Datum, list[str]]:
    """The value, and notes on how it was read. `folder` is where a problem file is, and its CSV files too."""
    if not isinstance(value, Mapping):
        return _listed_or_single(_in_python(value)), []
    allowed = _FILE_KEYS if "file" in value else SUMMARIES
    for key in value:
        if key not in allowed:
            hint = suggestion(str(key), (*allowed, "file")) or f"; the keys are {', '.join(allowed)}"
            raise ReadError(f"unknown key {quoted(key)}{hint}")
    if "file" not in value:
        return {str(key): _finite(_in_python(item)) for key, item in value.items()}, []
    name, column, decimal, totals = (None if value.get(key) is None else str(value[key]) for key in _FILE_KEYS)
    if decimal not in (None, ".", ","):
        raise ReadError('decimal is "." or ","')
    if totals not in (None, "skip", "keep"):
        raise ReadError('totals is "skip" or "keep"')
    values, notes = read_column(_path(name, folder), column, decimal, totals)
    return vector(values), notes


def _in_python(value: Any) -> object:
    """An array, a matrix, a data frame or one of their numbers, as lists of Python's own."""
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    if not hasattr(value, "tolist"):
        return value
    kind, size = (getattr(getattr(value, "dtype", None), field, None) for field in ("kind", "itemsize"))
    if kind in ("m", "M"):
        raise ReadError("dates and durations have no unit here; divide them by one, such as a day")
    if kind == "f" and size in (2, 4):  # it stands for the decimal that it prints as, which widening would lose
        value = value.astype(str).astype(float)
    shape = getattr(value, "shape", ())
    return [row[0] for row in value.tolist()] if shape[1:] == (1,) else value.tolist()


def _listed_or_single(value: object) -> Datum:
    if isinstance(value, Column):
        return value
    if isinstance(value, str) and re.match(r"\s*\[", value):
        syntax = Syntax(value)
        return vector(map(syntax.expression, syntax.root.elts if isinstance(syntax.root, ast.List) else [syntax.root]))
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | sp.Expr):
        return vector(value)
    return _finite(value)


def is_vector(datum: object) -> bool:
    return isinstance(datum, sp.Tuple | Column)


def vector(items: Iterable[object]) -> sp.Basic:
    values: list = list(items)
    if len(values) > _LONG and (column := _column(values)):
        return column
    return sp.Tuple(*(_element(value, k) for k, value in enumerate(values, 1)))


def _column(values: list) -> Column | None:
    """None unless all are plain finite numbers. One pass of `sum` tells that, and which type they have."""
    first = _in_python(values[0])
    if not isinstance(first, int | float | Decimal):
        return None
    if isinstance(first, bool):
        values = [int(value) if isinstance(_in_python(value), bool) else value for value in values]
    try:
        total = sum(values)
        if type(total) is not int and type(total) is not float:
            if not isinstance(total, Decimal) and not hasattr(total, "tolist"):
                return None
            values = list(map(int if isinstance(total, numbers.Integral) else float, values))
        return Column(values) if math.isfinite(total) else None
    except (TypeError, ArithmeticError):
        return None


def _element(value: object, position: int) -> sp.Basic:
    try:
        value = _in_python(value)
        return sp.Tuple(*map(_finite, value)) if isinstance(value, list | tuple | sp.Tuple) else _finite(value)
    except ReadError as error:
        raise ReadError(f"item {position}: {error}") from None


def _finite(value: object) -> sp.Expr:
    if isinstance(value, str) and value.strip().lower() in MISSING:
        raise ReadError(f"{quoted(value)} is a missing value; fill it in or leave it out")
    result = scalar(value)
    if result in (sp.oo, -sp.oo):
        raise ReadError("a value has to be finite")
    if result.is_Rational and max(abs(result.p), result.q) > _LARGEST:
        raise LimitError("a value is past the limit of 4000 digits")
    return result


def scalar(value: object) -> sp.Expr:
    """The exact value of a number, a string or a SymPy expression."""
    if isinstance(value, str):
        syntax = Syntax(value)
        if isinstance(syntax.root, ast.Tuple):
            raise ReadError(f"{quoted(value)} has a comma; write a decimal with a point, and a list in square brackets")
        truth = {"true": sp.S.One, "false": sp.S.Zero}.get(identifier(syntax.root).lower())
        return syntax.expression(syntax.root) if truth is None else truth
    if isinstance(value, sp.Expr) and value is not sp.nan:
        return exact_floats(value)
    if isinstance(value, numbers.Rational):
        return sp.Rational(int(value.numerator), int(value.denominator))
    if isinstance(value, numbers.Real | Decimal) and not math.isnan(value):
        text = str(value)
        return (-sp.oo if text[0] == "-" else sp.oo) if "inf" in text.lower() else number(text)
    raise ReadError(f"{quoted(value)} is not a number or a formula")


def exact_floats(expr: sp.Basic) -> sp.Basic:
    """A caller's 0.6 is 3/5, as it is in a string."""
    floats = expr.atoms(sp.Float)
    return expr.xreplace({x: number(repr(float(x)) if x._prec <= 53 else str(x)) for x in floats}) if floats else expr


def _path(name: object, folder: Path | None) -> Path:
    return file_inside(folder, str(name).replace("\\", "/")) if folder else Path(str(name))


def files_named(data: Mapping[object, object] | None, folder: Path | None = None) -> tuple[str, ...]:
    tables = (value for _, value in data.items() if isinstance(value, Mapping)) if data is not None else ()
    return tuple(str(_path(table["file"], folder)) for table in tables if "file" in table)
