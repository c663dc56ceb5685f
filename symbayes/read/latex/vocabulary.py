"""What the names of a passage are, judged from all of its formulas: vectors, functions, matrices or plain numbers."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from symbayes.read.latex.matrices import matrices_by_use
from symbayes.read.latex.nodes import EDGE, Kind, Node, Nodes, has_sign, levels, spelling, split_at, walk
from symbayes.read.latex.signs import names_in
from symbayes.read.latex.statements import WrittenStatement

DENSITY_LETTERS = ("p", "P", "pi")
_FUNCTION_LETTERS = names_in("f g h F G H L l ell I J M q u S R m phi varphi psi w T K k Q U")
_SQUARED = ("sigma", "s", "tau")


def stem(node: Node) -> str:
    return node.text + node.accent + "prime" * node.primes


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
    not_constants: set[str] = field(default_factory=set)  # e or π, where it is used as only a variable can be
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
        return not has_sign(piece, ":") and any(n.kind is Kind.LETTER and n.text in self.indices for n in piece[:3:2])

    def count(self, *names: str) -> Nodes:
        """The usual upper limit for the first of these vectors or indices that has one."""
        known = next((self.counts[name] for name in names if self.counts.get(name)), None)
        return known.most_common(1)[0][0] if known else ()

    def is_function(self, node: Node, argument: Nodes) -> bool:
        name = self.parts_of(node)[0].replace("prime", "")
        if name in self.functions or has_sign(argument, ",", ";", "∣", "‖"):
            return True
        return name not in self.bare and (node.kind is Kind.WORD or node.text in _FUNCTION_LETTERS or node.primes > 0)


def survey(statements: list[WrittenStatement], matrix_words: bool = False) -> Vocabulary:
    """`matrix_words` says that the text speaks of matrices, so that an italic T is a transpose."""
    runs = [level for statement in statements for side in statement.sides for level in levels(side)]
    vocabulary = Vocabulary(matrices=matrices_by_use(runs, matrix_words))
    vocabulary.has_angles = any("mises" in node.text.lower() for run in runs for node in run)
    lone_names = {id(s.sides[0]) for s in statements if not s.signs and len(s.sides[0]) == 1}
    for statement in statements:
        _find_range(statement, vocabulary)
    for run in runs:
        vocabulary.indices.update(_subscript_indices(run))
    for run in runs:
        _find_vectors(run, vocabulary)
        if id(run) not in lone_names:
            _find_calls(run, vocabulary)
    for statement in statements:
        _find_heads(statement, vocabulary)
        vocabulary.not_constants.update(_not_constants(statement))
    _find_totals(statements, runs, vocabulary)
    return vocabulary


def _not_constants(statement: WrittenStatement) -> Iterable[str]:
    """π with a range or a value below 1, and e or π by itself inside a moment or a density."""
    for side, sign, bound in zip(statement.sides, statement.signs, statement.sides[1:], strict=False):
        is_below_one = sign.text in ("<", "≤", "=") and re.fullmatch(r"1|0?\.\d+", spelling(bound))
        if spelling(side) == "pi" and (sign.text == "∈" or is_below_one):
            yield "pi"
    for name, inner in _calls(run for side in statement.sides for run in levels(side)):
        if name.lower() in ("e", "var", "cov") and name != "e":
            yield from {spelling(term) for term in split_at(inner, "+", "-", ",", "∣")} & {"e", "pi"}


def _unbracketed(nodes: Nodes, *brackets: str) -> Nodes:
    """The contents of a run that is one pair of brackets. Any other run stays as it is."""
    return nodes[0].inner if len(nodes) == 1 and nodes[0].is_bracket(*brackets) else nodes


def _calls(runs: Iterable[Nodes]) -> list[tuple[str, Nodes]]:
    """The text before each pair of brackets, and their contents."""
    return [(name.text, after.inner) for run in runs for name, after in itertools.pairwise(run) if after.is_bracket()]


def _is_over_categories(law: Nodes) -> bool:
    return spelling(law[:1]).lower().startswith(("dir", "mult"))


def _find_totals(statements: list[WrittenStatement], runs: list[Nodes], vocabulary: Vocabulary) -> None:
    """X is a number beside the X_i if it has a distribution of its own, and they have one or it has a variance."""
    laws = [statement.sides for statement in statements if statement.relation == "~"]
    subjects = [subject[0] for subject, law, *_ in laws if subject and not _is_over_categories(law)]
    averaged = {spelling(inner) for name, inner in _calls(runs) if name.lower() in ("e", "var")}
    indexed = {node.text for node in subjects if vocabulary.parts_of(node)[1]}
    plain = {node.text for node in subjects if not (node.sub or node.accent or node.sup or node.primes)}
    vocabulary.totals |= plain & (indexed | averaged)


def _without_lines(nodes: Nodes) -> Nodes:
    """The nodes without their lines, so that equal limits count as one."""
    return tuple(Node(n.kind, n.text, 0, tuple(map(_without_lines, n.parts)), _without_lines(n.sub)) for n in nodes)


def _find_range(statement: WrittenStatement, vocabulary: Vocabulary) -> None:
    """`j = 1, ..., K` makes j an index that runs to K."""
    if len(statement.sides) == 2 and len(statement.sides[0]) == 1 and statement.sides[0][0].text in "ijklmts":
        items = split_at(_unbracketed(statement.sides[1], "{}"), ",", ":")
        if len(items) > 1 and spelling(items[0]) == "1" and not has_sign(items[-1], "…"):
            index = statement.sides[0][0].text
            vocabulary.indices.add(index)
            vocabulary.counts[index][_without_lines(items[-1])] += 1


def _subscript_indices(run: Nodes) -> Iterable[str]:
    for k, node in enumerate(run):
        if node.is_sign("∑", "∏") or node.text in ("max", "min"):
            used = {item.text for later in walk(run[k + 1 :]) for item in later.sub if item.kind is Kind.LETTER}
            bound = {node.sub[0].text} if node.sub else used & {"k", "t"}
            yield from bound & used


def _find_vectors(run: Nodes, vocabulary: Vocabulary) -> None:
    for k, node in enumerate(run):
        if node.kind is Kind.LETTER and node.sub:
            name, indices = vocabulary.parts_of(node)
            first = k - 4 if k >= 4 and run[k - 2].is_sign("…") else k - 3
            listed = first >= 0 and has_sign(run[k - 2 : k], "…") and run[first].text == node.text  # y_1, ..., y_n
            sub = spelling(node.sub)
            if indices:
                vocabulary.vectors.add(name)
            elif listed or sub.startswith("1:") or (sub == "1" and spelling(node.sup) in ("n", "N")):
                vocabulary.vectors.add(stem(node))
                last = node.sub if listed else node.sub[2:] or node.sup
                vocabulary.counts[stem(node)][_without_lines(last)] += 1
        elif node.is_sign("∑", "∏") and node.sup and spelling(node.sub[1:]) == "=1" and spelling(node.sup) != "∞":
            index = node.sub[0].text
            body = split_at(run[k + 1 :], "∑", "∏", "+", "-")[0]
            users = {vocabulary.parts_of(n)[0] for n in walk(body) if n.is_name and spelling(n.sub).endswith(index)}
            for name in {index, *users}:
                vocabulary.counts[name][_without_lines(node.sup)] += 1


def _find_calls(run: Nodes, vocabulary: Vocabulary) -> None:
    for k, (node, after) in enumerate(itertools.pairwise([*run, EDGE])):
        if node.kind is Kind.COMMAND and node.text == "frac" and all(node.parts):
            top, bottom = node.parts
            if top[0].text == bottom[0].text in ("d", "∂") and not top[0].sup:  # a first derivative
                vocabulary.squares.update(_squared_names([bottom[1:]], vocabulary))
        if not node.is_name:
            continue
        if after.is_bracket("()", "[]"):
            if has_sign(after.inner, "∣"):
                vocabulary.densities.add(node.text)
            if node.text in (*DENSITY_LETTERS, "f"):
                vocabulary.squares.update(_squared_names(split_at(after.inner, ",", "∣", ";"), vocabulary))
            continue
        vocabulary.bare.add(vocabulary.parts_of(node)[0])
        if k and (run[k - 1].text == "d" or run[k - 1].is_sign("∂")) and has_sign(run[:k], "∫"):
            vocabulary.integrated.append(node.text)
            vocabulary.squares.update(_squared_names([(node,)], vocabulary))


def _squared_names(items: list[Nodes], vocabulary: Vocabulary) -> Iterable[str]:
    letters = (item[0] for item in items if len(item) == 1 and item[0].kind is Kind.LETTER and item[0].text in _SQUARED)
    squares = (vocabulary.parts_of(letter) for letter in letters if spelling(letter.sup) == "2")
    return (name for name, indices in squares if not indices)


def _find_heads(statement: WrittenStatement, vocabulary: Vocabulary) -> None:
    head = statement.sides[0]
    if head and statement.relation == "~":
        subject = _unbracketed(split_at(head, "∣")[0])
        items: list[Nodes] = [item for item in split_at(subject, ",") if len(item) == 1 and item[0].is_name]
        vocabulary.subjects.update(vocabulary.parts_of(item[0])[0] for item in items)
        vocabulary.squares.update(_squared_names(items, vocabulary))
        if _is_over_categories(statement.sides[1]):
            _find_categories([item[0] for item in items], statement.sides[1], vocabulary)
    elif len(head) == 1 and statement.relation == "=":
        vocabulary.squares.update(set(_squared_names([head], vocabulary)) - vocabulary.subjects)
        right = statement.sides[1]
        if has_sign(right, "∑", "+") and not head[0].sub and any(n.text == head[0].text and n.sub for n in walk(right)):
            vocabulary.totals.add(stem(head[0]))
        is_list = len(right) == 1 and right[0].is_bracket() and has_sign(right[0].inner, ",")
        if head[0].kind is Kind.LETTER and not head[0].sub and is_list:
            vocabulary.vectors.add(stem(head[0]))
    elif len(head) == 2 and head[0].is_name and head[1].is_bracket("()", "[]") and statement.relation in ("=", "∝"):
        arguments = split_at(head[1].inner, "∣", ";")[0]
        is_density = head[0].text in DENSITY_LETTERS and not (head[0].sub or head[0].accent)
        if not is_density and all(len(item) == 1 and item[0].kind is Kind.LETTER for item in split_at(arguments, ",")):
            vocabulary.functions.setdefault(vocabulary.parts_of(head[0])[0].replace("prime", ""), arguments)


def _find_categories(subjects: list[Node], law: Nodes, vocabulary: Vocabulary) -> None:
    """The subject of a Dirichlet or a Multinomial is a vector, and a list of its components gives its length."""
    arguments = split_at(law[-1].inner, ",") if law[-1].is_bracket() else []
    if len(arguments) == 1:
        arguments = split_at(_unbracketed(arguments[0]), ",")
    names = {stem(node) for node in subjects if len(subjects) == 1 or node.text == subjects[0].text == subjects[1].text}
    last = arguments[-1] if len(arguments) in (1, 2) else ()
    if len(last) == 1 and last[0].is_name and not spelling(last[0].sub).strip("0").isdecimal():
        names.add(vocabulary.parts_of(last[0])[0])
    vocabulary.vectors |= names
    lengths = [len(subjects)] if all(spelling(subject.sub).isdecimal() for subject in subjects) else []
    if spelling(law[:1]).lower().startswith("dir"):
        lengths.append(len(arguments))
    for length, name in itertools.product(lengths, names):
        if length > 1 and "…" not in spelling(law):
            vocabulary.counts[name][(Node(Kind.NUMBER, str(length)),)] += 1
