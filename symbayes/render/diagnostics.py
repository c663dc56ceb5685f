"""A report as a compiler's messages, and as annotations for GitHub."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import sympy as sp

from symbayes.derivation.steps import Counterexample, Status
from symbayes.render import arrange, formula
from symbayes.render.escape import one_line
from symbayes.render.findings import Finding, Tally
from symbayes.render.terminal import ansi, ruled

_ORDER = (Status.WRONG, Status.PROVED, Status.CONFIRMED, Status.ASSUMED, Status.UNCHECKED)
_LONGEST_QUOTE = 240


def messages(tally: Tally, steps: Sequence[Finding], colour: bool, every_step: bool) -> str:
    tint = ansi(colour).tint
    if tally.is_unread:
        return f"{tint('wrong', 'error')}: {one_line(str(tally.error))}\n"
    lines = []
    for step in steps:
        if not every_step and step.verdict not in (Status.WRONG, Status.UNCHECKED):
            continue
        place = tint("heading", f"{one_line(_path(tally, step))}:{step.line}:")
        message = f": {one_line(step.message)}" if step.message else ""
        lines.append(f"{place} {tint(step.verdict, step.verdict)}{message}")
        lines.append(tint("remark", f"  {step.line} |") + f" {_clipped(step.source.strip())}")
        gutter = " " * (len(str(step.line)) + 3)
        lines += [f"{gutter}{tint('remark', '=' if label else ' ')} {label}{note}" for label, note in _notes(step)]
        lines.append("")
    # Where there are mistakes, the counts have said so.
    outcome = f": {tint(*tally.outcome)}" if tally.error or not tally.counts["wrong"] else ""
    return "\n".join([*lines, f"{one_line(tally.file)}: {summary(tally.counts)}{outcome}\n"])


def annotations(tally: Tally, steps: Sequence[Finding], strict: bool) -> str:
    """GitHub's workflow commands: an error for each wrong step, and a notice for each unchecked one."""
    if tally.is_unread:
        return _command("error", str(tally.error), file=tally.file, title="symbayes: not read")
    kinds = {Status.WRONG: "error", Status.UNCHECKED: "error" if strict else "notice"}
    commands = []
    # GitHub shows only the first few annotations, so the mistakes go first.
    for step in (step for verdict in kinds for step in steps if step.verdict == verdict):
        message = "\n".join([step.message, *(label + note for label, note in _notes(step))])
        title = f"symbayes: {step.verdict} step"
        commands.append(_command(kinds[step.verdict], message, file=_path(tally, step), line=step.line, title=title))
    # The line starts with our own words, so that no file's name is taken for a command.
    return "".join(commands) + f"checked {one_line(tally.file).replace('##[', '## [')}: {summary(tally.counts)}\n"


def summary(counts: Counter[str]) -> str:
    steps = f"{counts.total()} step" + "s" * (counts.total() != 1)
    return f"{steps} ({', '.join(f'{counts[verdict]} {verdict}' for verdict in _ORDER)})"


def overview(tallies: Sequence[Tally]) -> list[tuple[list[str], str]]:
    """The rows of the closing table, each with the verdict that colours its last cell."""
    rows = [(["file", *_ORDER, ""], "")]
    for tally in tallies:
        role, words = tally.outcome
        counts = ("" if tally.is_unread else str(tally.counts[verdict]) for verdict in _ORDER)
        rows.append(([tally.file, *counts, words], role))
    totals = [str(sum(tally.counts[verdict] for tally in tallies)) for verdict in _ORDER]
    return [*rows, ([f"all {len(tallies)} files", *totals, ""], "")]


def overview_table(tallies: Sequence[Tally], colour: bool) -> str:
    tint = ansi(colour).tint
    rows = [[*map(one_line, cells[:-1]), tint(role, cells[-1])] for cells, role in overview(tallies)]
    return "\n".join(ruled(rows, right=range(1, 1 + len(_ORDER)))) + "\n"


def _path(tally: Tally, step: Finding) -> str:
    return str(PurePath(tally.file).parent / step.file) if step.file else tally.file


def witness(counterexample: Counterexample, message: str) -> str:
    """Where the step fails, and its two sides there unless the message has given them."""
    point = ", ".join(f"{formula.text(sp.Symbol(name))} = {value}" for name, value in counterexample.point.items())
    parts = [f"at {point}"] if point else []
    if counterexample.table:
        parts.append("on the space below")
    sides = f"the left side is {counterexample.left} and the right side is {counterexample.right}"
    return ", ".join([*parts, sides] if counterexample.left and sides not in message else parts)


def _notes(step: Finding) -> Iterator[tuple[str, str]]:
    if step.claim:
        yield "read as: ", _clipped(arrange.inline(step.claim, ansi(False)).markup)
    if step.counterexample:
        if words := witness(step.counterexample, step.message):
            yield "counterexample: ", one_line(words)
        if step.counterexample.table:
            yield from (("", f"  {line}") for line in ruled(step.counterexample.table))
    if step.fix is not None:
        yield "this right side holds: ", formula.latex(step.fix)


def _clipped(quote: str) -> str:
    return one_line(quote if len(quote) <= _LONGEST_QUOTE else quote[:_LONGEST_QUOTE] + " …")


def _command(kind: str, message: str, **properties: object) -> str:
    def encoded(words: object, signs: str = "%\r\n") -> str:
        return str(words).translate({ord(sign): f"%{ord(sign):02X}" for sign in signs})

    settings = ",".join(f"{key}=" + encoded(value, "%\r\n:,") for key, value in properties.items())
    return f"::{kind} {settings}::{encoded(message)}\n"
