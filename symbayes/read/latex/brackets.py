"""Pair the brackets and bars of a run of nodes. One that has no partner stays a plain sign."""

from collections.abc import Sequence
from dataclasses import replace

from symbayes.errors import LimitError
from symbayes.limits import NESTING
from symbayes.read.latex.nodes import Node, Nodes, has_sign, is_opener
from symbayes.read.latex.signs import CLOSERS


def match_brackets(nodes: Sequence[Node]) -> Nodes:
    stack: list[list[Node]] = [[]]

    def give_up() -> None:
        while len(stack) > 1:
            stack[-2].extend(stack.pop())

    for k, node in enumerate(nodes):
        # A relation at the alignment mark belongs to the chain, so no bracket reaches across it.
        if node.is_relation and k and nodes[k - 1].is_sign("&", "row"):
            give_up()
        if is_opener(node):
            stack.append([node])
            if len(stack) > NESTING:
                raise LimitError(f"brackets are nested past the limit of {NESTING} levels")
        elif len(stack) > 1 and _closes(stack[-1], node):
            opener, *inner = stack.pop()
            contents = _match_bars([n for n in inner if not n.is_sign("&", "row", "quad")])
            text = opener.text + node.text
            stack[-1].append(replace(node, kind="fence", text=text, parts=(contents,), spaced=opener.spaced))
        else:
            stack[-1].append(node)
    give_up()
    return _match_bars(stack[0])


def _closes(opened: list[Node], node: Node) -> bool:
    if node.is_sign(CLOSERS[opened[0].text]):
        return True
    return node.is_sign(")", "]") and opened[0].text in "([" and has_sign(opened, ",")  # a half-open interval


def _match_bars(nodes: list[Node]) -> Nodes:
    """Absolute values become fences; the other bars become the conditioning sign, or `‖` where doubled."""
    stack: list[list[Node]] = [[]]
    for k, node in enumerate(nodes):
        before = stack[-1][-1] if stack[-1] else None
        after_operand = before is not None and before.ends_operand
        if not node.is_sign("|"):
            stack[-1].append(node)
        elif after_operand and len(stack) > 1:
            opener, *inner = stack.pop()
            stack[-1].append(replace(node, kind="fence", text="||", parts=(tuple(inner),), spaced=opener.spaced))
        elif before is not None and before.is_sign("∣") and nodes[k - 1].is_sign("|"):
            stack[-1][-1] = replace(node, text="‖")
        elif not node.sub and _opens(nodes[k + 1 :], after_operand):
            stack.append([node])
            if len(stack) > NESTING:
                raise LimitError(f"bars are nested past the limit of {NESTING} levels")
        else:
            stack[-1].append(replace(node, text="∣"))
    while len(stack) > 1:
        stack[-2].extend(stack.pop())
    return tuple(stack[0])


def _opens(rest: list[Node], after_operand: bool) -> bool:
    bars = []
    for k, node in enumerate(rest):
        if node.is_relation or node.is_sign("row"):
            break
        if node.is_sign("|"):
            bars.append(k)
    if not after_operand:
        return bool(bars)
    return len(bars) % 2 == 1 and bars[0] > 0 and rest[bars[0] - 1].ends_operand
