"""A report as a compiler's messages, and as annotations for GitHub."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import sympy as sp

from symbayes.derivation.steps import Counterexample, Status
from symbayes.render import arrange, formula
from symbayes.render.escape import one_line
from symbayes.render.report import Finding, Report
from symbayes.render.terminal import grid, plain

_ORDER = (Status.WRONG, Status.PROVED, Status.CONFIRMED, Status.ASSUMED, Status.UNCHECKED)
_LONGEST_QUOTE = 240


class Tally(NamedTuple):
    """One file's row in the closing table."""

    file: str
    counts: Counter[str]
    error: str | None = None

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


def text(report: Report, colour: bool, every_step: bool = False) -> str:
    tint, name = plain(colour).tint, one_line(report.file)
    if report.is_unread:
        return f"{tint('wrong', 'error')}: {one_line(str(report.error))}\n"
    lines = []
    for step in report.steps:
        if not every_step and step.verdict not in (Status.WRONG, Status.UNCHECKED):
            continue
        place = tint("heading", f"{one_line(path_of(report, step))}:{step.line}:")
        lines.append(f"{place} {tint(step.verdict, step.verdict)}" + f": {one_line(step.message)}" * bool(step.message))
        gutter = " " * (len(str(step.line)) + 3)
        lines.append(tint("remark", f"  {step.line} |") + f" {_clipped(step.source.strip())}")
        lines += [f"{gutter}{tint('remark', '=' if label else ' ')} {label}{note}" for label, note in _notes(step)] + [
            ""
        ]
    role, words = Tally(name, report.counts, report.error).outcome
    lines.append(f"{name}: {summary(report.counts)}" + f": {tint(role, words)}" * (words != "has mistakes"))
    return "\n".join(lines) + "\n"


def annotations(report: Report, strict: bool) -> str:
    """GitHub's workflow commands: an error for each wrong step, and a notice for each unchecked one."""
    if report.is_unread:
        return _command("error", str(report.error), file=report.file, title="symbayes: not read")
    kinds = {Status.WRONG: "error", Status.UNCHECKED: "error" if strict else "notice"}
    commands = []
    # GitHub shows only the first few annotations, so the mistakes go first.
    for step in sorted(
        (step for step in report.steps if step.verdict in kinds), key=lambda step: step.verdict != "wrong"
    ):
        message = "\n".join([step.message, *(label + note for label, note in _notes(step))])
        title = f"symbayes: {step.verdict} step"
        commands.append(_command(kinds[step.verdict], message, file=path_of(report, step), line=step.line, title=title))
    # The line starts with our own words, so that no file's name is taken for a command.
    return "".join(commands) + f"checked {one_line(report.file).replace('##[', '## [')}: {summary(report.counts)}\n"


def summary(counts: Counter[str]) -> str:
    steps = f"{counts.total()} step" + "s" * (counts.total() != 1)
    return f"{steps} ({', '.join(f'{counts[verdict]} {verdict}' for verdict in _ORDER)})"


def overview(tallies: Sequence[Tally]) -> list[tuple[list[str], str]]:
    """The rows of the closing table, each with the verdict that colours its last cell."""
    rows = [(["file", *_ORDER, ""], "")]
    for tally in tallies:
        role, words = tally.outcome
        rows.append(
            (
                [
                    tally.file,
                    *("" if tally.error and not tally.counts else str(tally.counts[v]) for v in _ORDER),
                    words,
                ],
                role,
            )
        )
    totals = [str(sum(tally.counts[verdict] for tally in tallies)) for verdict in _ORDER]
    return [*rows, ([f"all {len(tallies)} files", *totals, ""], "")]


def table(tallies: Sequence[Tally], colour: bool) -> str:
    tint = plain(colour).tint
    rows = [[*map(one_line, cells[:-1]), tint(role, cells[-1])] for cells, role in overview(tallies)]
    return "\n".join(grid(rows, right=range(1, 1 + len(_ORDER)))) + "\n"


def path_of(report: Report, step: Finding) -> str:
    return str(PurePath(report.file).parent / step.file) if step.file else report.file


def values(counterexample: Counterexample, message: str) -> str:
    """Where the step fails, and its two sides there unless the message has given them."""
    names = {name: formula.text(sp.Symbol(name)) for name in counterexample.point}
    point = ", ".join(f"{names[name]} = {value}" for name, value in counterexample.point.items())
    where = [f"at {point}"] * bool(point) + ["on the space below"] * bool(counterexample.table)
    sides = f"the left side is {counterexample.left} and the right side is {counterexample.right}"
    return ", ".join(where + [sides] * bool(counterexample.left and sides not in message))


def _notes(step: Finding) -> Iterator[tuple[str, str]]:
    if step.claim:
        yield "read as: ", _clipped(arrange.inline(step.claim, plain(False)).markup)
    if step.counterexample:
        if words := values(step.counterexample, step.message):
            yield "counterexample: ", one_line(words)
        if step.counterexample.table:
            yield from (("", f"  {line}") for line in grid(step.counterexample.table))
    if step.fix is not None:
        yield "this right side holds: ", formula.latex(step.fix)


def _clipped(quote: str) -> str:
    return one_line(quote if len(quote) <= _LONGEST_QUOTE else quote[:_LONGEST_QUOTE] + " …")


def _command(kind: str, message: str, **properties: object) -> str:
    def encoded(words: object, signs: str = "%\r\n") -> str:
        return str(words).translate({ord(sign): f"%{ord(sign):02X}" for sign in signs})

    settings = ",".join(f"{key}=" + encoded(value, "%\r\n:,") for key, value in properties.items())
    return f"::{kind} {settings}::{encoded(message)}\n"
