"""The lines of a LaTeX, Markdown or notebook source, with its comments and code taken out."""

import json
import re
from bisect import bisect
from enum import Enum
from json.decoder import scanstring  # type: ignore[attr-defined]
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from symbayes.errors import ReadError
from symbayes.read.markup.bare import with_delimiters

# Control characters stand for what was taken out. NOTHING keeps a comment's line from counting as blank.
NOTHING, OFF, ON, BOUNDARY, FAULT, CODE = MARKS = "\0\1\2\3\4\5"


class Dialect(Enum):
    LATEX = "latex"
    MARKDOWN = "markdown"
    NOTEBOOK = "notebook"
    PLAIN = "plain"  # Markdown in which indentation means nothing


class Chunk(NamedTuple):
    """Text from one line of one file."""

    text: str
    line: int
    file: str = ""


_SWITCH = re.compile(r"(?:%+|<!--+)\s*symbayes\s*:\s*(off|on)\b", re.IGNORECASE)
_UNREAD = r"[vV]erbatim|lstlisting|minted|comment|alltt|tikzpicture|tikzcd|filecontents|Sinput|Soutput|algorithmic"
_UNREAD_ENVIRONMENT = rf"\\begin\s*\{{(?P<name>(?:{_UNREAD})\*?)\}}.*?(?:\\end\s*\{{(?P=name)\}}|\Z)"
_HIDDEN_IN_LATEX = re.compile(
    rf"""{_UNREAD_ENVIRONMENT}
    | (?P<code>\\(?:verb\*?|lstinline(?:\[[^\]\n]{{0,200}}\])?|mintinline\{{\w+\}})
        (?:\{{[^\n}}]{{0,500}}\}}|(?P<fence>[^\sa-zA-Z])[^\n]{{0,500}}?(?P=fence)))
    | \\(?:url|href)\{{[^}}\n]{{0,2000}}\}}
    | ^[ \t]*\\iffalse\b(?:\\if(?!f\b|thenelse)[a-zA-Z]++.*?(?:\\fi\b|\Z)|.)*?(?:\\fi\b|\\else\b|\Z)
    | [<>]\{{(?:\\[a-z]+)?\$(?:\\[a-z]+)?\}}
    | ^<<[^\n]*>>=.*?(?:^@|\Z)
    | (?P<kept>\\[\\%])
    | %[^\n]*""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_HIDDEN_IN_MARKDOWN = re.compile(
    rf"""(?P<header>\A\s*---[ \t]*\n(?=[ \t]*[\w"#-][^\n]*[:\n]).*?^(?:---|\.\.\.)[ \t]*$)
    | ^[ \t>]*(?:[-*+][ ]|\d+\.[ ])?(?P<fence>`{{3,}}+(?![^\n]*`)|~{{3,}}+)(?P<language>[^\n]*)
        (?P<block>.*?)(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)
    | <!--.*?(?:-->|\Z)
    | <(?P<tag>pre|code|script|style)\b[^<>]*>.*?(?:</(?P=tag)>|\Z)
    | {_UNREAD_ENVIRONMENT}
    | \$`(?P<maths>[^`$]+)`\$
    | (?P<address>https?://[^\s$]{{1,2000}}+\$[^\s)>]*)
    | (?P<kept>\\[\\`])
    | (?P<code>(?<!`)(?P<ticks>`++)(?:[^\n]|\n(?![ \t]*[\n`])){{1,1000}}?(?<!`)(?P=ticks)(?!`))
    | \{{\{{<\s*include\s+(?P<include>[^\s>]+)[ ]*>\}}\}}
    | ^[ \t]*%[^\n]*""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_DEFINITION = re.compile(r"\\(?:(?:re)?newcommand|providecommand|def|Declare[A-Za-z]+)\b.*\}")
_LOOKS_LIKE_LATEX = re.compile(
    r"^[ \t]*\\(?:documentclass|begin\{document\}|(?:sub)*section\*?\{|item\b)", re.MULTILINE
)
_SUFFIXES = {
    **dict.fromkeys((".tex", ".ltx", ".latex", ".sty", ".rnw"), Dialect.LATEX),
    **dict.fromkeys((".md", ".markdown", ".qmd", ".rmd"), Dialect.MARKDOWN),
    ".ipynb": Dialect.NOTEBOOK,
}
DOCUMENT_SUFFIXES = frozenset({*_SUFFIXES, ".txt"} - {".sty"})


def dialect_of(suffix: str, text: str) -> Dialect:
    """By the file's suffix, or by the text itself where that says nothing."""
    if suffix.lower() in _SUFFIXES:
        return _SUFFIXES[suffix.lower()]
    if re.match(r'\s*\{\s*"(?:cells|metadata|nbformat)"', text):
        return Dialect.NOTEBOOK
    return Dialect.LATEX if _LOOKS_LIKE_LATEX.search(text) and "```" not in text else Dialect.PLAIN


def source_lines(text: str, dialect: Dialect, name: str, file: str = "") -> tuple[list[Chunk], list[str]]:
    """The lines to read, and the file's lines as a report should quote them."""
    quoted = text.split("\n")
    text = with_delimiters(text) if dialect is Dialect.PLAIN else text
    if dialect is not Dialect.NOTEBOOK:
        return [Chunk(line, k, file) for k, line in enumerate(_visible(text, dialect), 1)], quoted
    lines = []
    for cell in _markdown_cells(text, name):
        numbers: list[int] = []
        starts_line = True
        for part in cell:
            rows = re.findall(r".*\n|.+", part.text)
            numbers += [part.line] * (len(rows) - (not starts_line))
            starts_line = part.text.endswith("\n")
            if len(rows) == 1 and len(quoted) > len(cell):
                quoted[part.line - 1] = part.text.rstrip("\n")
        visible = _visible("".join(part.text for part in cell), dialect)
        lines += [Chunk(row, number, file) for row, number in zip(visible, numbers, strict=False)]
        lines += [Chunk(row, cell[-1].line, file) for row in (f"\n{BOUNDARY}\n", "\n")]
    return lines, quoted


def _visible(text: str, dialect: Dialect) -> list[str]:
    pattern = _HIDDEN_IN_LATEX if dialect is Dialect.LATEX else _HIDDEN_IN_MARKDOWN
    text = pattern.sub(_stand_in, re.sub(f"[{MARKS}]", " ", text))
    return [line + "\n" for line in text.split("\n")]


def _stand_in(match: re.Match[str]) -> str:
    """What takes the place of a comment or of code. It has as many lines."""
    text, groups = match[0], match.groupdict()
    if groups["kept"]:
        return text
    if groups.get("header"):  # Pandoc takes macros from `header-includes`
        return "\n".join("".join(_DEFINITION.findall(line)) for line in text.split("\n"))
    if groups.get("address"):
        return text.replace("$", "")
    if groups.get("maths"):
        return f"${groups['maths']}$"
    if groups.get("include"):
        return f"\\input{{{groups['include'].strip(chr(34))}}}" + "\n" * text.count("\n")
    language = (groups.get("language") or "").strip(" {}").lower()
    if language == "math":
        return "\\[" + re.sub(r"(?m)^:\w+:.*", "", groups["block"]) + "\\]"
    if language in ("=latex", "=tex"):
        return str(groups["block"])
    mark = CODE if groups["code"] else NOTHING
    if switch := _SWITCH.match(text.lstrip()):
        mark = ON if switch[1].lower() == "on" else OFF
    return mark + ("\n" if groups.get("block") else f"\n{NOTHING}") * text.count("\n")


def _markdown_cells(text: str, name: str) -> list[list[Chunk]]:
    """The source of each Markdown cell, as JSON strings with the lines that they are on."""
    newlines = [match.start() for match in re.finditer("\n", text)]

    def located(string: str, start: int, strict: bool) -> tuple[Chunk, int]:
        value, end = scanstring(string, start, strict)
        return Chunk(value, bisect(newlines, start) + 1), end

    decoder: Any = json.JSONDecoder()
    decoder.parse_string = located
    decoder.scan_once = py_make_scanner(decoder)
    try:
        sources = [cell["source"] for cell in decoder.decode(text)["cells"] if cell["cell_type"].text == "markdown"]
        cells = [[source] if isinstance(source, Chunk) else source for source in sources]
        cells = [[part._replace(text=_tidy(part.text)) for part in cell if part.text] for cell in cells]
    except json.JSONDecodeError as error:
        raise ReadError(f"{name}:{error.lineno}: the notebook is not valid JSON: {error.msg}") from None
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
        raise ReadError(f"{name}: this is not a Jupyter notebook of format 4, with a list of cells") from None
    return [cell for cell in cells if cell]


def _tidy(text: str) -> str:
    """JSON can hold what a text file cannot: carriage returns that were not translated, and lone surrogates."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text.replace("\r\n", "\n"))
