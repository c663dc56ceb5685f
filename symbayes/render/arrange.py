"""Choose what a document shows, and fit its sentences and tables to a width. Every format shares this."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from symbayes.derivation.blocks import Block, Display, Plot, Section, Table
from symbayes.derivation.steps import Chain, Step, Words
from symbayes.render.boxes import GLUE, Box, Level, Separator, row
from symbayes.render.formula import Layout
from symbayes.render.markup import Markup
from symbayes.terms.notation import Rounded
from symbayes.terms.relations import Relation

Panel = list[list[Words]]  # row by row, the header first


@dataclass(frozen=True)
class Style:
    """`solutions=False` gives a question sheet. `fragment` leaves out the preamble or the page. `width` is for text."""

    colour: bool = True
    brief: bool = False
    solutions: bool = True
    plots: bool = True
    fragment: bool = False
    width: int = 100


class Division(NamedTuple):
    """The title (depth 1), a derivation's (2), or a section with its blocks (3). Several derivations are numbered."""

    depth: int
    heading: str
    blocks: Sequence[Block] = ()
    number: int = 0

    @property
    def numbered(self) -> str:
        return f"{self.number}. {self.heading}" if self.number else self.heading


def outline(title: str, derivations: Sequence[tuple[str, Sequence[Section]]], style: Style) -> Iterator[Division]:
    """What the style leaves of the derivations, each of which is given as its title and its sections."""
    if title:
        yield Division(1, title)
    for number, (name, sections) in enumerate(derivations, int(len(derivations) > 1)):
        if name or number:
            yield Division(2, name, number=number)
        for section in sections:
            blocks = [*section.question, *(section.blocks if style.solutions else ())]
            blocks = [block for block in blocks if style.plots or not isinstance(block, Plot)]
            if style.brief:
                blocks = [_ends_of(b) if isinstance(b, Display) else b for b in blocks if not b.aside]
            heading = section.heading.strip()
            if blocks:
                yield Division(3, heading if heading[-1:] in ".?!:)" else heading + ".", blocks)


def sentence(words: Words, markup: Markup) -> Box:
    """Prose that may be broken at its spaces."""
    parts: list[tuple[Separator, Box]] = []
    separator = GLUE
    for item in words:
        for piece in re.findall(r"\s+|\S+", item) if isinstance(item, str) else [item]:
            if not (isinstance(piece, str) and piece.isspace()):
                box = markup.word(piece) if isinstance(piece, str) else markup.inline(inline(piece, markup))
                parts.append((separator, box))
                separator = GLUE
            elif parts:
                separator = Separator(" ", markup.word(" ").width)
    return row(parts, Level.RELATION) if parts else Box("", 0)


def inline(formula: object, markup: Markup) -> Box:
    """A formula for a sentence or a cell, where fractions are slashed."""
    return Layout(markup, abridged=True).small(formula)


def panels(table: Table, markup: Markup, width: float, gap: float) -> list[tuple[Panel, list[float | None]]]:
    """The table in parts that each fit the width and repeat the first column.

    With each part comes the width that each of its columns must be wrapped to, or None where it fits as it is.
    """
    rows = (table.header, *table.rows)
    natural = [max(sentence(cell, markup).width for cell in column) for column in zip(*rows, strict=True)]
    crowded = sum(natural) + gap * len(natural) > width
    limits = [0.45 * width if crowded and wide > 0.45 * width else None for wide in natural]
    widths = [(limit or wide) + gap for wide, limit in zip(natural, limits, strict=True)]
    groups = [[0]]
    for k in range(1, len(widths)):
        if len(groups[-1]) > 1 and sum(widths[j] for j in (*groups[-1], k)) > width:
            groups.append([0])
        groups[-1].append(k)

    return [([[cells[k] for k in group] for cells in rows], [limits[k] for k in group]) for group in groups]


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
