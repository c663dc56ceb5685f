"""How signs are spelled in LaTeX, and what a name such as `ybar`, `sigma2_0` or `y_new` says about its symbol."""

import re
from functools import lru_cache
from typing import NamedTuple

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"
)
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδϵεζηθϑικλμνξπρστυϕφχψωΓΔΘΛΞΠΣΥΦΨΩℓ", strict=True))
# Each sign as text, and its LaTeX.
SIGNS = {
    **{"∝": r"\propto", "≈": r"\approx", "~": r"\sim", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "|": r"\mid"},
    **{
        "∈": r"\in",
        "⊥": r"\perp",
        "→": r"\to",
        "×": r"\times",
        "·": r"\cdot",
        "′": "'",
        "−": "-",
        "∩": r"\cap",
        "∪": r"\cup",
    },
    **{"∞": r"\infty", "∂": r"\partial ", "∑": r"\sum", "∏": r"\prod", "∫": r"\int", "…": r"\ldots", "¬": r"\neg "},
    **{"ℤ": r"\mathbb{Z}", "ℝ": r"\mathbb{R}", "ℕ": r"\mathbb{N}", "𝟙": r"\mathbf{1}", "{": r"\{", "}": r"\}"},
    **{"√": r"\surd", "⌊": r"\lfloor ", "⌋": r"\rfloor", "⌈": r"\lceil ", "⌉": r"\rceil"},
    **{letter: "\\" + name for name, letter in GREEK.items()},
}
_SPELLINGS = {"lamda": "lambda", **{letter: name for name, letter in GREEK.items()}}
_MARKS = ("bar", "hat", "tilde", "prime", "star")
_SQUARES = ("sigma", "s", "tau")
_LETTER = "|".join([*sorted([*GREEK, *_SPELLINGS], key=len, reverse=True), "[A-Za-z]"])
_HEAD = re.compile(rf"({_LETTER}|[A-Za-z]+?(?=\d))((?:{'|'.join(_MARKS)})*)(\d*)((?:{'|'.join(_MARKS)})*)")


class Name(NamedTuple):
    """`base` is a letter, a Greek letter's name or a word. The marks are bar, hat, tilde, prime, star, square."""

    base: str
    marks: tuple[str, ...] = ()
    subscripts: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def read_name(name: str) -> Name:
    head, *tail = name.removeprefix("\\").split("_")
    tail = [part.removeprefix("{").removesuffix("}").removeprefix("\\") for part in tail]
    if not all(part.isalnum() for part in (head, *tail)):
        return Name(name)
    found = _HEAD.fullmatch(head)
    base, digits = (_SPELLINGS.get(found[1], found[1]), found[3]) if found else (head, "")
    marks = re.findall("|".join(_MARKS), found[2] + found[4]) if found else []
    if not found and any(len(part) > 1 and part.isalpha() and part not in (*_MARKS, "new") for part in tail):
        return Name(name)  # several words, as in call_rate
    if digits == "2" and base in _SQUARES:
        marks, digits = [*marks, "square"], ""
    subscripts = [digits] if digits else []
    for part in tail:
        if part in (*_MARKS, "new"):
            marks.append("tilde" if part == "new" else part)
        else:
            subscripts.append(part)
    return Name(base, tuple(marks), tuple(subscripts))
