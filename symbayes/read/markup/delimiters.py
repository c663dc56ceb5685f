"""Where a formula ends, also when its closing delimiter is missing or its dollar sign is money."""

import re
from bisect import bisect_left
from typing import NamedTuple

from symbayes.limits import FORMULA_TOKENS
from symbayes.read.markup.source import BOUNDARY

ENVIRONMENTS = (
    "equation|align|alignat|xalignat|flalign|gather|multline|eqnarray|displaymath|math|dmath|IEEEeqnarray|empheq"
    "|aligned|alignedat|gathered|split"
)

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_WORDS_IN_MATHS = rf"\\(?:text[a-z]*|[mhf]box|(?:short)?intertext|tag\*?|label|mathrm|operatorname)\s*{_GROUP}"
_SKIPPED = r"\\(?:text[a-z]*|[mhf]box|(?:short)?intertext|tag\*?)\s*\{|\\[\\$]"
_BLANK_LINE = r"\n[ \t>]*\n"
_NEW_PART = rf"{BOUNDARY}|\\(?:(?:sub)*section|item)\b|\\end\{{document\}}|\n#+ "
_DISPLAY = r"\\\[|\\begin\{(?:equation|align|gather|multline|eqnarray)\*?\}"
_WORD = r"(?<![^\s(])(?!d[a-z]\b|log|ln|exp|var|sin|cos|max|min)[A-Za-z][a-z]+"
_SENTENCE = re.compile(rf"{_WORD}[,:.]?\s+{_WORD}\s|^[ \t*]*{_WORD}[ ,:.*]*$", re.MULTILINE)
_ENDS_IN_WORDS = re.compile(rf"(?:\s{_WORD}|\sa|[.,:;])\s+[(*]*\Z")
_MATHEMATICAL = re.compile(r"[=<>\\^_∝≈]")
_AMOUNT = re.compile(r"\s?\d[\d,.]*+[kKmM]?(?![\w\\^!(])")
_PARAGRAPH = re.compile(rf"(?:(?!{_BLANK_LINE}).){{0,2000}}", re.DOTALL)


class Extent(NamedTuple):
    """Where a formula's own text ends, and where the document goes on."""

    end: int
    resume: int
    closed: bool = True


def group_end(text: str, start: int) -> int | None:
    """The offset of the brace that closes the one at `start`."""
    depth = 0
    for match in re.compile(r"\\.|[{}]").finditer(text, start, start + FORMULA_TOKENS // 4):
        depth += (match[0] == "{") - (match[0] == "}")
        if not depth:
            return match.start()
    return None


class Delimiters:
    def __init__(self, text: str) -> None:
        self._text = text
        self._double_dollars = [match.start() for match in re.finditer(r"\\.|(\$\$)", text) if match[1]]

    def paired(self, start: int, opener: str, closer: str) -> Extent:
        """For delimiters that differ, given as patterns."""
        found = self._next(f"(?P<closer>{closer})|{opener}|{_NEW_PART}", start, skip_words=False)
        if found and found["closer"]:
            return Extent(found.start(), found.end())
        return self._unclosed(start)

    def double_dollar(self, start: int) -> Extent:
        found = self._next(rf"(?P<closer>\$\$)|{_NEW_PART}", start)
        if not found or not found["closer"]:
            return self._unclosed(start)
        inside = re.sub(rf"{_WORDS_IN_MATHS}|\\\$|%.*", "#", self._text[start : found.start()])
        one_is_missing = (len(self._double_dollars) - bisect_left(self._double_dollars, start)) % 2 == 0
        first, *later = re.split(_BLANK_LINE, inside)
        suspects = [first, *later] if one_is_missing else later
        if any("$" in part or _SENTENCE.search(part) for part in suspects):
            return self._unclosed(start)
        if one_is_missing and later and not later[-1].strip() and "\\end" not in inside:
            return self._unclosed(start)
        return Extent(found.start(), found.end())

    def dollar(self, start: int) -> Extent | None:
        """None where the sign is only a sign."""
        text = self._text
        found = self._next(rf"\n[ \t]*\$\$|(?P<closer>\$)|{_BLANK_LINE}|{_DISPLAY}|{_NEW_PART}", start)
        end = found.start() if found else len(text)
        inside, after = text[start:end], text[end + 1 : end + 2]
        mathematical = _MATHEMATICAL.search(inside)
        amount = _AMOUNT.match(inside)
        if found and found["closer"]:
            reopens = bool(_ENDS_IN_WORDS.search(inside[-40:])) and after not in " \n.,;:)"
            wordy = not mathematical and re.search(rf"\s{_WORD}", inside)
            if amount and not mathematical and (after.isdigit() or reopens or wordy):
                return None
            if wordy and text[start - 2 : start - 1].isalpha():  # R's frame$column
                return None
            if not mathematical and text[start - 2 : start - 1].isdigit() and re.match(r"[.,]?\s", inside):
                return None
            if not (reopens and (amount or self._dollars_in_paragraph(end) % 2 == 0)):
                return Extent(end, end + 1)
        if not mathematical or (amount and re.match(rf"[.,;)]?(?:\s+{_WORD}|\s*[|\n])", inside[amount.end() :])):
            return None
        return Extent(end, end, closed=False)

    def _dollars_in_paragraph(self, start: int) -> int:
        paragraph = _PARAGRAPH.match(self._text, start)
        return paragraph[0].count("$") - paragraph[0].count("\\$") if paragraph else 0

    def _unclosed(self, start: int) -> Extent:
        """The formula is taken to run to the first thing that cannot be part of it."""
        wrong_closer = rf"\\[\])]|\\end\{{(?:{ENVIRONMENTS})\*?\}}(?!\s*\\(?:end|\]))|(?<=\S)\$(?![\w\\$])"
        found = self._next(rf"(?P<closer>{wrong_closer})|{_BLANK_LINE}|\$|\\\(|{_DISPLAY}|{_NEW_PART}", start)
        if not found:
            return Extent(len(self._text), len(self._text), closed=False)
        return Extent(found.start(), found.end() if found["closer"] else found.start(), closed=False)

    def _next(self, pattern: str, start: int, skip_words: bool = True) -> re.Match[str] | None:
        """The first match that is not escaped, nor inside the words of a `\\text`."""
        search = re.compile(f"{pattern}|(?P<skipped>{_SKIPPED})").search
        while (found := search(self._text, start)) and found["skipped"]:
            start = found.end()
            if skip_words and found[0].endswith("{") and len(found[0]) > 2:
                end = group_end(self._text, start - 1)
                inside = self._text[start:end] if end else "$"
                if end and (inside.count("$") - inside.count("\\$")) % 2 == 0 and "\n\n" not in inside:
                    start = end
        return found
