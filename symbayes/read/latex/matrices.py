"""Which names are matrices or vectors, and where one is used as more than a name. No such formula is read."""

import re
from collections.abc import Iterator
from itertools import pairwise

from symbayes.read.latex.nodes import EDGE, Kind, Node, Nodes, spelling, split, split_at, walk
from symbayes.read.latex.statements import WrittenStatement

NOT_CHECKED = "matrix and vector algebra is not checked"
# What these make of a vector is not what they make of a number.
_NOT_COMPONENTWISE = ("e", "var", "v", "cov", "corr", "cor", "sd", "exp", "log", "ln", "sqrt", "abs")
_NORMAL = ("n", "normal", "gaussian", "mvn")
_CAPITAL_FUNCTIONS = ("E", "P", "B", "F", "N", "Gamma", "Phi")
_OF_CATEGORIES = ("dir", "mult", "cat")


def is_transpose(node: Node) -> bool:
    """Whether the superscript is certainly a transpose. An italic T may be a power."""
    mark = node.sup[0] if len(node.sup) == 1 else EDGE
    return mark.is_sign("⊤") or (mark.text == "T" and (mark.style != "" or node.style == "bold"))


def is_inner_product(run: Nodes, k: int) -> bool:
    """Whether `y^T y` starts here: a sum of squares, which needs no matrix algebra."""
    node, after = run[k], run[k + 1 : k + 2]
    if not after or spelling(node.sup) not in ("T", "⊤"):
        return False
    vector = node.inner[0] if node.kind is Kind.GROUP and len(node.inner) == 1 else node
    name = vector.text + vector.accent + spelling(vector.sub)
    return vector.kind is Kind.LETTER and vector.text.islower() and spelling(after) == name


def _is_capital(node: Node) -> bool:
    return node.kind is Kind.LETTER and node.text[0].isupper()


def matrices_by_use(runs: list[Nodes], matrix_words: bool) -> set[str]:
    """The letters that are used as only a matrix or a vector is. `matrix_words` says that the text speaks of those."""
    superscripts = {id(node.sup) for run in runs for node in run if spelling(node.sup) in ("T", "t")}
    only_raised = {"T", "t"} - {node.text for run in runs if id(run) not in superscripts for node in run}
    found: set[str] = set()
    for run in runs:
        terms = split_at(run, "+", "-", ",", ";", "∣")
        for term in terms:
            # In θ^H (1 - θ)^T, a number is added to θ, so it is one itself.
            has_numbers = any(item.kind is Kind.NUMBER for node in term if node.is_bracket() for item in node.inner)
            marks = set() if has_numbers else only_raised
            for k, node in enumerate(term):
                if _is_transposed(node, marks, matrix_words) and not is_inner_product(term, k):
                    found.update(_letters(term[k : k + 3]))
            found.update(_by_custom(term, terms, matrix_words))
    return found


def _letters(nodes: Nodes) -> Iterator[str]:
    """Those that are not bold, and are no index or power."""
    for node in nodes:
        if node.kind is Kind.LETTER and node.style != "bold":
            yield node.text
        for part in node.parts:
            yield from _letters(part)


def _is_transposed(node: Node, marks: set[str], matrix_words: bool) -> bool:
    """`marks` has T or t if it stands nowhere but in a superscript, and so is no number."""
    mark, base = spelling(node.sup), (node, *walk(node.inner)) if node.is_bracket() else (node,)
    of_capitals = any(_is_capital(part) or part.style == "bold" for part in base)
    if mark == "T" and node.kind is not Kind.NUMBER and node.text != "e":
        return is_transpose(node) or matrix_words or of_capitals or mark in marks
    return is_transpose(node) or (mark == "t" and mark in marks and of_capitals) or (matrix_words and node.primes > 0)


