"""Derivations as a LaTeX document, or as a fragment to input."""

from collections.abc import Sequence

from symbayes.derivation.blocks import Block, Display, Paragraph, Plot, Table
from symbayes.derivation.steps import Words
from symbayes.render import arrange, chains, escape, plots
from symbayes.render.arrange import Division, Panel, Style
from symbayes.render.boxes import Box, pieces
from symbayes.render.markup import COLOURS, Tex

# In ems: our own page, and the text of LaTeX's standard article, which a fragment must fit.
_PAGE, _ARTICLE = 42.5, 32.0
_PACKAGES = {r"\definecolor": "xcolor", r"\toprule": "booktabs", "{longtable}": "longtable", "{axis}": "pgfplots"}


def as_latex(outline: Sequence[Division], style: Style) -> str:
    body = "".join(map(_Writer(style).division, outline))
    used = [role for role in COLOURS if f"color{{{role}}}" in body or f"[{role}," in body]
    settings = "".join(f"\\definecolor{{{role}}}{{HTML}}{{{COLOURS[role]}}}\n" for role in used)
    settings += "\\setlength{\\emergencystretch}{20em}\\addtolength{\\jot}{2pt}\\allowdisplaybreaks[1]\n"
    packages = ",".join(["amsmath", "amssymb", *(name for sign, name in _PACKAGES.items() if sign in settings + body)])
    preamble = f"\\usepackage{{{packages}}}\n" + "\\pgfplotsset{compat=1.16}\n" * ("pgfplots" in packages)
    if style.fragment:
        needs = "".join(f"%   {line}\n" for line in preamble.splitlines())
        return escape.for_pdflatex(f"% The preamble needs:\n{needs}\\begingroup\n{settings}\n{body}\\par\\endgroup\n")
    return escape.for_pdflatex(
        "\\documentclass[11pt]{article}\n\\usepackage[margin=2.2cm]{geometry}\n"
        "\\IfFileExists{lmodern.sty}{\\usepackage[T1]{fontenc}\\usepackage{lmodern}}{}\n"
        f"{preamble}{settings}\\setlength{{\\parindent}}{{0pt}}\\setlength{{\\parskip}}{{0.5ex}}\n"
        f"\\begin{{document}}\n\n{body}\n\\end{{document}}\n"
    )


def as_formula(displays: Sequence[Display]) -> str:
    rows = [row for display in displays for row in chains.rows(display, Tex(), _ARTICLE)]
    return f"\\begin{{aligned}}\n{aligned(rows)}\n\\end{{aligned}}"


def aligned(rows: list[chains.DisplayRow]) -> str:
    """The body of an `align*` or an `aligned`."""
    lines = []
    for left, right, reason, continues in rows:
        if reason and not (right or continues):
            lines.append(rf"&\qquad \text{{{reason}}}")
            continue
        formula = (r"\quad " if continues and right else "") + right
        lines.append(f"{left} &{formula}".strip() + (rf" && \text{{{reason}}}" if reason else ""))
    return " \\\\\n".join(lines)


def _parbox(lines: list[Box]) -> Box:
    # In points, since \text also sets its argument in script sizes, where an em is smaller.
    width, words = max(line.width for line in lines), " ".join(line.markup for line in lines)
    return Box(rf"\parbox{{{11 * width:.0f}pt}}{{\small\raggedright {words}\smallskip}}", width)


class _Writer:
    def __init__(self, style: Style) -> None:
        self.style = style
        self.markup = Tex({role: rf"\textcolor{{{role}}}{{" for role in COLOURS} if style.colour else None)
        self.width = _ARTICLE if style.fragment else _PAGE

    def division(self, division: Division) -> str:
        heading, blocks = escape.tex(division.heading), division.blocks
        if division.depth == 1:
            return f"\\begin{{center}}\\LARGE {heading}\\end{{center}}\n\n"
        if division.depth == 2:
            gap = "\n" if division.number > 1 else ""
            return f"{gap}\\section{'' if division.number else '*'}{{{heading}}}\n"
        source = f"\n\\paragraph{{{heading}}}\n" if heading else "\n"
        if isinstance(blocks[0], Table | Plot):
            source += "\\leavevmode\n"
        for before, block in zip([None, *blocks], blocks, strict=False):
            # A blank line before a display would add an empty line to the page.
            starts_paragraph = isinstance(before, Paragraph) and isinstance(block, Paragraph)
            source += "\n" * starts_paragraph + self.block(block)
        return source

    def block(self, block: Block) -> str:
        if isinstance(block, Paragraph):
            return self.prose(block.words, self.width) + "\n"
        if isinstance(block, Table):
            return "".join(self.table(*panel) for panel in arrange.panels(block, self.markup, self.width, gap=1.2))
        if isinstance(block, Plot):
            return plots.pgfplots(block, self.style.colour)
        rows = chains.rows(block, self.markup, self.width, stack=_parbox)
        if chains.is_one_line(rows):
            return f"\\[ {rows[0].right} \\]\n"
        return f"\\begin{{align*}}\n{aligned(rows)}\n\\end{{align*}}\n"

    def prose(self, words: Words, width: float) -> str:
        return "".join(escape.tex(item) if isinstance(item, str) else self.inline(item, width) for item in words)

    def inline(self, formula: object, width: float) -> str:
        """TeX breaks no line inside a colour or at a comma, so a long formula is given places to break."""
        (_, first), *rest = pieces(arrange.inline(formula, self.markup), width / 2)
        return "$" + first.markup + "".join(rf"{before.markup}\allowbreak {box.markup}" for before, box in rest) + "$"

    def table(self, cells: Panel, limits: list[float | None]) -> str:
        columns = "".join(f"p{{{limit:.1f}em}}" if limit else "c" if k else "l" for k, limit in enumerate(limits))
        widths = [limit or 2 * self.width for limit in limits]
        header, *body = (" & ".join(map(self.prose, row, widths)) + " \\\\\n" for row in cells)
        kind, repeat = ("longtable", r"\endhead") if len(body) > 25 else ("tabular", "")
        rows = f"\\toprule\n{header}\\midrule{repeat}\n{''.join(body)}\\bottomrule\n"
        source = f"\\begin{{{kind}}}{{{columns}}}\n{rows}\\end{{{kind}}}\n"
        return source if repeat else f"\\begin{{center}}\n{source}\\end{{center}}\n"
