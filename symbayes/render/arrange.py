"""Choose what a document shows, and fit its chains, sentences and tables to a width. Every format shares this."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from symbayes.probability.steps import Chain, Relation, Step, Words
from symbayes.render.blocks import Block, Display, Plot, Section, Statement, Table
from symbayes.render.boxes import GLUE, Box, Joint, Level, lines, row
from symbayes.render.formula import Layout
from symbayes.render.markup import Markup
from symbayes.render.style import Style


class Row(NamedTuple):
    """`right` starts with its relation, or with an operator if it `continues` the row above."""

    left: str = ""
    right: Box = Box("", 0)
    reason: str = ""
    continues: bool = False


Stack = Callable[[list[Box]], Box]


def shown(sections: Sequence[Section], style: Style) -> Iterator[tuple[str, list[Block]]]:
    """Each heading with the blocks that the style leaves under it."""
    for section in sections:
        blocks = [*section.question, *(section.blocks if style.solutions else ())]
        blocks = [block for block in blocks if style.plots or not isinstance(block, Plot)]
        if style.brief:
            blocks = [_ends_of(block) if isinstance(block, Display) else block for block in blocks if not block.aside]
        if blocks:
            heading = section.heading.strip()
            yield heading + "." * (heading[-1:] not in ".?!:)"), blocks


def rows(
    block: Display | Statement, markup: Markup, width: float, reasons: bool = True, stack: Stack | None = None
) -> list[Row]:
    """The rows of a display, none wider than `width`. One row with no left side is the display on a single line.

    Reasons stand beside their rows, wrapped if need be, or else under them as rows with no formula. `stack` makes
    one cell of a wrapped reason, which otherwise takes several rows.
    """
    layout = Layout(markup, abridged=True)
    width -= 0.7 * block.boxed
    start, steps = (block.formula, ()) if isinstance(block, Statement) else (block.chain.start, block.chain.steps)
    sides, signs, before = [layout(start)], [], 0
    for step in steps:
        count = layout.roundings
        sides.append(layout(step.expression))
        signs.append(markup.operator(layout.relation(step.relation, since=before)))
        before = count
    whole = row(list(zip([GLUE, *signs], sides, strict=True)), Level.RELATION)
    if whole.width <= width and not any(step.reason for step in steps):
        return [Row(right=markup.boxed(whole) if block.boxed else whole)]

    indent = 2 if markup.stacks_fractions else 4
    is_alone = not steps or sides[0].width > 0.33 * width
    left = Box("", 0) if is_alone else sides[0]
    room = width - left.width - indent
    formulas = [_continued(lines(sides[0], room), indent)] if is_alone else []
    for k, (sign, side) in enumerate(zip(signs, sides[1:], strict=True), 1):
        first, *rest = lines(side, room - sign.width)
        first = markup.boxed(first) if block.boxed and k == len(steps) and not rest else first
        formulas.append(_continued([Box(sign.starts + first.markup, sign.width + first.width), *rest], indent))
    why = [Box("", 0)] * is_alone + [sentence(step.reason if reasons else (), markup) for step in steps]
    spare = room - max(line.right.width for formula in formulas for line in formula)
    beside = [lines(reason, spare) for reason in why]
    found = []
    most = 3 if spare > 3.5 * indent else 1
    if all(len(wrapped) <= most and all(line.width <= spare for line in wrapped) for wrapped in beside):
        for formula, wrapped in zip(formulas, beside, strict=True):
            wrapped = [stack(wrapped)] if stack and len(wrapped) > 1 else wrapped
            formula += [Row(continues=True)] * (len(wrapped) - len(formula))
            found += [
                line._replace(reason=wrapped[k].markup) if k < len(wrapped) else line for k, line in enumerate(formula)
            ]
    else:
        for formula, reason in zip(formulas, why, strict=True):
            found += formula + [Row(reason=line.markup) for line in lines(reason, room - indent) if line.markup]
    return [found[0]._replace(left=left.markup), *found[1:]] if left.markup else found


def sentence(words: Words, markup: Markup) -> Box:
    """Prose that may be broken at its spaces."""
    parts: list[tuple[Joint, Box]] = []
    joint = GLUE
    for item in words:
        for piece in re.split(r"(\s+)", item) if isinstance(item, str) else [item]:
            if not isinstance(piece, str):
                parts.append((joint, markup.inline(inline(piece, markup))))
            elif piece.strip():
                parts.append((joint, markup.word(piece)))
            elif not piece:
                continue
            joint = Joint(" ", markup.word(" ").width) if parts and isinstance(piece, str) and piece.isspace() else GLUE
    return row(parts, Level.RELATION) if parts else Box("", 0)


def inline(formula: object, markup: Markup) -> Box:
    """A formula for a sentence or a cell, where fractions are slashed."""
    layout = Layout(markup, abridged=True)
    with layout.script():
        return layout(formula)


def panels(table: Table, markup: Markup, width: float, gap: float) -> list[tuple[Table, list[float | None]]]:
    """The table in parts that each fit the width and repeat the first column.

    With each part comes the width that each of its columns must be wrapped to, or None where it fits as it is.
    """
    natural = [
        max(sentence(cell, markup).width for cell in column) for column in zip(table.header, *table.rows, strict=True)
    ]
    crowded = sum(natural) + gap * len(natural) > width
    limits = [0.45 * width if crowded and wide > 0.45 * width else None for wide in natural]
    widths = [(limit or wide) + gap for wide, limit in zip(natural, limits, strict=True)]
    groups = [[0]]
    for k in range(1, len(widths)):
        if len(groups[-1]) > 1 and sum(widths[j] for j in (*groups[-1], k)) > width:
            groups.append([0])
        groups[-1].append(k)

    def part(group: list[int]) -> Table:
        header, *body = (tuple(cells[k] for k in group) for cells in (table.header, *table.rows))
        return Table(header, tuple(body))

    return [(part(group), [limits[k] for k in group]) for group in groups]


def _continued(broken: list[Box], indent: float) -> list[Row]:
    return [
        Row(right=line._replace(width=line.width + indent / 2 * bool(k)), continues=bool(k))
        for k, line in enumerate(broken)
    ]


def _ends_of(display: Display) -> Display:
    """Each run of steps as one step, where their relations compose: = with =, and = with ∝."""
    kept: list[Step] = []
    for step in display.chain.steps:
        relations = {step.relation, *(last.relation for last in kept[-1:])}
        if kept and relations <= {Relation.EQUAL, Relation.PROPORTIONAL}:
            kept[-1] = replace(step, relation=Relation.PROPORTIONAL if len(relations) > 1 else step.relation, reason=())
        else:
            kept.append(replace(step, reason=()))
    return replace(display, chain=Chain(display.chain.start, tuple(kept)))
