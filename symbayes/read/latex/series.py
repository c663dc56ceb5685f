"""Variables and their components, and sums, products and lists of them, written with a big operator or with dots."""

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from symbayes.errors import ReadError
from symbayes.read.latex import arithmetic, conditions
from symbayes.read.latex.arithmetic import WrittenFactor
from symbayes.read.latex.base import BaseReader
from symbayes.read.latex.nodes import Kind, Node, Nodes, has_sign, spelling, split, split_at, walk
from symbayes.read.latex.vocabulary import stem
from symbayes.read.notation import INDEX, next_observation
from symbayes.terms.notation import Indicator
from symbayes.terms.series import Largest, Smallest

Limits = tuple[sp.Symbol, sp.Expr, sp.Expr]


def terms(nodes: Nodes) -> tuple[list[Nodes], list[str]]:
    """The terms of a sum, each with the sign before it."""
    runs, marks = split(nodes, lambda node: node.is_sign("+", "-"))
    found, signs = [runs[0]], ["+"]
    for mark, run in zip(marks, runs[1:], strict=True):
        last = found[-1]
        if not last and len(found) == 1:
            found[0], signs[0] = run, "-" if (signs[0] == "-") != (mark.text == "-") else "+"
        elif not last or last[-1].is_operator or (last[-1].text == "exp" and not last[-1].sup) or _runs_on(last, run):
            found[-1] = (*last, mark, *run)
        else:
            found.append(run)
            signs.append(mark.text)
    return found, signs


def _runs_on(term: Nodes, following: Nodes) -> bool:
    """Whether the next term still uses the index of a sum in this one, and so lies within its reach."""
    index = next((_index_letter(term[k:]) for k, node in enumerate(term) if node.is_sign("∑")), None)
    if index is None or any(node.is_sign("∑", "∏") or node.text in ("max", "min") for node in walk(following)):
        return False
    return any(item.text == index for node in walk(following) for item in node.sub)


def _index_letter(nodes: Nodes) -> str | None:
    if nodes[0].sub:
        return next((node.text for node in nodes[0].sub if node.kind is Kind.LETTER), None)
    return next((item.text for node in walk(nodes[1:]) for item in node.sub if item.text in ("i", "j", "k", "t")), None)


def operator(reader: BaseReader, nodes: Nodes) -> tuple[list[WrittenFactor], Nodes] | None:
    node = nodes[0]
    is_sigma = node.text in ("Sigma", "Pi") and len(nodes) > 1 and (has_sign(node.sub, "=") or _index_letter(nodes))
    if not (node.is_sign("∑", "∏") or is_sigma):
        return None
    letter = _index_letter(nodes)
    again = (k for k in range(2, len(nodes)) if nodes[k].is_sign("∑", "∏") and _index_letter(nodes[k:]) == letter)
    end = next(again, len(nodes))
    end -= nodes[end - 1].is_operator
    body, rest = nodes[1:end], nodes[end:]
    outer, reader.bound = reader.bound, (*reader.bound, letter or "")
    if node.text in ("∑", "Sigma"):
        total, reader.bound = reader.expression(body), outer
        for limits, condition in reversed(_ranges(reader, node, total, letter)):
            total = sp.Sum(total * condition, limits)
        return [WrittenFactor(total, is_function=True)], rest
    factors, reader.bound = reader.factors(body), outer
    ((limits, condition), *others) = _ranges(reader, node, product(factors), letter)
    if others or condition != 1 or limits[1].is_infinite:
        raise ReadError("the range of the product cannot be read")
    reach = _reach(reader, factors, limits[0], body)
    return [WrittenFactor(sp.Product(product(factors[:reach]), limits), is_function=True), *factors[reach:]], rest


def _reach(reader: BaseReader, factors: list[WrittenFactor], index: sp.Symbol, body: Nodes) -> int:
    """How many factors a product takes in. Those after the last use of its index may lie outside."""
    last = max((k for k, factor in enumerate(factors) if index in factor.value.free_symbols), default=0)
    last += _completes_a_density([factor.value for factor in factors[: last + 2]], last)
    cuts = range(last + 1, len(factors) + 1)
    marked = [k for k in cuts if k == len(factors) or factors[k].joined in ("*", " ")]
    return reader.choose("reach", body, [*marked, *(k for k in cuts if k not in marked)])


def _completes_a_density(factors: list[sp.Expr], last: int) -> bool:
    """In ∏ λ^{y_i} e^{-λ} the last factor is no prior, as the one before would be no likelihood without it."""
    if len(factors) == last + 1 or not (following := factors[-1]).atoms(sp.Number) <= {1, -1}:
        return False
    shared = [part for factor in factors[:-1] for part in sp.Mul.make_args(factor) if part.has(*following.free_symbols)]
    if len(shared) != 1 or not shared[0].has(sp.Indexed):
        return False
    if isinstance(shared[0], sp.exp):
        return following.is_Symbol and following in shared[0].exp.args
    if isinstance(shared[0], Indicator):
        return (1 / following).is_Symbol
    is_plain = following.is_polynomial() or isinstance(following, sp.exp)
    return bool(shared[0].is_Pow and is_plain and following.free_symbols == shared[0].base.free_symbols)


