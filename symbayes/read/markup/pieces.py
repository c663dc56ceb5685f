"""Cut expanded text into headings, prose and formulas."""

import re
from bisect import bisect
from collections.abc import Mapping
from dataclasses import replace

from symbayes.errors import LimitError
from symbayes.limits import DOCUMENT_TOKENS, FORMULA_TOKENS
from symbayes.read.document import Heading, Maths, Piece, Prose, Token, tokenize
from symbayes.read.markup.delimiters import ENVIRONMENTS, Delimiters, Extent, group_end
from symbayes.read.markup.expansion import Expanded
from symbayes.read.markup.prose import words
from symbayes.read.markup.source import BOUNDARY, CODE, FAULT, MARKS, NOTHING, OFF, ON, Dialect

_SECTIONS = ("chapter", "section", "subsection", "subsubsection", "paragraph", "subparagraph")
_STATEMENTS = "theorem|lemma|proposition|corollary|claim|definition|example|exercise|problem|question|remark|task"
_REPLIES = "proof|solution|answer"
_ABBREVIATIONS = {"thm": "theorem", "lem": "lemma", "prop": "proposition", "cor": "corollary", "def": "definition"}
_ABBREVIATIONS |= {"exm": "example", "exr": "exercise", "prob": "problem", "sol": "solution", "soln": "solution"}
_LISTS = ("enumerate", "itemize", "description", "questions", "parts", "subparts")
_FRAME_LEVEL, _STATEMENT_LEVEL, _REPLY_LEVEL, _ITEM_LEVEL = 5, 7, 8, 9

# Each named group is handled by the method of Cutter with its name.
_COMMON = rf"""
    (?P<run_in>^[ \t>]*(?:\\noindent\s*)?(?P<bold>\*\*|__|\\text(?:bf|it)\{{|\\emph\{{|\{{\\bf\ )?
        (?P<run_in_title>(?P<run_in_kind>(?=[A-Z])(?i:{_STATEMENTS}|{_REPLIES}))\b(?:[ ~]\d[\w.]*?)?)
        (?=[ ]?[.:(](?!\d)|\*\*|__|\}}|[ \t]*$))
    | (?P<lettered>^[ \t]*+(?:\\noindent\s*)?(?:\*\*|\\textbf\{{)(?P<letter>\(?[a-h]\)))
    | (?P<bracket>\\[\[(]) | (?P<dollars>\$\$) | (?P<dollar>\$) | (?P<ensured>\\ensuremath\s*(?=\{{))
    | (?P<environment>\\(?P<side>begin|end)\s*\{{(?P<name>[A-Za-z]+)\*?\}})
    | (?P<section>\\(?P<rank>{"|".join(_SECTIONS)}|frametitle)\*?\s*(?:\[[^\]\n]{{0,200}}\])?\s*(?=\{{))
    | (?P<item>\\(?:item|question|part|subpart)\b(?:\[(?P<item_title>[^\]\n$]{{0,200}})\])?)
    | (?P<preamble>\\documentclass\b) | (?P<fault>{FAULT}) | (?P<boundary>{BOUNDARY})
    | \\[\\$]"""
_ONLY_MARKDOWN = r"""
    (?P<hashes>^[ ]{0,3}(?:>[ ])?(?P<depth>\#{1,6})(?:[ \t]+|(?=[A-Z]))(?P<hashes_title>[^\n]*))
    | (?P<bullet>^(?P<indent>[ \t]*+)(?:>[ ])?(?P<marker>[-*+•]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})\)|\d{1,3}\.|[a-h]\.)
        [ \t]+(?![-* ]*$))
    | (?P<indented>(?<=\n\n)(?:[ ]{4}|\t))
    | (?P<underlined>^(?![ \t]*$|[^\n]*(?:\$\$|\\\[|\\begin))(?P<underlined_title>[^\n]++)\n(?P<rule>={3,}|-{3,})[ ]*$)
    | (?P<division>^:::+[ ]*\{?[#.](?P<division_kind>[a-z]+)[^\n]*)
    | (?P<doubled_bracket>\\\\(?:\(|\[(?![\d.]+[a-z]{2}\]))) |"""
