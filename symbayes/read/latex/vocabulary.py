"""What the names of a passage are, judged from all of its formulas: vectors, functions, matrices or plain numbers."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from symbayes.read.latex.matrices import matrices_by_use
from symbayes.read.latex.nodes import Node, Nodes, has_sign, levels, spelling, split, split_at, walk
from symbayes.read.latex.statements import Statement

_FUNCTION_LETTERS = frozenset(
    [
        "f",
        "g",
        "h",
        "F",
        "G",
        "H",
        "L",
        "l",
        "ell",
        "I",
        "J",
        "M",
        "q",
        "u",
        "S",
        "R",
        "m",
        "phi",
        "varphi",
        "psi",
        "w",
        "T",
        "K",
        "k",
        "Q",
        "U",
    ]
)
_VECTOR_FAMILIES = ("dir", "mult")
_SQUARED = ("sigma", "s", "tau")


def stem(node: Node) -> str:
    return node.text + node.accent + "prime" * node.primes


def is_squared(node: Node) -> bool:
    return node.kind == "letter" and spelling(node.sup) == "2"


@dataclass
class Vocabulary:
    indices: set[str] = field(default_factory=lambda: {"i", "j"})
    vectors: set[str] = field(default_factory=set)
    totals: set[str] = field(default_factory=set)  # vectors whose name alone is a number, as in X = ∑ X_i
    bare: set[str] = field(default_factory=set)  # names that appear somewhere without an argument
    functions: dict[str, Nodes] = field(default_factory=dict)  # each with the arguments that it was defined by
    densities: set[str] = field(default_factory=set)  # names that appear somewhere with a bar in their argument
    squares: set[str] = field(default_factory=set)  # names such as sigma whose square is a variable of its own
    matrices: set[str] = field(default_factory=set)
    said_vectors: set[str] = field(default_factory=set)  # what the text calls a vector or a matrix
    subjects: set[str] = field(default_factory=set)  # names that are given a distribution
    unconstant: set[str] = field(default_factory=set)  # e or π, where it is used as only a variable can be
    has_angles: bool = False  # a von Mises is named, so I_0 is a Bessel function and no information
    integrated: list[str] = field(default_factory=list)
    counts: dict[str, Counter[Nodes]] = field(default_factory=lambda: defaultdict(Counter))

    def parts_of(self, node: Node) -> tuple[str, list[Nodes]]:
        """A letter's name and its indices: `α_{0j}` is `alpha_0` at j, and `μ_0` has none."""
        pieces = split_at(node.sub, ",")
        if len(pieces) == 1 and not has_sign(node.sub, "+", "-", ":"):
            pieces = [(item,) for item in node.sub]
        indices = [piece for piece in pieces if self._is_index(piece)]
        rest = pieces[: len(pieces) - len(indices)]
        if pieces[len(rest) :] != indices:  # an index comes last, or else stands among digits
            rest = [piece for piece in pieces if piece not in indices]
            rest, indices = (rest, indices) if spelling(sum(rest, ())).isdecimal() else (pieces, [])
        suffix = spelling(sum(rest, ()))
        return stem(node) + (f"_{suffix}" if suffix else ""), indices

    def _is_index(self, piece: Nodes) -> bool:
        return not has_sign(piece, ":") and any(n.kind == "letter" and n.text in self.indices for n in piece[:3:2])

    def count(self, *names: str) -> Nodes:
        """The usual upper limit for the first of these vectors or indices that has one."""
        known = next((self.counts[name] for name in names if self.counts.get(name)), None)
        return known.most_common(1)[0][0] if known else ()

    def is_function(self, node: Node, argument: Nodes) -> bool:
        name = self.parts_of(node)[0].replace("prime", "")
        if name in self.functions or has_sign(argument, ",", ";", "∣", "‖"):
            return True
        return name not in self.bare and (node.kind == "word" or node.text in _FUNCTION_LETTERS or node.primes > 0)


def survey(statements: Iterable[Statement], matrix_words: bool = False) -> Vocabulary:
    """`matrix_words` says that the text speaks of matrices, so that an italic T is a transpose."""
    statements = list(statements)
    vocabulary = Vocabulary()
    runs = [level for statement in statements for side in statement.sides for level in levels(side)]
    vocabulary.has_angles = any("mises" in node.text.lower() for run in runs for node in run)
    mentions = {
        id(statement.sides[0]) for statement in statements if not statement.signs and len(statement.sides[0]) == 1
    }
    for statement in statements:
        _find_range(statement, vocabulary)
    for run in runs:
        vocabulary.indices.update(_subscript_indices(run))
    for run in runs:
        _find_vectors(run, vocabulary)
        if id(run) not in mentions:
            _find_calls(run, vocabulary)
    for statement in statements:
        _find_heads(statement, vocabulary)
        vocabulary.unconstant.update(_no_constants(statement))
    _find_totals(statements, runs, vocabulary)
    vocabulary.matrices = matrices_by_use(runs, matrix_words)
    return vocabulary


