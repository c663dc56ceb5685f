"""Distributions that a sentence states without a `~`, as in "the prior is Gamma with shape a and rate b"."""

import re

import sympy as sp

from symbayes.check import cues, model
from symbayes.check.knowledge import Knowledge
from symbayes.check.readings import Readings
from symbayes.errors import SymbayesError
from symbayes.families import Distribution, lookup
from symbayes.read.latex.reader import ParsedSide
from symbayes.terms.names import is_one_letter
from symbayes.terms.notation import exact
from symbayes.terms.probability import Conditional, Probability

_LINK = re.compile(
    r"((?:⟦\d+⟧[\s,]*(?:and (?=⟦\d+⟧ (?:are|be|each)\b))?)+)(?:are|is|be|follows?|ha(?:s|ve)|comes?)\b"
    r"(?:\W|an?\b|the\b|i\.?i\.?d|independent\w*|and\b|identically|distributed|as\b|drawn|draws|random|sample|from|prior|each)*$"
)
_SUBJECT_OF_PRIOR = re.compile(r"prior (?:\w+ )?(?:on|for|of) (?:the \w+ )?(⟦\d+⟧)")
_KEYWORD = re.compile(
    r"\b(shape|rate|scale|mean|variance|precision|probability|standard deviation)(?: parameter)? (⟦\d+⟧|\d+(?:\.\d+)?)"
)
_KEYWORDS: dict[object, str] = {"variance": "var", "standard deviation": "sd", "probability": "p"}
_KEYWORDS |= {("poisson", "mean"): "rate", ("exponential", "mean"): "scale"}
_NOT_THE_MODEL = re.compile(
    r"posterior|predictive|marginal|approximat|\b(if|not|instead|than|versus|compare|would|either|or)\b", re.IGNORECASE
)


def take_in(sentence: str, knowledge: Knowledge) -> None:
    if _NOT_THE_MODEL.search(sentence):
        return
    readings = knowledge.readings
    entries = (entry for entry in readings.mentioned(sentence) if not entry.signs)
    alone = ((sentence.index(f"⟦{entry.number}⟧"), readings.sides(entry)[0]) for entry in entries)
    found = [(at, s) for at, s in alone if isinstance(s, ParsedSide) and isinstance(s.readings[0], Distribution)]
    if not found:
        for named in cues.FAMILY.finditer(sentence):
            is_statement = not readings.has_law(sentence) or _LINK.search(sentence[: named.start()])
            if is_statement and (law := _spelled_out(sentence, named, readings)):
                found.append((named.start(), law))
    for start, side in found:
        for subject in _subjects(sentence, start, knowledge):
            if not side.readings[0].has(subject):
                model.state_law(knowledge, subject, exact(side.readings[0]), sure=not side.guessed)


def _spelled_out(sentence: str, named: re.Match[str], readings: Readings) -> ParsedSide | None:
    """The family whose name is at this place, if its parameters follow by name."""
    family, rest = lookup(named[0]), cues.FAMILY.split(sentence[named.end() :])[0]
    keywords = {}
    for word, value in _KEYWORD.findall(rest):
        entries = readings.mentioned(value)
        sides = readings.values(entries[0]) if entries else [sp.Rational(value)]
        keywords[_KEYWORDS.get((named[0].lower(), word)) or _KEYWORDS.get(word, word)] = sides[0]
    if family is None or not keywords or None in keywords.values():
        return None
    try:
        return ParsedSide((family(**keywords),))
    except SymbayesError:
        return None


def _subjects(sentence: str, start: int, knowledge: Knowledge) -> list[sp.Basic]:
    """Whose distribution it is: the variables that the verb links to it, or the one unknown if it is a prior."""
    following = re.split(r"[,;]| and ", sentence[start : start + 30])[0]
    is_prior = re.search(r"\bprior\b", sentence[max(start - 60, 0) : start] + following, re.IGNORECASE)
    if linked := _LINK.search(sentence[:start]) or (is_prior and _SUBJECT_OF_PRIOR.search(sentence)):
        named = knowledge.readings.variables(linked[1])
        return named if len(named) == 1 or re.search(r"\b(are|be|each)\b", linked[0]) else []
    heads = (knowledge.readings.head(entry) for entry in knowledge.readings.passage.entries if entry.signs)
    posteriors = (head for head in heads if isinstance(head, Probability | Conditional) and head.given)
    targets = {head.parts[0] if isinstance(head, Probability) else head.expr for head in posteriors}
    unknowns = {v for v in targets if v.is_Symbol and (v in knowledge.parameters or not is_one_letter(v))}
    return list(unknowns) if is_prior and len(unknowns) == 1 and not unknowns & knowledge.laws.keys() else []
