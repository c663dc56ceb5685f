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
    entries = [entry for entry in readings.passage.entries if entry.signs]
    last_use = {readings.head(e): k for k, e in enumerate(entries) if e.maths.display and not e.in_theorem}
    theorems = {e for k, e in enumerate(entries) if last_use.get(readings.head(e), -1) > k and _is_theorem(e, readings)}
    ordered: list[Entry] = []
    anchor, qualifying, previous = 0, False, None
    for entry in entries:
        if not entry.statement.aside:
            same_formula = previous is not None and previous.maths is entry.maths
            goes_on = qualifying and not cues.CONCLUDING.search(entry.gap) and (same_formula or bool(entry.gap.strip()))
            qualifying = goes_on or (previous is not None and _opens_clause(entry))
            previous = entry
        if entry.statement.aside or (qualifying and _qualifies(entry, readings)):
            ordered.insert(anchor, entry)
            anchor += 1
        else:
            anchor = anchor if same_formula and not qualifying else len(ordered)
            qualifying = False
            ordered.append(entry)
    return ordered, theorems


def _opens_clause(entry: Entry) -> bool:
    """Whether it follows a "where" or its like, or is a range set beside another statement."""
    if not entry.gap.strip(" ,;("):
        return (entry.statement.trailing or not entry.maths.display) and entry.signs[0] in _RANGE_SIGNS
    return bool(cues.QUALIFYING.match(entry.gap)) and not cues.CONCLUDING.search(entry.gap.lstrip(" .¶"))


def _qualifies(entry: Entry, readings: Readings) -> bool:
    head = readings.head(entry)
    if entry.signs[0] in _RANGE_SIGNS:
        return head is not None and (isinstance(head, Conditional) or not head.has(Term))
    return entry.signs[0] == "=" and (is_variable(head) or isinstance(head, AppliedUndef))


def _is_theorem(entry: Entry, readings: Readings) -> bool:
    head = readings.head(entry)
    stated = entry.in_theorem and entry.maths.display and entry.signs[0] == "="
    supposed = cues.SUPPOSING.search(entry.lead) and "then" not in entry.lead.lower()
    return stated and not supposed and isinstance(head, sp.Expr) and head.has(Term, AppliedUndef)
