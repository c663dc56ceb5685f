"""Choose what a document shows, and fit its sentences and tables to a width. Every format shares this."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symbayes.derivation.blocks import Block, Display, Plot, Section, Table
from symbayes.derivation.steps import Chain, Step, Words
from symbayes.render.boxes import GLUE, Box, Joint, Level, row
from symbayes.render.formula import Layout
from symbayes.render.markup import Markup
from symbayes.render.style import Style
from symbayes.terms.notation import Rounded
from symbayes.terms.relations import Relation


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


def _ends_of(display: Display) -> Display:
    """Each run of steps as one step, where their relations compose: = with =, and = with ∝. Decimals stay apart."""
    kept: list[Step] = []
    for step in display.chain.steps:
        relations = {step.relation, *(last.relation for last in kept[-1:])}
        if kept and not isinstance(step.expression, Rounded) and relations <= {Relation.EQUAL, Relation.PROPORTIONAL}:
            kept[-1] = replace(step, relation=Relation.PROPORTIONAL if len(relations) > 1 else step.relation, reason=())
        else:
            kept.append(replace(step, reason=()))
    return replace(display, chain=Chain(display.chain.start, tuple(kept)))
