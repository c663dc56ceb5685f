"""Fit a display to a width: break its long rows, run its bare arithmetic together, and find its reasons a place."""

from collections.abc import Callable
from itertools import zip_longest
from typing import NamedTuple

from symbayes.derivation.blocks import Display, Statement
from symbayes.derivation.steps import Words
from symbayes.render.arrange import sentence
from symbayes.render.boxes import GLUE, Box, Level, Separator, lines, row
from symbayes.render.formula import Layout
from symbayes.render.markup import Markup

Stack = Callable[[list[Box]], Box]


class DisplayRow(NamedTuple):
    """`right` starts with its relation, or with an operator if it `continues` the row above."""

    left: str = ""
    right: str = ""
    reason: str = ""
    continues: bool = False


class Link(NamedTuple):
    """One step, as the lines of its formula and the words of its reason."""

    lines: list[Box]
    reason: Words = ()


def links(block: Display | Statement, markup: Markup, width: float) -> tuple[Box, list[Link]]:
    """The left side, which is empty if it has to stand on rows of its own, and what follows it."""
    layout = Layout(markup, abridged=True)
    start, steps = (block.formula, ()) if isinstance(block, Statement) else (block.chain.start, block.chain.steps)
    left, before = layout(start), 0
    sides: list[tuple[Separator, Box]] = []
    for step in steps:
        count, side = layout.roundings, layout(step.expression)
        sides.append((markup.operator(layout.relation(step.relation, since=before)), side))
        before = count
    width -= markup.indent / 2
    whole = row([(GLUE, left), *sides], Level.RELATION)
    if whole.width <= width and not any(step.reason for step in steps):
        return Box("", 0), [Link([markup.boxed(whole) if block.boxed else whole])]
    found = []
    if not steps or left.width > 0.36 * width:
        left, found = Box("", 0), [Link(lines(left, width))]
    room, is_bare = width - left.width, False
    for k, (step, (sign, side)) in enumerate(zip(steps, sides, strict=True), 1):
        first, *rest = lines(side, room - sign.width)
        first = markup.boxed(first) if block.boxed and k == len(steps) and not rest else first
        was_bare, is_bare = is_bare, not (rest or step.reason)
        if was_bare and is_bare and found[-1].lines[0].width + sign.width + first.width < room / 2:
            found[-1] = Link([row([(GLUE, found[-1].lines[0]), (sign, first)], Level.RELATION)])
        else:
            found.append(Link([Box(sign.starts + first.markup, sign.width + first.width), *rest], step.reason))
    return left, found


def rows(block: Display | Statement, markup: Markup, width: float, stack: Stack | None = None) -> list[DisplayRow]:
    """The rows of a display, none wider than `width`.

    Reasons stand beside their rows, or else under them as rows with no formula. `stack` makes one cell of a wrapped
    reason, which otherwise takes several rows.
    """
    left, wide = links(block, markup, width)
    found = _beside(wide, markup, width - left.width, stack)
    if found is None:
        found = _under(wide, markup, width - left.width)
        narrow_left, narrow = links(block, markup, 0.72 * width)
        if (beside := _beside(narrow, markup, width - narrow_left.width, stack)) and len(beside) <= len(found):
            left, found = narrow_left, beside
    return [found[0]._replace(left=left.markup), *found[1:]]


def is_one_line(display: list[DisplayRow]) -> bool:
    return len(display) == 1 and not (display[0].left or display[0].reason)


def _beside(chain: list[Link], markup: Markup, room: float, stack: Stack | None) -> list[DisplayRow] | None:
    widths = (line.width + markup.indent / 2 * bool(k) for link in chain for k, line in enumerate(link.lines))
    spare = room - markup.indent - max(widths)
    found = []
    for link in chain:
        wrapped = lines(sentence(link.reason, markup), spare) if link.reason else []
        if len(wrapped) > (3 if spare > 3.5 * markup.indent else 1) or any(line.width > spare for line in wrapped):
            return None
        wrapped = [stack(wrapped)] if stack and len(wrapped) > 1 else wrapped
        # The reason starts beside the last line, so that it never stands inside an open bracket.
        pairs = zip_longest(link.lines, [Box("", 0)] * (len(link.lines) - 1) + wrapped, fillvalue=Box("", 0))
        found += [DisplayRow("", line.markup, reason.markup, k > 0) for k, (line, reason) in enumerate(pairs)]
    return found


def _under(chain: list[Link], markup: Markup, room: float) -> list[DisplayRow]:
    found = []
    for link in chain:
        found += [DisplayRow(right=line.markup, continues=k > 0) for k, line in enumerate(link.lines)]
        if link.reason:
            wrapped = lines(sentence(("(", *link.reason, ")"), markup), room - 1.5 * markup.indent)
            found += [DisplayRow(reason=line.markup) for line in wrapped]
    return found
