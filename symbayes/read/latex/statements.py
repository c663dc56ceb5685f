"""Cut a formula into statements: chains of sides joined by relations, with the words between them."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from symbayes.read.latex.nodes import EDGE, Kind, Node, Nodes, has_relation, has_sign, split, split_at, trimmed, walk

_CONNECTIVE = re.compile(
    r"[\s,;.(]*(and|or|so|where|with|for|if|when|then|since|as|by|thus|hence|i\.e\.|otherwise|because|let|given|on|"
    r"at|using|from|gives|implies|therefore|iid|independent(ly)?)\b",
    re.IGNORECASE,
)


@dataclass
class WrittenStatement:
    """`sides[0] signs[0] sides[1] ...`. A first side that is empty continues the statement before.

    `intro` holds the words and signs before it in its formula, and `remarks` the words after each side.
    A `trailing` statement follows another in its row, and an `aside` stands in the column of reasons.
    """

    sides: list[Nodes]
    signs: list[Node]
    intro: str = ""
    remarks: dict[int, str] = field(default_factory=dict)
    trailing: bool = False
    aside: bool = False
    label: Nodes = ()

    @property
    def relation(self) -> str:
        """The first sign, if it has one."""
        return self.signs[0].text if self.signs else ""

    def remark(self, words: str) -> None:
        side = len(self.sides) - 1
        self.remarks[side] = self.remarks.get(side, "") + " " + words

    def extend(self, sides: list[Nodes], signs: list[Node]) -> None:
        self.sides[-1] += sides[0]
        self.sides += sides[1:]
        self.signs += signs


def read_statements(nodes: Nodes, multline: bool = False) -> list[WrittenStatement]:
    cutter = _StatementCutter()
    for row in split_at(nodes, "row"):
        if not all(node.is_sign("&", "quad", ".", ",") for node in row):
            cutter.row(row, multline)
    for statement in cutter.statements:
        statement.sides = [_tidy(side) for side in statement.sides]
    return cutter.statements


class _StatementCutter:
    def __init__(self) -> None:
        self.statements: list[WrittenStatement] = []
        self.leading: WrittenStatement | None = None  # the statement that a row beginning with a relation continues
        self.words = ""

    def row(self, row: Nodes, multline: bool) -> None:
        main, reasons = _without_reasons(_name_words(row))
        indented = multline or has_sign(main[:1], "&", "quad")
        first = True
        for clause in _clauses([node for node in main if not node.is_sign("&")]):
            if isinstance(clause, Node):
                self.between(clause, first)
                first = first or clause.is_sign("⇒")
            else:
                self.clause(clause, first, indented)
                first = False
        if reasons and self.leading:
            self.leading.remark(" ".join(node.text for node in walk(reasons) if node.kind in (Kind.TEXT, Kind.WORD)))
            self.asides(reasons)

    def between(self, node: Node, first: bool) -> None:
        self.words += " " + node.text
        if node.kind is Kind.TEXT:
            if self.leading and not first:
                self.leading.remark(node.text)
            self.asides((node,))

    def asides(self, nodes: Nodes) -> None:
        unwrapped = tuple(n for node in nodes for n in (node.inner if node.is_bracket("()", "[]") else (node,)))
        formulas = [part for node in unwrapped if node.kind is Kind.TEXT for part in node.parts]
        if len(nodes) > 1 or nodes[0].parts:
            formulas += split(unwrapped, lambda node: node.kind is Kind.TEXT)[0]
        for formula in formulas:
            self.statements += (replace(s, aside=True) for s in read_statements(formula) if s.signs)

    def clause(self, nodes: Nodes, first: bool, indented: bool) -> None:
        label: Nodes = ()
        colon = next((k for k, node in enumerate(nodes) if node.is_sign(":") or node.is_relation), None)
        if colon is not None and nodes[colon].is_sign(":") and has_relation(nodes):
            label, nodes = nodes[:colon], nodes[colon + 1 :]
        sides, signs = split(_with_subject(nodes), lambda node: node.is_relation)
        if self.leading and not label and self.continues(self.leading, sides, first, indented):
            self.leading.extend(sides, signs)
        else:
            label = label or (self.leading.label if self.leading and not first else ())
            statement = WrittenStatement(sides, signs, self.words.strip(), trailing=not first, label=label)
            self.statements.append(statement)
            if first and (signs or not self.leading or not self.leading.signs or not self.words):
                self.leading = statement
        self.words = ""

    def continues(self, leading: WrittenStatement, sides: list[Nodes], first: bool, indented: bool) -> bool:
        before = leading.sides[-1]
        if not sides[0]:
            return True
        if not first or self.words:
            return False
        if not before or before[-1].is_operator or sides[0][0].is_sign("+", "*", "/"):
            return True
        if len(sides) > 1:
            return indented and sides[0][0].is_sign("-") and not leading.signs
        return indented or sides[0][0].is_operator


def _with_subject(nodes: Nodes) -> Nodes:
    """In `X | Θ = θ ~ ...` the equation is part of the subject, so it is put in brackets."""
    bar = next((k for k, node in enumerate(nodes) if node.is_sign("∣")), len(nodes))
    end = next((k for k in range(bar, len(nodes)) if nodes[k].is_sign("~")), len(nodes))
    given = nodes[bar + 1 : end]
    if not has_relation(given) or not (end < len(nodes) or has_sign(nodes[:bar], "⊥")):
        return nodes
    return (*nodes[: bar + 1], Node(Kind.BRACKETS, "()", nodes[bar].line, (given,)), *nodes[end:])


def _name_words(row: Nodes) -> Nodes:
    """A `\\text` that stands where a quantity must, as in `\\text{prior} \\times`, becomes a word."""
    named = list(row)
    places = [k for k, node in enumerate(row) if not node.is_sign("&")]
    run = [EDGE, *(row[k] for k in places), EDGE]
    for k, left, node, right in zip(places, run, run[1:], run[2:], strict=False):
        if node.kind is Kind.TEXT and not node.parts and _is_quantity(left, node, right):
            named[k] = as_word(node)
    return tuple(named)


def _is_quantity(left: Node, text: Node, right: Node) -> bool:
    words = text.text
    if left.is_operator or left.is_relation or left.is_sign("∣", "∫", "∑", "∏"):
        return True
    if text.sub or text.sup or re.fullmatch(r"[A-Za-z]|exp|log|ln", words):
        return True
    is_sentence = _CONNECTIVE.match(words) or words.strip()[0] in "(," or words.strip().endswith(":")
    is_unit = left.ends_operand and words[0] == " "
    is_called = right.is_bracket() and words == words.strip()
    return (right.is_operator or right.is_relation or right.is_sign("∣") or is_called) and not (is_sentence or is_unit)


def as_word(node: Node) -> Node:
    words = node.text.strip()
    return replace(node, kind=Kind.LETTER if len(words) == 1 else Kind.WORD, text=words, style="roman")


def _without_reasons(row: Nodes) -> tuple[Nodes, Nodes]:
    """A row and its column of reasons, which starts at a `&` after the right side unless more equations follow."""
    related = False
    for k, node in enumerate(row):
        related = related or node.is_relation
        rest = row[k + 1 :]
        doubled = has_sign(rest[:1], "&")
        if node.is_sign("&") and k and (related or doubled) and not row[k - 1].is_relation:
            if doubled and not any(n.ends_operand for n in row[:k]):
                continue
            if doubled or any(n.kind is Kind.TEXT for n in walk(rest)):
                return row[:k], rest
            if rest and not rest[0].is_relation and not rest[0].is_operator:
                main, reasons = _without_reasons(rest)
                return (*row[:k], Node(Kind.SIGN, "quad"), *main), reasons
        bracketed = node.is_bracket("()", "[]") and node.inner and k and row[k - 1].is_sign("quad")
        ends_row = related and bracketed and all(n.is_sign(".", ",") for n in rest) and not row[k - 2].is_operator
        if ends_row and (any(n.kind is Kind.TEXT or n.is_relation for n in node.inner) or len(node.inner) == 1):
            return row[: k - 1], row[k:]
    return row, ()


def _clauses(row: list[Node]) -> list[Nodes | Node]:
    """The runs of mathematics in a row, and the words and arrows between them."""
    runs, separators = split(row, lambda node: node.kind is Kind.TEXT or node.is_sign("⇒"))
    clauses: list[Nodes | Node] = []
    for run, separator in zip(runs, [*separators, None], strict=True):
        clauses += (clause for clause in _separate(run) if _tidy(clause))
        if separator:
            clauses.append(separator)
    return clauses


def _separate(run: Nodes) -> list[Nodes]:
    """Cut at each comma or wide space that has a relation on both sides."""
    relations = [k for k, node in enumerate(run) if node.is_relation and not _is_given(run, k)]
    cuts = [-1]
    for left, right in pairwise(relations):
        places = [k for k in range(left + 2, right - 1) if _separates(run, k)]
        wide = [k for k in places if not run[k].is_sign(",") or run[k + 1].is_sign("quad") or run[k + 1].spaced]
        listed = has_sign(run[left:right], "…") and run[left].text in "=∈" and run[left + 1].kind is Kind.NUMBER
        if places:
            cuts.append(places[-1] if listed else (wide or places)[0])
    return [trimmed(run[a + 1 : b]) for a, b in zip(cuts, [*cuts[1:], len(run)], strict=True)]


def _is_given(run: Nodes, k: int) -> bool:
    marks = [(j, node.text) for j, node in enumerate(run) if node.is_sign("∣", "~") and j != k]
    before, after = [text for j, text in marks if j < k][-1:], [text for j, text in marks if j > k][:1]
    return not run[k].is_sign("~") and before == ["∣"] and after == ["~"]


def _separates(run: Nodes, k: int) -> bool:
    is_gap = run[k].is_sign("quad") and run[k - 1].ends_operand and not run[k + 1].is_operator
    return is_gap or run[k].is_sign(",", ";", ".")


def _tidy(side: Nodes) -> Nodes:
    """A side without its closing punctuation, or an operator that was repeated at a line break."""
    nodes = [node for node in trimmed(side) if not node.is_sign("quad")]
    pairs = pairwise([EDGE, *nodes])
    return tuple(node for before, node in pairs if not (node.is_sign("+", "*") and before.is_sign(node.text)))
