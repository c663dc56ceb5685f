"""Derivations as text for a terminal."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from symbayes.derivation.blocks import Block, Paragraph, Plot, Table
from symbayes.render import arrange, chains, escape
from symbayes.render.boxes import Box, lines
from symbayes.render.markup import Plain, columns
from symbayes.render.style import Style

if TYPE_CHECKING:
    from symbayes.render.derivation import Derivation

_PALETTE = {
    **{"prior": "34", "likelihood": "32", "posterior": "33", "predictive": "35", "plugin": "36"},
    **{"proved": "32", "confirmed": "32", "wrong": "1;31", "assumed": "36", "unchecked": "33"},
    **{"heading": "1", "result": "1", "remark": "2"},
}


def plain(colour: bool) -> Plain:
    return Plain(_PALETTE if colour else None)


def document(derivations: Sequence["Derivation"], style: Style, title: str = "") -> str:
    markup = plain(style.colour)
    parts = [_underlined(title, "═", markup, style.width)] if title else []
    for number, derivation in enumerate(derivations, 1):
        name = f"{number}. " * (len(derivations) > 1) + derivation.title
        parts += [_underlined(name, "─", markup, style.width)] if name else []
        for heading, blocks in arrange.shown(derivation.sections, style):
            written = [_block(block, markup, style.width) for block in blocks]
            if heading:
                written[0] = markup.tint("heading", escape.one_line(heading)) + "\n" + written[0]
            parts += filter(None, written)
    return "\n\n".join(parts) + "\n"


def grid(rows: Sequence[Sequence[str]], right: range = range(0)) -> list[str]:
    """Cells in columns under a ruled header. The columns in `right` are set flush right."""
    widths = [max(map(_visible, column)) for column in zip(*rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        spaces = [" " * (width - _visible(cell)) for cell, width in zip(cells, widths, strict=True)]
        return "  ".join(spaces[k] + cell if k in right else cell + spaces[k] for k, cell in enumerate(cells)).rstrip()

    return [line(cells) for cells in (rows[0], ["─" * width for width in widths], *rows[1:])]


def _underlined(title: str, rule: str, markup: Plain, width: int) -> str:
    name = escape.one_line(title)
    return markup.tint("heading", name) + "\n" + rule * min(width, columns(name))


def _block(block: Block, markup: Plain, width: int) -> str:
    if isinstance(block, Paragraph):
        return "\n".join(line.markup for line in lines(arrange.sentence(block.words, markup), width))
    if isinstance(block, Table):
        written = [
            line for panel in arrange.panels(block, markup, width - 2, gap=2) for line in (*_table(*panel, markup), "")
        ][:-1]
    elif isinstance(block, Plot):
        from symbayes.render.plots import characters

        written = characters(block, min(64, width - 4), markup).splitlines()
    else:
        written = _display(chains.rows(block, markup, width - 3), markup)
    return "\n".join(f"  {line}".rstrip() for line in written)


def _display(rows: list[chains.Row], markup: Plain) -> list[str]:
    left = rows[0].left + " " * bool(rows[0].left)
    formulas = ["  " * row.continues + row.right for row in rows]
    widest = max(map(_visible, formulas))
    written = []
    for k, (row, formula) in enumerate(zip(rows, formulas, strict=True)):
        gap = " " * (widest + 3 - _visible(formula) if formula else 4)
        reason = gap + markup.tint("remark", row.reason) if row.reason else ""
        written.append((" " * _visible(left) if k else left) + formula + reason)
    return written


def _table(table: Table, limits: list[float | None], markup: Plain) -> list[str]:
    def wrapped(cell: Box, limit: float | None) -> list[str]:
        return [line.markup for line in lines(cell, limit or cell.width)]

    rows: list[Sequence[str]] = []
    for cells in (table.header, *table.rows):
        boxes = [arrange.sentence(cell, markup) for cell in cells]
        rows += zip_longest(*map(wrapped, boxes, limits), fillvalue="")
    return grid(rows)


def _visible(text: str) -> int:
    return columns(re.sub(r"\x1b\[[\d;]*m", "", text))
