"""A column of numbers from a CSV file, as spreadsheets save it."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from symbayes.errors import ReadError
from symbayes.read.data.cells import MARKS, cell_value, is_number, only_mark
from symbayes.read.data.totals import TableRow, label_of, summary_rows
from symbayes.read.expression import quoted, suggestion
from symbayes.read.paths import encoding_hint, read_text

MISSING = ("na", "n/a", "#n/a", "nan", "null", "none", "")
_EMPTY = "there are no numbers in the column"
_HEADER_WITHIN = 50
_USUAL_MARK = {",": ".", ";": ","}
_MOST_LINES_NAMED = 6


class _Header(NamedTuple):
    """`lines` counts those before the data, and `position` is the column's place."""

    delimiter: str
    lines: int
    cells: list[str]
    position: int


def read_column(
    path: Path, column: str | None = None, decimal: str | None = None, totals: str | None = None
) -> tuple[list[float], list[str]]:
    """The numbers under a heading, and sentences that say what in the file was passed over.

    `column` may be left out if there is only one. `totals` says whether to `skip` or `keep` a possible total.
    """
    return _Table(path, column, decimal, totals).observations()


def _key(heading: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", heading).replace("\ufeff", "")).strip().casefold()


def _lines(numbers: list[int]) -> str:
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"lines {numbers[0]} to {numbers[-1]}"
    more = f" and {len(numbers) - _MOST_LINES_NAMED} more" if len(numbers) > _MOST_LINES_NAMED else ""
    return ("lines " if numbers[1:] else "line ") + ", ".join(map(str, numbers[:_MOST_LINES_NAMED])) + more


class _Table:
    def __init__(self, path: Path, column: str | None, decimal: str | None, totals: str | None) -> None:
        self._name, self._decimal, self._totals = path.name, decimal, totals
        self._bytes = read_text(path).encode()
        self._passed: dict[str, list[int]] = {}
        self._notes: list[str] = []
        try:
            header = self._with_row_names(self._only_column() if column is None else self._find(column))
        except csv.Error as error:
            raise self._error(f"it is not a CSV file: {error}") from None
        self._delimiter, self._skip, self._header, self._position = header
        above = self._bytes.split(b"\n", self._skip)[: max(self._skip - 1, 0)]
        if titles := [k for k, line in enumerate(above, 1) if line.strip(b" \t,;")]:
            self._passed["above the header"] = titles

    def _error(self, fault: object, line: int | None = None) -> ReadError:
        return ReadError(f"{self._name}:{line}: {fault}" if line else f"{self._name}: {fault}")

    def _rows(self, delimiter: str, skip: int = 0, data: bytes | None = None, strict: bool = False) -> Any:
        lines = io.TextIOWrapper(io.BytesIO(data or self._bytes), "utf-8")
        return csv.reader(islice(lines, skip, None), delimiter=delimiter, skipinitialspace=True, strict=strict)

    def _find(self, column: str) -> _Header:
        found, headings = [], []
        for delimiter in ",;\t|":
            rows = self._rows(delimiter)
            candidates: list[_Header] = []
            for row in islice(rows, _HEADER_WITHIN):
                headings += [cell for cell in row if not re.fullmatch(r"[-+\d.,\s]*|.*[,;\t|].*", cell)]
                places = [k for k, cell in enumerate(row) if _key(cell) == _key(column)]
                places = [k for k in places if row[k].strip() == column] or places
                if len(places) > 1 and not candidates:
                    raise self._error(f"more than one column is headed {quoted(column)}")
                candidates += [_Header(delimiter, rows.line_num, row, place) for place in places[:1]]
            # A title or a value may be spelt like the heading, but has no number beneath it.
            found += [header for header in candidates if self._has_number_beneath(header)][:1] or candidates[:1]
        if not found and not headings:
            raise self._error("it has no header row, so leave out `column`" if self._bytes.strip() else _EMPTY)
        if not found:
            hint = suggestion(column, headings) or f"; its first cells are {quoted(', '.join(headings[:8]))}"
            raise self._error(f"no column is headed {quoted(column)}{encoding_hint(' '.join(headings)) or hint}")
        best = max(found, key=lambda header: sum(bool(cell.strip()) for cell in header.cells))
        return self._of_one_column(best) if len(best.cells) == 1 and best.delimiter == "," else best

    def _first_row(self, header: _Header) -> list[str]:
        return next((row for row in self._rows(header.delimiter, header.lines) if any(map(str.strip, row))), [])

    def _has_number_beneath(self, header: _Header) -> bool:
        return any(map(is_number, self._first_row(header)[header.position : header.position + 1]))

    def _of_one_column(self, header: _Header) -> _Header:
        """With a single column, a comma can only be part of a number, unless it follows the name of a row."""
        return header if self._with_row_names(header) != header else header._replace(delimiter=";")

    def _with_row_names(self, header: _Header) -> _Header:
        """R writes a quoted name before each row, and no heading over those."""
        first_line = self._bytes.split(b"\n", header.lines + 1)[header.lines : header.lines + 1]
        is_named = bool(first_line) and re.match(rb'"[^"]*"[,;\t]', first_line[0])
        first_row = self._first_row(header) if is_named else []
        if len(first_row) == len(header.cells) + 1 and first_row[-1].strip():
            return header._replace(cells=["", *header.cells], position=header.position + 1)
        return header

    def _only_column(self) -> _Header:
        rows = self._rows(";")
        first, *others = next((row for row in rows if any(map(str.strip, row))), None) or [""]
        if not first and not others:
            raise self._error(_EMPTY)
        if others or re.search("[,\t|]", first):
            raise self._error('say which column to read, with column = "..."')
        # What starts like a number is no heading, though it may be a mistyped one.
        if is_number(first) or first.strip().lower() in MISSING or re.match(r"\W*\d", first):
            return _Header(";", rows.line_num - 1, [""], 0)
        return self._of_one_column(_Header(",", rows.line_num, [first], 0))

    def observations(self) -> tuple[list[float], list[str]]:
        values = self._plain_numbers() or self._spelt_numbers()
        if not values:
            raise self._error(_EMPTY)
        if passed := "; ".join(f"{_lines(lines)} ({why})" for why, lines in self._passed.items()):
            self._notes.insert(0, f"Passed over in {self._name}: {passed}.")
        return values, self._notes

    def _plain_numbers(self) -> list[float] | None:
        """The quick way, for a table with nothing in it but rows of plain numbers."""
        width, position = len(self._header), self._position
        if self._may_hold_a_summary():
            return None
        try:
            rows = islice(self._rows(self._delimiter, self._skip), 1000)
            start = [row[position] for row in rows if len(row) == width]
        except csv.Error:
            return None
        mark = self._decimal or next(filter(None, map(only_mark, start)), None)
        if mark == "," and self._delimiter == ",":
            return None
        data = self._bytes.translate(bytes.maketrans(b",.", b".,")) if mark == "," else self._bytes
        dots_may_group = not mark and self._dots_may_group()
        lines = self._bytes.rstrip().count(b"\n") + 1 - self._skip
        for parse in (int,) if dots_may_group else (int, float):
            try:
                rows = self._rows(self._delimiter, self._skip, data, strict=True)
                values: list[float] = [parse(row[position] if len(row) == width else "") for row in rows if row]
            except (ValueError, csv.Error):
                continue
            return values if len(values) == lines and (parse is int or math.isfinite(sum(values))) else None
        return None

    def _dots_may_group(self) -> bool:
        """A dot is a decimal point, unless semicolons or decimal commas show that it may group thousands."""
        if self._delimiter == "," or len(self._header) == 1:
            return False
        cells = (cell for row in islice(self._rows(self._delimiter, self._skip), 1000) for cell in row if "," in cell)
        return self._delimiter == ";" or "," in map(only_mark, cells)

    def _may_hold_a_summary(self) -> bool:
        if len(self._header) == 1:
            return False
        body, delimiter = self._bytes.split(b"\n", self._skip)[-1], self._delimiter.encode()
        last_row = body[body.rfind(b"\n", 0, -2) + 1 :].rstrip(b"\n").split(delimiter)
        if b"\n" + delimiter in body or not all(cell.strip(b' "') for cell in last_row):
            return True
        letters = body.translate(None, b'0123456789.+-"').replace(delimiter, b" ")
        return bool(label_of([b" ".join(set(letters.split(b"\n"))).decode()]))

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row below the header with its first line."""
        data = re.sub(rb"(?m)^ +$", b"", self._bytes)
        rows, line = self._rows(self._delimiter, self._skip, data, strict=True), self._skip + 1
        try:
            for row in rows:
                if any(self._swallows_rows(cell) for cell in row if "\n" in cell):
                    raise self._error("a quoted cell runs on over other rows; close its quote", line)
                yield line, row
                line = self._skip + rows.line_num + 1
        except csv.Error as error:
            is_too_long = len(data.split(b"\n")[self._skip + rows.line_num - 1]) > csv.field_size_limit()
            raise self._error(error if is_too_long else "a quote is never closed, or text follows it", line) from None

    def _swallows_rows(self, cell: str) -> bool:
        """Two stray quotes make one cell of all that lies between them."""
        rows = (line.split(self._delimiter) for line in cell.split("\n")[1:])
        return any(len(row) > max(self._position, 1) and is_number(row[self._position]) for row in rows)

    def _cells(self) -> list[TableRow]:
        """Each cell of the column that is not empty."""
        cells: list[TableRow] = []
        blanks: list[int] = []
        empty: list[int] = []
        above: list[str] = []
        has_hole = False
        for line, row in self._records():
            if not any(map(str.strip, row)) and row != [""]:  # a lone "" is how an empty cell is saved
                blanks.append(line)
            elif why := self._why_no_observation(row):
                self._passed.setdefault(why, []).append(line)
            elif not (text := self._cell_of(row, line)):
                empty.append(line)  # a column may be shorter than its neighbours
            else:
                label = label_of(row[: self._position] or row[1:])
                if empty and not label:
                    raise self._error("the value is missing; fill it in or delete the row", empty[0])
                if blanks and cells:
                    self._passed.setdefault("blank", []).extend(blanks)
                holes = [bool(before.strip()) and not cell.strip() for before, cell in zip(above, row, strict=False)]
                cells.append(TableRow(line, text, label, bool(blanks) or any(holes[:1])))
                blanks, above, has_hole = [], row, any(holes)
        if has_hole:
            cells[-1] = cells[-1]._replace(apart=True)
        if empty:
            self._passed["empty in this column"] = empty
        return cells

    def _why_no_observation(self, row: list[str]) -> str:
        if row == self._header:
            return "the header again"
        is_full = len(row) == len(self._header) and self._position > 0
        return "a comment" if row[0].startswith(("# ", "```")) and not is_full else ""

    def _cell_of(self, row: list[str], line: int) -> str:
        width, position = len(self._header), self._position
        if len(row) > width and any(map(str.strip, row[width:])):
            raise self._error("the row has more cells than the header has", line)
        if 0 < position < len(row) < width and any(map(str.strip, row[1:])):
            raise self._error("the row has fewer cells than the header has", line)
        return row[position].strip() if position < len(row) else ""

    def _spelt_numbers(self) -> list[float]:
        cells = self._cells()
        first_lines: dict[str, int] = {}
        for cell in cells:
            first_lines.setdefault(cell.text, cell.line)
        readings: dict[str, dict[str, float]] = {mark: {} for mark in self._decimal or MARKS}
        for text, line in first_lines.items():
            for mark in list(readings):
                if (value := cell_value(text, mark)) is not None:
                    readings[mark][text] = value
                elif len(readings) > 1:
                    del readings[mark]
                else:
                    fault = "has another decimal mark than the rest" if is_number(text) else "is not a number"
                    raise self._error(f"{quoted(text)} {fault}{encoding_hint(text)}", line)
        chosen = readings[self._likely_mark(readings, first_lines)] if len(readings) > 1 else readings.popitem()[1]
        return self._without_summaries([cell._replace(value=chosen[cell.text]) for cell in cells])

    def _without_summaries(self, rows: list[TableRow]) -> list[float]:
        found = summary_rows(rows)
        if found and self._totals is None:
            row, statistic = found[0]
            fault = f"{row.value} is the {statistic} of other rows, so it may be no observation"
            fix = 'delete the row, or add totals = "skip" or totals = "keep" beside the name of the file'
            raise self._error(f"{fault}; {fix}", row.line)
        if found and self._totals == "skip":
            after = [row for row in rows if row.line > found[-1].row.line]
            if after and found[-1].statistic != "sum" and found[-1].row.line > rows[0].line + len(found):
                raise self._error("it follows the summaries, so it may be one; delete them", after[0].line)
            self._passed["a summary of other rows"] = [summary.row.line for summary in found]
            skipped = {summary.row for summary in found}
            rows = [row for row in rows if row not in skipped]
        empty = self._passed.get("empty in this column")
        if rows and empty and rows[-1].line > empty[0]:
            raise self._error("the value is missing; fill it in or delete the row", empty[0])
        if rows and rows[-1].label and sum(row.label == rows[-1].label for row in rows) == 1:
            last = rows[-1]
            self._notes.append(f"Line {last.line} of {self._name}, {quoted(last.label)}, is read as an observation.")
        return [row.value for row in rows]

    def _likely_mark(self, readings: dict[str, dict[str, float]], lines: dict[str, int]) -> str:
        """The decimal mark, where the column can be read with either."""
        doubtful = ",." if self._dots_may_group() else ","
        cell = next((cell for cell in lines if any(mark in cell for mark in doubtful)), None)
        if cell is None:
            return "."
        # Other columns may hold times or dates, so they can only confirm the mark that goes with the delimiter.
        others = islice(self._rows(self._delimiter, self._skip), 1000)
        usual = _USUAL_MARK.get(self._delimiter)
        if usual and {only_mark(other) for row in others for other in row} - {None} == {usual}:
            return usual
        either = " or ".join(str(reading[cell]) for reading in readings.values())
        fix = 'add decimal = "." or decimal = "," beside the name of the file'
        raise self._error(f"{quoted(cell)} could be {either}; {fix}", lines[cell])
