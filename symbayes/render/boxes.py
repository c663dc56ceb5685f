"""Printed pieces of a formula that know their width and where they may be broken."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import Literal, NamedTuple


class Level(IntEnum):
    """How tightly a piece holds together, which decides where it needs brackets."""

    RELATION = 0
    SUM = 1
    OPEN = 2  # reaches to the right: a sum, a product or an integral sign, or a bare logarithm
    SLASH = 3
    PRODUCT = 4
    FRACTION = 5
    POWER = 6
    ATOM = 7


class Separator(NamedTuple):
    """What stands between two pieces. If a row is broken there, `ends` closes it and `starts` opens the next."""

    markup: str
    width: float
    starts: str = ""
    ends: str = ""
    breaks: bool = True


GLUE = Separator("", 0, breaks=False)
SEMICOLON = Separator("; ", 2, ends=";")
Edge = Literal["", "digit", "symbol", "function", "word", "minus", "fraction", "bracket", "call", "script"]
Parts = Sequence[tuple[Separator, "Box"]]


class Box(NamedTuple):
    """`width` is in ems for LaTeX and columns for text. `split` gives an equal formula in smaller pieces.

    `first` is the kind of thing that it starts with, and `last` what it ends with.
    """

    markup: str
    width: float
    level: Level = Level.ATOM
    tall: bool = False
    first: Edge = ""
    last: Edge = ""
    split: Callable[[], Parts] | None = None


def row(parts: Parts, level: Level) -> Box:
    """The pieces side by side. The first separator is GLUE."""
    boxes = [box for _, box in parts]
    if len(boxes) == 1:
        return boxes[0]
    markup = "".join(separator.markup + box.markup for separator, box in parts)
    width = sum(separator.width + box.width for separator, box in parts)
    return Box(markup, width, level, any(box.tall for box in boxes), boxes[0].first, boxes[-1].last, lambda: parts)


def glued(*boxes: Box, level: Level = Level.ATOM) -> Box:
    return row([(GLUE, box) for box in boxes], level)


def suffixed(box: Box, suffix: Box) -> Box:
    """The box with a script that stays one piece with its last part, however finely it is split."""
    split = box.split

    def parts() -> Parts:
        *before, (separator, last) = split() if split else ()
        return [*before, (separator, suffixed(last, suffix))]

    return box._replace(markup=box.markup + suffix.markup, width=box.width + suffix.width, split=split and parts)


def separated(separator: Separator, boxes: Sequence[Box], level: Level) -> Box:
    return row([(separator if k else GLUE, box) for k, box in enumerate(boxes)], level) if boxes else Box("", 0)


def pieces(box: Box, width: float) -> list[tuple[Separator, Box]]:
    """The box in the fewest unbreakable pieces that each fit the width, as far as it can be split at all."""
    found: list[tuple[Separator, Box]] = []
    for separator, piece in _flatten(GLUE, box, width):
        if found and not separator.breaks:
            before, start = found.pop()
            separator, piece = before, row([(GLUE, start), (separator, piece)], Level.ATOM)
        found.append((separator, piece))
    return found


def lines(box: Box, width: float) -> list[Box]:
    """The box broken at operators. Each row after the first starts with its operator."""
    if box.width <= width:
        return [box]
    # What is glued to a piece makes it wider than it was when it was left whole, so split finer until all fit.
    for share in (0.9, 0.7, 0.5, 0.3):
        rows = _fill(pieces(box, share * width), width)
        if all(line.width <= width for line in rows):
            break
    return rows


def _fill(parts: Parts, width: float) -> list[Box]:
    rows = [parts[0][1]]
    for separator, piece in parts[1:]:
        if rows[-1].width + separator.width + piece.width <= width:
            rows[-1] = row([(GLUE, rows[-1]), (separator, piece)], Level.SUM)
        else:
            rows[-1] = rows[-1]._replace(markup=rows[-1].markup + separator.ends)
            lead = 2 if separator.starts else 0
            rows.append(piece._replace(markup=separator.starts + piece.markup, width=piece.width + lead))
    return rows


def _flatten(separator: Separator, box: Box, width: float) -> Iterator[tuple[Separator, Box]]:
    if box.width <= width or box.split is None:
        yield separator, box
        return
    for k, (inner, part) in enumerate(box.split()):
        yield from _flatten(inner if k else separator, part, width)
