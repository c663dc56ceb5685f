"""How each construction of a formula is written: in Unicode for a terminal, and in LaTeX."""

import re
import unicodedata
from collections.abc import Mapping

from symbayes.render import escape
from symbayes.render.boxes import GLUE, SEMICOLON, Box, Edge, Level, Parts, Separator, glued, row, suffixed
from symbayes.render.escape import SIGNS

# The Okabe-Ito colours, which colour-blind readers can tell apart.
COLOURS = {"prior": "0072B2", "likelihood": "009E73", "posterior": "D55E00", "predictive": "B0508A", "plugin": "666666"}
_OPERATOR_NAMES = re.compile("log|exp|max|min|lim|(arc)?(sin|cos|tan)|sinh|cosh|tanh")
_SUPERSCRIPTS = dict(zip("0123456789+−ni*′ ", [*"⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿⁱ*′", ""], strict=True))
_SUBSCRIPTS = dict(zip("0123456789+−=ijkn ", [*"₀₁₂₃₄₅₆₇₈₉₊₋₌ᵢⱼₖₙ", ""], strict=True))
_SCRIPT_SCALE = 0.78


class Markup:
    """Unicode on one line. `palette` maps a role to the code of its colour; a role that it lacks is left plain."""

    stacks_fractions = False
    indent = 4  # the gap before a reason

    def __init__(self, palette: Mapping[str, str] | None = None) -> None:
        self.palette = palette or {}

    def sign(self, text: str) -> Box:
        """A letter, a number or a mathematical sign."""
        return Box(text, columns(text))

    def words(self, text: str) -> Box:
        return self.sign(escape.one_line(text))._replace(first="word", last="word")

    name = words  # upright, of a function or a variable
    word = words  # of a sentence, or a space

    def operator(self, sign: str) -> Separator:
        """A binary operator or a relation, a comma, a space, or "" for a product with no sign."""
        if sign in ("", " "):
            return Separator(sign, len(sign), starts="× ")
        if sign == ",":
            return Separator(", ", 2, ends=",")
        markup = sign if sign == "/" else f" {sign} "
        return Separator(markup, len(markup), starts=sign + " ")

    def inline(self, body: Box) -> Box:
        """A formula as it stands in a sentence."""
        return body

    def accent(self, mark: str, body: Box) -> Box:
        combining = {"bar": "\u0304", "hat": "\u0302", "tilde": "\u0303"}[mark]
        return body._replace(markup=unicodedata.normalize("NFC", body.markup + combining))

    def script(self, base: Box, below: Box | None = None, above: Box | None = None) -> Box:
        parts = [base]
        last: Edge = "" if base.last == "symbol" else base.last
        for sign, box, small in (("_", below, _SUBSCRIPTS), ("^", above, _SUPERSCRIPTS)):
            if box is None:
                continue
            is_legible = sign == "_" or (not set(box.markup) & {"+", " "} and box.width < 5)
            if is_legible and set(box.markup) <= set(small) and len(parts) < 3:
                parts.append(self.sign("".join(small[c] for c in box.markup)))
            else:
                parts, last = [*parts, self.sign(sign), self.bracket(box, Level.ATOM)], "word"
        return glued(*parts, level=Level.POWER if above else Level.ATOM)._replace(last=last)

    def enclose(self, body: Box, brackets: str = "()") -> Box:
        return glued(self.sign(brackets[0]), body, self.sign(brackets[1]))._replace(first="bracket", last="bracket")

    def root(self, body: Box) -> Box:
        return glued(self.sign("√"), self.bracket(body, Level.ATOM), level=Level.POWER)._replace(last="word")

    def binomial(self, top: Box, bottom: Box) -> Box:
        return glued(self.name("C"), self.enclose(self.infix(top, ",", bottom)))._replace(last="word")

    def cases(self, rows: list[tuple[Box, Box]]) -> Box:
        parts = [part for value, when in rows for part in ((SEMICOLON, value), (Separator(" ", 1), when))]
        return self.enclose(row([(GLUE, rows[0][0]), *parts[1:]], Level.RELATION), "{}")

    def brace(self, body: Box, words: str) -> Box:
        return glued(body, self.words(f" ‹{words}›"), level=min(body.level, Level.PRODUCT))

    def boxed(self, body: Box) -> Box:
        return self.colour("result", body)

    def tint(self, role: str, markup: str) -> str:
        """The text in a colour, which is taken up again after each colour inside it."""
        if role not in self.palette:
            return markup
        start = f"\x1b[{self.palette[role]}m"
        return start + markup.replace("\x1b[0m", "\x1b[0m" + start) + "\x1b[0m"

    def colour(self, role: str, body: Box) -> Box:
        if role not in self.palette:
            return body
        split = body.split
        parts = (lambda: [(separator, self.colour(role, part)) for separator, part in split()]) if split else None
        return body._replace(markup=self.tint(role, body.markup), split=parts)

    def bracket(self, body: Box, level: Level) -> Box:
        """In brackets, unless it holds together at least as tightly as the level."""
        return body if body.level >= level else self.enclose(body)

    def slash(self, top: Box, bottom: Box) -> Box:
        return self.infix(self.bracket(top, Level.PRODUCT), "/", self.bracket(bottom, Level.POWER), Level.SLASH)

    def infix(self, left: Box, sign: str, right: Box, level: Level = Level.RELATION) -> Box:
        return row([(GLUE, left), (self.operator(sign), right)], level)

    fraction = slash


