"""A document as a sequence of headings, prose and formulas, each formula being TeX's tokens."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\s+|.", re.DOTALL)


class Token(NamedTuple):
    """A control sequence such as `\\frac` or `\\\\`, a single character, or `" "` for any run of white space."""

    text: str
    line: int


def tokenize(source: str, line: int = 1) -> list[Token]:
    tokens = []
    for text in _TOKEN.findall(source):
        tokens.append(Token(" " if text.isspace() else "\\ " if text[1:].isspace() else text, line))
        line += text.count("\n")
    return tokens


@dataclass(frozen=True)
class Heading:
    """The start of a section, a theorem, an exercise or a list item. Its words follow as prose.

    `level` is 1 for the outermost. `kind` is `section`, `item`, or the name of an environment such as `proof`.
    """

    text: str
    line: int
    level: int
    kind: str = "section"


@dataclass(frozen=True)
class Prose:
    """Words with the markup removed. A blank line in the text ends a paragraph, and ` | ` a table cell."""

    text: str
    line: int


@dataclass(frozen=True)
class Maths:
    """One formula with macros expanded and comments removed, without its outer delimiters.

    `environment` is the outer environment's name without a star (`align`, `multline`), or empty for dollars and
    brackets. `problem` says why the formula could not be expanded, if so. `checked` is false where a comment has
    switched checking off. `file` names the included file that it came from, and is empty for the document itself.
    """

    tokens: tuple[Token, ...]
    line: int
    display: bool
    environment: str = ""
    problem: str = ""
    checked: bool = True
    file: str = ""


Piece = Heading | Prose | Maths


@dataclass(frozen=True)
class Document:
    """`sources` holds the lines of the document, under "", and of each file that it includes.

    `included` are those files, and the ones that its macros include.
    """

    name: str
    pieces: tuple[Piece, ...]
    sources: dict[str, list[str]]
    included: tuple[Path, ...] = ()
