"""Derivations as Markdown that GitHub, Jupyter and Quarto all render."""

import base64
import re
from collections.abc import Sequence

from symbayes.derivation.blocks import Block, Paragraph, Plot, Table
from symbayes.derivation.steps import Words
from symbayes.render import arrange, chains, escape, plots
from symbayes.render.arrange import Division, Style
from symbayes.render.boxes import Box
from symbayes.render.latex import aligned
from symbayes.render.markup import Tex

# Only names that both CSS and xcolor know work in a browser and in a PDF alike.
_COLOURS = {"prior": "blue", "likelihood": "teal", "posterior": "orange", "predictive": "purple", "plugin": "gray"}
_WIDTH = 38.0


def as_markdown(outline: Sequence[Division], style: Style, images: bool = False) -> str:
    """Plots are drawn in characters, as GitHub shows no embedded image, unless `images` is set."""
    markup = Tex({role: rf"\textcolor{{{name}}}{{" for role, name in _COLOURS.items()} if style.colour else None)
    parts: list[str] = []
    for division in outline:
        heading = escape.markdown(division.numbered)
        written = [_block(block, markup, style, images) for block in division.blocks]
        if not written:
            written = [f"{'#' * division.depth} {heading}"]
        elif heading:
            is_run_in = isinstance(division.blocks[0], Paragraph)
            written[0] = f"**{heading}**" + (" " if is_run_in else "\n\n") + written[0]
        parts += filter(None, written)
    return "\n\n".join(parts) + "\n"


def _block(block: Block, markup: Tex, style: Style, images: bool) -> str:
    if isinstance(block, Paragraph):
        return _prose(block.words, markup)
    if isinstance(block, Table):
        # A bar in a formula would end its cell.
        table = ([_prose(cell, markup) for cell in cells] for cells in (block.header, *block.rows))
        header, *body = ([re.sub(r"(?<!\\)\|", r"\\vert ", cell) for cell in cells] for cells in table)
        return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *body))
    if isinstance(block, Plot):
        if images and (svg := plots.svg(block, style.colour)):
            return f'<img alt="Plot" src="data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}">'
        drawn = plots.characters(block, 64)
        return drawn and f"````text\n{drawn}\n````"
    rows = chains.rows(block, markup, _WIDTH, stack=_stacked)
    if chains.is_one_line(rows):
        return f"$$\n{_portable(rows[0].right)}\n$$"
    # Quarto cannot nest `align` in dollars, but `aligned` serves every target.
    return f"$$\n\\begin{{aligned}}\n{_portable(aligned(rows))}\n\\end{{aligned}}\n$$"


def _stacked(lines: list[Box]) -> Box:
    rows = r" \\ ".join(rf"\text{{{line.markup}}}" for line in lines)
    return Box(rf"$\substack{{{rows}}}$", max(line.width for line in lines))


def _prose(words: Words, markup: Tex) -> str:
    return "".join(
        escape.markdown(item) if isinstance(item, str) else f"${_portable(arrange.inline(item, markup).markup)}$"
        for item in words
    )


def _portable(maths: str) -> str:
    """GitHub reads Markdown's escapes and emphasis before it reads the maths, so use commands made of letters."""
    spellings = {r"\,": r"\thinspace", r"\{": r"\lbrace ", r"\}": r"\rbrace ", "^*": r"^{\ast}"}
    return re.sub(r"\\.|\^\*", lambda found: spellings.get(found[0], found[0]), maths).strip()