class Tex(Markup):
    """Markup amsmath, which MathJax and KaTeX read too. Widths are slight overestimates, in ems."""

    stacks_fractions = True
    indent = 2

    def sign(self, text: str) -> Box:
        markup = SIGNS.get(text, text)
        width = 1.65 if text in ("∑", "∏") else 1.15 if text in ("∫", "∞", "…") else _ems(text)
        return Box(markup, width, tall=text in ("∑", "∏", "∫"))

    def name(self, text: str) -> Box:
        if not re.fullmatch(r"\w+", text, re.ASCII):
            return self.words(text)
        markup = rf"\{text}" if _OPERATOR_NAMES.fullmatch(text) else r"\mathrm{" + text.replace("_", r"\_") + "}"
        return Box(markup, _ems(text) + 0.2, first="word", last="word")

    def words(self, text: str) -> Box:
        return Box(escape.tex_in_maths(text), _ems(text, letter=0.5), first="word", last="word")

    def word(self, text: str) -> Box:
        return Box(escape.tex_in_text(text), _ems(text, letter=0.5))

    def operator(self, sign: str) -> Separator:
        if sign in ("", " ", "·"):
            markup, width = {"": (" ", 0.05), " ": (r" \, ", 0.2), "·": (r" \cdot ", 0.75)}[sign]
            return Separator(markup, width, starts=r"\times ")
        if sign == ",":
            return Separator(", ", 0.45, ends=",")
        if sign == "/":
            return Separator("/", 0.5, breaks=False)
        markup = rf"\text{{ {sign} }}" if sign.isalpha() else SIGNS.get(sign, sign)
        return Separator(f" {markup} ", 2.4 if sign.isalpha() else 0.85 if sign == "|" else 1.35, starts=markup + " ")

    def inline(self, body: Box) -> Box:
        return Box(f"${body.markup}$", body.width)

    def accent(self, mark: str, body: Box) -> Box:
        return body._replace(markup=rf"\{mark}{{{body.markup}}}", first="", last="")

    def script(self, base: Box, below: Box | None = None, above: Box | None = None) -> Box:
        scripts = "".join(sign + _group(box.markup) for sign, box in (("_", below), ("^", above)) if box)
        width = _SCRIPT_SCALE * max(_script_width(box) for box in (below, above) if box) + 0.05
        if base.markup.startswith((r"\sum", r"\prod")):
            width = max(0, width - base.width)
        return suffixed(base, Box(scripts, width))._replace(level=Level.POWER if above else Level.ATOM, last="script")

    def enclose(self, body: Box, brackets: str = "()") -> Box:
        opening, closing = (sign if sign == "|" else self.sign(sign).markup for sign in brackets)
        sizes = (r"\left", r"\right") if body.tall or brackets == "||" else ("", "")

        def split() -> Parts:
            # \left and \right cannot stand on different rows.
            big = (r"\biggl", r"\biggr") if body.tall else (r"\bigl", r"\bigr")
            return [(GLUE, Box(big[0] + opening, 0.8)), (GLUE, body), (GLUE, Box(big[1] + closing, 0.8))]

        markup = f"{sizes[0]}{opening}{body.markup}{sizes[1]}{closing}"
        width = body.width + (1.9 if body.tall else 0.85)
        return Box(markup, width, Level.ATOM, body.tall, "bracket", "bracket", split)

    def fraction(self, top: Box, bottom: Box) -> Box:
        def split() -> Parts:
            if top.markup == "1":
                return [(GLUE, self.script(self.enclose(bottom), above=self.sign("-1")))]
            return [(GLUE, self.bracket(top, Level.SLASH)), (self.operator("×"), self.fraction(self.sign("1"), bottom))]

        markup = rf"\frac{{{top.markup}}}{{{bottom.markup}}}"
        return Box(markup, max(top.width, bottom.width) + 0.3, Level.FRACTION, True, "fraction", "fraction", split)

    def root(self, body: Box) -> Box:
        def split() -> Parts:
            return [(GLUE, self.script(self.enclose(body), above=self.sign("1/2")))]

        return Box(rf"\sqrt{{{body.markup}}}", body.width + 1, Level.POWER, body.tall, last="word", split=split)

    def binomial(self, top: Box, bottom: Box) -> Box:
        return Box(rf"\binom{{{top.markup}}}{{{bottom.markup}}}", max(top.width, bottom.width) + 1.5, tall=True)

    def cases(self, rows: list[tuple[Box, Box]]) -> Box:
        body = r" \\ ".join(f"{value.markup} & {when.markup}" for value, when in rows)
        width = max(value.width for value, _ in rows) + max(when.width for _, when in rows) + 2.2
        return Box(rf"\begin{{cases}} {body} \end{{cases}}", width, Level.OPEN, True)

    def brace(self, body: Box, words: str) -> Box:
        label = self.words(words)
        return body._replace(
            markup=rf"\underbrace{{{body.markup}}}_{{{label.markup}}}",
            width=max(body.width, label.width * _SCRIPT_SCALE, 1.9) + 0.35,
            level=min(body.level, Level.FRACTION),
        )

    def boxed(self, body: Box) -> Box:
        return body._replace(markup=rf"\boxed{{{body.markup}}}", width=body.width + 0.7)

    def tint(self, role: str, markup: str) -> str:
        return self.palette[role] + markup + "}"


def columns(text: str) -> int:
    """How wide text is on a terminal."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _group(markup: str) -> str:
    return markup if len(markup) == 1 else f"{{{markup}}}"


def _script_width(box: Box) -> float:
    """Operators have no space around them in a script."""
    return box.width - 0.4 * len(re.findall(" [-+=] ", box.markup))


def _ems(text: str, letter: float = 0.58) -> float:
    def width(c: str) -> float:
        if c in " .,:;'!ijl()":
            return 0.36
        if c.isdigit():
            return 0.5
        return 5 if ord(c) > 0x3FF and c not in SIGNS else 0.88 if c.isupper() or c in "mw" else letter

    return sum(map(width, text))
