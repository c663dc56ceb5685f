"""Variables that are named by a word. In `θ^{heads}` the word is a power, and in `θ^{MAP}` it is a label."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from symbayes.read.latex.nodes import EDGE, Kind, Node, Nodes, has_sign, levels
from symbayes.read.latex.signs import WORDS
from symbayes.read.latex.statements import WrittenStatement


def promote_words(statements: list[WrittenStatement], every_word: bool = False) -> None:
    """Make a letter of each word that has a distribution, is a parameter of one, or is a term of a sum."""
    words: set[str] = set()
    for statement in statements:
        runs = [run for side in statement.sides for run in levels(side)]
        if statement.relation == "~":
            subject, law = statement.sides[:2]
            runs = [subject, *(node.inner for node in law[-1:] if node.is_bracket())]
        elif not every_word:
            runs = [run for run in runs if has_sign(run, "+", "-")]
        words.update(word for run in runs for word in _words(run))
    if words:
        for statement in statements:
            statement.sides[:] = (_promoted(side, words) for side in statement.sides)


def _words(run: Nodes) -> Iterator[str]:
    for node, following in itertools.pairwise([*run, EDGE]):
        word = node.text.strip()
        is_word = node.kind in (Kind.WORD, Kind.TEXT) and word.isidentifier() and word not in WORDS and not node.parts
        if is_word and not (following.is_bracket() or following.is_sign("=")):  # a call, a keyword
            yield word


def _promoted(nodes: Nodes, words: set[str]) -> Nodes:
    def promoted(node: Node) -> Node:
        parts = tuple(_promoted(part, words) for part in node.parts)
        node = replace(node, parts=parts, sub=_promoted(node.sub, words), sup=_promoted(node.sup, words))
        is_variable = node.kind in (Kind.WORD, Kind.TEXT) and node.text.strip() in words
        return replace(node, kind=Kind.LETTER, text=node.text.strip(), style="roman") if is_variable else node

    return tuple(map(promoted, nodes))