def _no_constants(statement: Statement) -> Iterable[str]:
    """π with a range or a value below 1, and e or π by itself inside a moment or a density."""
    for k, side in enumerate(statement.sides):
        after = statement.signs[k].text if k < len(statement.signs) else ""
        bound = spelling(statement.sides[k + 1]) if after else ""
        if spelling(side) == "pi" and (
            after == "∈" or (after in ("<", "≤", "=") and re.fullmatch(r"1|0?\.\d+", bound))
        ):
            yield "pi"
        for run in levels(side):
            for name, fence in itertools.pairwise(run):
                if fence.kind == "fence" and name.text.lower() in ("e", "var", "cov") and name.text != "e":
                    terms = split_at(fence.inner, "+", "-", ",", "∣")
                    yield from {spelling(term) for term in terms} & {"e", "pi"}


def _find_totals(statements: list[Statement], runs: list[Nodes], vocabulary: Vocabulary) -> None:
    """X is a number beside the X_i if it has a distribution of its own, and they have one or it has a variance."""
    laws = [s for s in statements if s.signs and s.signs[0].is_sign("~") and s.sides[0]]
    subjects = [s.sides[0][0] for s in laws if not spelling(s.sides[1][:1]).lower().startswith(_VECTOR_FAMILIES)]
    calls = (pair for run in runs for pair in itertools.pairwise(run) if pair[1].kind == "fence")
    averaged = {spelling(fence.inner) for name, fence in calls if name.text.lower() in ("e", "var")}
    indexed = {node.text for node in subjects if vocabulary.parts_of(node)[1]}
    plain = {node.text for node in subjects if not (node.sub or node.accent or node.sup or node.primes)}
    vocabulary.totals |= plain & (indexed | averaged)


def _timeless(nodes: Nodes) -> Nodes:
    """The nodes without their lines, so that equal limits count as one."""
    return tuple(Node(n.kind, n.text, 0, tuple(map(_timeless, n.parts)), _timeless(n.sub)) for n in nodes)


def _find_range(statement: Statement, vocabulary: Vocabulary) -> None:
    """`j = 1, ..., K` makes j an index that runs to K."""
    if len(statement.sides) == 2 and len(statement.sides[0]) == 1 and statement.sides[0][0].text in "ijklmts":
        right = statement.sides[1]
        items = split_at(right[0].inner if len(right) == 1 and right[0].is_fence("{}") else right, ",", ":")
        if len(items) > 1 and spelling(items[0]) == "1" and not has_sign(items[-1], "…"):
            index = statement.sides[0][0].text
            vocabulary.indices.add(index)
            vocabulary.counts[index][_timeless(items[-1])] += 1


def _subscript_indices(run: Nodes) -> Iterable[str]:
    for k, node in enumerate(run):
        if node.is_sign("∑", "∏") or node.text in ("max", "min"):
            used = {item.text for later in walk(run[k + 1 :]) for item in later.sub if item.kind == "letter"}
            bound = {node.sub[0].text} if node.sub else used & {"k", "t"}
            yield from bound & used


def _find_vectors(run: Nodes, vocabulary: Vocabulary) -> None:
    for k, node in enumerate(run):
        if node.kind == "letter" and node.sub:
            name, indices = vocabulary.parts_of(node)
            first = run[k - 4] if k >= 4 and run[k - 2].is_sign("…") else run[k - 3] if k >= 3 else node
            listed = has_sign(run[max(k - 2, 0) : k], "…") and first is not node and first.text == node.text
            if indices:
                vocabulary.vectors.add(name)
            elif listed or spelling(node.sub).startswith("1:") or (spelling(node.sub) == "1" and _is_count(node.sup)):
                vocabulary.vectors.add(stem(node))
                last = node.sub if listed else node.sub[2:] or node.sup
                vocabulary.counts[stem(node)][_timeless(last)] += 1
        elif node.is_sign("∑", "∏") and node.sup and spelling(node.sub[1:]) == "=1" and spelling(node.sup) != "∞":
            index = node.sub[0].text
            body = split(run[k + 1 :], lambda n: n.is_sign("∑", "∏", "+", "-"))[0][0]
            users = {vocabulary.parts_of(n)[0] for n in walk(body) if n.is_name and spelling(n.sub).endswith(index)}
            for name in {index, *users}:
                vocabulary.counts[name][_timeless(node.sup)] += 1


def _is_count(sup: Nodes) -> bool:
    return spelling(sup) in ("n", "N")


