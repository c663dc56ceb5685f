"""The rows of a table that may be a total, a mean or the like of the other rows, and not an observation.

Neither a label nor a value is enough: a firm may be called Total, and 1, 2, 3 ends in a sum.
"""

import itertools
import math
import re
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

_SUM = (
    "total totals totale totaal totalt subtotal subtotals sum sums summe summa suma somme soma somma gesamt insgesamt "
    "gesamtergebnis zwischensumme razem итого всего 合計 合计 总计 σ all overall combined tot ttl"
)
_MEAN = "mean means average avg ave mittel mittelwert durchschnitt moyenne media média promedio gemiddelde среднее 平均"
_OTHERS: dict[str, Callable[[Sequence[float]], float]] = {
    **dict.fromkeys(("sd", "std", "stdev", "stddev", "deviation"), statistics.stdev),
    **dict.fromkeys(("se", "sem", "error"), lambda values: statistics.stdev(values) / math.sqrt(len(values))),
    **dict.fromkeys(("var", "variance"), statistics.variance),
    **dict.fromkeys(("min", "minimum"), min),
    **dict.fromkeys(("max", "maximum"), max),
    **{"median": statistics.median, "count": len, "n": len},
}
_WORDS = frozenset([*_SUM.split(), *_MEAN.split(), *_OTHERS])
_MOST_BLOCKS_BELOW = 60
_MOST_BLOCKS_OF_OTHERS = 20  # a median costs a sort, and nobody writes more rows of them than this


class TableRow(NamedTuple):
    """`label` is the text of the other cells, if it has one of the words. A row is `apart` after a gap."""

    line: int
    text: str
    label: str
    apart: bool
    value: float = math.nan  # known once the column's decimal mark is


class SummaryRow(NamedTuple):
    row: TableRow
    statistic: str


def label_of(cells: Sequence[str]) -> str:
    """The first of a row's other cells that has one of the words. An N after another cell is more likely a no."""
    labels = (cell.strip() for k, cell in enumerate(cells) if not k or cell.strip().lower() != "n")
    return next((label for label in labels if not _WORDS.isdisjoint(_words(label))), "")


def _words(label: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", label.casefold())


def summary_rows(rows: Sequence[TableRow]) -> list[SummaryRow]:
    """Each row that is labelled or set apart like a summary, and whose value is that of the rows above or below."""
    categories: set[str] = set()
    while True:
        found = _matching(rows, categories)
        matched = {summary.row for summary in found}
        # A label that also stands on ordinary rows, as a rating of Average does, names a category.
        ordinary = Counter(row.label for row in rows if row.label and row not in matched)
        fresh = {label for label, count in ordinary.items() if count > 1} - categories
        if not fresh or not found:
            return found
        categories |= fresh


def _matching(rows: Sequence[TableRow], categories: set[str]) -> list[SummaryRow]:
    found: list[SummaryRow] = []
    every, since, tries_below = _Block(), _Block(), 0
    for k, row in enumerate(rows):
        is_labelled = bool(row.label) and row.label not in categories
        blocks = [since, every]
        if is_labelled and tries_below < _MOST_BLOCKS_BELOW:
            blocks += _blocks_below(rows, k, categories)
            tries_below += 1
        names = (block.statistic_of(row, is_labelled) for block in blocks if is_labelled or row.apart)
        if name := next(filter(None, names), ""):
            found.append(SummaryRow(row, name))
            continue
        if row.apart or (found and found[-1].row is rows[k - 1]):
            since = _Block()
        every.add(row.value)
        since.add(row.value)
    return found


def _blocks_below(rows: Sequence[TableRow], k: int, categories: set[str]) -> list["_Block"]:
    """What a row at the head of a group may sum up: the next run of plain rows, or all those that follow."""
    runs = itertools.groupby(rows[k + 1 :], key=lambda row: not row.label or row.label in categories)
    plain = [[row.value for row in run] for is_plain, run in runs if is_plain]
    return [_Block(values) for values in (*plain[:1], list(itertools.chain(*plain))) if len(values) > 1]


class _Block:
    """Some observations, with their running sum."""

    def __init__(self, values: Sequence[float] = ()) -> None:
        self.values, self.total, self.tries = list(values), math.fsum(values), 0
        self.has_decimals = any(isinstance(value, float) for value in values)

    def add(self, value: float) -> None:
        self.values.append(value)
        self.total += value
        self.has_decimals = self.has_decimals or isinstance(value, float)

    def statistic_of(self, row: TableRow, is_labelled: bool) -> str:
        """The name of the statistic that the row's value is, as far as its digits show."""
        count = len(self.values)
        if count < (1 if is_labelled else 2):
            return ""
        unit = 10.0 ** min(int(Decimal(repr(row.value)).as_tuple().exponent), 0)
        # A spreadsheet adds the values that it holds, and saves the rounded ones that it shows.
        drift = unit * math.sqrt(count) if self.has_decimals and unit < 1 else 0
        if _rounds_to(self.total, row.value, unit) or abs(self.total - row.value) <= drift:
            return "sum"
        if _rounds_to(self.total / count, row.value, unit):
            return "mean"
        named = [word for word in _words(row.label) if word in _OTHERS] if is_labelled and count > 1 else []
        self.tries += bool(named)
        if self.tries > _MOST_BLOCKS_OF_OTHERS:
            return ""
        return next((word for word in named if _rounds_to(_OTHERS[word](self.values), row.value, unit)), "")


def _rounds_to(exact: float, shown: float, unit: float) -> bool:
    """Halves round away from zero, as they do in a spreadsheet."""
    excess, slop = (exact - shown) * math.copysign(1, exact), 1e-12 * abs(shown)
    return -unit / 2 - slop <= excess < unit / 2 - min(slop, unit / 4) or abs(excess) <= slop
