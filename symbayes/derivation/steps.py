"""A step and its verdict, and a chain of steps."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

import sympy as sp

from symbayes.context.context import Context
from symbayes.kernel.theorem import Theorem
from symbayes.terms.relations import Claim, Relation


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


class Reason(Enum):
    """Why a step is no more than it is, where a caller may act on that."""

    OVER_BUDGET = auto()
    NO_POINT = auto()
    NO_CERTIFICATE = auto()


@dataclass(frozen=True)
class Verdict:
    """A step is `proved` just when there is a `theorem` for it. `facts` are those that the verdict rests on."""

    status: Status
    message: str = ""
    counterexample: Counterexample | None = None
    reason: Reason | None = None
    theorem: Theorem | None = None
    facts: Context = field(default_factory=Context)

    def __post_init__(self) -> None:
        if self.status is Status.PROVED and not isinstance(self.theorem, Theorem):
            raise TypeError("a step is proved only by a Theorem")

    @property
    def holds(self) -> bool:
        return self.status in (Status.PROVED, Status.CONFIRMED)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on a claim that is made of several."""
    order = [Status.WRONG, Status.UNCHECKED, Status.ASSUMED, Status.CONFIRMED, Status.PROVED]
    return min(verdicts, key=lambda verdict: (order.index(verdict.status), verdict.reason is Reason.NO_CERTIFICATE))


# Prose with mathematics in it. Strings are always plain text, whatever characters they hold.
Words = tuple[str | sp.Basic | Claim, ...]


@dataclass(frozen=True)
class Step:
    """One row of a chain: its relation to the row above, the new expression, and why."""

    relation: Relation
    expression: sp.Basic
    reason: Words
    certify: Callable[[], Verdict] = field(repr=False, compare=False)

    @functools.cached_property
    def verdict(self) -> Verdict:
        """A row is known to hold when it is added. A page does not show which are proved, so the kernel waits."""
        return self.certify()


@dataclass(frozen=True)
class Chain:
    start: sp.Basic
    steps: tuple[Step, ...]


def unchecked(reason: str) -> Verdict:
    return Verdict(Status.UNCHECKED, reason)