def _by_custom(term: Nodes, terms: list[Nodes], matrix_words: bool) -> set[str]:
    """Capitals side by side are matrices if one is inverted, if I is added to them, or if the text speaks of any."""
    called = {id(node) for node, after in pairwise(term) if after.is_bracket() and node.text in _CAPITAL_FUNCTIONS}
    capitals = tuple(node for node in term if _is_capital(node) and id(node) not in called)
    is_inverted = any(spelling(node.sup) == "-1" for node in capitals)
    beside_identity = any(spelling(other) == "I" for other in terms)
    is_spoken_of = matrix_words and not {node.text for node in capitals} <= set("XYZNUVW")  # those are usually random
    if len(capitals) > 1 and (is_inverted or beside_identity or is_spoken_of):
        return set(_letters(capitals)) | ({"I"} if beside_identity else set())
    lone = (node for node in capitals if spelling(node.sup) == "-1" or (node.text == "Sigma" and not node.sub))
    return {node.text for node in lone if matrix_words or (node.text == "Sigma" and is_inverted)}


def vectors_by_range(statement: WrittenStatement) -> Iterator[str]:
    """The x and y of `x, y ∈ ℝⁿ`, and the x, μ and Σ of `x ~ N_p(μ, Σ)`."""
    law = statement.sides[1] if statement.relation == "~" else ()
    if len(law) == 2 and law[0].text.lower() in _NORMAL and re.fullmatch(r"[a-zA-Z2-9]", spelling(law[0].sub)):
        items = [split_at(statement.sides[0], "∣")[0], *split_at(law[1].inner, ",")]
        yield from (item[0].text for item in items if len(item) == 1 and not (item[0].sub or item[0].sup))
    if statement.relation == "∈" and len(space := statement.sides[1]) == 1:
        is_space = space[0].text in ("R", "C") and spelling(space[0].sup) not in ("", "+", "*", "-", "1")
        if is_space and not any(node.is_bracket() for node in statement.sides[0]):
            yield from _letters(statement.sides[0])


def has_matrix_algebra(nodes: Nodes, matrices: set[str], vectors: set[str]) -> bool:
    """A matrix or a vector may stand only by itself: as a side, an argument, a condition or a differential."""

    def within(run: Nodes, is_argument: bool, is_given_free: bool = True) -> bool:
        items, separators = split(run, lambda node: node.is_sign(",", ";", "∣", "‖") or node.is_relation)
        for item, separator in zip(items, [EDGE, *separators], strict=True):
            is_argument = is_argument or (is_given_free and separator.is_sign("∣"))
            for k, (before, node) in enumerate(pairwise([EDGE, *item])):
                is_alone = (is_argument and len(item) == 1) or before.text == "d"
                if _is_whole(item, k, matrices, vectors) and not (is_alone and spelling(node.sup) in ("", "*")):
                    return True
                if below(before, node):
                    return True
        return False

    def below(before: Node, node: Node) -> bool:
        name = before.text.strip().lower() if before.kind in (Kind.LETTER, Kind.WORD, Kind.TEXT) else ""
        if node.is_bracket() and name.startswith(_OF_CATEGORIES):
            return False
        is_call = node.is_bracket("()", "[]", "{}") and bool(name) and name not in (*_NOT_COMPONENTWISE, *_NORMAL)
        if any(within(part, is_call, name not in _NORMAL) for part in node.parts):
            return True
        return spelling(node.sup) not in ("", "T") and within(node.sup, False)

    return within(nodes, True)


def is_vector_law(subject: Nodes, law: Nodes, matrices: set[str], vectors: set[str]) -> bool:
    """Whether a Normal or its like is the distribution of a whole vector, though its arguments look like numbers."""
    variables = split_at(subject, "∣")[0]
    is_whole = any(_is_whole(variables, k, matrices, vectors) for k in range(len(variables)))
    return is_whole and spelling(law[:1]).lower().startswith((*_NORMAL, "t", "st"))


def _is_whole(run: Nodes, k: int, matrices: set[str], vectors: set[str]) -> bool:
    node, after = run[k], run[k + 1] if k + 1 < len(run) else EDGE
    if node.kind is not Kind.LETTER or is_inner_product(run, k) or (k and is_inner_product(run, k - 1)):
        return False
    is_operator = node.text == "p" or (node.style != "" and node.text in ("E", "P", "I", "V", "N"))
    if (is_operator and after.is_bracket()) or node.style in ("board", "script"):
        return False
    if node.style == "bold":
        return True
    is_entry = re.fullmatch(r"[ijk],?[ijk\d]", spelling(node.sub))
    is_component = not _is_capital(node) and node.text not in matrices and (node.sub or node.accent == "bar")
    return node.text in matrices | vectors and not (is_entry or is_component)
