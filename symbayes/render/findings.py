"""What `check` found: each step with its verdict, and the counts for a file."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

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


class Tally(NamedTuple):
    """A file, how many of its steps have each verdict, and the error that it met."""

    file: str
    counts: Counter[str]
    error: str | None = None

    @property
    def is_unread(self) -> bool:
        return bool(self.error) and not self.counts

    @property
    def outcome(self) -> tuple[str, str]:
        """The verdict whose colour fits the file as a whole, and a few words."""
        if self.error:
            return "wrong", "symbayes failed on a step" if self.counts else "not read"
        if self.counts["wrong"]:
            return "wrong", "has mistakes"
        if not self.counts["proved"] + self.counts["confirmed"]:
            return "unchecked", "nothing was checked"
        return ("unchecked", "partly checked") if self.counts["unchecked"] else ("proved", "all steps hold")