def _find_calls(run: Nodes, vocabulary: Vocabulary) -> None:
    for k, node in enumerate(run):
        if node.kind == "command" and node.text == "frac" and _is_first_derivative(*node.parts):
            vocabulary.squares.update(_squared_names([node.parts[1][1:]], vocabulary))
        if not node.is_name:
            continue
        name, after = vocabulary.parts_of(node)[0], run[k + 1] if k + 1 < len(run) else None
        if after is not None and after.is_fence("()", "[]"):
            if has_sign(after.inner, "∣"):
                vocabulary.densities.add(node.text)
            if node.text in ("p", "P", "pi", "f"):
                items = split_at(after.inner, ",", "∣", ";")
                vocabulary.squares.update(_squared_names(items, vocabulary))
            continue
        vocabulary.bare.add(name)
        if k and (run[k - 1].text == "d" or run[k - 1].is_sign("∂")) and has_sign(run[:k], "∫"):
            vocabulary.integrated.append(node.text)
            vocabulary.squares.update(_squared_names([(node,)], vocabulary))


def _is_first_derivative(top: Nodes, bottom: Nodes) -> bool:
    return bool(top and bottom) and top[0].text == bottom[0].text and top[0].text in ("d", "∂") and not top[0].sup


def _squared_names(items: list[Nodes], vocabulary: Vocabulary) -> Iterable[str]:
    letters = (item[0] for item in items if len(item) == 1 and is_squared(item[0]) and item[0].text in _SQUARED)
    return (name for name, indices in map(vocabulary.parts_of, letters) if not indices)


def _find_heads(statement: Statement, vocabulary: Vocabulary) -> None:
    head = statement.sides[0]
    if not statement.signs or not head:
        return
    if statement.signs[0].is_sign("~"):
        subject = split_at(head, "∣")[0]
        subject = subject[0].inner if len(subject) == 1 and subject[0].kind == "fence" else subject
        items: list[Nodes] = [item for item in split_at(subject, ",") if len(item) == 1 and item[0].is_name]
        vocabulary.subjects.update(vocabulary.parts_of(item[0])[0] for item in items)
        vocabulary.squares.update(_squared_names(items, vocabulary))
        if spelling(statement.sides[1][:1]).lower().startswith(_VECTOR_FAMILIES):
            _find_categories([item[0] for item in items], statement.sides[1], vocabulary)
    elif len(head) == 1 and statement.signs[0].is_sign("="):
        vocabulary.squares.update(set(_squared_names([head], vocabulary)) - vocabulary.subjects)
        right = statement.sides[1]
        if has_sign(right, "∑", "+") and not head[0].sub and any(n.text == head[0].text and n.sub for n in walk(right)):
            vocabulary.totals.add(stem(head[0]))
        items = split_at(right[0].inner if len(right) == 1 and right[0].kind == "fence" else (), ",")
        if head[0].kind == "letter" and not head[0].sub and len(items) > 1:
            vocabulary.vectors.add(stem(head[0]))
    elif len(head) == 2 and head[0].is_name and head[1].is_fence("()", "[]") and statement.signs[0].text in "=∝":
        arguments = split_at(head[1].inner, "∣", ";")[0]
        is_density = head[0].text in ("p", "P", "pi") and not (head[0].sub or head[0].accent)
        if not is_density and all(len(item) == 1 and item[0].kind == "letter" for item in split_at(arguments, ",")):
            vocabulary.functions.setdefault(vocabulary.parts_of(head[0])[0].replace("prime", ""), arguments)


def _find_categories(subjects: list[Node], law: Nodes, vocabulary: Vocabulary) -> None:
    """The subject of a Dirichlet or a Multinomial is a vector, and a list of its components gives its length."""
    arguments = split_at(law[-1].inner, ",") if law[-1].kind == "fence" else []
    if len(arguments) == 1 and len(arguments[0]) == 1 and arguments[0][0].kind == "fence":
        arguments = split_at(arguments[0][0].inner, ",")
    lengths = [len(subjects)] if all(spelling(subject.sub).isdecimal() for subject in subjects) else []
    lengths += [len(arguments)] if spelling(law[:1]).lower().startswith("dir") else []
    names = {
        stem(subject)
        for subject in subjects
        if len(subjects) == 1 or subject.text == subjects[0].text == subjects[1].text
    }
    names.update(
        vocabulary.parts_of(item[0])[0]
        for item in arguments[-1:]
        if len(item) == 1
        and len(arguments) < 3
        and item[0].is_name
        and not spelling(item[0].sub).strip("0").isdecimal()
    )
    vocabulary.vectors |= names
    for length in lengths:
        for name in names if length > 1 and "…" not in spelling(law) else ():
            vocabulary.counts[name][(Node("number", str(length)),)] += 1
