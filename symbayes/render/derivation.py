"""A derivation as data, which prints itself in every format."""

import pickle
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from symbayes.derivation.blocks import Display, Section
from symbayes.derivation.steps import Step
from symbayes.render import pickling
from symbayes.render.arrange import Style, outline
from symbayes.render.formula import latex, text
from symbayes.render.html import as_html
from symbayes.render.latex import as_formula, as_latex
from symbayes.render.markdown import as_markdown
from symbayes.render.terminal import as_text

_WRITERS = {"latex": as_latex, "markdown": as_markdown, "html": as_html, "text": as_text}


@dataclass(frozen=True, repr=False)
class Derivation:
    """A worked solution or a proof: prose, and chains of verified steps with their reasons.

    Each way of printing takes the options `colour`, `brief`, `solutions`, `plots` and `fragment`.

    >>> import symbayes as sb
    >>> derivation = sb.posterior("theta ~ Beta(2, 2)", "x ~ Binomial(3, theta)", {"x": 2}).derivation
    >>> all(step.verdict.holds for step in derivation.steps)
    True
    >>> derivation.latex(colour=False).splitlines()[0]
    '\\\\documentclass[11pt]{article}'
    """

    title: str
    sections: tuple[Section, ...]
    fault: str | None = None  # a failure of symbayes's own, which cost the page some of its working

    @property
    def displays(self) -> tuple[Display, ...]:
        blocks = (block for section in self.sections for block in (*section.question, *section.blocks))
        return tuple(block for block in blocks if isinstance(block, Display))

    @property
    def steps(self) -> tuple[Step, ...]:
        """Every step of every chain, in order."""
        return tuple(step for display in self.displays for step in display.chain.steps)

    def latex(self, **options: Any) -> str:
        """A whole document for pdflatex, or with `fragment=True` a part of one."""
        return document([self], "latex", **options)

    def markdown(self, **options: Any) -> str:
        return document([self], "markdown", **options)

    def html(self, **options: Any) -> str:
        return document([self], "html", **options)

    def text(self, **options: Any) -> str:
        return document([self], "text", **options)

    def json(self) -> dict[str, Any]:
        """The steps as plain data, each with its two sides in LaTeX."""
        steps = []
        for chain in (display.chain for display in self.displays):
            left = chain.start
            for step in chain.steps:
                sides = {"left": latex(left), "relation": str(step.relation), "right": latex(step.expression)}
                reason = "".join(word if isinstance(word, str) else text(word) for word in step.reason)
                steps.append(sides | {"reason": reason or step.verdict.message, "verdict": str(step.verdict.status)})
                left = step.expression
        return {"title": self.title, "steps": steps}

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.title, pickling.dumps(self.sections))

    def __repr__(self) -> str:
        return self.text().rstrip()

    def _latex(self, printer: object) -> str:
        """For `sympy.latex`: the steps as one formula, without the prose."""
        return as_formula(self.displays)

    def _repr_markdown_(self) -> str:
        """Markdown, since Jupyter and Quarto both typeset it, and Quarto for HTML and PDF alike."""
        return as_markdown([*outline("", [(self.title, self.sections)], Style())], Style(), images=True)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"text/markdown": self._repr_markdown_(), "text/plain": repr(self)}


def document(derivations: Iterable[Any], format: str = "latex", *, title: str = "", **options: Any) -> str:
    """Several derivations, posteriors or proofs as one document: `latex`, `markdown`, `html` or `text`.

    It takes a Derivation's options, so `solutions=False` gives a question sheet.

    >>> import symbayes as sb
    >>> proofs = [sb.prove("iterated-expectations"), sb.prove("total-variance")]
    >>> sb.document(proofs, "markdown", title="Week 3").splitlines()[0]
    '# Week 3'
    """
    if format not in _WRITERS:
        raise ValueError(f"the format must be latex, markdown, html or text, not {format!r}")
    style = Style(**{"colour": format != "text", **options})
    shown = [getattr(item, "derivation", item) for item in derivations]
    return _WRITERS[format]([*outline(title, [(each.title, each.sections) for each in shown], style)], style)


def _restored(title: str, sections: bytes) -> Derivation:
    return Derivation(title, pickle.loads(sections))
