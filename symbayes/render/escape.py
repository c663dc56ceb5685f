"""Characters in LaTeX and Markdown: the command for each sign, and users' text kept as text whatever it holds."""

import re
import unicodedata

from symbayes.terms.names import GREEK

# Each sign as text, and its LaTeX.
SIGNS = {
    **{"∝": r"\propto", "≈": r"\approx", "~": r"\sim", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "|": r"\mid"},
    **{"∈": r"\in", "⊥": r"\perp", "→": r"\to", "∩": r"\cap", "∪": r"\cup"},
    **{"×": r"\times", "·": r"\cdot", "′": "'", "−": "-"},
    **{"∞": r"\infty", "∂": r"\partial ", "∑": r"\sum", "∏": r"\prod", "∫": r"\int", "…": r"\ldots", "¬": r"\neg "},
    **{"ℤ": r"\mathbb{Z}", "ℝ": r"\mathbb{R}", "ℕ": r"\mathbb{N}", "𝟙": r"\mathbf{1}", "{": r"\{", "}": r"\}"},
    **{"√": r"\surd", "⌊": r"\lfloor ", "⌋": r"\rfloor", "⌈": r"\lceil ", "⌉": r"\rceil"},
    **{letter: "\\" + name for name, letter in GREEK.items()},
}
_TEX = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", '"': r"{\ttfamily\char34}"},
    **{"[": "{[}", "]": "{]}", "*": "{*}"},
}
_IN_MATHS = {
    **{sign: command + " " for sign, command in SIGNS.items() if not sign.isascii()},
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{"\\": r"\backslash ", "^": r"{\wedge}", "~": r"{\sim}", "<": "{<}", ">": "{>}", "|": r"\vert ", "`": "'"},
}
_SPECIAL = f"[{re.escape(''.join(_IN_MATHS))}]"
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327", "`'^~=u.\"rHvdc", strict=True)
)
# What pdflatex sets as it stands.
_NATIVE = re.compile(r"[\xa0-\xff\u0131\u0141\u0142\u0152\u0153\u0104\u0105\u0110\u0111\u0118\u0119–—‘’“”„…†‡•‰€™←→]")


def one_line(text: str) -> str:
    """Without control characters, which could end a paragraph or command a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", " ", text)


def tex(text: str) -> str:
    """Text for a LaTeX paragraph, with a place to break inside any very long word."""
    words = re.split(r"(?<=\S{20})(?=\S{5})", one_line(text))
    return re.sub(r"-(?=-)", "-{}", r"\hspace{0pt}".join("".join(_TEX.get(c, c) for c in word) for word in words))


def tex_in_maths(text: str) -> str:
    """Text inside a formula, in commands that LaTeX, MathJax and KaTeX all know."""
    runs = re.split(f"({_SPECIAL})", one_line(text))
    return "".join(_IN_MATHS.get(run) or rf"\text{{{run}}}" for run in runs if run)


def tex_in_text(text: str) -> str:
    """The same for the argument of `\\text`."""
    return re.sub(_SPECIAL + "+", lambda run: f"${''.join(_IN_MATHS[c] for c in run[0]).strip()}$", one_line(text))


def for_pdflatex(source: str) -> str:
    """LaTeX in which each character that would stop pdflatex is a command, or else its code point in brackets."""
    return re.sub(r"[^\x00-\x7f]", lambda found: _command(found[0]), unicodedata.normalize("NFC", source))


def markdown(text: str) -> str:
    # Brackets are entities because a backslash before one opens maths in some renderers.
    escaped = re.sub(r"([\\`*_$#|~^@{}])", r"\\\1", one_line(text))
    return escaped.translate({ord(sign): f"&#{ord(sign)};" for sign in "&<>[]"})


def _command(character: str) -> str:
    if _NATIVE.match(character):
        return character
    if character in SIGNS:
        return rf"\ensuremath{{{SIGNS[character]}}}"
    kind = unicodedata.decomposition(character).partition(" ")[0]
    base, *accents = list(unicodedata.normalize("NFKD", character))
    if kind in ("<sub>", "<super>"):
        return rf"\text{kind[1:-1]}script{{{for_pdflatex(tex(base))}}}"
    if (spelled := base + "".join(accents)).isascii():
        return tex(spelled)  # a ligature, or another form of a plain character
    if base.isascii() and base.isalpha() and all(accent in _ACCENTS for accent in accents):
        for accent in accents:
            base = f"\\{_ACCENTS[accent]}{{{base}}}"
        return base
    return rf"\ensuremath{{\text{{[U+{ord(character):04X}]}}}}\hspace{{0pt}}"
