"""Derivations as one HTML file that needs no script, no TeX and no network."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from symbayes.derivation.blocks import Block, Display, Paragraph, Plot, Statement, Table
from symbayes.derivation.steps import Words
from symbayes.render import arrange, chains
from symbayes.render.boxes import lines
from symbayes.render.escape import one_line
from symbayes.render.markup import Tex
from symbayes.render.style import COLOURS, Style

if TYPE_CHECKING:
    from symbayes.render.derivation import Derivation

_WIDTH = 40.0
_MOST_CONSTRUCTS = 600  # the converter is recursive native code, which deep nesting would crash


def document(derivations: Sequence["Derivation"], style: Style, title: str = "") -> str:
    markup = Tex({role: rf"{{\color[HTML]{{{code}}} " for role, code in COLOURS.items()} if style.colour else None)
    parts = [f"<h1>{text(title)}</h1>"] if title else []
    for number, derivation in enumerate(derivations, 1):
        name = f"{number}. " * (len(derivations) > 1) + derivation.title
        parts += [f"<h2>{text(name)}</h2>"] if name else []
        for heading, blocks in arrange.shown(derivation.sections, style):
            parts += [f"<h3>{text(heading)}</h3>"] if heading else []
            parts += [_block(block, markup, style) for block in blocks]
    return page(title or next((derivation.title for derivation in derivations), ""), parts, style.fragment)


def page(title: str, parts: Sequence[str], fragment: bool = False) -> str:
    sheet = files(__package__).joinpath("page.css").read_text("utf-8")
    body = f'<style>\n{sheet}</style>\n<div class="symbayes">\n' + "\n".join(parts) + "\n</div>\n"
    if fragment:
        return body
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f'<title>{text(title)}</title>\n</head>\n<body style="max-width: 62rem; margin: 2rem auto; padding: 0 1rem">\n'
        f"{body}</body>\n</html>\n"
    )


def text(words: str) -> str:
    return escape(one_line(words))


def maths(latex: str, display: bool = False) -> str | None:
    """MathML, or None if the LaTeX is too long or has a command that cannot be typeset."""
    from math_core import LatexError

    if sum(map(latex.count, "{\\^_")) > _MOST_CONSTRUCTS:
        return None
    try:
        return _converter().convert_with_local_state(r"\displaystyle " * display + latex, displaystyle=False)
    except (LatexError, UnicodeError):
        return None


def typeset(latex: str, display: bool = False) -> str:
    return maths(latex, display) or f"<code>{text(latex[:2000])}</code>"


def table(rows: Sequence[Sequence[str]], kind: str = "data") -> str:
    """A table of cells that are HTML already, the first row being its header."""
    tagged = [[f"<th>{cell}</th>" if k == 0 else f"<td>{cell}</td>" for cell in row] for k, row in enumerate(rows)]
    return (
        f'<div class="wide"><table class="{kind}">'
        + "".join(f"<tr>{''.join(row)}</tr>\n" for row in tagged)
        + "</table></div>"
    )


def cells(contents: Mapping[str, str], kind: str = "row") -> str:
    """A table's row, from each cell's class and its HTML."""
    return (
        f'<tr class="{kind}">'
        + "".join(f'<td class="{name}">{cell}</td>' for name, cell in contents.items())
        + "</tr>\n"
    )


@cache
def _converter() -> Any:
    from math_core import LatexToMathML

    return LatexToMathML(fancy_error=False)


def _block(block: Block, markup: Tex, style: Style) -> str:
    if isinstance(block, Paragraph):
        return f"<p>{_prose(block.words, markup)}</p>"
    if isinstance(block, Table):
        return table([[_prose(cell, markup) for cell in row] for row in (block.header, *block.rows)])
    if isinstance(block, Plot):
        from symbayes.render.plots import svg

        return f"<figure>{svg(block, style.colour)}</figure>"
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
            written.append(cells({"left": start, "right": right, "reason": reason}))
    return f'<div class="wide"><table class="chain{" boxed" * block.boxed}">\n{"".join(written)}</table></div>'


def _prose(words: Words, markup: Tex) -> str:
    return "".join(text(item) if isinstance(item, str) else _inline(item, markup) for item in words)


def _inline(formula: object, markup: Tex) -> str:
    """A browser breaks no line inside MathML, so a long formula is set in parts."""
    parts = lines(arrange.inline(formula, markup), _WIDTH / 2)
    return " ".join(typeset("{}" * bool(k) + part.markup) for k, part in enumerate(parts))