def _ranges(reader: BaseReader, node: Node, body: sp.Expr, letter: str | None) -> list[tuple[Limits, sp.Expr]]:
    """The limits of each index, with an indicator of any further condition. All the line means all of its values."""
    if letter is None:
        raise ReadError("a sum or product has no index")
    runs, signs = split(node.sub, lambda item: item.is_relation)
    names = [reader.expression(item) for item in split_at(runs[0], ",")] if node.sub else [sp.Symbol(letter)]
    relation = "".join(sign.text for sign in signs)
    if relation == "≤≤":
        return [((reader.expression(runs[1]), reader.expression(runs[0]), reader.expression(runs[2])), sp.S.One)]
    if not all(name.is_Symbol for name in names) or len(signs) > 1:
        raise ReadError("the range of the sum cannot be read")
    if relation == "=" and not has_sign(runs[1], ","):
        top = reader.expression(node.sup) if node.sup else _whole_range(reader, names[0], body)[2]
        return [((name, reader.expression(runs[1]), top), sp.S.One) for name in names]
    ranges = [(_whole_range(reader, name, body, node.sup), sp.S.One) for name in names]
    if relation in ("∈", "="):
        members = conditions.members(reader, runs[1])
        if isinstance(members, conditions.Counting):
            return [((name, *members.args), sp.S.One) for name in names]
        if isinstance(members, sp.Symbol):
            return [(limits, conditions.membership(reader, limits[0], runs[1])) for limits, _ in ranges]
        if members is not sp.S.Reals:
            raise ReadError("the range of the sum cannot be read")
    elif relation:
        other = reader.expression(runs[1])
        if other.is_Symbol and other.name in reader.vocabulary.indices:
            reader.guessed = True  # the other letter may be summed over too, or be fixed
            inner = (_whole_range(reader, other, body), conditions.indicator(reader, node.sub))
            return [*ranges, inner] if reader.choose("pairs", node.sub, [True, False]) else [(ranges[0][0], inner[1])]
        if relation in ">≥":
            return [((names[0], other + (relation == ">"), sp.oo), sp.S.One)]
        return [(ranges[0][0], conditions.indicator(reader, node.sub))]
    return ranges


def _whole_range(reader: BaseReader, index: sp.Symbol, body: sp.Expr, top: Nodes = ()) -> Limits:
    vectors = sorted(item.base.name for item in body.atoms(sp.Indexed) if index in item.indices)
    if not vectors and not top and index.name != "i":
        return index, -sp.oo, sp.oo
    return index, sp.S.One, reader.expression(top) if top else count(reader, *vectors, index.name)


def count(reader: BaseReader, *names: str) -> sp.Expr:
    """How many components a vector has: the upper limit that the passage uses for it, or else n."""
    # Beside an x̄ and an n, a limit such as the d of another vector's sum is not that of x.
    is_sample_of_n = {f"{names[0]}bar", "n"} <= reader.vocabulary.bare
    if limit := reader.vocabulary.count(*(names[:1] if is_sample_of_n else names)):
        return reader.expression(limit)
    return reader.symbol("K" if names[-1] in ("j", "k") else "n")


def over_vector(reader: BaseReader, name: str, kind: type, term: Callable[[sp.Expr], sp.Expr] = sp.Id) -> sp.Expr:
    return kind(term(sp.IndexedBase(name)[INDEX]), (INDEX, 1, count(reader, name, "i")))


def variable(reader: BaseReader, node: Node) -> tuple[sp.Expr, Node]:
    """What a letter names, and the letter with only that part of its superscript which is a power."""
    vocabulary, label = reader.vocabulary, spelling(node.sup)
    name, indices = vocabulary.parts_of(node)
    worded = len(node.sup) == 1 and node.sup[0].kind in (Kind.WORD, Kind.TEXT) and len(label) > 1
    if label.startswith("*") or worded or (label[:1] + label[-1:] == "()" and label[1:-1].isdecimal()):
        name = name + "star" if label[0] == "*" else f"{name}_{label.strip('() ')}"
        node = replace(node, sup=node.sup[1:])
    elif label[:1] + label[2:] in ("(+1)", "(-1)", "()") and label[1] in "tsijm":
        reader.guessed = True  # it may number a draw, and be no power at all
    if indices:
        return sp.IndexedBase(name)[tuple(map(reader.expression, indices))], node
    if node.sub and stem(node) in vocabulary.vectors and (found := _component(reader, node)) is not None:
        return found, node
    if name in vocabulary.squares:
        head, mark, tail = name.partition("_")
        return sp.sqrt(sp.Symbol(f"{node.text}2{head.removeprefix(node.text)}{mark}{tail}", positive=True)), node
    return reader.symbol(name.replace("tilde", "_new") if not node.sub else name), node


