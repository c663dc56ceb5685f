"""Pair the brackets and bars of a run of nodes. One that has no partner stays a plain sign."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from symbayes.errors import LimitError
from symbayes.limits import NESTING
from symbayes.read.latex.nodes import EDGE, Kind, Node, Nodes, has_sign
from symbayes.read.latex.signs import CLOSERS


def match_brackets(nodes: Sequence[Node]) -> Nodes:
    stack: list[list[Node]] = [[]]
    for k, node in enumerate(nodes):
        # A relation at the alignment mark belongs to the chain, so no bracket reaches across it.
        if node.is_relation and k and nodes[k - 1].is_sign("&", "row"):
            stack = [_unpaired(stack)]
        if node.is_sign(*CLOSERS):
            stack.append([node])
            if len(stack) > NESTING:
                raise LimitError(f"brackets are nested past the limit of {NESTING} levels")
        elif len(stack) > 1 and _closes(stack[-1], node):
            opener, *inner = stack.pop()
            contents = _match_bars([n for n in inner if not n.is_sign("&", "row", "quad")])
            text = opener.text + node.text
            stack[-1].append(replace(node, kind=Kind.BRACKETS, text=text, parts=(contents,), spaced=opener.spaced))
        else:
            stack[-1].append(node)
    return _match_bars(_unpaired(stack))


def _unpaired(stack: list[list[Node]]) -> list[Node]:
    """All the nodes in their order, with the brackets that are still open left as signs."""
    return [node for level in stack for node in level]


def _closes(opened: list[Node], node: Node) -> bool:
    if node.is_sign(CLOSERS[opened[0].text]):
        return True
    return node.is_sign(")", "]") and opened[0].text in "([" and has_sign(opened, ",")  # a half-open interval


def _match_bars(nodes: list[Node]) -> Nodes:
    """Absolute values become pairs of brackets; the other bars become the conditioning sign, or `‖` where doubled."""
    stack: list[list[Node]] = [[]]
    for k, node in enumerate(nodes):
        before = stack[-1][-1] if stack[-1] else EDGE
        if not node.is_sign("|"):
            stack[-1].append(node)
        elif before.ends_operand and len(stack) > 1:
            opener, *inner = stack.pop()
            stack[-1].append(replace(node, kind=Kind.BRACKETS, text="||", parts=(tuple(inner),), spaced=opener.spaced))
        elif before.is_sign("∣") and nodes[k - 1].is_sign("|"):
            stack[-1][-1] = replace(node, text="‖")
        elif not node.sub and _opens(nodes[k + 1 :], before.ends_operand):
            stack.append([node])
            if len(stack) > NESTING:
                raise LimitError(f"bars are nested past the limit of {NESTING} levels")
        else:
            stack[-1].append(replace(node, text="∣"))
    return tuple(_unpaired(stack))


def _opens(rest: list[Node], after_operand: bool) -> bool:
    side = takewhile(lambda node: not (node.is_relation or node.is_sign("row")), rest)
    bars = [k for k, node in enumerate(side) if node.is_sign("|")]
    if not after_operand:
        return bool(bars)
    return len(bars) % 2 == 1 and bars[0] > 0 and rest[bars[0] - 1].ends_operand
