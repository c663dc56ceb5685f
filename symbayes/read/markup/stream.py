"""A source read as TeX reads it: a token at a time, with arguments, and with text pushed back in front."""

import re

from symbayes.errors import ReadError
from symbayes.limits import FORMULA_TOKENS
from symbayes.read.markup.source import BOUNDARY, NOTHING, Chunk

# Runs of ordinary characters stay whole until an argument needs one character of them.
_COARSE = re.compile(rf"\\[A-Za-z]+|\\[^\n{BOUNDARY}]|#[1-9#]|[^\\{{}}\[\]#\s{NOTHING}{BOUNDARY}]{{1,80}}|\s+|.")


def tokens_of(chunk: Chunk) -> list[Chunk]:
    return [Chunk(text, chunk.line, chunk.file) for text in _COARSE.findall(chunk.text)]


def text_of(chunks: list[Chunk]) -> str:
    return "".join(chunk.text for chunk in chunks).replace(NOTHING, "").strip()


class Stream:
    """`lines` and `pending` are stacks: the next line, and the next token before it, are at their ends."""

    def __init__(self, lines: list[Chunk]) -> None:
        self.lines = lines[::-1]
        self.pending: list[Chunk] = []
        self.taken = 0

    def peek(self) -> str:
        while not self.pending and self.lines:
            self.push(tokens_of(self.lines.pop()))
        return self.pending[-1].text if self.pending else ""

    def take(self) -> Chunk:
        if not self.peek():
            raise ReadError("the text ends before its argument")
        self.taken += 1
        return self.pending.pop()

    def push(self, chunks: list[Chunk]) -> None:
        self.pending += reversed(chunks)

    def take_one(self) -> Chunk:
        """One control sequence, parameter or character."""
        chunk = self.take()
        if chunk.text[0] in "\\#" or len(chunk.text) == 1 or chunk.text.isspace():
            return chunk
        self.push([chunk._replace(text=chunk.text[1:])])
        return chunk._replace(text=chunk.text[0])

    def spaces(self) -> list[Chunk]:
        skipped = []
        while self.peek().isspace() or self.peek() == NOTHING:
            skipped.append(self.take())
        return skipped

    def accept(self, character: str) -> bool:
        """Take the character if it comes next, after any spaces."""
        skipped = self.spaces()
        if self.peek().startswith(character):
            self.take_one()
            return True
        self.push(skipped)
        return False

    def argument(self) -> list[Chunk]:
        if self.accept("{"):
            return self.until("}")
        skipped = self.spaces()
        if self.peek()[:1] in ("}", "$", BOUNDARY) or self.peek() in ("\\]", "\\)", "\\end"):
            self.push(skipped)
            raise ReadError("an argument is missing")
        return [self.take_one()]

    def optional(self) -> list[Chunk] | None:
        return self.until("]") if self.accept("[") else None

    def until(self, closer: str) -> list[Chunk]:
        """What comes before the closer, outside braces. If that never comes, nothing is taken."""
        taken: list[Chunk] = []
        depth = 0
        while self.peek() not in ("", BOUNDARY) and len(taken) < FORMULA_TOKENS and depth >= 0:
            chunk = self.take() if closer in "}]" else self.take_one()
            if chunk.text == closer and not depth:
                return taken
            depth += (chunk.text == "{") - (chunk.text == "}")
            taken.append(chunk)
        self.push(taken)
        raise ReadError(f"the closing {closer} of an argument is missing")
