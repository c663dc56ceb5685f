"""The report of `check` on a document, which prints itself in every format."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from symbayes.render import diagnostics, html, html_report
from symbayes.render.findings import Finding, Tally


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
    def tally(self) -> Tally:
        return Tally(self.file, self.counts, self.error)

    def json(self) -> dict[str, Any]:
        return {"file": self.file, "error": self.error, "steps": [step.json() for step in self.steps]}

    def text(self, colour: bool = False, every_step: bool = False) -> str:
        """The wrong and unchecked steps in a compiler's style, then the counts."""
        return diagnostics.messages(self.tally, self.steps, colour, every_step)

    def html(self, fragment: bool = False) -> str:
        """Each derivation typeset, with the verdicts beside its rows."""
        return html.page(self.file, [html_report.section(self.tally, self.steps)], fragment)

    def __repr__(self) -> str:
        return self.text().rstrip()

    def _repr_html_(self) -> str:
        return self.html(fragment=True)
