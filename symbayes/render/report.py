"""What `check` found in a document."""

from dataclasses import dataclass

import sympy as sp

from symbayes.probability.steps import Counterexample, Relation, Status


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


@dataclass(frozen=True)
class Report:
    file: str
    steps: tuple[Finding, ...] = ()
    error: str | None = None
