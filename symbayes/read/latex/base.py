"""The state of one reading of a side, and what the module for each kind of notation may ask of the reader."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, TypeVar

import sympy as sp

from symbayes.errors import ReadError
from symbayes.read.latex import arithmetic
from symbayes.read.latex.arithmetic import WrittenFactor
from symbayes.read.latex.matrices import NOT_CHECKED, is_transpose
from symbayes.read.latex.nodes import Kind, Node, Nodes, spelling, walk
from symbayes.read.latex.vocabulary import Vocabulary

Option = TypeVar("Option")


class Role(Enum):
    VALUE = auto()
    SUBJECT = auto()  # before a ~
    LAW = auto()  # after a ~
    SET = auto()  # after ∈


class Subscript(NamedTuple):
    """One on E, Var or P that the reading leaves out, with the letters in the brackets that follow it."""

    text: str
    letters: frozenset[str]


class Omission(NamedTuple):
    """Part of the notation that a reading leaves out: `text` is how `subject` was written here."""

    subject: str
    text: str


@dataclass
class BaseReader(ABC):
    vocabulary: Vocabulary
    conventions: Mapping[str, str]
    choices: dict[str, int]
    asked: dict[str, int] = field(default_factory=dict)
    relies_on: set[str] = field(default_factory=set)
    guessed: bool = False
    has_terms: bool = False
    subscripts: set[Subscript] = field(default_factory=set)
    omissions: set[Omission] = field(default_factory=set)
    points: set[sp.Basic] = field(default_factory=set)
    bound: tuple[str, ...] = ()  # the indices of the sums and products that are being read

    @abstractmethod
    def side(self, nodes: Nodes, role: Role = Role.VALUE) -> sp.Basic: ...

    @abstractmethod
    def expression(self, nodes: Nodes) -> sp.Expr: ...

    @abstractmethod
    def factors(self, nodes: Nodes) -> list[WrittenFactor]: ...

    def omit(self, subject: object, text: str) -> None:
        self.omissions.add(Omission(str(subject), text))

    def leave_out(self, subscript: Nodes, inner: Nodes) -> None:
        letters = (node.text + node.accent + spelling(node.sub) for node in walk(inner) if node.kind is Kind.LETTER)
        self.subscripts.add(Subscript(spelling(subscript), frozenset(letters)))

    def choose(self, question: str, about: Nodes, options: list[Option]) -> Option:
        """One of several readings, the likeliest being first. The same question gets the same answer."""
        key = question + spelling(about)
        self.asked[key] = len(options)
        return options[min(self.choices.get(key, 0), len(options) - 1)]

    def symbol(self, name: str) -> sp.Symbol:
        # A vector's label is the plain Symbol of its name, so a number with that name must differ from it.
        return sp.Symbol(name, finite=True) if name in self.vocabulary.vectors else sp.Symbol(name)

    def raised(self, value: sp.Expr, node: Node) -> sp.Expr:
        if is_transpose(node):
            raise ReadError(NOT_CHECKED)
        return arithmetic.apply("#^{#}", value, self.expression(node.sup)) if node.sup else value
