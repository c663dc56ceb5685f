"""One entry of a prior or a likelihood: a statement with `~`, or a bare expression, in any of its forms."""

import ast
import re
from collections.abc import Mapping
from itertools import chain, repeat

import sympy as sp

from symbayes import families
from symbayes.context.declaration import FAMILIES
from symbayes.context.facts import Law
from symbayes.errors import ReadError
from symbayes.families import Distribution
from symbayes.read.data import exact_floats, scalar
from symbayes.read.expression import Syntax, identifier, plain_text, read_expression, suggestion
from symbayes.read.notation import INDEX
from symbayes.read.problem.model import Formula
from symbayes.read.problem.names import is_random, leaves, make_law, name_text

_LATEX = re.compile(r"\s*(?:\$\$?(.*?)\$?\$|\\\((.*)\\\))\s*", re.DOTALL)
_ESCAPED_BY_MISTAKE = re.compile(r"\t(?:heta|au|ext|ilde|imes|frac)|[\x07\x08\x0c]|\r(?:ight|ho)")


def read_entry(entry: object, vectors: Mapping[str, sp.Basic]) -> Law | Formula:
    """`vectors` are the data that a family such as the Dirichlet may take whole."""
    if isinstance(entry, Law):
        return entry
    if is_random(entry):
        from symbayes.families.interop import from_stats

        return Law(entry.symbol, exact_floats(from_stats(entry)))  # type: ignore[attr-defined]
    if isinstance(entry, sp.Lambda):
        raise ReadError("it is a function; call it with the unknown")
    if not isinstance(entry, str):
        return Formula(entry if isinstance(entry, sp.Expr) else scalar(entry))
    if latex := _LATEX.fullmatch(entry):
        if _ESCAPED_BY_MISTAKE.search(entry):
            raise ReadError("a backslash was lost; put LaTeX in single quotes in a file, and in a raw string in Python")
        from symbayes.read.problem.formula import read_latex

        return read_latex(latex[1] or latex[2] or "")
    left, tilde, right = plain_text(entry).partition("~")
    if not tilde:
        if (call := re.match(r"(\w{3,}) ?\(.*,", left)) and call[1][0].isupper() and families.lookup(call[1]):
            raise ReadError(f"say which variable has this distribution, as in theta ~ {call[1]}(...)")
        return Formula(read_expression(left))
    return _statement(left.partition("|")[0].strip(), re.sub(r"^ ?iid\b| iid$", "", right), vectors)


def _statement(left: str, right: str, vectors: Mapping[str, sp.Basic]) -> Law:
    if subscript := re.fullmatch(r"\w+_([ij])", left):
        left, right = (re.sub(rf"(?<=\w)_{subscript[1]}\b", f"[{subscript[1]}]", side) for side in (left, right))
    variable = read_expression(left)
    named = [leaf for leaf in leaves(variable) if leaf != INDEX or variable == INDEX]
    if variable.is_Indexed:
        named = [variable.base] if variable.indices[0].is_Symbol else []
    if len(named) != 1:
        raise ReadError("the left of ~ is one variable, such as theta or y[i]")
    return make_law(variable, _Distributions(right, sp.Symbol(named[0].name), vectors).read())


class _Distributions:
    """Reads the right of a `~`."""

    def __init__(self, text: str, variable: sp.Symbol, vectors: Mapping[str, sp.Basic]) -> None:
        self._syntax, self._variable, self._vectors = Syntax(text), variable, vectors

    def read(self, node: ast.AST | None = None) -> Distribution:
        node = node or self._syntax.root
        if isinstance(node, ast.Name):
            node = ast.Call(node, [], [])
        if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Name):
            raise ReadError(f"{self._syntax.quote(node)} is not a distribution, such as Beta(2, 2)")
        name = identifier(node.func)
        family = families.lookup(name)
        if family is None:
            known = [known.__name__ for known in FAMILIES] + ["Flat", "Jeffreys", "Density", "Truncated"]
            whole = name.removeprefix("Half")
            half = f"; write Truncated({whole}(0, ...), 0, oo)" if whole != name and whole in known else ""
            raise ReadError(f"unknown distribution {name}{half or suggestion(name, [*known, 'Mixture'])}")
        keywords = {(word.arg or "**").partition("__")[0]: word.value for word in node.keywords}
        if len(keywords) < len(node.keywords):
            raise ReadError(f"{name} is given one keyword twice")
        if "sd" in family.alternatives and len(node.args) == 2:
            self._require_square(name, node.args[1])
        if family is families.Density:
            return self._density(node.args, keywords)
        given = zip(chain(family.keywords, repeat("")), node.args, strict=False)
        args = [self._argument(family, word, arg) for word, arg in given]
        return family(*args, **{word: self._argument(family, word, arg) for word, arg in keywords.items()})

    def _require_square(self, name: str, node: ast.AST) -> None:
        match node:
            case ast.Constant(value=1) | ast.BinOp(op=ast.Pow(), right=ast.Constant(value=2)):
                return
        second = self._syntax.quote(node).strip('"')
        fault = f"the second argument of {name} is a variance in books and a standard deviation in software"
        raise ReadError(f"{fault}; write var={second}, sd={second} or precision={second}")

    def _density(self, args: list[ast.expr], keywords: dict[str, ast.expr]) -> Distribution:
        words = ("expr", "lo", "hi")
        nodes = dict(zip(words, args, strict=False)) | keywords
        if len(args) + len(keywords) != 3 or set(nodes) != set(words):
            raise ReadError("write Density(expression, lo, hi)")
        formula, lo, hi = (self._syntax.expression(nodes[word]) for word in words)
        own = {part: self._variable for part in formula.atoms(sp.Indexed) if name_text(part) == self._variable.name}
        return families.Density(formula.xreplace(own), self._variable, lo, hi)

    def _argument(self, family: type[Distribution], word: str, node: ast.AST) -> object:
        syntax = self._syntax
        item = self.read if word in ("distribution", "components") else syntax.expression
        takes_list = word in family.vectors or family in (families.Mixture, families.Discrete)
        match node:
            case ast.List(elts=items) | ast.Tuple(elts=items) if takes_list:
                return list(map(item, items))
            case ast.Name() if takes_list:
                name = identifier(node)
                return list(self._vectors[name]) if name in self._vectors else sp.IndexedBase(name)
            case ast.Dict(keys=keys, values=values) if family is families.Discrete and all(keys):
                table = dict(zip(map(item, filter(None, keys)), map(item, values), strict=True))
                if len(table) < len(keys):
                    raise ReadError(f"a value is listed twice in {syntax.quote(node)}")
                return table
        return item(node)
