"""The words of a stretch of prose, without its markup."""

import html
import re

from symbayes.read.markup.source import BOUNDARY, MARKS, Dialect

_OPTION = r"(?:\[[^\[\]\n]{0,200}\])"
_ARGUMENT = r"(?:\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\})"
_WORDLESS = (
    "label|(?:eq|c|C|auto|page)?ref|cite[a-z]*|[vh]space|includegraphics|(?:text|page|row|cell)?color|colorbox|index"
    "|bibliography[a-z]*|(?:this)?pagestyle|documentclass|author|date|cline|cmidrule"
)
_WORDLESS_TWICE = "setlength|setcounter|addtocounter|multicolumn|multirow|rule"
_LATEX = re.compile(
    rf"""\\(?P<escaped>[%$&#_{{}}*|\[\]])
    | (?P<row>\\\\\*?{_OPTION}?[ \t]*\n?|\\newline\b)
    | (?P<paragraph>\\(?:par|(?:big|med|small)skip|newpage)\b)
    | (?P<dots>\\l?dots\b)
    | (?P<space>\\[ ,;:\n]|\\q?quad\b)
    | \\begin\{{(?:tabular[x*]?|longtable|minipage|multicols)\}}{_OPTION}?{_ARGUMENT}{{0,2}}
    | \\(?:begin|end)\s*{_ARGUMENT}{_OPTION}?
    | \\(?:{_WORDLESS})\*?{_OPTION}{{0,2}}{_ARGUMENT}
    | \\(?:{_WORDLESS_TWICE}){_ARGUMENT}{{2}}
    | \\[A-Za-z]+\*?(?P<opens>\{{)? | \\.""",
    re.VERBOSE,
)
_STANDS_FOR = {"row": "\n", "paragraph": "\n\n", "dots": "...", "space": " "}
_ONLY_LATEX = re.compile(r"(?<!\\)[{}&~]|``|''")
_PRINTED_AS = {"{": "", "}": "", "&": " | ", "~": " ", "``": '"', "''": '"'}
_MARKDOWN = re.compile(
    r"""\]\((?:[^()\s]|\([^()\s]*\)){0,2000}(?:[ ]"[^"\n]{0,200}")?\) | \]\[[\w -]{0,80}\] | !\[
    | \[(?=[^\[\]]{0,300}\][(\[]) | \{[#.][^{}\n]{0,200}\} | ^[ \t]*:::+.* | ^[ \t]*(?:>[ ]?)+
    | </?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>\n]{0,500})?/?> | ^[ \t]*(?:[-=_*][ \t]*){3,}$ | ^[ \t|:]*+---[-|: \t]*+\n
    | (?<!\\)\*{2,3} | (?<![\\\w])\*(?![\s*]) | (?<![\\\s*])\*(?!\w) | (?<![\w\\])_{1,3}(?!\s) | (?<![\s\\])_{1,3}(?!\w)
    """,
    re.MULTILINE | re.VERBOSE,
)


def words(text: str, dialect: Dialect) -> str:
    text = re.sub(rf"\n[ \t]*[{MARKS.replace(BOUNDARY, '')}]+[ \t]*(?=\n)", "", text)
    if dialect is Dialect.LATEX:
        # Commands go first, as they need their braces; what they leave escaped is put back last.
        text = _LATEX.sub(lambda found: found[0] if found["escaped"] else _replacement(found), text)
        text = _ONLY_LATEX.sub(lambda found: _PRINTED_AS[found[0]], text)
        text = re.sub(r"\\(.)", r"\1", text)
    else:
        text = re.sub(r"\\(?:text[a-z]{2}|emph|underline)\{([^{}]*)\}", r"\1", text)
        text = re.sub(r"(?<!\\)[ \t]?\|[ \t]?", " | ", _MARKDOWN.sub("", text))
        text = html.unescape(_LATEX.sub(_replacement, text))
    text = re.sub(f"[{MARKS}\u200b\ufeff]", "", text)
    return re.sub(r" ?\n ?", "\n", re.sub(r"[^\S\n]+", " ", text))


def _replacement(found: re.Match[str]) -> str:
    return found["escaped"] or _STANDS_FOR.get(found.lastgroup or "", "")
