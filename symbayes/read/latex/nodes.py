"""A formula as a tree of what the eye sees: letters, numbers, signs, scripts, fractions and brackets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from symbayes.read.latex.signs import FONTS, GREEK, OPERATORS, RELATIONS

Nodes = tuple["Node", ...]


class Kind(StrEnum):
    """Beside each kind of node is what its `text` holds, and after a semicolon what its `parts` are."""

    LETTER = auto()  # `x`, `theta`
    WORD = auto()  # `Var`, `log`, `posterior`
    NUMBER = auto()  # its digits
    SIGN = auto()  # a value of `signs.SIGNS`
    TEXT = auto()  # the words of a `\text`; each formula inside it
    BRACKETS = auto()  # both of them, such as `(]`; the contents
    GROUP = auto()  # `brace` if it is underbraced; the contents
    COMMAND = auto()  # `frac`, `binom`, `sqrt`; the arguments
    CASES = auto()  # nothing; a value, its condition, and so on
    INTEGRAL = auto()  # the sign; the integrand, and what follows the d
    UNKNOWN = auto()  # why it cannot be read


@dataclass(frozen=True, slots=True)
class Node:
    """`style` is a letter's font, or the note over a relation sign. `spaced` says that a space comes before it."""

    kind: Kind
    text: str = ""
    line: int = 0
    parts: tuple[Nodes, ...] = ()
    sub: Nodes = ()
    sup: Nodes = ()
    primes: int = 0
    accent: str = ""
    style: str = ""
    spaced: bool = False

    def is_sign(self, *signs: str) -> bool:
        return self.kind is Kind.SIGN and self.text in signs

    def is_bracket(self, *brackets: str) -> bool:
        """Whether it is one of these pairs, or any pair if none is named."""
        return self.kind is Kind.BRACKETS and (not brackets or self.text in brackets)

    @property
    def is_name(self) -> bool:
        return self.kind in (Kind.LETTER, Kind.WORD)

    @property
    def is_relation(self) -> bool:
        return self.kind is Kind.SIGN and self.text in RELATIONS

    @property
    def is_operator(self) -> bool:
        return self.kind is Kind.SIGN and self.text in OPERATORS

    @property
    def ends_operand(self) -> bool:
        return self.kind is not Kind.SIGN or self.text in ("!", "%", "∞", "…")

    @property
    def inner(self) -> Nodes:
        return self.parts[0]


EDGE = Node(Kind.SIGN)  # stands for the neighbour of the first or the last node of a run


def levels(nodes: Nodes) -> Iterator[Nodes]:
    """This run of nodes and each one inside it, scripts included."""
    yield nodes
    for node in nodes:
        for part in filter(None, (*node.parts, node.sub, node.sup)):
            yield from levels(part)


def walk(nodes: Nodes) -> Iterator[Node]:
    for level in levels(nodes):
        yield from level


def split(nodes: Sequence[Node], at: Callable[[Node], bool]) -> tuple[list[Nodes], list[Node]]:
    """The runs between the separators, and the separators."""
    cuts = [k for k, node in enumerate(nodes) if at(node)]
    runs = [tuple(nodes[a + 1 : b]) for a, b in zip([-1, *cuts], [*cuts, len(nodes)], strict=True)]
    return runs, [nodes[k] for k in cuts]


def split_at(nodes: Sequence[Node], *signs: str) -> list[Nodes]:
    return split(nodes, lambda node: node.is_sign(*signs))[0]


def has_sign(nodes: Sequence[Node], *signs: str) -> bool:
    return any(node.is_sign(*signs) for node in nodes)


def has_relation(nodes: Sequence[Node]) -> bool:
    return any(node.is_relation for node in nodes)


def trimmed(nodes: Nodes) -> Nodes:
    """The run without the punctuation at its ends."""
    kept = [k for k, node in enumerate(nodes) if not node.is_sign(",", ";", ".", ":", "quad")]
    return nodes[kept[0] : kept[-1] + 1] if kept else ()


def spelling(nodes: Nodes) -> str:
    """The characters of a short run, such as a subscript, as part of a name."""
    return "".join(_spelled(node) + node.accent + spelling(node.sub) + spelling(node.sup) for node in nodes)


def _spelled(node: Node) -> str:
    inside = "".join(map(spelling, node.parts))
    return node.text[0] + inside + node.text[1] if node.kind is Kind.BRACKETS else node.text + inside


_SIGN_LATEX = {
    "*": r"\cdot", "∣": r"\mid", "‖": r"\|", "…": r"\dots", "{": r"\{", "}": r"\}", "⟨": r"\langle", "⟩": r"\rangle",
    "⌊": r"\lfloor", "⌋": r"\rfloor", "⌈": r"\lceil", "⌉": r"\rceil", "%": r"\%", "∑": r"\sum", "∏": r"\prod",
    "∫": r"\int", "∞": r"\infty", "∂": r"\partial", "~": r"\sim", "quad": r"\quad", "row": "", "&": "",
}  # fmt: skip
_FONT_LATEX = {style: command for command, style in reversed(FONTS.items())} | {"underlined": r"\underline"}


def written(nodes: Nodes) -> str:
    """Balanced LaTeX for the nodes, without the decoration that the source had."""
    return " ".join(map(_written, nodes))


def _written(node: Node) -> str:
    parts = [written(part) for part in node.parts]
    words = "".join(c for c in node.text if c.isalnum() or c in " -.,'")
    match node.kind:
        case Kind.LETTER | Kind.NUMBER:
            body = "\\" + node.text if node.text in GREEK else node.text
            body = f"{_FONT_LATEX[node.style]}{{{body}}}" if node.style in _FONT_LATEX else body
        case Kind.SIGN:
            body = _SIGN_LATEX.get(node.text, node.text)
        case Kind.BRACKETS:
            opener, closer = (_SIGN_LATEX.get(c, c) for c in node.text)
            body = rf"\left{opener} {parts[0]} \right{closer}"
        case Kind.GROUP:
            body = f"{{{parts[0]}}}"
        case Kind.COMMAND:
            body = "\\" + node.text + "".join(f"{{{part}}}" for part in parts)
        case Kind.CASES:
            rows = (f"{value} & {condition}" for value, condition in zip(parts[::2], parts[1::2], strict=True))
            body = r"\begin{cases}" + r" \\ ".join(rows) + r"\end{cases}"
        case Kind.UNKNOWN:
            body = r"\square"
        case _:
            body = rf"\operatorname{{{words}}}" if node.kind is Kind.WORD else rf"\text{{{words}}}"
    if node.accent:
        body = f"{{{body}^*}}" if node.accent == "star" else f"\\{node.accent}{{{body}}}"
    scripts = (f"{mark}{{{written(script)}}}" for mark, script in (("_", node.sub), ("^", node.sup)) if script)
    return body + "'" * node.primes + "".join(scripts)
