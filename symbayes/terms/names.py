"""What a name is, and all that its spelling suggests. No other module looks at how a symbol is spelled."""

import re
from collections.abc import Callable, Iterable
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


def _spelled(pattern: str) -> Callable[[sp.Basic], bool]:
    """The test of whether a name begins as a pattern does."""
    matches = re.compile(pattern).match
    return lambda symbol: bool(matches(getattr(symbol, "name", "")))


_GREEK_LETTERS = {*GREEK, "varpi", "varrho", "varsigma"}
_NEW = r"(_new|star|prime|_rep|_pred|_next)$"

# What the names in a document suggest, where its text does not say.
is_capital = _spelled(r"[A-Z]")
is_lower_case = _spelled(r"[^A-Z]+$")
is_one_letter = _spelled(r".$")
is_plain_greek = _spelled(rf"({'|'.join(sorted(_GREEK_LETTERS))})(_|$)")  # with no hat or digit
is_estimate = _spelled(r".*hat")
is_new_observation = _spelled(".*" + _NEW)
is_usually_random = _spelled(r"[A-Z](?![a-z]{2})|[xyz](?![a-z])|(var)?epsilon|.*hat")
is_usually_constant = _spelled(r"[abcdk]$")
is_usually_observed = _spelled(r"[xy]")
is_usually_an_event = _spelled(r"[ABCDEFHm]")
is_component_index = _spelled(r"[ij]$")
is_data_name = _spelled(r"(?i)(d|data|x|y|obs)$")
is_model_label = _spelled(r"[mMHI]$")
is_list_of_cases = _spelled(r"[ABCDEFHKMUm]$")  # as the B of B_1, ..., B_k does
may_be_count = _spelled(r".*[nN]")
is_sample_size = _spelled(r"[nN]$")
is_sample_sd = _spelled(r"[sS]")
is_normaliser = _spelled(r"([cCZKk]|const\.?|constant|Const|cst|kappa)(prime)?(_|$)")
abbreviates_constant = _spelled(r".*st")
is_density_name = _spelled(r"[fpqlLQ]|ell")  # or a likelihood, or the logarithm of either
is_log_density_name = _spelled(r"[le]")
is_likelihood_name = _spelled(r"(L|l|ell|LL)$")
is_plain_likelihood = _spelled(r"L$")  # and not its logarithm
is_optional_label = _spelled(r"m$")  # which writers drop at will
is_fisher_information = _spelled(r"[IJ]$")


def is_greek(symbol: sp.Basic) -> bool:
    return letter(symbol) in _GREEK_LETTERS


def may_be_parameter(symbol: sp.Basic) -> bool:
    return is_greek(symbol) or letter(symbol) == "p"


def may_be_data(symbol: sp.Basic) -> bool:
    return not may_be_parameter(symbol) and letter(symbol) not in ("a", "b", "c", "m", "n", "s", "v")


def may_be_noise(symbol: sp.Basic) -> bool:
    return is_greek(symbol) or letter(symbol) == "e"


def may_be_event(symbol: sp.Symbol) -> bool:
    """Whether it is a capital, a numbered model, or a word such as `rain`."""
    head = symbol.name.partition("_")[0]
    if len(head) < 2:
        return head.isupper() or bool(re.fullmatch(r"m_\d", symbol.name))
    return head.lower() not in _GREEK_LETTERS and not head.endswith(("bar", "hat", "2", "prime", "star"))


def usual_lower_bound(symbol: sp.Basic) -> sp.Expr | None:
    return {"mu": -sp.oo, "sigma": sp.S.Zero, "tau": sp.S.Zero, "lambda": sp.S.Zero}.get(letter(symbol))


def likeliest_unknown(symbols: list[sp.Basic]) -> sp.Basic | None:
    usual = ("theta", "lambda", "mu", "p", "tau", "sigma", "phi", "x")
    return next((symbol for name in usual for symbol in symbols if symbol.name.rstrip("2") == name), None)


def share_initial(symbols: Iterable[sp.Basic]) -> bool:
    return len({str(symbol)[0] for symbol in symbols}) == 1


def capitalised(name: str) -> str:
    return name[0].upper() + name[1:]


def is_named_after(symbol: sp.Basic, other: sp.Basic, mark: str = "") -> bool:
    """Whether one name is another in either case, with a mark such as `bar` on it."""
    return symbol.name.lower() == other.name.lower() + mark


def is_new_observation_of(symbol: sp.Basic, old: sp.Basic) -> bool:
    return is_new_observation(symbol) and re.sub(_NEW, "", symbol.name).lower() == old.name.lower()


def is_solution_for(symbol: sp.Symbol, unknown: sp.Symbol) -> bool:
    """Whether it is the unknown's name with a hat, a star or a subscript such as MAP."""
    stem = re.sub(r"(?i)hat|star|_(MAP|MLE?|mode|max)\w*", "", symbol.name)
    return stem != symbol.name and stem == unknown.name.replace("hat", "")
