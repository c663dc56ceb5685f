"""From a document to a verdict on each of its steps."""

import itertools
from dataclasses import replace

from symbayes.check.passages import Passage, read_passages
from symbayes.check.walk import Walk
from symbayes.context.context import Context
from symbayes.derivation.steps import Status
from symbayes.families import Distribution
from symbayes.read.document import Document
from symbayes.read.latex.laws import CONVENTIONS
from symbayes.render.findings import Finding
from symbayes.render.report import Report
from symbayes.terms.probability import Term
from symbayes.terms.relations import Relation


def check_document(document: Document, model: Context | None = None) -> Report:
    steps: list[Finding] = []
    conventions: dict[str, str] = {}
    faults: list[str] = []
    chains = 0
    for passage in read_passages(document):
        try:
            findings = _check_passage(passage, model, conventions)
        except Exception as error:  # one that no single statement is to blame for
            related = [entry for entry in passage.entries if entry.signs]
            findings, reason = [], passage.failed((related or passage.entries)[0], error)
            passage.unread += ((entry.maths, reason) for entry in related)
        faults += passage.faults
        for k, (maths, reason) in enumerate(passage.unread, len(passage.entries)):
            if maths.checked:
                unread = Finding(maths.line, Status.UNCHECKED, reason, Relation.EQUAL, "", "", "", k, file=maths.file)
                later = (j for j, other in enumerate(findings) if other.file == maths.file and other.line > maths.line)
                findings.insert(next(later, len(findings)), unread)
        for finding in findings:
            lines = document.sources.get(finding.file, [])
            source = lines[finding.line - 1] if 0 < finding.line <= len(lines) else ""
            steps.append(replace(finding, source=source, chain=chains + finding.chain))
        chains += len(passage.entries) + len(passage.unread)
    return Report(document.name, tuple(steps), next(iter(faults), None))


def _check_passage(passage: Passage, model: Context | None, conventions: dict[str, str]) -> list[Finding]:
    """The findings under the conventions that suit the passage best, of those that the text leaves open.

    `conventions` holds the ones that earlier passages settled, and takes in this one's.
    """
    walk = Walk(passage, model, conventions)
    stated = {family: convention for _, family, convention in walk.readings.conventions}
    best = walk.findings
    for family in sorted(walk.readings.relied_on - stated.keys() - walk.readings.evident):
        for convention in CONVENTIONS[family]:
            if convention != conventions.get(family, CONVENTIONS[family][0]) and any(map(_rests_on_a_law, best)):
                trial = Walk(passage, model, {**conventions, family: convention}, explain=False).findings
                is_as_tested = _assumed(trial) <= _assumed(best)  # a claim that fails may pass for a new statement
                if is_as_tested and _faults(trial) < _faults(best) and _held(trial) >= _held(best):
                    conventions[family] = convention
                    best = Walk(passage, model, conventions).findings
    conventions |= stated
    return best


def _rests_on_a_law(finding: Finding) -> bool:
    sides = finding.reading or ()
    return finding.verdict is Status.WRONG and any(side.has(Term, Distribution) for side in sides)


def _faults(findings: list[Finding]) -> list[int]:
    """The wrong steps, so arranged that a reading which goes wrong later, or not at all, compares as smaller."""
    return [-k for k, finding in enumerate(findings) if finding.verdict is Status.WRONG]


def _assumed(findings: list[Finding]) -> int:
    return sum(finding.verdict is Status.ASSUMED for finding in findings)


def _held(findings: list[Finding]) -> int:
    before_fault = itertools.takewhile(lambda finding: finding.verdict is not Status.WRONG, findings)
    return sum(finding.verdict in (Status.PROVED, Status.CONFIRMED) for finding in before_fault)
