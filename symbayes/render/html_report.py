"""A report as HTML: each derivation typeset, with the verdicts beside its rows."""

from collections.abc import Sequence
from itertools import groupby

import sympy as sp

from symbayes.render import diagnostics, formula, html
from symbayes.render.findings import Finding, Tally
from symbayes.render.markup import Tex

_LONGEST_LEFT_SIDE = 50


def section(tally: Tally, steps: Sequence[Finding]) -> str:
    heading = f"<h2>{html.escaped(tally.file)}</h2>\n"
    if tally.is_unread:
        return f"{heading}<p>{_badge('error', 'not read')} {html.escaped(str(tally.error))}</p>"
    chains = (_chain([*rows]) for _, rows in groupby(steps, key=lambda step: (step.file, step.chain)))
    return f"{heading}<p>{_badge(*tally.outcome)} {diagnostics.summary(tally.counts)}</p>\n" + "\n".join(chains)


def linked_page(tallies: Sequence[Tally], sections: Sequence[str]) -> str:
    """Several files' sections, after a table that links to them."""
    rows = []
    for k, (cells, role) in enumerate(diagnostics.overview(tallies)):
        name, *counts, words = map(html.escaped, cells)
        rows.append([f'<a href="#file-{k}">{name}</a>', *counts, _badge(role, words)] if role else [name, *counts, ""])
    parts = [f'<section id="file-{k}">{part}</section>' for k, part in enumerate(sections, 1)]
    return html.page("symbayes check", [html.table(rows), *parts] if len(tallies) > 1 else parts)


def _chain(steps: list[Finding]) -> str:
    rows = []
    for before, step in zip([None, *steps], steps, strict=False):
        left, right = step.reading or (None, None)
        start = "" if before and before.right == step.left else _side(step.left, left)
        if start and len(step.left) > _LONGEST_LEFT_SIDE:
            rows.append(f'<tr><td></td><td colspan="2"><div class="side">{start}</div></td><td></td></tr>')
            start = ""
        sign = html.typeset("{}" + Tex().operator(step.relation).markup + "{}")
        shown = sign + _side(step.right, right) if step.right else f"<code>{html.escaped(step.source[:300])}</code>"
        line, side = html.escaped(f"{step.file}:{step.line}".lstrip(":")), f'<div class="side">{shown}</div>'
        rows.append(html.table_row(f"is-{step.verdict}", line=line, left=start, right=side, verdict=_verdict(step)))
    return '<table class="steps">\n' + "\n".join(rows) + "\n</table>"


def _side(written: str, reading: sp.Basic | None) -> str:
    """As it was written if that can be typeset, or else as it was read, or else its source."""
    return html.maths(written, True) or html.typeset(written if reading is None else formula.latex(reading), True)


def _verdict(step: Finding) -> str:
    notes = [f"{_badge(step.verdict, step.verdict)} {html.escaped(step.message)}"]
    if step.counterexample:
        if words := diagnostics.witness(step.counterexample, step.message):
            notes.append(f"Counterexample: {html.escaped(words)}.")
        if step.counterexample.table:
            notes.append(html.table([[*map(html.escaped, cells)] for cells in step.counterexample.table]))
    if step.fix is not None:
        notes.append(f"This right side holds: {html.typeset(formula.latex(step.fix))}")
    return "".join(f"<div>{note}</div>" for note in notes)


def _badge(kind: str, words: str) -> str:
    return f'<span class="badge {kind}">{words}</span>'
