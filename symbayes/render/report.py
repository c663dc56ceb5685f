"""What `check` found in a document."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import sympy as sp

from symbayes.derivation.steps import Counterexample, Status
from symbayes.render import formula
from symbayes.terms.relations import Claim, Relation


@dataclass(frozen=True)
class Finding:
    """One step of a document and its verdict.

    `left` and `right` are the LaTeX of the two sides as written, macros expanded. `reading` is how they were
    read, where they could be. Findings with one `chain` number are the rows of one derivation. `fix` is a right
    side that has been verified. `file` is empty unless the step is in an included file.
    """

    line: int
    verdict: Status
    message: str
    relation: Relation
    left: str
    right: str
    source: str
    chain: int
    reading: tuple[sp.Basic, sp.Basic] | None = None
    counterexample: Counterexample | None = None
    fix: sp.Basic | None = None
    file: str = ""

    @property
    def claim(self) -> Claim | None:
        """The step as it was read."""
        return Claim(self.reading[0], self.relation, self.reading[1]) if self.reading else None

    def json(self) -> dict[str, Any]:
        found = asdict(self.counterexample) if self.counterexample else {}
        return {
            "line": self.line,
            "verdict": str(self.verdict),
            "message": self.message,
            "counterexample": found.get("point"),
            "values": [found["left"], found["right"]] if found.get("left") else None,
            "table": found.get("table") or None,
            "left": self.left,
            "relation": str(self.relation),
            "right": self.right,
            "fix": None if self.fix is None else formula.latex(self.fix),
            "file": self.file or None,
        }


@dataclass(frozen=True, repr=False)
class Report:
    """A verdict on each step of a document, or the `error` that stopped it from being read.

    Where symbayes itself fails on a step, the other steps keep their verdicts and `error` names the first such line.

    >>> import symbayes as sb
    >>> report = sb.check(r"$(a + b)^2 = a^2 + b^2$")
    >>> report.counts["wrong"], report.steps[0].line
    (1, 1)
    """

    file: str
    steps: tuple[Finding, ...] = ()
    error: str | None = None

    @property
    def counts(self) -> Counter[str]:
        """How many steps have each verdict."""
        return Counter(str(step.verdict) for step in self.steps)

    @property
    def is_unread(self) -> bool:
        return bool(self.error) and not self.steps

    def json(self) -> dict[str, Any]:
        return {"file": self.file, "error": self.error, "steps": [step.json() for step in self.steps]}

    def text(self, colour: bool = False, every_step: bool = False) -> str:
        """The wrong and unchecked steps in a compiler's style, then the counts."""
        from symbayes.render import diagnostics

        return diagnostics.text(self, colour, every_step)

    def html(self, fragment: bool = False) -> str:
        """Each derivation typeset, with the verdicts beside its rows."""
        from symbayes.render import html, html_report

        return html.page(self.file, [html_report.section(self)], fragment)

    def __repr__(self) -> str:
        return self.text().rstrip()

    def _repr_html_(self) -> str:
        return self.html(fragment=True)
