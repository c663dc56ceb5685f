"""Derivations as text for a terminal."""

import math
import re
from collections.abc import Sequence
from itertools import zip_longest

from symbayes.derivation.blocks import Block, Paragraph, Plot, Table
from symbayes.derivation.steps import Words
from symbayes.render import arrange, chains, escape, plots
from symbayes.render.arrange import Division, Panel, Style
from symbayes.render.boxes import lines
from symbayes.render.markup import Markup, columns

_PALETTE = {
    **{"prior": "34", "likelihood": "32", "posterior": "33", "predictive": "35", "plugin": "36"},
    **{"proved": "32", "confirmed": "32", "wrong": "1;31", "assumed": "36", "unchecked": "33"},
    **{"heading": "1", "result": "1", "remark": "2"},
}


def ansi(colour: bool) -> Markup:
    return Markup(_PALETTE if colour else None)


def as_text(outline: Sequence[Division], style: Style) -> str:
    markup = ansi(style.colour)
    parts: list[str] = []
    for division in outline:
        heading = escape.one_line(division.numbered)
        written = [_block(block, markup, style.width) for block in division.blocks]
        if not written:
            written = [("═" if division.depth == 1 else "─") * min(style.width, columns(heading))]
        if heading:
            written[0] = markup.tint("heading", heading) + "\n" + written[0]
        parts += filter(None, written)
    return "\n\n".join(parts) + "\n"


def ruled(rows: Sequence[Sequence[str]], right: range = range(0)) -> list[str]:
    """Panel in columns under a ruled header. The columns in `right` are set flush right."""
    widths = [max(map(_visible, column)) for column in zip(*rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        spaces = [" " * (width - _visible(cell)) for cell, width in zip(cells, widths, strict=True)]
        return "  ".join(spaces[k] + cell if k in right else cell + spaces[k] for k, cell in enumerate(cells)).rstrip()

    return [line(cells) for cells in (rows[0], ["─" * width for width in widths], *rows[1:])]


def _block(block: Block, markup: Markup, width: int) -> str:
    if isinstance(block, Paragraph):
        return "\n".join(line.markup for line in lines(arrange.sentence(block.words, markup), width))
    if isinstance(block, Table):
        panels = arrange.panels(block, markup, width - 2, gap=2)
        written = [line for panel in panels for line in (*_table(*panel, markup), "")][:-1]
    elif isinstance(block, Plot):
        written = plots.characters(block, min(64, width - 4), markup).splitlines()
    else:
        written = _display(chains.rows(block, markup, width - 3), markup)
    return "\n".join(f"  {line}".rstrip() for line in written)


def _display(rows: list[chains.DisplayRow], markup: Markup) -> list[str]:
    left = rows[0].left + " " * bool(rows[0].left)
    formulas = ["  " * row.continues + row.right for row in rows]
    widest = max(map(_visible, formulas))
    written = []
    for k, (row, formula) in enumerate(zip(rows, formulas, strict=True)):
        gap = " " * (widest + 3 - _visible(formula) if formula else 4)
        reason = gap + markup.tint("remark", row.reason) if row.reason else ""
        written.append((" " * _visible(left) if k else left) + formula + reason)
    return written


def _table(table: Panel, limits: list[float | None], markup: Markup) -> list[str]:
    def wrapped(cell: Words, limit: float | None) -> list[str]:
        return [line.markup for line in lines(arrange.sentence(cell, markup), limit or math.inf)]

    rows = (zip_longest(*map(wrapped, cells, limits), fillvalue="") for cells in table)
    return ruled([line for row in rows for line in row])


def _visible(text: str) -> int:
    return columns(re.sub(r"\x1b\[[\d;]*m", "", text))
