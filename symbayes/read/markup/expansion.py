"""Expand macros and included files, keeping the line that each character came from."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from symbayes.errors import LimitError, ReadError, SymbayesError
from symbayes.limits import FORMULA_TOKENS, MACRO_TOKENS, NESTING
from symbayes.read.markup.definitions import DEFINERS, Definitions, Macro
from symbayes.read.markup.source import FAULT, Chunk
from symbayes.read.markup.stream import Stream, text_of

_COMMAND = re.compile(r"\\(?:begin|end)\{[^{}]*\}|\\[A-Za-z]+|\\.")
_INCLUDES = ("\\input", "\\include", "\\subfile")
_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+\Z")
_AWAITS_ARGUMENT = re.compile(
    r"\\(?:bar|hat|tilde|vec|widehat|widetilde|overline|sqrt|[dt]?(?:frac|binom)"
    r"(?:\s*(?:\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}|\\[A-Za-z]++|\d|(?<=\s)\w))?)\s*\Z"
)

# Given a name and the files that are being read, the lines of the file that it names.
Loader = Callable[[str, tuple[str, ...]], list[Chunk]]


@dataclass
class Expanded:
    """The whole text, where each stretch of it came from, and the reason for each FAULT in it by its offset."""

    parts: list[str] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    places: list[tuple[int, str]] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)
    length: int = 0
    tail: str = ""

    def add(self, chunk: Chunk) -> None:
        text, place = chunk.text, chunk[1:]
        if text[:1].isalpha() and self.tail[-1:].isalpha() and _ENDS_IN_COMMAND.search(self.tail):
            text = " " + text
        if not self.places or self.places[-1] != place:
            self.offsets.append(self.length)
            self.places.append(place)
        self.parts.append(text)
        self.length += len(text)
        self.tail = (self.tail + text)[-200:]

    def add_fault(self, reason: str, use: Chunk) -> None:
        self.faults[self.length] = reason
        self.add(use._replace(text=FAULT))

    def place(self, offset: int) -> tuple[int, str]:
        return self.places[bisect(self.offsets, offset) - 1]

    def stretches(self, start: int, end: int) -> Iterator[tuple[int, int, int]]:
        """The start, end and line of each stretch of a range."""
        for k in range(bisect(self.offsets, start) - 1, bisect(self.offsets, end)):
            stop = self.offsets[k + 1] if k + 1 < len(self.offsets) else end
            yield max(start, self.offsets[k]), min(end, stop), self.places[k][0]


class Expander:
    def __init__(self, load: Loader) -> None:
        self.definitions = Definitions()
        self._load = load
        self._work = 0

    def expand(self, lines: list[Chunk], out: Expanded, reading: tuple[str, ...] = ()) -> None:
        stream, macros = Stream(lines), self.definitions.macros
        while stream.pending or stream.lines:
            if not stream.pending:
                names = _COMMAND.findall(stream.lines[-1].text)
                if not any(n in macros or n in DEFINERS or n in _INCLUDES or n == "\\usepackage" for n in names):
                    out.add(stream.lines.pop())
                    continue
            self._expand_next(stream, out, reading)

    def _expand_next(self, stream: Stream, out: Expanded, reading: tuple[str, ...]) -> None:
        """Pass on one token of the source, or all that it expands to."""
        # For each macro that is being expanded, how many tokens lie under its body.
        floors: list[int] = []
        first, start, made = stream.take(), stream.taken, 0
        use = first
        while True:
            try:
                body = self._apply(use, stream, out, reading)
            except ReadError as error:  # a definition or a use of a macro lacks a part
                body = None
                if use.text not in DEFINERS:
                    out.add_fault(f"{use.text} could not be expanded: {error}", use)
            if body is not None:
                floors = [min(floor, len(stream.pending)) for floor in (*floors, len(stream.pending))]
                stream.push(body)
                made += len(body)
                if len(floors) > NESTING or made > FORMULA_TOKENS:
                    del stream.pending[floors[0] :]
                    out.add_fault(f"{first.text} expands without end, or past the limit on macro expansion", first)
            while floors and floors[-1] >= len(stream.pending):
                floors.pop()
            if not floors:
                break
            use = stream.take()
        self._work += made + stream.taken - start
        if self._work > MACRO_TOKENS:
            raise LimitError(f"by line {first.line} the macros expand past the limit of {MACRO_TOKENS:,} tokens")

    def _apply(self, use: Chunk, stream: Stream, out: Expanded, reading: tuple[str, ...]) -> list[Chunk] | None:
        """What a macro expands to. Any other token is obeyed or passed on."""
        macro = self._macro(use, stream)
        if macro and macro.builtin:
            out.add(use._replace(text=macro.body[0]))
        elif macro:
            # TeX takes a whole macro as the argument in `\frac\var n`.
            braced = not macro.parameters and _AWAITS_ARGUMENT.search(out.tail)
            return _substituted(("{", *macro.body, "}") if braced else macro.body, macro.arguments(stream, use), use)
        elif use.text in DEFINERS:
            DEFINERS[use.text](self.definitions, stream)
        elif use.text in _INCLUDES:
            stream.spaces()
            name = text_of(stream.argument() if stream.peek() == "{" else [stream.take()])
            try:
                lines = self._load(name, reading)
            except SymbayesError as error:
                out.add_fault(str(error), use)
            else:
                self.expand(lines, out, (*reading, lines[0].file))
        elif use.text == "\\usepackage":
            stream.optional()
            for name in text_of(stream.argument()).split(","):
                self._use_package(name.strip(), reading)
        else:
            out.add(use)
        return None

    def _macro(self, use: Chunk, stream: Stream) -> Macro | None:
        macros = self.definitions.macros
        if use.text in ("\\begin", "\\end"):
            name = "".join(chunk.text for chunk in stream.pending[:-4:-1])
            if use.text + name in macros:
                del stream.pending[-3:]
                return macros[use.text + name]
        return macros.get(use.text)

    def _use_package(self, name: str, reading: tuple[str, ...]) -> None:
        try:
            lines = self._load(name + ".sty", reading)
        except SymbayesError:
            return  # one of LaTeX's packages, not the author's
        self.expand(lines, Expanded(), (*reading, lines[0].file))


def _substituted(body: tuple[str, ...], arguments: dict[str, list[Chunk]], use: Chunk) -> list[Chunk]:
    """The body takes the line of its use, and each argument keeps its own."""
    if sum(len(arguments.get(text, ())) for text in body) > FORMULA_TOKENS:
        raise ReadError("it is past the limit on macro expansion")
    chunks: list[Chunk] = []
    for text in body:
        if text in arguments:
            chunks += arguments[text]
        elif chunks and chunks[-1].text == "#" and text[0].isdigit():  # ##1, in a definition inside a definition
            chunks[-1] = use._replace(text="#" + text[0])
            chunks += [use._replace(text=text[1:])] if text[1:] else []
        else:
            chunks.append(Chunk("#" if text == "##" else text, use.line, use.file))
    return chunks
