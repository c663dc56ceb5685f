"""A step and its verdict, and a chain of steps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import sympy as sp


class Relation(StrEnum):
    EQUAL = "="
    PROPORTIONAL = "∝"
    APPROXIMATE = "≈"
    DISTRIBUTED = "~"
    LESS = "<"
    AT_MOST = "≤"
    GREATER = ">"
    AT_LEAST = "≥"
    UNEQUAL = "≠"


class Status(StrEnum):
    PROVED = "proved"
    CONFIRMED = "confirmed"
    WRONG = "wrong"
    ASSUMED = "assumed"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Counterexample:
    """Values that meet all that is known and make a step false, as text.

    `table` is a finite probability space where one was needed: a header row, then a row per outcome.
    """

    point: Mapping[str, str] = field(default_factory=dict)
    left: str = ""
    right: str = ""
    table: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True)
class Verdict:
    status: Status
    message: str = ""
    counterexample: Counterexample | None = None

    @property
    def holds(self) -> bool:
        return self.status in (Status.PROVED, Status.CONFIRMED)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on a claim that is made of several."""
    order = [Status.WRONG, Status.UNCHECKED, Status.ASSUMED, Status.CONFIRMED, Status.PROVED]
    return min(verdicts, key=lambda verdict: order.index(verdict.status))


@dataclass(frozen=True)
class Claim:
    """A relation shown inside a sentence or a reason."""

    left: sp.Basic
    relation: Relation
    right: sp.Basic


# Prose with mathematics in it. Strings are always plain text, whatever characters they hold.
Words = tuple[str | sp.Basic | Claim, ...]


@dataclass(frozen=True)
class Step:
    """One row of a chain: its relation to the row above, the new expression, and why."""

    relation: Relation
    expression: sp.Basic
    reason: Words
    verdict: Verdict


@dataclass(frozen=True)
class Chain:
    start: sp.Basic
    steps: tuple[Step, ...]
