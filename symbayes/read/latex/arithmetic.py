"""The one place where LaTeX arithmetic is parsed: by latex2sympy2, over placeholders.

Given a formula as people write it, latex2sympy2 misreads names, calls and sums without a word. So it only ever sees
operators between placeholders, in pieces so short that each shape is parsed once.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp

from symbayes.errors import LimitError
from symbayes.limits import DIGITS
from symbayes.terms.building import build

_PLACEHOLDERS = {name: sp.Dummy(name) for name in "abc"}
_LATEX = {"+": "+", "-": "-", "*": r"\cdot ", "/": "/"}


class WrittenFactor(NamedTuple):
    """A factor of a product. `joined` says how it follows the last: `*`, `/`, a space, or nothing at all."""

    value: sp.Expr
    joined: str = ""
    is_function: bool = False


def apply(shape: str, *operands: sp.Expr) -> sp.Expr:
    """The value of LaTeX such as `\\frac{#}{#}`, each `#` standing for the next operand."""
    return _filled(_parsed(shape), dict(zip(_PLACEHOLDERS.values(), operands, strict=False)))


def fold(operands: Sequence[sp.Expr], operators: Sequence[str]) -> sp.Expr:
    """The operands with an operator between each pair, all of one precedence."""
    value = operands[0]
    for k in range(0, len(operators), 2):
        shape = "#" + "".join(_LATEX[operator] + "#" for operator in operators[k : k + 2])
        value = apply(shape, value, *operands[k + 1 : k + 3])
        if (size := value.as_coeff_Mul()[0]).is_Rational and max(abs(size.p), size.q).bit_length() > 4 * DIGITS:
            raise LimitError(f"a number is past the limit of {DIGITS} digits")
    return value


@functools.cache
def _parsed(shape: str) -> sp.Expr:
    for name in _PLACEHOLDERS:
        shape = shape.replace("#", rf"\variable{{{name}}}", 1)
    try:
        from latex2sympy2 import CalculatorState, LatexParser, SemanticConverter

        parser = LatexParser()
        converter = SemanticConverter(parser, CalculatorState(), _PLACEHOLDERS, assignments=False)
        return converter.convert_tree(parser.parse_tree(shape))
    except Exception as error:  # the shapes are our own, so no formula is to blame
        raise RuntimeError(f"latex2sympy2 or its ANTLR runtime is broken; install them again: {error}") from error


def _filled(tree: sp.Expr, operands: dict[sp.Dummy, sp.Expr]) -> sp.Expr:
    if not tree.args:
        return operands.get(tree, tree)
    return build(tree.func, *(_filled(arg, operands) for arg in tree.args))
