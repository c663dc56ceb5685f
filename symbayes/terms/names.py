"""What a name is, and all that its spelling suggests. No other module looks at how a symbol is spelled."""

import re
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import lru_cache
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"
)

GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδϵεζηθϑικλμνξπρστυϕφχψωΓΔΘΛΞΠΣΥΦΨΩℓ", strict=True))

_SPELLINGS = {"lamda": "lambda", **{letter: name for name, letter in GREEK.items()}}
_MARKS = ("bar", "hat", "tilde", "prime", "star")
_SQUARES = ("sigma", "s", "tau")
_LETTER = "|".join([*sorted([*GREEK, *_SPELLINGS], key=len, reverse=True), "[A-Za-z]"])
_HEAD = re.compile(rf"({_LETTER}|[A-Za-z]+?(?=\d))((?:{'|'.join(_MARKS)})*)(\d*)((?:{'|'.join(_MARKS)})*)")


class Spelling(NamedTuple):
    """`base` is a letter, a Greek letter's name or a word. The marks are bar, hat, tilde, prime, star, square."""

    base: str
    marks: tuple[str, ...] = ()
    subscripts: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def read_spelling(name: str) -> Spelling:
    head, *tail = name.removeprefix("\\").split("_")
    tail = [part.removeprefix("{").removesuffix("}").removeprefix("\\") for part in tail]
    if not all(part.isalnum() for part in (head, *tail)):
        return Spelling(name)
    found = _HEAD.fullmatch(head)
    base, digits = (_SPELLINGS.get(found[1], found[1]), found[3]) if found else (head, "")
    marks = re.findall("|".join(_MARKS), found[2] + found[4]) if found else []
    if not found and any(len(part) > 1 and part.isalpha() and part not in (*_MARKS, "new") for part in tail):
        return Spelling(name)  # several words, as in call_rate
    if digits == "2" and base in _SQUARES:
        marks, digits = [*marks, "square"], ""
    subscripts = [digits] if digits else []
    for part in tail:
        if part in (*_MARKS, "new"):
            marks.append("tilde" if part == "new" else part)
        else:
            subscripts.append(part)
    return Spelling(base, tuple(marks), tuple(subscripts))


class Sort(StrEnum):
    NUMBER = "number"
    INDEX = "index"
    RANDOM = "random variable"
    FUNCTION = "function"
    VECTOR = "vector"
    MATRIX = "matrix"


class Scope(IntEnum):
    """How far a name or a fact reaches. A narrower one hides a wider one about the same thing."""

    DOCUMENT = 0
    PASSAGE = 1
    CHAIN = 2
    STEP = 3


@dataclass(frozen=True)
class Name:
    """A symbol with its meaning. `shape` has the length of each axis, where that is known."""

    symbol: sp.Basic
    sort: Sort
    shape: tuple[sp.Expr, ...] = ()
    scope: Scope = Scope.DOCUMENT

    @classmethod
    def undeclared(cls, symbol: sp.Basic) -> "Name":
        """What a symbol is taken to be when nothing has been said of it."""
        if getattr(symbol, "is_Matrix", False) or (
            isinstance(symbol, sp.Symbol | AppliedUndef) and not symbol.is_commutative
        ):
            return cls(symbol, Sort.MATRIX, tuple(getattr(symbol, "shape", ())))
        if isinstance(symbol, sp.IndexedBase):
            return cls(symbol, Sort.VECTOR, tuple(symbol.shape or ()))
        if isinstance(symbol, AppliedUndef):
            return cls(symbol, Sort.FUNCTION)
        return cls(symbol, Sort.INDEX if is_running(symbol) else Sort.NUMBER)


def letter(symbol: sp.Basic) -> str:
    """The letter of a name, without its subscript or hat."""
    return str(symbol).partition("_")[0].rstrip("0123456789").removesuffix("hat")


def is_running(index: sp.Basic) -> bool:
    """Whether a letter is by custom an index that runs over all the components, as i does."""
    return isinstance(index, sp.Symbol) and index.name in ("i", "j", "k", "t")


def is_generic(index: sp.Basic) -> bool:
    """Whether an index may stand for any component. The n of x_n is the last."""
    return isinstance(index, sp.Symbol) and index.name not in ("n", "m", "N", "K", "J", "T")


def is_count(symbol: sp.Basic) -> bool:
    return letter(symbol) == "n"


def is_positive_by_custom(symbol: sp.Basic) -> bool:
    return letter(symbol) in ("sigma", "tau", "n", "N")


def is_often_a_probability(symbol: sp.Basic) -> bool:
    return letter(symbol) in ("theta", "p", "q", "pi", "w", "rho")


def is_prediction(symbol: sp.Basic) -> bool:
    """Whether it is the name that a problem gives to the next observation."""
    return str(symbol).endswith("_new")
