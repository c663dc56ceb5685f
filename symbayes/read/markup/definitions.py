"""The commands that define a macro, and how a macro takes its arguments."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from symbayes.errors import ReadError
from symbayes.read.markup.source import NOTHING, Chunk
from symbayes.read.markup.stream import Stream, text_of, tokens_of

Text = tuple[str, ...]

# Authors restyle these without changing what they mean.
_STRUCTURAL = re.compile(r"\\(?:(?:sub)*(?:section|paragraph)|chapter|item|begin|end|left|right|frac|sqrt|[\[\]()@\\])")


@dataclass(frozen=True)
class Parameter:
    """Plain, optional with a `default`, or running up to a `delimiter` as in `\\def\\pair(#1,#2)`."""

    default: Text | None = None
    delimiter: Text = ()

    def read(self, stream: Stream, use: Chunk) -> list[Chunk]:
        if self.default is not None:
            given = stream.optional()
            return [use._replace(text=text) for text in self.default] if given is None else given
        if not self.delimiter:
            return stream.argument()
        argument = stream.until(self.delimiter[0])
        _expect(stream, self.delimiter[1:])
        return argument


@dataclass(frozen=True)
class Macro:
    """A `builtin` macro is another name for one of LaTeX's own commands, whatever that is later redefined as."""

    body: Text
    parameters: tuple[Parameter, ...] = ()
    prefix: Text = ()
    starred: bool = False
    builtin: bool = False

    def arguments(self, stream: Stream, use: Chunk) -> dict[str, list[Chunk]]:
        if self.starred and not stream.accept("*"):
            stream.optional()  # the size of a paired delimiter
        _expect(stream, self.prefix)
        return {f"#{k}": parameter.read(stream, use) for k, parameter in enumerate(self.parameters, 1)}


@dataclass
class Definitions:
    """`macros` holds an environment under `\\begin{name}` and `\\end{name}`. `theorems` holds titles by name."""

    macros: dict[str, Macro] = field(default_factory=dict)
    theorems: dict[str, str] = field(default_factory=dict)

    def define(self, name: str, macro: Macro) -> None:
        if name.startswith("\\") and not _STRUCTURAL.fullmatch(name):
            self.macros[name] = macro

    def command(self, stream: Stream) -> None:
        name = _name(stream)
        parameters = _parameters(stream)
        self.define(name, Macro(_text(stream.argument()), parameters))

    def provided(self, stream: Stream) -> None:
        offered = Definitions()
        offered.command(stream)
        for name, macro in offered.macros.items():
            self.macros.setdefault(name, macro)

    def document_command(self, stream: Stream) -> None:
        name, signature, body = _name(stream), text_of(stream.argument()), _text(stream.argument())
        if re.fullmatch(r"(?:[\s+m]|O\{[^{}]*\})*", signature):
            kinds = re.findall(r"(m)|O\{([^{}]*)\}", signature)
            defaults = (None if m else _text(tokens_of(Chunk(text, 0))) for m, text in kinds)
            self.define(name, Macro(body, tuple(map(Parameter, defaults))))

    def primitive(self, stream: Stream) -> None:
        name = _name(stream)
        stream.spaces()
        delimiters: list[list[str]] = [[]]
        for chunk in stream.until("{"):
            if chunk.text.startswith("#"):
                delimiters.append([])
            elif chunk.text.strip():
                delimiters[-1].append(chunk.text)
        body = _text(stream.until("}"))
        if delimiters[0][:1] != ["@"]:  # a package's own name, such as \my@box
            parameters = tuple(Parameter(delimiter=tuple(delimiter)) for delimiter in delimiters[1:])
            self.define(name, Macro(body, parameters, prefix=tuple(delimiters[0])))

    def alias(self, stream: Stream) -> None:
        name = _name(stream)
        stream.accept("=")
        stream.spaces()
        meaning = stream.take_one().text
        if meaning in ("\\relax", "\\undefined"):
            self.macros.pop(name, None)
        elif not stream.peek().startswith("@") and meaning != "@":
            self.define(name, self.macros.get(meaning, Macro((meaning,), builtin=True)))

    def operator(self, stream: Stream) -> None:
        name = _name(stream)
        self.define(name, Macro(("\\operatorname", "{", *_text(stream.argument()), "}")))

    def delimiter(self, stream: Stream, with_body: bool = False) -> None:
        name = _name(stream)
        parameters = _parameters(stream) if with_body else (Parameter(),)
        left, right = _text(stream.argument()), _text(stream.argument())
        inner = [text for text in _text(stream.argument()) if text != "\\delimsize"] if with_body else ["#1"]
        self.define(name, Macro(("\\left", *left, *inner, "\\right", *right), parameters, starred=True))

    def environment(self, stream: Stream) -> None:
        name = _name(stream)
        parameters = _parameters(stream)
        opening, closing = _text(stream.argument()), _text(stream.argument())
        if re.search(r"\\\[|\$\$|\\begin\{(?:equation|align|gather|eqnarray|multline|split|array)", "".join(opening)):
            self.define(f"\\begin{{{name}}}", Macro(opening, parameters))
            self.define(f"\\end{{{name}}}", Macro(closing))

    def theorem(self, stream: Stream) -> None:
        name = _name(stream)
        stream.optional()
        self.theorems[name] = text_of(stream.argument())
        stream.optional()


DEFINERS: dict[str, Callable[[Definitions, Stream], None]] = {
    **dict.fromkeys(("\\newcommand", "\\renewcommand", "\\DeclareRobustCommand"), Definitions.command),
    **{f"\\{verb}DocumentCommand": Definitions.document_command for verb in ("New", "Renew", "Declare")},
    **dict.fromkeys(("\\def", "\\gdef", "\\edef", "\\xdef"), Definitions.primitive),
    **dict.fromkeys(("\\newenvironment", "\\renewenvironment"), Definitions.environment),
    "\\providecommand": Definitions.provided,
    "\\let": Definitions.alias,
    "\\DeclareMathOperator": Definitions.operator,
    "\\DeclarePairedDelimiter": Definitions.delimiter,
    "\\DeclarePairedDelimiterX": lambda definitions, stream: definitions.delimiter(stream, with_body=True),
    "\\newtheorem": Definitions.theorem,
}


def _name(stream: Stream) -> str:
    stream.accept("*")
    return text_of(stream.argument())


def _parameters(stream: Stream) -> tuple[Parameter, ...]:
    count = text_of(stream.optional() or []) or "0"
    if not re.fullmatch("[0-9]", count):
        raise ReadError("the number of arguments is not a digit")
    default = stream.optional()
    first = Parameter(None if default is None else _text(default))
    return (first, *[Parameter()] * 8)[: int(count)]


def _expect(stream: Stream, texts: Text) -> None:
    for text in texts:
        if not stream.accept(text):
            raise ReadError(f"the {text} that its definition asks for is missing")


def _text(chunks: list[Chunk]) -> Text:
    text = tuple(" " if chunk.text.isspace() else chunk.text for chunk in chunks if chunk.text != NOTHING)
    if "\\ifmmode" in text[:3] and "\\else" in text:  # an older way to write \ensuremath
        return ("\\ensuremath", "{", *text[text.index("\\ifmmode") + 1 : text.index("\\else")], "}")
    return text
