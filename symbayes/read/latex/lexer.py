"""TeX tokens to nodes: decoration goes, arguments and scripts find their owners."""

import re
from collections.abc import Iterable
from dataclasses import replace

from symbayes.errors import LimitError
from symbayes.limits import FORMULA_TOKENS, NESTING
from symbayes.read.document import Token
from symbayes.read.latex import signs
from symbayes.read.latex.brackets import match_brackets
from symbayes.read.latex.matrices import NOT_CHECKED
from symbayes.read.latex.nodes import Kind, Node, Nodes, has_relation, has_sign, spelling, split_at

_FUNCTION_IN_RUN = re.compile(r"^(log|ln|exp)(?=.$)|(exp|log|ln|Var|var|Cov|cov|Pr|Beta|Gamma)$")
_SCIENTIFIC = re.compile(r"[eE][-+]?\d+")
_TABLES = {"array", "alignat", "alignedat", "subarray"}  # each has an argument that describes its columns
_TAKING_ONE = frozenset([*signs.FONTS, *signs.ACCENTS, *signs.TEXT, r"\sqrt"])
# The kind and the text of the node that a token is by itself.
_SINGLE = {
    **{"\\" + name: (Kind.LETTER, name) for name in signs.GREEK},
    **{"\\" + name: (Kind.WORD, name) for name in signs.WORDS - {"sqrt"}},
    **{name: (Kind.SIGN, name) for name in (r"\over", r"\choose")},
    **dict.fromkeys((r"\forall", "∀"), (Kind.TEXT, " for all ")),
    r"\because": (Kind.TEXT, " since "),
    "\ufffd": (Kind.UNKNOWN, "a character is not UTF-8; save the file with that encoding"),
    r"\unclosed": (Kind.UNKNOWN, "a brace or an environment is never closed"),
    "}": (Kind.UNKNOWN, "a closing brace has no opening one"),
}


def read_nodes(tokens: Iterable[Token]) -> Nodes:
    spelled = _in_ascii(tokens)
    if len(spelled) > FORMULA_TOKENS:
        raise LimitError(f"the formula is past the limit of {FORMULA_TOKENS} tokens")
    return _Lexer(spelled).whole()


def _in_ascii(tokens: Iterable[Token]) -> list[Token]:
    spelled: list[Token] = []
    for token in tokens:
        if token.text in signs.COMBINING and spelled:
            spelled.insert(-1, Token(signs.COMBINING[token.text], token.line))
        elif token.text.isascii() or token.text in signs.SIGNS or len(token.text) > 1:
            spelled.append(token)
        else:
            spelled += (Token(text, token.line) for text in signs.respelled(token.text))
    return spelled


