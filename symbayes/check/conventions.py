"""What the text says about how its distributions are parameterised: rate or scale, variance or precision."""

import re
from collections.abc import Iterator

from symbayes.check.passages import Passage
from symbayes.read.latex.nodes import spelling, walk

_DENIED = re.compile(
    r"\b(not|rather than|instead of|never|unlike)( by| as| with)?( the| an?| its)? \w+( deviation)?", re.IGNORECASE
)
_RATE = (
    r"shape\W+(⟦\d+⟧\W*|[\d.]+\W+)?(and\W+)?(an?\W+|the\W+)?rate|rate ⟦|rate \d"
    r"|⟧ (is |as |being )?(an?|the|its) rate\W*($|[,;)]|so|and)|rate (param|form|conv)|inverse.scale"
)
_SECOND = (
    r"(second (argument|parameter|slot|entry)|param\w+ (by|in|with)|written"
    r"|mean\W+(and\W+)?(the |its )?(?=\w+\W*(\)|param|form)))\D{0,40}?"
)
_STATED = (
    ("Gamma", "rate", _RATE),
    ("Gamma", "scale", r"\bscale\b"),
    ("Exponential", "rate", r"\brate\b"),
    ("Exponential", "scale", r"\b(scale|with mean|mean param|by (its|the) mean)"),
    ("Normal", "precision", _SECOND + "precision"),
    ("Normal", "sd", _SECOND + "(standard deviation|sd)"),
    ("Normal", "var", _SECOND + "variance"),
    ("Normal", "var", r"(both|all|are|as) variances|\(variances?\)"),
    ("Geometric", "failures", r"failures before"),
    ("Geometric", "trials", r"(trials|tries|attempts|tosses|flips|rolls) (up to|until|needed)"),
    ("Pareto", "minimum", r"minimum\W+(⟦\d+⟧\W*)?(and\W+)?shape"),
)
_NAMES = {"Gamma": r"(?<!inverse.)(?<!inv.)gam|\bga\b", "Exponential": "exp", "Normal": r"norm|gauss|\bN\b"}
_WITH_RATES = {"Gamma": _NAMES["Gamma"], "Exponential": r"\bexp(o|onential)?\b", "Poisson": r"\bpo(i|is|isson)?\b"}


def stated_conventions(passage: Passage) -> Iterator[tuple[int, str, str]]:
    """Each sentence's number, with the family and the convention that it states."""
    for number, sentence in enumerate(passage.sentences):
        words = _DENIED.sub("", sentence)
        named = _names(words, passage)
        is_gamma = "shape" in words and not re.search("inv|pareto|weibull", named, re.IGNORECASE)
        settled = set()
        for family, convention, pattern in _STATED:
            about = re.search(_NAMES.get(family, family), named, re.IGNORECASE) or (family == "Gamma" and is_gamma)
            if about and family not in settled and re.search(pattern, _about(family, words, passage), re.IGNORECASE):
                settled.add(family)
                yield number, family, convention


def _names(words: str, passage: Passage) -> str:
    """The words, and the names in the formulas among them."""
    sides = (side for entry in passage.mentioned(words) for side in entry.statement.sides)
    return " ".join([words, *(spelling((n,)) for side in sides for n in walk(side) if n.is_name and n.text != "exp")])


def _about(family: str, words: str, passage: Passage) -> str:
    """The sentence without the stretches that follow the mention of another family with a rate."""
    if family not in _WITH_RATES:
        return words
    kept, owner = "", family
    for piece in re.findall(r"⟦\d+⟧|\w+|\W", words):
        named = _names(piece, passage)
        owner = next((other for other, name in _WITH_RATES.items() if re.search(name, named, re.IGNORECASE)), owner)
        owner = "Gamma" if piece == "shape" else owner
        kept += piece if owner == family else ""
    return kept
