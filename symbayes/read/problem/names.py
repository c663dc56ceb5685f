"""The names in an expression, putting in what they stand for, and the law that a statement gives one."""

from collections.abc import Iterable, Mapping

import sympy as sp

from symbayes.context.facts import Law
from symbayes.errors import ReadError
from symbayes.families import Distribution
from symbayes.read.notation import COUNT, INDEX
from symbayes.terms.building import renamed_apart, substitute


def leaves(expr: sp.Basic) -> set[sp.Basic]:
    """The symbols, vectors, floats and `sympy.stats` variables in an expression, in one quick pass."""
    found, stack = set(), [expr]
    while stack:
        node = stack.pop()
        if node.is_Symbol or node.is_Float or isinstance(node, sp.IndexedBase) or is_random(node):
            found.add(node)
        else:
            stack += node.args
    return found


def names_of(found: Iterable[sp.Basic]) -> set[str]:
    """The names among the leaves of an expression."""
    return {leaf.name for leaf in found if not leaf.is_Float}


def running_parts(expr: sp.Basic) -> list[sp.Indexed]:
    """Each `y[i]` whose index no Sum or Product binds. SymPy's `free_symbols` also has those that are bound."""
    free = expr.free_symbols
    return [part for part in free if part.is_Indexed and part.indices[0].is_Symbol and part.indices[0] in free]


def is_random(node: object) -> bool:
    """Whether it is a `sympy.stats` variable, found out without importing that."""
    return type(node).__name__ in ("RandomSymbol", "JointRandomSymbol")


def name_text(key: object) -> str:
    """The name of a symbol, a vector, one of its components or a `sympy.stats` variable."""
    return str(key.base if isinstance(key, sp.Indexed) else getattr(key, "name", key))


def renamed(expr: sp.Basic, names: Mapping[str, sp.Basic], found: set[sp.Basic] | None = None) -> sp.Basic:
    """The expression with each name replaced by its meaning. `found` is its leaves, where they are at hand."""
    changes: dict[sp.Basic, sp.Basic] = {}
    found = leaves(expr) if found is None else found
    for leaf in found:
        meant = names.get(getattr(leaf, "name", ""), leaf)
        if meant is leaf or meant == leaf:
            continue
        if not isinstance(leaf, sp.IndexedBase):
            changes[leaf] = meant
        elif isinstance(meant, sp.IndexedBase | sp.Indexed):
            changes[leaf] = meant.base if meant.is_Indexed else meant
        else:  # a covariate that is the same for every observation
            changes |= {part: meant for part in expr.atoms(sp.Indexed) if part.base == leaf}
    if not changes:
        return expr
    # A vector's label is a symbol too, and is not to be replaced.
    return replaced(expr, {leaf: leaf for leaf in found if isinstance(leaf, sp.IndexedBase)} | changes)


def replaced(expr: sp.Basic, changes: dict[sp.Basic, sp.Basic]) -> sp.Basic:
    try:
        inside = expr.atoms(Distribution) if isinstance(expr, Distribution) else ()
        result = substitute(expr, changes | {part: _respelled(part, changes) for part in inside if part.spelled})
    except (TypeError, ValueError, ArithmeticError):
        result = sp.nan
    if result.has(sp.nan, sp.zoo) and not expr.has(sp.nan, sp.zoo):
        values = ", ".join(f"{name} = {str(value)[:30]}" for name, value in sorted(changes.items(), key=str))
        raise ReadError(f"it has no value with {values}")
    return result


def _respelled(distribution: Distribution, changes: dict[sp.Basic, sp.Basic]) -> Distribution:
    """One that was given `sd=s` stays so, or a negative `s` would be hidden in its square."""
    converted = {distribution.alternatives[word].keyword for word in distribution.spelled}
    given = {word: value for word, value in distribution.parameters.items() if word not in converted}
    given |= distribution.spelled
    return distribution.func(**{word: substitute(value, changes) for word, value in given.items()})


def make_law(variable: sp.Basic, distribution: Distribution, count: sp.Expr = COUNT) -> Law:
    """A statement about `y[j]` is about each of `count` observations, and their index is always `i`."""
    if not variable.is_Indexed:
        return Law(variable, distribution)
    if variable.indices[0] != INDEX:
        distribution = replaced(renamed_apart(distribution, {INDEX}), {variable.indices[0]: INDEX})
    return Law(variable.base[INDEX], distribution, count)
