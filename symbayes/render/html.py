"""Derivations as one HTML file that needs no script, no TeX and no network."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape
from pathlib import Path

from math_core import LatexError, LatexToMathML

from symbayes.derivation.blocks import Block, Display, Paragraph, Plot, Statement, Table
from symbayes.derivation.steps import Words
from symbayes.render import arrange, chains, plots
from symbayes.render.arrange import Division, Style
from symbayes.render.boxes import lines
from symbayes.render.escape import one_line
from symbayes.render.markup import COLOURS, Tex

_CONVERTER = LatexToMathML(fancy_error=False)
_WIDTH = 40.0
_MOST_CONSTRUCTS = 600  # the converter is recursive native code, which deep nesting would crash


def as_html(outline: Sequence[Division], style: Style) -> str:
    markup = Tex({role: rf"{{\color[HTML]{{{code}}} " for role, code in COLOURS.items()} if style.colour else None)
    parts = []
    for division in outline:
        if division.numbered:
            parts.append(f"<h{division.depth}>{escaped(division.numbered)}</h{division.depth}>")
        parts += [_block(block, markup, style) for block in division.blocks]
    return page(next((division.heading for division in outline if not division.blocks), ""), parts, style.fragment)


def page(title: str, parts: Sequence[str], fragment: bool = False) -> str:
    sheet = Path(__file__).with_name("page.css").read_text("utf-8")
    body = f'<style>\n{sheet}</style>\n<div class="symbayes">\n' + "\n".join(parts) + "\n</div>\n"
    if fragment:
        return body
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"<title>{escaped(title)}</title>\n</head>\n"
        f'<body style="max-width: 62rem; margin: 2rem auto; padding: 0 1rem">\n{body}</body>\n</html>\n'
    )


def escaped(words: str) -> str:
    return escape(one_line(words))


def maths(latex: str, display: bool = False) -> str | None:
    """MathML, or None if the LaTeX is too long or has a command that cannot be typeset."""
    if sum(map(latex.count, "{\\^_")) > _MOST_CONSTRUCTS:
        return None
    try:
        return _CONVERTER.convert_with_local_state(r"\displaystyle " * display + latex, displaystyle=False)
    except (LatexError, UnicodeError):
        return None


def typeset(latex: str, display: bool = False) -> str:
    return maths(latex, display) or f"<code>{escaped(latex[:2000])}</code>"


def table(rows: Sequence[Sequence[str]]) -> str:
    """A table of cells that are HTML already, the first row being its header."""
    tagged = [[f"<th>{cell}</th>" if k == 0 else f"<td>{cell}</td>" for cell in row] for k, row in enumerate(rows)]
    body = "".join(f"<tr>{''.join(row)}</tr>\n" for row in tagged)
    return f'<div class="wide"><table class="data">{body}</table></div>'


def table_row(kind: str, **cells: str) -> str:
    """A table's row, from each cell's class and its HTML."""
    body = "".join(f'<td class="{name}">{cell}</td>' for name, cell in cells.items())
    return f'<tr class="{kind}">{body}</tr>\n'


def _block(block: Block, markup: Tex, style: Style) -> str:
    if isinstance(block, Paragraph):
        return f"<p>{_prose(block.words, markup)}</p>"
    if isinstance(block, Table):
        return table([[_prose(cell, markup) for cell in row] for row in (block.header, *block.rows)])
    if isinstance(block, Plot):
        return f"<figure>{plots.svg(block, style.colour)}</figure>"
    return _display(block, markup)


def _display(block: Display | Statement, markup: Tex) -> str:
    """A table, so that the browser wraps the reasons."""
    left, links = chains.links(replace(block, boxed=False), markup, _WIDTH)
    written: list[str] = []
    for link in links:
        for k, line in enumerate(link.lines):
            # The empty group makes a leading sign an operator, with its space.
            lead = r"\quad {}" if k else "{}" if written or left.markup else ""
            start = typeset(left.markup, True) if left.markup and not written else ""
            right, reason = typeset(lead + line.markup, True), "" if k else _prose(link.reason, markup)
            written.append(table_row("row", left=start, right=right, reason=reason))
    return f'<div class="wide"><table class="chain{" boxed" * block.boxed}">\n{"".join(written)}</table></div>'


def _prose(words: Words, markup: Tex) -> str:
    return "".join(escaped(item) if isinstance(item, str) else _inline(item, markup) for item in words)


def _inline(formula: object, markup: Tex) -> str:
    """A browser breaks no line inside MathML, so a long formula is set in parts."""
    parts = lines(arrange.inline(formula, markup), _WIDTH / 2)
    return " ".join(typeset("{}" * bool(k) + part.markup) for k, part in enumerate(parts))
