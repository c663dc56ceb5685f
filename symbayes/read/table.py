"""A column of numbers from a CSV file, as spreadsheets save it."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from symbayes.errors import ReadError
from symbayes.read.expression import quoted, suggestion
from symbayes.read.paths import read_text

_HEADER_WITHIN = 50
_SUMMARY_LABEL = re.compile(r"\s*(?:(?:grand |sub-?)?totals?|sum|mean|average)\s*:?\s*", re.IGNORECASE)
_TRUTH = {"true": "1", "false": "0"}
_NUMBER = re.compile(r"([-+]?)[$€£¥]?([-+]?)(\d[\d.,]*|[.,]\d+)([eE][-+]?\d{1,2})?(%?)[$€£¥]?")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
# What a number may look like under each decimal mark.
_SPELLINGS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?"),
}


def read_column(path: Path, column: str | None = None, decimal: str | None = None) -> list[float]:
    """The numbers under a heading. `column` may be left out if there is only one."""
    try:
        return _Table(path, column, decimal).numbers()
    except csv.Error as error:
        raise ReadError(f"{path.name}: it is not a CSV file: {error}") from None


def _key(heading: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", heading).replace("\ufeff", "")).strip().casefold()


class _Table:
    def __init__(self, path: Path, column: str | None, decimal: str | None) -> None:
        self._name, self._decimal = path.name, decimal
        self._bytes = read_text(path).encode()
        self._delimiter, self._skip, self._header, self._position = self._find(column)

    def _rows(self, delimiter: str, skip: int = 0, data: bytes | None = None) -> Iterator[list[str]]:
        lines = io.TextIOWrapper(io.BytesIO(data or self._bytes), "utf-8")
        return csv.reader(islice(lines, skip, None), delimiter=delimiter, skipinitialspace=True)

    def _find(self, column: str | None) -> tuple[str, int, list[str], int]:
        """The delimiter, the lines before the data, the header and the column's place in it."""
        found, headings = [], []
        for delimiter in ",;\t|":
            rows = self._rows(delimiter)
            for row in islice(rows, _HEADER_WITHIN):
                filled = [cell for cell in row if cell.strip()]
                headings += [cell for cell in filled if not re.fullmatch(r"[-+\d.,\s]+|.*[,;\t|].*", cell)]
                places = [k for k, cell in enumerate(row) if column is not None and _key(cell) == _key(column)]
                if len(places) > 1:
                    places = [k for k in places if row[k].strip() == column] or places
                if len(places) > 1:
                    raise ReadError(f"{self._name}: more than one column is headed {quoted(column)}")
                if column is None and filled:
                    return self._only_column(rows.line_num)  # type: ignore[attr-defined]
                if places:
                    found.append((delimiter, rows.line_num, row, places[0]))  # type: ignore[attr-defined]
        if not found:
            hint = suggestion(column or "", headings) or f"; its first cells are {quoted(', '.join(headings[:8]))}"
            raise ReadError(f"{self._name}: no column is headed {quoted(column)}{hint}" if headings else self._bare())
        best = max(found, key=lambda header: sum(bool(cell.strip()) for cell in header[2]))
        # With a single column, a comma can only be part of a number.
        return (";", *best[1:]) if len(best[2]) == 1 and best[0] == "," else best

    def _bare(self) -> str:
        return f"{self._name}: it has no header row, so leave out `column`" if self._bytes.strip() else self._empty()

    def _empty(self) -> str:
        return f"{self._name}: there are no numbers in the column"

    def _only_column(self, line: int) -> tuple[str, int, list[str], int]:
        first, *others = next(self._rows(";", line - 1), None) or [","]
        if others or re.search("[,\t|]", first):
            raise ReadError(f'{self._name}: say which column to read, with column = "..."')
        is_data = _NUMBER.fullmatch(first.strip()) or first.strip().lower() in _TRUTH
        return ";", line - bool(is_data), [""] if is_data else [first], 0

    def numbers(self) -> list[float]:
        values = self._plain_numbers() or self._spelt_numbers()
        if not values:
            raise ReadError(self._empty())
        return values

    def _plain_numbers(self) -> list[float] | None:
        """The quick way, for a table with nothing in it but rows of plain numbers."""
        width, position = len(self._header), self._position
        body = self._bytes.split(b"\n", self._skip)[-1].lower() if width > 1 else b""
        if any(label in body for label in (b"total", b"sum", b"mean", b"average")):
            return None
        del body
        start = [row[position] for row in islice(self._rows(self._delimiter, self._skip), 1000) if len(row) == width]
        mark = self._decimal or next(filter(None, map(_only_mark, start)), None)
        if mark == "," and self._delimiter == ",":
            return None
        data = self._bytes.translate(bytes.maketrans(b",.", b".,")) if mark == "," else self._bytes
        dots_may_group = width > 1 and self._delimiter == ";" and not mark
        for parse in (int,) if dots_may_group else (int, float):
            try:
                rows = self._rows(self._delimiter, self._skip, data)
                values = [parse(row[position] if len(row) == width else "") for row in rows if row]
            except ValueError:
                continue
            return values if parse is int or math.isfinite(sum(values)) else None  # type: ignore[return-value]
        return None

    def _cells(self) -> Iterator[tuple[int, str]]:
        """The line and text of each cell that holds an observation."""
        rows = self._rows(self._delimiter, self._skip)
        width, position, gap, labelled = len(self._header), self._position, 0, False
        for row in rows:
            line = self._skip + rows.line_num  # type: ignore[attr-defined]
            blank = not any(map(str.strip, row)) and row != [""]  # a lone "" is how an empty cell is saved
            if blank or row == self._header or row[0].startswith(("# ", "```")):
                continue
            if len(row) > width and any(map(str.strip, row[width:])):
                raise ReadError(f"{self._name}:{line}: the row has more cells than the header has")
            if len(row) < width and len(row) > position and any(map(str.strip, row[1:])) and position:
                raise ReadError(f"{self._name}:{line}: the row has fewer cells than the header has")
            cell = row[position].strip() if position < len(row) else ""
            if _SUMMARY_LABEL.fullmatch(next(filter(str.strip, row), "")):
                labelled = True
            elif not cell:
                gap = gap or line  # a column may be shorter than its neighbours
            elif gap:
                raise ReadError(f"{self._name}:{gap}: the value is missing; fill it in or delete the row")
            elif labelled:
                raise ReadError(f"{self._name}:{line}: more rows follow a total or a mean; delete that row")
            else:
                yield line, cell

    def _spelt_numbers(self) -> list[float]:
        cells: list[str] = []
        first_lines: dict[str, int] = {}
        for line, cell in self._cells():
            cells.append(cell)
            first_lines.setdefault(cell, line)
        readings: dict[str, dict[str, float]] = {mark: {} for mark in self._decimal or ".,"}
        for cell, line in first_lines.items():
            for mark in list(readings):
                if (value := _number(cell, mark)) is not None:
                    readings[mark][cell] = value
                elif len(readings) > 1:
                    del readings[mark]
                else:
                    fault = "is not a number" if _only_mark(cell) is None else "has another decimal mark than the rest"
                    raise ReadError(f"{self._name}:{line}: {quoted(cell)} {fault}")
        chosen = readings[self._likely_mark(readings, first_lines)] if len(readings) > 1 else readings.popitem()[1]
        return [chosen[cell] for cell in cells]

    def _likely_mark(self, readings: dict[str, dict[str, float]], lines: dict[str, int]) -> str:
        """The decimal mark, where the column can be read with either."""
        # A dot is a decimal point, unless semicolons show that the file comes from where it groups thousands.
        doubtful = ",." if self._delimiter == ";" and len(self._header) > 1 else ","
        cell = next((cell for cell in lines if any(mark in cell for mark in doubtful)), None)
        if cell is None:
            return "."
        others = islice(self._rows(self._delimiter, self._skip), 1000)
        marks = {_only_mark(other) for row in others for other in row} - {None}
        if len(marks) == 1:
            return str(marks.pop())
        either = " or ".join(str(reading[cell]) for reading in readings.values())
        fix = 'add decimal = "." or decimal = "," beside the name of the file'
        raise ReadError(f"{self._name}:{lines[cell]}: {quoted(cell)} could be {either}; {fix}")


def _only_mark(cell: str) -> str | None:
    marks = [mark for mark in _SPELLINGS if _number(cell, mark) is not None]
    return marks[0] if len(marks) == 1 else None


def _number(cell: str, mark: str) -> float | None:
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("\u200b", "").strip("'\"=")
    text = _SPACED_THOUSANDS.sub("", _TRUTH.get(text.lower(), text))
    text = re.sub(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", re.sub(r"(?<!\d) | (?!\d)", "", text))  # an accountant's minus
    parts = _NUMBER.fullmatch(text)
    if not parts or len(text) > 200 or not _SPELLINGS[mark].fullmatch(parts[3]) or (parts[1] and parts[2]):
        return None
    digits = parts[1] + parts[2] + parts[3].replace("," if mark == "." else ".", "").replace(",", ".")
    exponent = int((parts[4] or "e0")[1:]) - 2 * len(parts[5])
    return float(f"{digits}e{exponent}") if exponent or "." in digits else int(digits)