class _Lexer:
    def __init__(self, tokens: list[Token], depth: int = 0) -> None:
        if depth > NESTING:
            raise LimitError(f"the formula is nested past the limit of {NESTING} levels")
        self.tokens, self.depth, self.at = tokens, depth, 0
        self.nodes: list[Node] = []
        self.spaced = False

    def whole(self) -> Nodes:
        return match_brackets(self.flat())

    def flat(self) -> list[Node]:
        while self.at < len(self.tokens):
            self.item(self.take())
        for infix, command in ((r"\over", "frac"), (r"\choose", "binom")):
            if has_sign(self.nodes, infix):
                top, bottom, *_ = map(match_brackets, split_at(self.nodes, infix))
                return [Node(Kind.COMMAND, command, self.nodes[0].line, (top, bottom))]
        return self.nodes

    def inside(self, tokens: list[Token]) -> "_Lexer":
        return _Lexer(tokens, self.depth + 1)

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def ahead(self, count: int = 1) -> str:
        return "".join(token.text for token in self.tokens[self.at : self.at + count])

    def skip_spaces(self) -> None:
        while self.ahead() == " ":
            self.at += 1

    def until(self, opener: str, closer: str) -> list[Token]:
        """The tokens before the closer of what has just opened; all the rest if it never closes."""
        start, depth = self.at, 1
        while self.at < len(self.tokens):
            text = self.take().text
            depth += (text == opener) - (text == closer)
            if not depth:
                return self.tokens[start : self.at - 1]
        return [*self.tokens[start:], Token(r"\unclosed", self.tokens[-1].line)]

    def argument(self) -> list[Token]:
        self.skip_spaces()
        if self.at == len(self.tokens):
            return []
        start, token = self.at, self.take()
        if token.text == "{":
            return self.until("{", "}")
        if token.text in signs.FRACTIONS:
            self.argument()
            self.argument()
        elif token.text in _TAKING_ONE:
            self.argument()
        return self.tokens[start : self.at]

    def optional(self) -> list[Token]:
        if self.ahead() == "*":
            self.at += 1
        if self.ahead() != "[":
            return []
        self.at += 1
        return self.until("[", "]")

    def add(self, kind: Kind, text: str, line: int, *parts: Nodes, style: str = "") -> None:
        self.nodes.append(Node(kind, text, line, parts, style=style, spaced=self.spaced))
        self.spaced = False

    def item(self, token: Token) -> None:
        text, line = token
        if text == " " or text in signs.IGNORED:
            return
        if text in signs.SPACES:
            self.spaced = True
        elif text in ("^", "_") or signs.SIGNS.get(text) == "'":
            self.script(token)
        elif text.isdecimal() or (text == "." and self.ahead().isdecimal()):
            self.number(token)
        elif text.isalpha():
            self.letters(token)
        elif text in signs.SIGNS:
            self.sign(token)
        elif text == "{":
            self.group(self.until("{", "}"), line)
        elif text in _SINGLE:
            self.add(*_SINGLE[text], line)
        elif text in signs.SIZES:
            self.skip_spaces()
            self.at += self.ahead() == "."
        elif text in (r"\E", r"\P", r"\V", r"\R", r"\N"):  # usual macros, whose definitions may be elsewhere
            self.add(Kind.LETTER, text[1], line, style="board")
        else:
            self.command(text, line)

    def script(self, token: Token) -> None:
        if not self.nodes:
            self.add(Kind.UNKNOWN, "a script has nothing to attach to", token.line)
        owner = self.nodes[-1]
        tokens = self.script_argument(owner) if token.text in "^_" else [token]
        if tokens and tokens[0].text in (r"\underline", r"\overline") and len(tokens) <= 4:
            self.add(Kind.UNKNOWN, "a rising or falling factorial in this form cannot be read", token.line)
        elif token.text == "_":
            self.nodes[-1] = replace(_grouped(owner) if owner.sub else owner, sub=self.inside(tokens).whole())
        elif marked := _marked(owner, tokens, token.line):
            self.nodes[-1] = marked
        else:
            self.nodes[-1] = replace(_grouped(owner) if owner.sup else owner, sup=self.inside(tokens).whole())

    def script_argument(self, owner: Node) -> list[Token]:
        """`x^-1` and `x^10` lack their braces, but leave no doubt about what was meant."""
        self.skip_spaces()
        if self.ahead() == "{":
            return self.argument()
        tokens = self.argument()
        if tokens and tokens[0].text == "-" and (self.ahead().isalnum() or self.ahead()[1:].isalpha()):
            tokens += self.argument()
        if owner.is_sign("∫") and self.ahead() != "0":  # ∫_0^1 4θ, typed with no space
            return tokens
        while tokens and tokens[-1].text.isdecimal() and self.ahead().isdecimal():
            tokens.append(self.take())
        return tokens

    def number(self, token: Token) -> None:
        digits = token.text
        while True:
            following = self.ahead(8)
            if self.ahead().isdecimal() or ("." not in digits and re.match(r"\.\d", following)):
                digits += self.take().text
            elif digits != "0" and re.match(r"(\{,\}|\\,)\d{3}(?!\d)", following):
                self.at += 3 if following[0] == "{" else 1
            elif "." not in digits and re.match(r"\{,\}\d", following):
                digits, self.at = digits + ".", self.at + 3
            else:
                break
        if exponent := _SCIENTIFIC.match(self.ahead(16)):
            digits, self.at = digits + exponent[0], self.at + len(exponent[0])
        self.add(Kind.NUMBER, digits, token.line)

    def letters(self, token: Token) -> None:
        run = token.text
        while self.ahead().isalpha():
            run += self.take().text
        known = _FUNCTION_IN_RUN.search(run)
        has_factors = known and 0 < len(run) - len(known[0]) <= 2  # a function's name with a letter or two: nlog, abCov
        if run in signs.WORDS or (len(run) > 3 and re.search("[aeiou]", run[1:]) and not has_factors):
            self.add(Kind.WORD, run, token.line)
            return
        pieces = [*run[: known.start()], known[0], *run[known.end() :]] if known else run
        for piece in pieces:
            self.add(Kind.WORD if len(piece) > 1 else Kind.LETTER, piece, token.line)

    def sign(self, token: Token) -> None:
        sign, style = signs.SIGNS[token.text], "def" if token.text in signs.DEFINING else ""
        last = self.nodes[-1].text if self.nodes and self.nodes[-1].kind is Kind.SIGN else ""
        if sign == "row":
            self.optional()
        if sign == "." and self.ahead() == ".":
            sign, self.at = "…", self.at + len(self.ahead(2)) - len(self.ahead(2).lstrip("."))
        if sign == ":" and last == "=":
            return
        if joined := {":=": "=", "<=": "≤", ">=": "≥", "⊥⊥": "⊥", "=>": "⇒"}.get(last + sign):
            sign, style = joined, "def" if self.nodes.pop().text == ":" else ""
        self.add(Kind.SIGN, sign, token.line, style=style)

    def group(self, tokens: list[Token], line: int, text: str = "") -> None:
        """Braces do not show in print, so what they hold joins the run unless a script or a brace binds it."""
        if tokens and tokens[0].text in (r"\rm", r"\cal"):
            self.styled(tokens[1:], "roman" if tokens[0].text == r"\rm" else "script", line)
            return
        if tokens and tokens[0].text in ("^", "_"):  # a coloured script
            self.tokens[self.at : self.at] = tokens
            return
        inner = self.inside(tokens).flat()
        self.skip_spaces()
        scripted = self.ahead() in ("^", "_") and inner and (inner[-1].sup or (len(inner) > 1 and inner[-1].sub))
        braced = text and has_sign(inner[1:], "+", "-") and not has_relation(inner)
        if scripted or braced:
            self.add(Kind.GROUP, text, line, match_brackets(inner))
        elif inner:
            self.nodes += [replace(inner[0], spaced=self.spaced), *inner[1:]]
            self.spaced = False

    def styled(self, tokens: list[Token], style: str, line: int) -> None:
        word = "".join(t.text for t in tokens if t.text not in signs.SPACES and t.text not in (" ", "{", "}", r"\!"))
        word = re.sub(r"\\text|\\mathrm", "", word).replace(r"\_", "_")
        if re.fullmatch(r"[A-Za-z][A-Za-z\d.-]*[A-Za-z\d.]|[A-Za-z]+(_[A-Za-z\d]{2,})+", word) and style != "bold":
            self.add(Kind.WORD, word, line, style=style)
        else:
            self.nodes += (
                replace(node, style=node.style or style) if node.kind in (Kind.LETTER, Kind.NUMBER) else node
                for node in self.inside(tokens).flat()
            )

    def text(self, name: str, line: int) -> None:
        tokens, words, formulas, start = self.argument(), "", [], None
        for k, token in enumerate(tokens):
            if token.text in ("$", r"\(", r"\)"):
                if start is not None:
                    formulas.append(self.inside(tokens[start:k]).whole())
                start = k + 1 if start is None else None
            elif start is None and token.text not in ("{", "}"):
                known = token.text[1:] in signs.GREEK or not token.text.startswith("\\")
                words += token.text.lstrip("\\") if known else " "
        if len(formulas) == 1 and not words.strip():
            self.nodes += formulas[0]
        elif words.strip():
            self.add(Kind.TEXT, words, line, *formulas)
        if name in signs.ASIDES:
            self.add(Kind.SIGN, "row", line)

    def command(self, name: str, line: int) -> None:
        if name in signs.DISCARDED:
            self.discard(name, line)
        elif name in signs.DECORATIONS:
            self.decoration(name, line)
        elif name in signs.FRACTIONS:
            self.add(Kind.COMMAND, signs.FRACTIONS[name], line, self.operand(), self.operand())
        elif name == r"\sqrt":
            self.root(line)
        elif name in signs.FONTS:
            self.at += self.ahead() == "*"
            self.styled(self.argument(), signs.FONTS[name], line)
        elif name in signs.TEXT or name in signs.ASIDES:
            self.text(name, line)
        elif name in signs.ACCENTS:
            self.accent(signs.ACCENTS[name], line)
        elif name in (r"\overset", r"\stackrel", r"\underset"):
            self.stacked(name, line)
        elif name == r"\begin":
            self.environment(line)
        elif name in (r"\iint", r"\iiint"):
            self.nodes += [Node(Kind.SIGN, "∫", line)] * name.count("i")
        elif name == r"\not":
            self.skip_spaces()
            self.add(Kind.SIGN, "≠" if self.ahead() == "=" else "→", line)
            self.argument()
        else:
            self.add(Kind.UNKNOWN, f"the command {name} is not known", line)

    def discard(self, name: str, line: int) -> None:
        self.optional()
        width = "".join(token.text for token in self.argument())
        if name == r"\hspace" and not width.startswith("-"):
            self.add(Kind.SIGN, "quad", line)

    def root(self, line: int) -> None:
        degree = self.optional()
        self.skip_spaces()
        if self.ahead() != "(":
            self.add(Kind.COMMAND, "sqrt", line, self.operand(), *([self.inside(degree).whole()] if degree else []))
        elif degree:
            self.add(Kind.UNKNOWN, "put what is under the root in braces", line)
        else:
            self.add(Kind.WORD, "sqrt", line)

    def operand(self) -> Nodes:
        return self.inside(self.argument()).whole()

    def decoration(self, name: str, line: int) -> None:
        self.optional()
        for _ in range(signs.DECORATIONS[name]):
            self.argument()
        tokens = self.argument()
        if name == r"\underline" and len(tokens) == 1:  # a vector or a lower bound, and no emphasis
            self.styled(tokens, "underlined", line)
            return
        self.skip_spaces()
        if name in signs.BRACES and self.ahead() == ("_" if "under" in name else "^"):
            self.take()
            self.argument()
        self.group([token for token in tokens if token.text != "$"], line, "brace" if name in signs.BRACES else "")

    def accent(self, accent: str, line: int) -> None:
        inner = self.operand()
        if len(inner) == 1 and inner[0].kind is Kind.TEXT:
            inner = (replace(inner[0], kind=Kind.WORD),)
        if len(inner) == 1 and inner[0].is_name and not (inner[0].accent or _is_of_a_power(accent, inner[0])):
            self.nodes.append(replace(inner[0], accent=accent, spaced=self.spaced))
        elif any(node.is_name for node in inner):
            self.add(Kind.WORD, spelling(inner) + accent, line)
        else:
            self.add(Kind.UNKNOWN, f"a {accent} over a number cannot be read", line)

    def stacked(self, name: str, line: int) -> None:
        note, base = self.argument(), self.inside(self.argument()).flat()
        if base and base[-1].is_relation:
            base[-1] = replace(base[-1], style="".join(t.text for t in note if len(t.text) == 1 and t.text not in "{}"))
        elif base and name == r"\underset":
            base[-1] = replace(base[-1], sub=self.inside(note).whole())
        else:
            self.add(Kind.UNKNOWN, "a stacked symbol cannot be read", line)
        self.nodes += base

    def environment(self, line: int) -> None:
        name = "".join(token.text for token in self.argument()).rstrip("*")
        if self.ahead(3) in ("[t]", "[b]", "[c]"):
            self.at += 3
        if name in _TABLES:
            self.argument()
        body = self.inside(self.until(r"\begin", r"\end")).flat()
        self.argument()
        after_brace = name == "array" and bool(self.nodes) and self.nodes[-1].is_sign("{")
        rows = [[match_brackets(cell) for cell in split_at(row, "&")] for row in split_at(body, "row") if row]
        if name in ("cases", "dcases") or after_brace:
            if after_brace:
                self.nodes.pop()
            self.add(Kind.CASES, "", line, *(part for row in rows for part in (row[0], sum(row[1:], ()))))
        elif name == "pmatrix" and [len(row) for row in rows] == [1, 1]:
            self.add(Kind.COMMAND, "binom", line, rows[0][0], rows[1][0])
        elif "matrix" in name:
            self.add(Kind.UNKNOWN, NOT_CHECKED, line)
        else:
            self.nodes += body


def _is_of_a_power(accent: str, letter: Node) -> bool:
    """The mean or the estimate of a square is not the square of one, though writers mean that with σ²."""
    return bool(letter.sup) and (accent == "bar" or letter.text not in ("sigma", "tau", "s"))


def _grouped(node: Node) -> Node:
    """A second script of one kind stands on the node together with its first."""
    return Node(Kind.GROUP, "", node.line, ((node,),), spaced=node.spaced)


def _marked(owner: Node, sup: list[Token], line: int) -> Node | None:
    """The node with a superscript that is no power: primes, a star, or the number of a draw."""
    if sup and all(signs.SIGNS.get(token.text) == "'" for token in sup):
        return replace(owner, primes=owner.primes + len(sup))
    label = "".join(token.text for token in sup if token.text not in signs.SIZES and token.text != " ")
    if owner.kind is Kind.LETTER and owner.text != "e" and re.fullmatch(r"\([ijstb]\)", label):
        return replace(owner, sub=(*owner.sub, Node(Kind.LETTER, label[1], line)))
    if owner.kind is Kind.LETTER and not owner.accent and label in ("*", r"\ast", r"\star"):
        return replace(owner, accent="star")
    return None
