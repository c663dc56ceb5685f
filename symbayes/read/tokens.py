"""TeX's tokens, each with the source line that it came from."""

import re
from typing import NamedTuple

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\s+|.", re.DOTALL)


class Token(NamedTuple):
    """A control sequence such as `\\frac` or `\\\\`, a single character, or `" "` for any run of white space."""

    text: str
    line: int


def tokenize(source: str, line: int = 1) -> list[Token]:
    tokens = []
    for text in _TOKEN.findall(source):
        tokens.append(Token(" " if text.isspace() else "\\ " if text[1:].isspace() else text, line))
        line += text.count("\n")
    return tokens