def _component(reader: BaseReader, node: Node) -> sp.Expr | None:
    """What a subscript that is not an index picks out of a vector, or None if it only makes a new name."""
    name, mark, size = stem(node), spelling(node.sub), spelling(reader.vocabulary.count(stem(node), "i")) or "n"
    if f"{name}_{mark}" in reader.vocabulary.vectors:
        return None
    if mark in (f"{size}+1", "n+1"):
        return sp.Symbol(next_observation(name))
    if mark in (f"({size})", "(1)", "max", "min"):
        return over_vector(reader, name, Smallest if mark in ("(1)", "min") else Largest)
    if (mark.isdecimal() and mark[0] != "0") or mark in (size, f"{size}-1"):
        return sp.IndexedBase(name)[reader.expression(node.sub)]
    return None


def listed(reader: BaseReader, items: list[Nodes], read: Callable[[Nodes], sp.Basic]) -> list[sp.Basic]:
    """The items of a list, with each run `y_1, ..., y_n` as the vector y."""
    values: list[sp.Basic] = []
    pending = iter(items)
    for item in pending:
        if not item or not item[0].is_sign("…"):
            values.append(read(item[:-1] if item and item[-1].is_sign("…") else item))
        if not has_sign(item, "…"):
            continue
        last = read(item[1:] if item[0].is_sign("…") and item[1:] else next(pending, ()))
        last = last.lhs if isinstance(last, sp.Eq) else last
        if isinstance(last, sp.Add):  # a family's parameters, as in α_1 + n_1, ..., α_K + n_K
            vector = _generic(values, last)
        elif isinstance(last, sp.Indexed) and last.indices[0] == count(reader, last.base.name, "i"):
            vector = last.base
        else:
            raise ReadError("the dots do not run over a whole vector")
        first = last
        while values and values[-1].has(*(part.base for part in last.atoms(sp.Indexed))):
            first = values.pop()
        if first is not last and any(part.indices[0] not in (0, 1) for part in first.atoms(sp.Indexed)):
            raise ReadError("the dots do not run over a whole vector")
        values.append(vector)
    return values


def _generic(before: list[sp.Basic], last: sp.Expr) -> sp.Lambda:
    """The rule that gives the terms before the dots at 1, 2, ..., and the last one at its own index."""
    indices = {part.indices[0] for part in last.atoms(sp.Indexed)}
    if len(indices) == 1:
        rule = sp.Lambda(INDEX, last.xreplace({part: part.base[INDEX] for part in last.atoms(sp.Indexed)}))
        if any(before[-k:] == [rule(j + 1) for j in range(k)] for k in (1, 2, 3)):
            return rule
    raise ReadError("the pattern that the dots stand for is not clear")


def without_dots(values: list[sp.Expr], operators: list[str], kind: type) -> tuple[list[sp.Expr], list[str]]:
    """Turn `y_1 + ... + y_n` into a Sum, or a like run of factors into a Product. None stands for the dots."""
    while None in values:
        dots = values.index(None)
        last = values[dots + 1] if dots + 1 < len(values) else None
        if last is None or operators[dots + 1] not in "+*":
            raise ReadError("the pattern that the dots stand for is not clear")
        rule = _generic(values[:dots], last)
        first = max(k for k in range(dots) if values[k] == rule(1))
        if set(operators[first : dots + 1]) - set("+*"):
            raise ReadError("the signs that the dots stand for are not clear")
        whole = kind(rule(INDEX), (INDEX, 1, last.atoms(sp.Indexed).pop().indices[0]))
        values = [*values[:first], whole, *values[dots + 2 :]]
        operators = [*operators[: first + 1], *operators[dots + 2 :]]
    return values, operators


def multinomial(reader: BaseReader, node: Node) -> sp.Expr:
    total, counts = reader.expression(node.parts[0]), sequence(reader, node.parts[1])
    if isinstance(counts, sp.IndexedBase):
        return sp.factorial(total) / over_vector(reader, counts.name, sp.Product, sp.factorial)
    return sp.factorial(total) / sp.Mul(*map(sp.factorial, counts))


def product(factors: list[WrittenFactor]) -> sp.Expr:
    if not factors:
        raise ReadError("an operator has nothing to act on")
    operators = ["/" if factor.joined == "/" else "*" for factor in factors]
    values, operators = without_dots([factor.value for factor in factors], operators, sp.Product)
    if not all(isinstance(value, sp.Expr) for value in values):
        raise ReadError("a list or a distribution stands where a number should")
    return arithmetic.fold(values, operators[1:])


def sequence(reader: BaseReader, nodes: Nodes) -> sp.Basic:
    """A list as a Tuple, or `y_1, ..., y_n` as the vector y."""
    items = split_at(nodes, ",")
    if has_sign(nodes, "…") and spelling(items[0]).split("…")[0].isdecimal():
        return conditions.members(reader, nodes)
    values = listed(reader, items, reader.expression)
    return values[0] if len(values) == 1 else sp.Tuple(*values)