_LATEX = re.compile(_COMMON, re.MULTILINE | re.VERBOSE)
_MARKDOWN = re.compile(_ONLY_MARKDOWN + _COMMON, _LATEX.flags)
_MARKDOWN_IN_MATHS = re.compile(r"\\[\\%]|\\[_*]|&(?:amp|lt|gt);|(?<=\d)%|%.*")
_MEANT = {"\\_": "_", "\\*": "*", "&amp;": "&", "&lt;": "<", "&gt;": ">", "%": "\\%", "\\\\": "\\\\", "\\%": "\\%"}
_INVISIBLE = dict.fromkeys(map(ord, MARKS + "\u200b\ufeff"))


class Cutter:
    """Each handler is given the match that called for it, and returns the offset at which to go on."""

    def __init__(self, expanded: Expanded, dialect: Dialect, theorems: Mapping[str, str]) -> None:
        self._expanded, self._dialect, self._theorems = expanded, dialect, theorems
        self._text = text = "".join(expanded.parts)
        self._delimiters = Delimiters(text)
        self._switches = [found.start() for found in re.finditer(f"[{OFF}{ON}]", text)]
        self._pieces: list[Piece] = []
        self._prose_start = self._tokens = self._open_lists = 0
        self._indents: list[int] = []  # of the Markdown list items that are open
        self._list_checked = 0
        self._title_end: tuple[int, int] | None = None  # where a title stops, and where the text goes on
        self._last_body = text.rfind("\\begin{document}")

    def pieces(self) -> tuple[Piece, ...]:
        pattern = _LATEX if self._dialect is Dialect.LATEX else _MARKDOWN
        position = 0
        while position < len(self._text):
            stop, resume = self._title_end or (len(self._text), len(self._text))
            found = pattern.search(self._text, position, stop) if position < stop else None
            if found:
                position = getattr(self, f"_{found.lastgroup}")(found) if found.lastgroup else found.end()
            else:
                position = self._skip(stop, max(position, resume), "\n\n" if self._title_end else "")
                self._title_end = None
        self._skip(len(self._text), len(self._text))
        top = min((piece.level for piece in self._pieces if isinstance(piece, Heading)), default=1)
        return tuple(replace(p, level=p.level - top + 1) if isinstance(p, Heading) else p for p in self._pieces)

    def _skip(self, start: int, end: int, ending: str = "") -> int:
        """Close the prose that runs up to `start`, and begin the next at `end`."""
        if prose := words(self._text[self._prose_start : start], self._dialect) + ending:
            line = self._expanded.place(self._prose_start)[0]
            last = self._pieces[-1] if self._pieces else None
            if isinstance(last, Prose) and len(last.text) < 2000:
                prose, line = last.text + prose, self._pieces.pop().line
            self._pieces.append(Prose(re.sub("\n\n\n+", "\n\n", prose), line))
        self._prose_start = end
        return end

    def _heading(self, found: re.Match[str], title: str, level: int, kind: str, resume: int) -> int:
        self._skip(found.start(), resume)
        plain = " ".join(words(title.replace("$", ""), self._dialect).split())
        self._pieces.append(Heading(plain, self._expanded.place(found.start())[0], level, kind))
        return resume

    def _titled(
        self, found: re.Match[str], start: int, end: int, resume: int, level: int, kind: str = "section"
    ) -> int:
        """A heading whose title is read next, as a paragraph that may hold formulas."""
        if self._title_end:
            return max(start, found.start() + 1)
        self._title_end = (end, resume)
        return self._heading(found, self._text[start:end], level, kind, start)

    def _section(self, found: re.Match[str]) -> int:
        end = group_end(self._text, found.end())
        level = _SECTIONS.index(found["rank"].replace("frametitle", "paragraph")) + 1
        return found.end() if end is None else self._titled(found, found.end() + 1, end, end + 1, level)

    def _hashes(self, found: re.Match[str]) -> int:
        start, title = found.start("hashes_title"), found["hashes_title"].rstrip("# ")
        return self._titled(found, start, start + len(title), found.end(), len(found["depth"]))

    def _underlined(self, found: re.Match[str]) -> int:
        return self._titled(found, *found.span("underlined_title"), found.end(), 1 if "=" in found["rule"] else 2)

    def _run_in(self, found: re.Match[str]) -> int:
        if not self._title_end:
            kind = found["run_in_kind"].lower()
            self._heading(found, found["run_in_title"], _level_of(kind), kind, found.start())
        return found.end()

    def _lettered(self, found: re.Match[str]) -> int:
        return self._heading(found, found["letter"], _ITEM_LEVEL, "item", found.end())

    def _division(self, found: re.Match[str]) -> int:
        kind = self._kind(found["division_kind"])
        return self._heading(found, kind.capitalize(), _level_of(kind), kind, found.end()) if kind else found.end()

    def _kind(self, name: str) -> str:
        """What a theorem-like environment is, or nothing for any other."""
        name = self._theorems.get(name, _ABBREVIATIONS.get(name, name)).lower()
        if known := re.search(f"{_STATEMENTS}|{_REPLIES}", name):
            return known[0]
        return name if name in map(str.lower, self._theorems.values()) else ""

    def _item(self, found: re.Match[str]) -> int:
        title = found["item_title"] or ""
        resume = self._heading(found, title, _ITEM_LEVEL + max(self._open_lists - 1, 0), "item", found.end())
        self._skip(resume, resume, words(title, self._dialect))
        return resume

    def _bullet(self, found: re.Match[str]) -> int:
        if self._title_end:
            return found.end()
        indent = len(found["indent"].expandtabs(4))
        self._indents = [*(outer for outer in self._open_items(found) if outer < indent), indent]
        self._list_checked = found.end()
        title = found["marker"] if len(found["marker"]) > 1 else ""
        return self._heading(found, title, _ITEM_LEVEL + len(self._indents) - 1, "item", found.end())

    def _open_items(self, found: re.Match[str]) -> list[int]:
        """A paragraph at the margin ends every list."""
        if re.compile(r"\n\n\S").search(self._text, self._list_checked, found.start()):
            self._indents = []
        self._list_checked = found.start()
        return self._indents

    def _indented(self, found: re.Match[str]) -> int:
        if self._dialect is Dialect.PLAIN or self._open_items(found):
            return found.end()
        code = re.compile(r"(?:(?:[ ]{4}|\t).*\n?)+").match(self._text, found.start())
        return self._skip(found.start(), code.end() if code else found.end(), "\n")

    def _preamble(self, found: re.Match[str]) -> int:
        if found.end() > self._last_body:
            return found.end()
        return self._skip(found.start(), self._text.index("\\begin{document}", found.end()))

    def _boundary(self, found: re.Match[str]) -> int:
        self._indents = []
        return self._skip(found.start(), found.end(), "\n\n")

    def _fault(self, found: re.Match[str]) -> int:
        return self._formula(found.start(), found.start(), Extent(found.end(), found.end()), display=False)

    def _environment(self, found: re.Match[str]) -> int:
        name, begins = found["name"], found["side"] == "begin"
        if begins and re.fullmatch(ENVIRONMENTS, name):
            columns = re.compile(r"(?:\[[^\]]*\])?\s*\{[^{}]*\}").match(self._text, found.end())
            start = columns.end() if columns and re.search("alignat|alignedat|IEEE|empheq", name) else found.end()
            extent = self._delimiters.paired(start, rf"\\begin\s*\{{{name}\*?\}}", rf"\\end\s*\{{{name}\*?\}}")
            return self._formula(found.start(), start, extent, name != "math", name)
        if name in _LISTS:
            self._open_lists = max(0, self._open_lists + (1 if begins else -1))
        elif name == "document" and not begins and not self._expanded.place(found.start())[1]:
            return self._skip(found.start(), len(self._text))
        elif begins and (kind := "section" if name == "frame" else self._kind(name)):
            level = _FRAME_LEVEL if name == "frame" else _level_of(kind)
            title = re.compile(r"\[([^\]\n]*)\]|\{([^{}\n]*)\}").match(self._text, found.end())
            if title:
                return self._titled(found, title.start() + 1, title.end() - 1, title.end(), level, kind)
            return self._heading(found, "" if name == "frame" else kind.capitalize(), level, kind, found.end())
        elif not begins and self._kind(name):
            return self._skip(found.start(), found.end(), "\n\n")
        return found.end()

    def _bracket(self, found: re.Match[str]) -> int:
        closer = found[0].replace("[", "]").replace("(", ")")
        extent = self._delimiters.paired(found.end(), re.escape(found[0]), re.escape(closer))
        return self._formula(found.start(), found.end(), extent, "[" in found[0])

    _doubled_bracket = _bracket

    def _dollars(self, found: re.Match[str]) -> int:
        return self._formula(found.start(), found.end(), self._delimiters.double_dollar(found.end()), display=True)

    def _dollar(self, found: re.Match[str]) -> int:
        extent = self._delimiters.dollar(found.end())
        return self._formula(found.start(), found.end(), extent, display=False) if extent else found.end()

    def _ensured(self, found: re.Match[str]) -> int:
        end = group_end(self._text, found.end())
        return self._formula(found.start(), found.end() + 1, Extent(end, end + 1), False) if end else found.end()

    def _formula(self, opening: int, start: int, extent: Extent, display: bool, environment: str = "") -> int:
        self._skip(opening, extent.resume)
        line, file = self._expanded.place(opening)
        tokens = self._tokenized(opening, start, min(extent.end, start + 20 * FORMULA_TOKENS))
        problem = ""
        if (fault := self._text.find(FAULT, start, extent.end)) >= 0:
            problem = self._expanded.faults[fault]
        elif not extent.closed:
            problem = f"the {self._text[opening:start].strip()} on line {line} is never closed"
        elif self._text.find(CODE, start, extent.end) >= 0:
            problem = "part of the formula is computed by code"
        elif len(tokens) > FORMULA_TOKENS or extent.end - start > 20 * FORMULA_TOKENS:
            problem = f"the formula is past the limit of {FORMULA_TOKENS:,} tokens"
        self._tokens += len(tokens)
        if self._tokens > DOCUMENT_TOKENS:
            raise LimitError(f"by line {line} the formulas are past the limit of {DOCUMENT_TOKENS:,} tokens")
        switches = self._switches[max(bisect(self._switches, start) - 1, 0) : bisect(self._switches, extent.end)]
        checked = all(self._text[offset] == ON for offset in switches)
        self._pieces.append(Maths(tuple(tokens[:FORMULA_TOKENS]), line, display, environment, problem, checked, file))
        return extent.resume

    def _tokenized(self, opening: int, start: int, end: int) -> list[Token]:
        before = self._text[max(opening - 2000, 0) : opening].rpartition("\n")[2].lstrip()
        tokens: list[Token] = []
        for low, high, line in self._expanded.stretches(start, end):
            text = self._text[low:high]
            if self._dialect is not Dialect.LATEX:
                if before.startswith(">") and self._text[low - 1] == "\n":
                    text = re.sub(r"^\s*>+", "", text)
                if before.startswith("|"):  # a table's cell has to escape its bars
                    text = text.replace("\\|", "|")
                text = _MARKDOWN_IN_MATHS.sub(lambda found: _MEANT.get(found[0], NOTHING), text)
            stretch = tokenize(text.translate(_INVISIBLE).replace("\n", " "), line)
            doubled = bool(tokens and stretch and tokens[-1].text == stretch[0].text == " ")
            tokens += stretch[doubled:]
        return _without_ensuremath(tokens) if self._text.find("\\ensuremath", start, end) >= 0 else tokens


def _level_of(kind: str) -> int:
    return _REPLY_LEVEL if kind in _REPLIES else _STATEMENT_LEVEL


def _without_ensuremath(tokens: list[Token]) -> list[Token]:
    kept: list[Token] = []
    dropped: list[bool] = []  # for each open brace
    for token in tokens:
        if token.text == "{":
            dropped.append(bool(kept) and kept[-1].text == "\\ensuremath")
            if dropped[-1]:
                kept.pop()
                continue
        elif token.text == "}" and dropped and dropped.pop():
            continue
        kept.append(token)
    return [token for token in kept if token.text not in ("\\ensuremath", "\\xspace")]
