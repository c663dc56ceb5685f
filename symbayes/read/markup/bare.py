"""Formulas that are typed into plain text with no delimiters, such as `P(D | T) = 0.095/0.194`.

Only one that is set off from the words around it is taken: "half of 10 = 5" must not be read as 10 = 5.
"""

import re

from symbayes.read.latex.signs import GREEK, WORDS

_LONGEST_LINE = 500
_RELATION = re.compile(r"[=∝≈~]")
_BRACKETED = r"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)|\[[^\[\]]*+\]"
_BREAK = re.compile(
    rf"(?<=\S)(?:{_BRACKETED})|(?P<aside>(?<=\s)\([a-z]{{2,}},? [a-z][a-z ,]+\))|{_BRACKETED}"
    r"|(?P<stop>[,.;:](?=\s|$)|(?i:\b(?:so|hence|thus|then|therefore|and|where|with|let|since|because)\b)|=>|⇒)"
)
_WORD = re.compile(r"(?<!\S)[A-Za-z]{2,}(?:'s)?(?!\S)")
_SCRIPT = re.compile(rf"([\^_])({_BRACKETED})")
_KNOWN = frozenset([*GREEK, *WORDS, "dx", "dy", "dt"])


def with_delimiters(text: str) -> str:
    """The text with its formulas in LaTeX's brackets, unless it has any markup of its own. No line moves."""
    if re.search(r"[$\\`]", text):
        return text
    return re.sub(r"[^\n]+", lambda line: _marked(line[0]), text)


def _marked(line: str) -> str:
    if len(line) > _LONGEST_LINE or not _RELATION.search(line):
        return line
    marked, start = "", 0
    for found in _BREAK.finditer(line):
        if found["stop"] or found["aside"]:
            marked, start = marked + _clause(line[start : found.start()]) + found[0], found.end()
    return marked + _clause(line[start:])


def _clause(clause: str) -> str:
    lead, clause = re.findall(r"(\s*(?:(?:\d+[.)]|\(?[a-h]\))\s+(?![-+*/=]))?)(.*)", clause)[0]
    first = _RELATION.search(clause)
    if first and _has_words(clause[: first.start()]):  # "the posterior odds = ..." gives a name in words
        lead, clause = lead + clause[: first.end()], clause[first.end() :]
    if not _RELATION.search(clause) or _has_words(clause) or re.search(r"==|\w=\w+=|[:&#@]", clause):
        return lead + clause
    return rf"{lead}\[{_as_latex(clause)}\]"


def _has_words(text: str) -> bool:
    return any(word not in _KNOWN for word in _WORD.findall(re.sub(rf"(?<=\w)(?:{_BRACKETED})", "()", text)))


def _as_latex(formula: str) -> str:
    formula = formula.replace("**", "^").replace("%", r"\%").replace("~", r"\sim ")
    formula = re.sub(r"(?<=[\d)])\s+x\s+(?=[\d(])", r" \\times ", formula)
    formula = re.sub(r"(?<![\\A-Za-z])[A-Za-z]{2,}", lambda w: f"\\{w[0]} " if w[0] in GREEK else w[0], formula)
    formula = re.sub(r"\^(-?\d+\.\d+)", r"^{\1}", formula)
    while (braced := _SCRIPT.sub(lambda found: f"{found[1]}{{{found[2][1:-1]}}}", formula)) != formula:
        formula = braced
    return formula
