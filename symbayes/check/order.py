"""The order in which a passage's statements take effect, which is not always the order on the page."""

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.check import cues
from symbayes.check.passages import Entry
from symbayes.check.readings import Readings
from symbayes.terms.probability import Conditional, Term
from symbayes.terms.symbols import is_variable

_RANGE_SIGNS = "<>≤≥∈≠⊥"


def in_order_of_effect(readings: Readings) -> tuple[list[Entry], set[Entry]]:
    """The statements with each "where ..." moved ahead of what it explains; and the theorems among them, whose
    verdicts wait for their proofs."""
    entries = [entry for entry in readings.passage.entries if entry.statement.signs]
    last_use = {
        readings.values(entry)[0]: k for k, entry in enumerate(entries) if entry.maths.display and not entry.in_theorem
    }
    ordered: list[Entry] = []
    theorems: set[Entry] = set()
    anchor, qualifying, previous = 0, False, None
    for k, entry in enumerate(entries):
        if last_use.get(readings.values(entry)[0], -1) > k and _is_theorem(entry, readings):
            theorems.add(entry)
        if entry.statement.aside:
            ordered.insert(anchor, entry)
            anchor += 1
            continue
        same_formula = previous is not None and previous.maths is entry.maths
        opens = previous is not None and cues.QUALIFYING.match(entry.gap) and not _concludes(entry.gap)
        if previous is not None and not entry.gap.strip(" ,;("):
            opens = (entry.statement.trailing or not entry.maths.display) and entry.statement.signs[
                0
            ].text in _RANGE_SIGNS
        qualifying = bool(opens) or (
            qualifying and not cues.CONCLUDING.search(entry.gap) and (same_formula or bool(entry.gap.strip()))
        )
        if qualifying and _qualifies(entry, readings):
            ordered.insert(anchor, entry)
            anchor += 1
        else:
            anchor = anchor if same_formula and not qualifying else len(ordered)
            qualifying = False
            ordered.append(entry)
        previous = entry
    return ordered, theorems


def _concludes(gap: str) -> bool:
    return bool(cues.CONCLUDING.search(gap.lstrip(" .¶")))


def _qualifies(entry: Entry, readings: Readings) -> bool:
    head = readings.values(entry)[0]
    if entry.statement.signs[0].text in _RANGE_SIGNS:
        return head is not None and (isinstance(head, Conditional) or not head.has(Term))
    return entry.statement.signs[0].text == "=" and (is_variable(head) or isinstance(head, AppliedUndef))


def _is_theorem(entry: Entry, readings: Readings) -> bool:
    head = readings.values(entry)[0]
    stated = entry.in_theorem and entry.maths.display and entry.statement.signs[0].is_sign("=")
    supposed = cues.SUPPOSING.search(entry.lead) and "then" not in entry.lead.lower()
    return stated and not supposed and isinstance(head, sp.Expr) and head.has(Term, AppliedUndef)
